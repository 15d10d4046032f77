import pytest
import wentle


@pytest.fixture
def shell():
    return wentle.Shell()


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "folder"
    folder.mkdir()
    (folder / "a.txt").write_text("one\n")
    return folder
