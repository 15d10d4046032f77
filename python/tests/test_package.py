"""The package's types and documentation."""

import doctest
import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest
import wentle

ROOT = Path(__file__).parents[2]


def test_the_stubs_match_the_module(tmp_path):
    done = subprocess.run([sys.executable, "-m", "mypy.stubtest", "wentle._native"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stdout.decode()


def test_a_users_program_is_checked_against_the_installed_types(tmp_path):
    (tmp_path / "wrong.py").write_text("import wentle\nstatus: str = wentle.Shell().run('ls').status\n")
    argv = [sys.executable, "-m", "mypy", "--strict", "wrong.py", ROOT / "python" / "examples" / "knowledge_base.py"]
    report = subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True).stdout
    assert "wrong.py:2: error: Incompatible types" in report and "Found 1 error in 1 file" in report, report


@pytest.mark.parametrize("name", wentle.__all__)
def test_every_public_name_is_documented(name):
    item = getattr(wentle, name)
    members = [member for key, member in vars(item).items() if not key.startswith("_")] if inspect.isclass(item) else []
    for each in [item, *(member for member in members if inspect.isroutine(member) or isinstance(member, property))]:
        assert inspect.getdoc(each), each


def test_the_packages_example():
    assert doctest.testmod(wentle) == (0, 3)


def test_the_manuals_examples(tmp_path, monkeypatch):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs" / "refunds.md").write_text("A refund takes thirty days.\n")
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.DOTALL)
    assert examples
    exec("\n".join(examples), {})
