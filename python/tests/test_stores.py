"""Stores, history, mounts and overlays."""

import os
from datetime import UTC, datetime

import pytest
import wentle
from wentle import Change, Mount, Rule, Shell, Store


def test_the_log_and_undo():
    now = datetime(2030, 1, 1, 0, 0, 0, 123456, tzinfo=UTC)
    shell = Shell(actor="ada", now=now)
    store = shell.store
    first, second = (shell.run(call).commit for call in ("echo 1 > a", "echo 2 > a"))
    shell.run("touch b")
    assert [commit.number for commit in store.log("/home/agent/a")] == [second, first]
    commit = store.commit(second)
    assert (commit.actor, commit.call, commit.time) == ("ada", "echo 2 > a", now)
    assert "-1\n+2\n" in str(commit.diff)
    assert Shell(store, at=first).read_file("a") == b"1\n" and store.at(first).pinned_at == first
    with pytest.raises(wentle.StoreError, match="/home/agent/a"):
        store.undo(first)
    assert store.undo().changes == [Change("/home/agent/b", "removed", "file")]
    assert store.undo(second, actor="bob").actor == next(store.log()).actor == "bob"
    assert shell.run("cat *").text == "1\n"


def test_branches():
    store = Store()
    fork = store.fork("try")
    Shell(store, branch="try").run("touch a")
    assert [change.path for change in store.diff(fork).changes] == ["/home/agent/a"]
    assert store.branches()[1] == wentle.Branch("try", store.branch("try").head(), "main", store.head())
    assert repr(fork) == "<Store, branch 'try'>"
    store.delete_branch("try")
    assert [branch.name for branch in store.branches()] == ["main"]


def test_gc_verify_and_backup(tmp_path):
    store = Store(tmp_path / "a.db", durability="power")
    for number in range(4):
        Shell(store).run(f"seq {number} 9000 > a")
    assert store.gc(margin=0).commits == store.gc(keep_last=1).commits == 0
    assert store.gc(keep_last=1, margin=0).commits > 0
    verified = store.verify()
    assert verified.problems == [] and verified.chunks > 0
    store.backup(tmp_path / "b.db")
    assert store.file == tmp_path / "a.db"
    assert not store.diff(Store(tmp_path / "b.db", create=False))


def test_a_store_that_cannot_be_opened_is_named(folder):
    with pytest.raises(wentle.StoreError, match="no such store"):
        Store(folder / "missing.db", create=False)
    with pytest.raises(wentle.StoreError, match=r"a\.txt: not a wentle store"):
        Shell(db=folder / "a.txt")


def test_sqlites_name_for_memory_makes_no_file():
    assert Shell(db=":memory:").store.file is None


def test_closing_a_shell_leaves_its_store_open():
    with Store() as store:
        Shell(store).close()
        assert store.head() >= 0
    with pytest.raises(wentle.StoreError, match="closed"):
        store.head()


def test_import_and_export(folder, tmp_path):
    os.mkfifo(folder / "pipe")
    store, reports = Store(), []
    imported = store.import_folder(folder, "/docs", progress=lambda *report: reports.append(report))
    assert (imported.files, imported.bytes, reports[-1]) == (1, 4, (4, 4))
    assert [path for path, _ in imported.skipped] == [folder / "pipe"]
    assert store.export_folder("/docs", tmp_path / "out").files == 1
    assert (tmp_path / "out" / "a.txt").read_text() == "one\n"
    with pytest.raises(wentle.TransferError, match="no such directory"):
        store.export_folder("/missing", tmp_path / "out")


def test_an_interrupted_import_imports_nothing(folder):
    def interrupt(done, total):
        if done:
            raise KeyboardInterrupt

    store = Store()
    with pytest.raises(KeyboardInterrupt):
        store.import_folder(folder, "/docs", progress=interrupt)
    assert "docs" not in Shell(store).list_dir("/")
    assert store.import_folder(folder, "/docs").files == 1


def test_rules_and_groups(folder):
    (folder / "keys.env").write_text("secret")
    rules = [Rule("hidden", patterns="*.env"), Rule("read", actors=["admin"])]
    mounts = [Mount("/app", host=folder, rules=rules, group="code")]
    assert Shell(mounts=mounts, actor="admin").run("ls").stdout == "a.txt\nkeys.env\n"
    assert Shell(mounts=mounts, groups_off=["code"]).run("ls /app").status == 2
    shell = Shell(mounts=mounts)
    assert shell.run("ls").stdout == "a.txt\n"
    shell.set_group("code", False)
    assert shell.run("ls /app").status == 2


@pytest.mark.parametrize(
    ("mount", "message"),
    [
        (lambda: Mount("relative"), "cannot mount at 'relative'"),
        (lambda: Mount("/a", host="/no/such/folder"), "cannot mount the folder"),
        (lambda: Mount("/a", access="ro"), "access is one of hidden, read, append, write"),
        (lambda: Mount("/a", mode="ro"), "no host folder"),
        (lambda: Mount("/a", rules=[Rule("write", actors=[])]), "list of actors is empty"),
    ],
)
def test_a_bad_mount_is_named(mount, message):
    with pytest.raises(wentle.ConfigError, match=message):
        Shell(mounts=[mount()])


def test_an_overlay_reaches_its_folder_when_applied(folder):
    shell = Shell(mounts=[Mount("/app", host=folder, mode="overlay")])
    shell.run("echo two > a.txt")
    [overlay] = shell.store.overlays()
    assert (overlay.path, overlay.folder, (folder / "a.txt").read_text()) == ("/app", folder, "one\n")
    assert "-one\n+two\n" in str(overlay.diff())
    (folder / "a.txt").write_text("the host's\n")
    with pytest.raises(wentle.OverlayError) as refused:
        shell.store.apply_overlays()
    assert refused.value.paths == ["/app/a.txt"]
    assert overlay.apply(force=True) == 1 and (folder / "a.txt").read_text() == "two\n"

    shell.run("rm a.txt")
    shell.store.overlays()[0].discard()
    assert shell.store.overlays() == [] and shell.list_dir() == {"a.txt": "file"}


def test_an_overlay_follows_a_folder_that_has_moved(folder):
    shell = Shell(mounts=[Mount("/app", host=folder, mode="overlay")])
    shell.run("touch b")
    moved = folder.rename(folder.with_name("moved"))
    shell.store.overlays()[0].on(moved).apply()
    assert (moved / "b").exists()


def test_read_write_reaches_the_folder_after_each_call(folder):
    Shell(mounts=[Mount("/app", host=folder, mode="rw")]).run("echo two >> a.txt")
    assert (folder / "a.txt").read_text() == "one\ntwo\n"


def test_a_copy_reports_its_progress_and_leaves_nothing_if_interrupted(tmp_path):
    store, reports = Store(), []
    Shell(store).run("echo hi > a")
    with pytest.raises(ZeroDivisionError):
        store.copy_to(tmp_path / "a.db", progress=lambda done, total: 1 / 0)
    assert list(tmp_path.iterdir()) == []
    store.copy_to(tmp_path / "a.db", progress=lambda *report: reports.append(report))
    assert reports[-1][0] == reports[-1][1] > 0
    assert Shell(tmp_path / "a.db").read_file("a") == b"hi\n"
