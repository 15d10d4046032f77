"""The example has each property that it promises."""

import json
import subprocess
import sys

import knowledge_base
import pytest
import wentle


@pytest.fixture
def data(tmp_path):
    return tmp_path / "data"


@pytest.fixture
def start(folder, data):
    return lambda actor="support", ask=lambda diff: True: knowledge_base.Assistant(folder, data, actor, ask)


def test_docs_are_read_only(start, folder):
    assistant = start()
    assert assistant.call("cat /docs/a.txt") == "one\n"
    assert "[exit status 1]" in assistant.call("echo two > /docs/a.txt")
    assert assistant.call("cat /docs/a.txt") == (folder / "a.txt").read_text() == "one\n"


def test_memory_is_writable(start):
    assert start().call("echo a > /memory/m; sed -i s/a/b/ /memory/m; cat /memory/m") == "b\n"


@pytest.mark.parametrize("call", ["echo > /log/l", "rm /log/l", "sed -i d /log/l", "mv /log/l /memory"])
def test_the_log_only_grows(start, call):
    assistant = start()
    assistant.call("echo 1 >> /log/l")
    assert "[exit status" in assistant.call(call)
    assert assistant.call("echo 2 >> /log/l; cat /log/l") == "1\n2\n"


def test_private_is_for_the_manager(start):
    manager, support = start("manager"), start()
    assert manager.call("echo margin > /private/p; cat /private/p") == "margin\n"
    assert "No such file" in support.call("cat /private/p")
    assert "private" not in support.call("ls /; grep -r margin /") + support.shell.tool_definition().description


def test_a_person_approves_each_diff(start):
    diffs = []
    assistant = start(ask=lambda diff: diffs.append(diff) or "+good" in diff)
    assistant.call("echo good > /memory/a")
    assert "the user said no" in assistant.call("echo bad > /memory/b; echo bad >> /log/l")
    assert assistant.call("find /memory /log -type f") == "/memory/a\n"
    assert len(diffs) == 2
    assert "+++ b/memory/b" in diffs[1] and "+++ b/log/l" in diffs[1]


def test_the_audit_has_each_file_and_version_that_was_shown(start, data):
    assistant = start()
    for call in ("echo 1 > /memory/m", "cat /memory/m; wc /docs/a.txt", "echo 2 > /memory/m", "cat /memory/m /docs/*"):
        assistant.call(call)
    _, first, _, second = map(json.loads, (data / "audit.jsonl").read_text().splitlines())
    assert (list(first["shown"]), list(second["shown"])) == (["/memory/m"], ["/docs/a.txt", "/memory/m"])
    assert first["shown"]["/memory/m"] != second["shown"]["/memory/m"]
    assert wentle.Shell(data / "store.db", at=first["snapshot"]).read_file("/memory/m") == b"1\n"


def test_the_last_call_can_be_undone_on_every_mount(start):
    support, manager = start(), start("manager")
    assert support.undo() == "there is nothing to undo\n"
    support.call("echo 1 > /memory/m; echo 1 >> /log/l")
    support.call("echo 2 > /memory/m; echo 2 >> /log/l")
    manager.call("echo kept > /memory/other")
    assert support.undo().startswith("undid")
    assert support.call("cat /memory/m /log/l /memory/other") == "1\n1\nkept\n"


def test_two_agents_lose_nothing_of_each_others(start):
    manager = start("manager")
    manager.call("echo 0 > /memory/n")
    support = start(ask=lambda diff: manager.call("echo 10 > /memory/n") == "")
    assert "another writer changed" in support.call("echo $(($(cat /memory/n) + 1)) > /memory/n")
    assert support.call("cat /memory/n") == "10\n"


def test_everything_survives_a_restart(folder, data):
    def session(typed):
        argv = [sys.executable, knowledge_base.__file__, folder, data, "support"]
        return subprocess.run(argv, input=typed, text=True, capture_output=True, check=True).stdout

    session("cd /memory; topic=refunds; echo 1 > m\ny\necho 2 > m\ny\n")
    assert session("undo\npwd; echo $topic; cat m\n").endswith("/memory\nrefunds\n1\n")
    assert len((data / "audit.jsonl").read_text().splitlines()) == 3
