"""Checking and formatting a call without running it."""

import pytest
import wentle


def test_a_check_tells_what_a_call_may_do(shell):
    report = shell.check("echo é\nrm -r old")
    [write] = [finding for finding in report.findings if finding.fact == "write"]
    assert (report.verdict, report.is_read_only, report.is_complete) == ("writes", False, True)
    assert (write.subject, write.reach, write.line, write.text) == ("/home/agent/old", "subtree", 2, "old")
    assert (write.span, write.message) == ((14, 17), "writes /home/agent/old and all below it")


def test_a_check_knows_the_shells_state(shell):
    assert shell.check("ls notes").is_read_only
    shell.run('ls() { rm -r "$@"; }')
    assert not shell.check("ls notes").is_read_only


def test_a_script_may_get_any_arguments(shell):
    assert shell.check('"$@"', script=True).verdict == "unknown"


def test_a_custom_command_may_do_anything():
    shell = wentle.Shell(commands=[wentle.command(lambda file: "", name="job", reads=lambda args: args)])
    assert shell.check("job a").verdict == "unknown"


def test_format():
    assert wentle.format("for f in *;do wc $f|head;done") == "for f in *; do\n  wc $f | head\ndone\n"
    with pytest.raises(wentle.FormatError, match="unexpected token") as caught:
        wentle.format("echo a\nfi")
    assert (caught.value.kind, caught.value.line) == ("syntax", 2)
