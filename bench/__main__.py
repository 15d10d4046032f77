"""Builds wentle and a corpus, runs the benchmark, and prints its figures as Markdown."""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from reference.tools import Tools

from . import corpus, linear, postgres, python, speed, store
from .calls import CALLS
from .shells import Gnu, Peer, Wentle

ROOT = Path(__file__).parent.parent
CACHE = ROOT / "target" / "bench"
PARTS = ("calls", "peers", "import", "streaming", "writes", "linear", "python", "postgres")


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m bench", description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS, help="what to run (default: all)")
    parser.add_argument("--scale", type=int, default=1, help="how many times the usual corpus")
    parser.add_argument("--rounds", type=int, default=11, help="how many runs each figure is the median of")
    parser.add_argument("--match", default="", help="time only the calls that have this text")
    parser.add_argument("--binary", type=Path, help="a wentle to time, in place of a new release build")
    parser.add_argument("--package", type=Path, help="a folder with the Python package, in place of a release build")
    return parser.parse_args()


def cached_corpus(scale: int) -> Path:
    folder = CACHE / f"corpus-{scale}"
    if not folder.exists():
        partial = folder.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        corpus.build(partial, scale)
        partial.rename(folder)
    return folder


def main() -> int:
    args = arguments()
    if not shutil.which("/usr/bin/time"):
        raise SystemExit("memory is measured with GNU time: install the package `time`")
    if not args.binary:
        driver = ["--example", postgres.DRIVER] if "postgres" in args.parts else []
        subprocess.run(["cargo", "build", "--release", "--bins", *driver], cwd=ROOT, check=True)
    binary = (args.binary or ROOT / "target" / "release" / "wentle").resolve()
    folder = cached_corpus(args.scale)
    sizes = [path.stat().st_size for path in (folder / "code").rglob("*") if path.is_file()]
    print(f"`code` has {len(sizes):,} files and {sum(sizes) / 1e6:,.0f} MB.\n", flush=True)
    calls = [call for call in CALLS if args.match in call.text]
    rows = []
    with tempfile.TemporaryDirectory(dir=CACHE) as name:
        scratch = Path(name)
        wentle = Wentle(binary, scratch / "corpus.db")
        if "import" in args.parts:
            print(store.imports(wentle, folder, scratch), flush=True)
        elif {"calls", "postgres"} & set(args.parts):
            wentle.load(folder)
        if "calls" in args.parts:
            gnu = Gnu(Tools.install().prefix / "bin", folder)
            makers = {"bashkit": Peer.bashkit, "just-bash": Peer.just_bash} if "peers" in args.parts else {}
            peers = {peer: make(CACHE, folder) for peer, make in makers.items()}
            rows = [speed.measure(call, gnu, wentle, peers, args.rounds) for call in calls]
            print(speed.report(rows) if rows else "No call matches.", flush=True)
        if "streaming" in args.parts:
            print(store.streaming(binary, scratch), flush=True)
        if "writes" in args.parts:
            print(store.writes(binary, scratch, args.rounds), flush=True)
        if "linear" in args.parts:
            print(linear.report(binary, scratch, args.rounds), flush=True)
        if "python" in args.parts:
            package = (args.package or python.install(CACHE)).resolve()
            print(python.report(package, CACHE, folder, scratch, args.rounds), flush=True)
        if "postgres" in args.parts:
            postgres.figures(wentle, folder, calls, args.rounds)
    return int(not all(row.agrees(row.wentle) for row in rows))


if __name__ == "__main__":
    sys.exit(main())
