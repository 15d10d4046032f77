"""Calls, results, limits, state and files."""

import io
import math
import pickle
from datetime import UTC, datetime, timedelta
from pathlib import PurePosixPath

import pytest
import wentle
from wentle import Change, Shell


def test_a_result_has_the_output_reads_and_changes(shell):
    shell.run("echo hi > a")
    result = shell.run("echo oops >&2; cat a; mv a b; exit 3")
    assert (result.stdout, result.stderr, result.status, result.stopped) == ("hi\n", "oops\n", 3, None)
    assert result.text == "oops\nhi\n[exit status 3]\n"
    assert [read.path for read in result.reads if read.exposure == "shown"] == ["/home/agent/a"]
    assert result.changes == [Change("/home/agent/b", "renamed", "file", "/home/agent/a")]
    assert result.snapshot < result.commit == shell.store.head()
    assert repr(result) == r"<Result status=3 text='oops\nhi\n[exit status 3]\n'>"


def test_output_that_is_not_utf8_is_replaced_and_also_given_raw(shell):
    result = shell.run(r"printf 'a\377'; printf '\376' >&2")
    assert (result.stdout, result.stdout_bytes, result.stderr_bytes) == ("a\ufffd", b"a\xff", b"\xfe")
    assert "not UTF-8" in result.notices[0]


def test_a_name_that_is_not_utf8_comes_back_whole(shell):
    [change] = shell.run(b"echo x > \xff").changes
    assert change.path == "/home/agent/\udcff"
    assert shell.read_file(change.path) == b"x\n"


def test_half_of_a_surrogate_pair_is_no_exception(shell):
    assert shell.run("echo \ud83d").stdout_bytes == b"\xed\xa0\xbd\n"


def test_a_stopped_call_changes_nothing(shell):
    result = shell.run("touch a; mknod b p")
    assert (result.status, result.stopped.kind, result.changes, shell.list_dir()) == (2, "unsupported", [], {})


def test_a_dry_run_gives_the_diff(shell):
    result = shell.run("echo new > a", dry_run=True)
    assert "+new\n" in str(result.diff) and bytes(result.diff).startswith(b"diff --git")
    assert result.commit is None and shell.list_dir() == {}
    assert result.diff and not shell.run("true").diff


@pytest.mark.parametrize("wrap", [str, str.encode, io.StringIO, lambda text: io.BytesIO(text.encode())])
def test_stdin(shell, wrap):
    assert shell.run("wc -c", stdin=wrap("é" * 100_000)).stdout == "200000\n"


def test_live_output_comes_in_order_while_the_call_runs():
    events = []
    shell = Shell(before=lambda request: events.append(request.name))
    shell.run("echo a; echo b >&2", on_output=lambda *output: events.append(output))
    assert events == ["echo", ("stdout", b"a\n"), "echo", ("stderr", b"b\n")]


def test_a_script_has_arguments(shell):
    assert shell.run('echo "$0:$2"', argv=["run.sh", "a", "b c"]).stdout == "run.sh:b c\n"


@pytest.mark.parametrize(
    ("settings", "call", "kind"),
    [
        ({"timeout": timedelta(milliseconds=20)}, "sleep 5", "time"),
        ({"max_commands": 2}, ":;:;:", "limit"),
        ({"max_memory": 1 << 20}, "x=$(seq 300000)", "limit"),
        ({"max_written": 3}, "echo four > a", "limit"),
        ({"syntax": "core"}, "echo $(date)", "unsupported"),
        ({"without_commands": "seq"}, "seq 1", "unsupported"),
        ({"only_commands": ["cat"]}, "seq 1", "unsupported"),
    ],
)
def test_a_setting_stops_a_call(settings, call, kind):
    assert Shell(**settings).run(call).stopped.kind == kind


@pytest.mark.parametrize(
    ("settings", "call", "expected"),
    [
        ({"cwd": "/tmp"}, "pwd", "/tmp\n"),
        ({"env": {"A": "$b"}}, "printenv A", "$b\n"),
        ({"now": datetime(1969, 1, 2, tzinfo=UTC), "tz": "Asia/Tokyo"}, "date +%F/%H", "1969-01-02/09\n"),
        ({"random_seed": 1}, "a=$RANDOM; RANDOM=1; echo $((a == RANDOM))", "1\n"),
        ({"read_only": True}, "touch a", "Read-only file system"),
        ({"hints": [wentle.Hint("curl", "use the fetch tool")]}, "curl", "use the fetch tool"),
        ({"max_output": 100}, "seq 1000", "wentle: "),
        ({"timeout": math.inf}, "sleep 0.001; echo on", "on\n"),
    ],
)
def test_a_setting_shows(settings, call, expected):
    assert expected in Shell(**settings).run(call).text


