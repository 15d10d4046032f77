"""Runs one call in bashkit, with the limits that it lets a host raise raised, and prints the result as JSON."""

import importlib
import json
import sys
import time


def main(folder: str, mount: str, call: str) -> None:
    # By name, since it is installed only for a run of the benchmark.
    bashkit = importlib.import_module("bashkit")
    shell = bashkit.Bash(
        mounts=[{"host_path": folder, "vfs_path": mount}],
        allowed_mount_paths=[folder],
        cwd=mount,
        max_commands=10**9,
        max_loop_iterations=10**9,
        max_memory=4 << 30,
    )
    shell.execute_sync("true")
    start = time.perf_counter()
    result = shell.execute_sync(call)
    json.dump({"seconds": time.perf_counter() - start, "status": result.exit_code, "stdout": result.stdout}, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
