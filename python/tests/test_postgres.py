"""Stores on PostgreSQL. They need `tests/with-postgres pytest python/tests`, or `-m 'not postgres'`."""

import asyncio
import os
import uuid

import pytest
import wentle
from wentle import Shell, Store

pytestmark = pytest.mark.postgres


@pytest.fixture
def url():
    if "WENTLE_TEST_POSTGRES" not in os.environ:
        pytest.fail("there is no server: run this under tests/with-postgres, or leave it out with -m 'not postgres'")
    return f"{os.environ['WENTLE_TEST_POSTGRES']}&schema=python_{uuid.uuid4().hex}"


def test_shells_share_a_store_at_a_url(url):
    Shell(db=url).run("echo hi > a")
    shell = Shell(db=url)
    assert asyncio.run(shell.arun("cat a")).text == "hi\n"
    assert shell.store.file is None


def test_a_store_is_copied_to_a_server_and_back(url, tmp_path):
    store = Shell().store
    Shell(store).run("echo hi > a")
    with pytest.raises(ZeroDivisionError):
        store.copy_to(url, progress=lambda done, total: 1 / 0)
    store.copy_to(url)
    with pytest.raises(wentle.StoreError, match="not empty"):
        store.copy_to(url)
    Store(url, create=False).backup(tmp_path / "back.db")
    assert Shell(tmp_path / "back.db").read_file("a") == b"hi\n"
