"""Installs the real tools at their pinned versions, in a cache of their own, and checks them."""

import fcntl
import hashlib
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from . import SetupError

USER = "agent"
HOME = "/home/agent"
CWD = HOME + "/project"
ZONE = "Europe/Berlin"
NOW = 1781517600  # 2026-06-15 12:00:00 in that zone

STEADY = Path(__file__).with_name("steady.c")
USHER = Path(__file__).with_name("usher.c")


@dataclass(frozen=True)
class Package:
    """A package, and the programs taken from it. The first of them reports the version."""

    name: str
    version: str
    programs: tuple[str, ...]


# Every program of these is on the sandbox's PATH.
CONDA_FORGE = (
    Package("bash", "5.2.37", ("bash",)),
    Package("coreutils", "9.11", ("ls",)),
    Package("grep", "3.12", ("grep",)),
    Package("sed", "4.10", ("sed",)),
    Package("findutils", "4.10.0", ("find",)),
    Package("gawk", "5.4.1", ("gawk",)),
    Package("diffutils", "3.12", ("diff",)),
    Package("jq", "1.8.2", ("jq",)),
    Package("ripgrep", "15.2.0", ("rg",)),
    Package("tree", "2.3.2", ("tree",)),
)
# As in Debian 12.
DEBIAN = (
    Package("bsdextrautils", "2.38.1", ("column", "hexdump")),
    Package("util-linux", "2.38.1", ("rev",)),
    Package("file", "5.44", ("file",)),
    Package("xxd", "2022-01-14", ("xxd",)),
    Package("patch", "2.7.6", ("patch",)),
    Package("bc", "1.07.1", ("bc",)),
    Package("tar", "1.34", ("tar",)),
    Package("gzip", "1.12", ("gzip", "gunzip", "zcat")),
    Package("binutils", "2.40", ("strings",)),
    Package("hostname", "3.23", ("hostname",)),
)
# Programs that have no version to check, by package: `which` is a short script, and the others build the sandbox.
UNVERSIONED = {"debianutils": "which", "bubblewrap": "bwrap", "gcc": "cc"}

ETC = {
    "passwd": f"{USER}:x:1000:1000::{HOME}:/bin/bash\n",
    "group": f"{USER}:x:1000:\n",
    "ripgreprc": "--sort=path\n",
    "ld.so.preload": "/opt/steady.so\n",
}


def fingerprint(*more: bytes) -> str:
    """Changes whenever a pinned version, the clock, or one of `more` does."""
    pins = " ".join(f"{package.name}={package.version}" for package in CONDA_FORGE + DEBIAN)
    return hashlib.sha256(b"\0".join([f"{pins} {ZONE} {NOW}".encode(), *more])).hexdigest()[:12]


@dataclass(frozen=True)
class Tools:
    """An installed reference: conda-forge's prefix, and the files that the sandbox lays around it."""

    prefix: Path
    root: Path

    @staticmethod
    def install() -> "Tools":
        """Installs what is missing, and fails unless every version is the pinned one."""
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "wentle"
        cache.mkdir(parents=True, exist_ok=True)
        around = fingerprint(STEADY.read_bytes(), USHER.read_bytes(), repr(ETC).encode())
        tools = Tools(cache / f"gnu-{fingerprint()}", cache / f"root-{around}")
        with (cache / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            _install_from_debian()
            for folder, fill in ((tools.prefix, tools._install_from_conda_forge), (tools.root, tools._lay_out_root)):
                if not (folder / ".complete").exists():
                    shutil.rmtree(folder, ignore_errors=True)
                    fill()
                    (folder / ".complete").touch()
        for package in CONDA_FORGE:
            _check_version(package, tools.prefix / "bin" / package.programs[0])
        for package in DEBIAN:
            _check_version(package, tools.root / "bin" / package.programs[0])
        return tools

    def _install_from_conda_forge(self) -> None:
        if not shutil.which("micromamba"):
            raise SetupError("the pinned GNU tools are installed with micromamba, which is not on PATH: install it")
        print(f"installing the pinned tools in {self.prefix}", file=sys.stderr)
        pins = [f"{package.name}={package.version}" for package in CONDA_FORGE]
        _run("micromamba", "create", "-qy", "-p", self.prefix, "-c", "conda-forge", *pins)

    def _lay_out_root(self) -> None:
        copied = {name: _locate(name) for name in ["which", *(n for package in DEBIAN for n in package.programs)]}
        for package in DEBIAN:
            _check_version(package, copied[package.programs[0]])
        programs, etc = self.root / "bin", self.root / "etc"
        programs.mkdir(parents=True)
        etc.mkdir()
        for program in (self.prefix / "bin").iterdir():
            (programs / program.name).symlink_to(f"/opt/gnu/bin/{program.name}")
        (programs / "sh").symlink_to("/opt/gnu/bin/bash")
        for name, program in copied.items():
            shutil.copy(program, programs / name)
        for name, content in ETC.items():
            (etc / name).write_text(content)
        _run("cc", "-O1", "-shared", "-fPIC", f"-DNOW={NOW}", "-o", self.root / "steady.so", STEADY)
        _run("cc", "-O1", "-o", self.root / "usher", USHER)


def _install_from_debian() -> None:
    wanted = UNVERSIONED | {package.name: package.programs[0] for package in DEBIAN}
    missing = [package for package, program in wanted.items() if not shutil.which(program)]
    if not missing:
        return
    if os.geteuid() != 0 or not shutil.which("apt-get"):
        raise SetupError(f"the reference needs more of Debian 12: apt-get install {' '.join(missing)}")
    _run("apt-get", "update", "-qq")
    _run("apt-get", "install", "-yqq", *missing)


def _locate(program: str) -> Path:
    found = shutil.which(program)
    if not found:
        raise SetupError(f"{program} is not on PATH")
    return Path(found)


def _check_version(package: Package, program: Path) -> None:
    done = subprocess.run([program, "--version"], capture_output=True, text=True, check=False)
    said = (done.stdout + done.stderr).partition("\n")[0]
    if not re.search(rf"(?<![\d.]){re.escape(package.version)}(?![\d.])", said):
        raise SetupError(f"{program} says {said!r}, but the recordings are of {package.name} {package.version}")


def _run(*command: str | Path) -> None:
    status = subprocess.run(command, check=False).returncode
    if status:
        raise SetupError(f"`{' '.join(map(str, command))}` ended with status {status}")