def test_a_manual_clock_moves_when_told_or_slept_on():
    clock = wentle.ManualClock(datetime(2030, 1, 1, tzinfo=UTC))
    clock.advance(60)
    assert Shell(clock=clock).run("sleep 2; date +%T").stdout == "00:01:02\n"
    assert clock.now == datetime(2030, 1, 1, 0, 1, 2, tzinfo=UTC)


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"cwd": "/nowhere"}, wentle.ConfigError, "cannot start in '/nowhere'"),
        ({"tz": "Mars"}, wentle.ConfigError, "unknown time zone"),
        ({"syntax": "zsh"}, wentle.ConfigError, "syntax is one of full, core, not 'zsh'"),
        ({"timeout": -1}, wentle.ConfigError, "timeout: "),
        ({"max_output": -1}, wentle.ConfigError, "max_output: "),
        ({"env": {"A": 1}}, TypeError, "env: expected str or bytes, not int"),
        ({"now": 5}, TypeError, "now: expected a datetime"),
        ({"hooks": [print]}, TypeError, "give a function as before="),
        ({"mounts": ["/docs"]}, TypeError, "wentle.Mount"),
        ({"hints": {"curl": "no"}}, TypeError, "wentle.Hint"),
        ({"branch": "other"}, wentle.StoreError, "no branch named 'other'"),
    ],
)
def test_a_bad_setting_is_named(settings, error, message):
    with pytest.raises(error, match=message):
        Shell(**settings)


def test_the_host_reads_and_changes_state(shell):
    shell.cwd = "/tmp"
    shell.set_variable("plain", "$(date)")
    shell.set_variable("passed", "on", export=True)
    shell.set_array("list", ["a", "b c"])
    shell.define_function("greet() { echo hi; }")
    shell.set_option("pipefail", True)
    result = shell.run('echo "$PWD $plain ${list[1]}"; printenv passed plain; greet; declare -A map=([k]=v); cd /')
    assert result.stdout == "/tmp $(date) b c\non\nhi\n"
    assert (shell.cwd, shell.variable("plain"), shell.array("map")) == ("/", "$(date)", {"k": "v"})
    assert (shell.option("pipefail"), shell.option("nonsense"), shell.function_names()) == (True, None, ["greet"])
    assert "echo hi" in shell.function("greet") and "plain" in shell.variable_names()

    saved = shell.save_state()
    shell.unset_variable("plain")
    assert shell.unset_function("greet") and shell.variable("plain") is None
    shell.reset_state()
    assert (shell.cwd, shell.array("map")) == ("/home/agent", None)
    with pytest.raises(wentle.StateError, match="damaged"):
        shell.restore_state(saved[:-1])
    shell.restore_state(saved)
    assert shell.run("greet").stdout == "hi\n"


def test_the_host_reads_and_writes_files(shell):
    shell.write_file(PurePosixPath("in/it's.txt"), "é")
    shell.append_file("in/it's.txt", b"\xff")
    assert (shell.read_file("in/it's.txt"), shell.list_dir()) == (b"\xc3\xa9\xff", {"in": "directory"})
    shell.remove_file("in/it's.txt")
    assert shell.list_dir("in") == {}


def test_files_fail_as_pythons_own_do():
    shell = Shell(mounts=[wentle.Mount("/log", access="append")], max_written=5)
    shell.append_file("a", "1")
    with pytest.raises(FileNotFoundError) as missing:
        shell.read_file("b")
    assert missing.value.filename == "b"
    with pytest.raises(PermissionError):
        shell.write_file("a", "2")
    with pytest.raises(IsADirectoryError):
        shell.read_file("/tmp")
    with pytest.raises(wentle.FileError, match="limit"):
        shell.write_file("/tmp/big", "123456")


def test_a_closed_shell_leaves_one_file(tmp_path):
    with Shell(db=tmp_path / "a.db") as shell:
        shell.run("echo kept > a")
    assert [path.name for path in tmp_path.iterdir()] == ["a.db"]
    with pytest.raises(wentle.WentleError, match="closed"):
        shell.run("ls")
    assert Shell(db=str(tmp_path / "a.db")).run("cat a").stdout == "kept\n"


def test_errors_can_cross_to_another_process():
    def fail(request):
        raise KeyError("lost")

    with pytest.raises(wentle.CallbackError) as caught:
        Shell(before=fail).run("ls")
    assert "lost" in str(pickle.loads(pickle.dumps(caught.value)))
    assert pickle.loads(pickle.dumps(wentle.OverlayError("changed", ["/a"]))).paths == ["/a"]
