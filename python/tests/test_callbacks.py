"""Hooks, custom commands and sources, and what follows when they fail."""

import gc
import io
import weakref
from datetime import UTC, datetime

import pytest
import wentle
from wentle import Deny, Effect, Mount, Shell, SourceEntry


def test_hooks_approve_and_record():
    class Guard(wentle.Hook):
        def before(self, request):
            return Deny("not today") if request.name == "rm" else None

    records = []
    shell = Shell(hooks=[Guard()], after=records.append, actor="ada")
    result = shell.run("echo hi > a\ncat a; rm a")
    assert result.status == 126 and "not today" in result.text
    echo, cat, rm = records
    assert echo.request.effects == (Effect("/home/agent/a", "write", "path"),)
    assert (cat.request.args, cat.request.line, cat.request.actor, cat.output) == (("a",), 2, "ada", "hi\n")
    assert (cat.reads[0].exposure, rm.denial, rm.status) == ("shown", "not today", 126)


def test_a_veto_keeps_nothing():
    proposals = []
    shell = Shell(before_commit=lambda proposal: proposals.append(proposal) or False)
    assert shell.run("touch a").stopped.kind == "vetoed"
    assert (proposals[0].call, proposals[0].changes[0].kind, shell.list_dir()) == ("touch a", "created", {})


@pytest.mark.parametrize("answer", ["no", "", 0])
def test_an_answer_that_is_no_verdict_allows_nothing(answer):
    shell = Shell(before=lambda request: answer)
    with pytest.raises(wentle.CallbackError, match="a hook returns None, True, False or"):
        shell.run("touch a")
    assert shell.list_dir() == {}


def test_a_plain_function_is_a_command():
    def repeat(word, times: int = 2):
        """Says WORD again and again.

        This is not for the model."""
        if times < 0:
            raise wentle.CommandError("too few", status=3)
        return " ".join([word] * times)

    shell = Shell(commands=[repeat])
    assert shell.run("repeat a; echo b 3 | xargs repeat").text == "a a\nb b b\n"
    assert shell.run("repeat").text == "repeat: usage: repeat WORD [TIMES]\n[exit status 2]\n"
    assert shell.run("repeat a 1 2").status == 2
    assert shell.run("repeat a b").stderr == "repeat: invalid number for TIMES: 'b'\n"
    assert shell.run("repeat a -1; echo $?").text == "repeat: too few\n3\n"
    assert shell.tool_definition().description.endswith("repeat WORD [TIMES]: Says WORD again and again.")


def test_a_command_gets_its_input_as_text_or_bytes():
    @wentle.command
    def shout(*, stdin):
        return stdin.upper()

    @wentle.command(name="flip-bytes")
    def flip(*, stdin: bytes):
        return stdin[::-1]

    assert Shell(commands=[shout, flip]).run(r"printf 'é\377' | shout | flip-bytes").stdout_bytes == b"\n\xff\x89\xc3"
    assert shout(stdin="a") == "A"


def test_a_command_has_a_context_with_its_declared_files():
    @wentle.command(reads=lambda args: args[:1], writes=lambda args: args[1:])
    def sign(source, target, *, context):
        context.write_stderr(f"in {context.cwd}, dry: {context.is_dry_run}\n")
        context.write_file(target, context.read_file(source) + f"{context.actor}{context.env['MARK']}\n".encode())
        context.write_stdout("signed")

    requests = []
    shell = Shell(commands=[sign], cwd="/tmp", before=requests.append)
    shell.write_file("a", "hi\n")
    assert shell.run("MARK=! sign a b").text == "in /tmp, dry: False\nsigned"
    assert shell.read_file("b") == b"hi\nagent!\n"
    assert {(effect.path, effect.access) for effect in requests[0].effects} == {("/tmp/a", "read"), ("/tmp/b", "write")}
    assert shell.run("sign c d").stderr.endswith("sign: c: No such file or directory\n")


@pytest.mark.parametrize(
    ("make", "message"),
    [(lambda: lambda: "", "needs a name"), (lambda: wentle.command(lambda *, key: "", name="a"), "wants 'key'")],
)
def test_a_function_that_cannot_be_a_command_is_refused(make, message):
    with pytest.raises(wentle.ConfigError, match=message):
        Shell(commands=[make()])


class Wiki(wentle.Source):
    def __init__(self):
        self.pages = {"home": "welcome\n", "faq/refunds": "thirty days\n"}
        self.fetched = []

    def list(self, directory):
        if directory == "faq":
            yield SourceEntry.file("refunds", 12, datetime(2030, 1, 1, tzinfo=UTC))
        else:
            yield from [SourceEntry.file("home", 8), SourceEntry.file("locked", 1), SourceEntry.directory("faq")]

    def read(self, file):
        self.fetched.append(file)
        if file == "locked":
            raise PermissionError
        return self.pages[file]


def test_a_source_is_asked_only_for_what_a_call_needs():
    wiki = Wiki()
    shell = Shell(mounts=[Mount("/wiki", source=wiki)])
    assert shell.run("find faq -type f -printf '%p %s %TY'").text == "faq/refunds 12 2030"
    assert wiki.fetched == []
    assert shell.run("cat home locked").text == "welcome\ncat: locked: Permission denied\n[exit status 1]\n"
    assert shell.run("grep -rs days faq home").text == "faq/refunds:thirty days\n"
    assert shell.read_file("home") == b"welcome\n"


def test_a_source_can_answer_a_search():
    class Indexed(Wiki):
        def search(self, text, ignore_case):
            return (path for path, page in self.pages.items() if text in page)

    wiki = Indexed()
    assert Shell(mounts=[Mount("/wiki", source=wiki)]).run("grep -r thirty").text == "faq/refunds:thirty days\n"
    assert wiki.fetched == ["faq/refunds"]


def failing(place, fail):
    """The settings of a shell and the options of a call in which `fail` is the callback at `place`."""
    wiki, stdin = Wiki(), type("Input", (), {"read": fail if place == "stdin" else io.BytesIO().read})()
    if place in ("list", "read", "search"):
        setattr(wiki, place, fail)
    declared = {place: fail} if place in ("reads", "writes") else {}
    job = wentle.command(fail if place == "command" else lambda: None, name="job", **declared)
    hooks = {place: fail} if place in ("before", "after", "before_commit") else {}
    settings = {"mounts": [Mount("/wiki", source=wiki)], "cwd": "/tmp", "commands": [job], **hooks}
    return settings, {"stdin": stdin, "on_output": fail if place == "output" else None}


PLACES = ["before", "after", "before_commit", "command", "reads", "writes", "list", "read", "search", "stdin", "output"]


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("error", [ValueError("broken"), KeyboardInterrupt()], ids=repr)
def test_an_exception_stops_the_call_and_leaves_the_shell_usable(place, error, capfd):
    def fail(*args):
        raise error

    settings, options = failing(place, fail)
    shell = Shell(**settings)
    with pytest.raises((wentle.CallbackError, KeyboardInterrupt)) as caught:
        shell.run("x=1; touch a; job | cat; cat; grep -r welcome /wiki", **options)
    if isinstance(error, Exception):
        assert caught.value.__cause__ is error
        assert (caught.value.result.status, caught.value.result.stopped.kind) == (125, "host")
        assert "ValueError: broken" in caught.value.result.text
    else:
        assert caught.value is error
    assert (shell.list_dir(), shell.variable("x"), shell.run("").status) == ({}, None, 0)
    assert capfd.readouterr().err == ""


def test_a_listener_can_fail_on_a_syntax_error(shell):
    with pytest.raises(wentle.CallbackError, match="ZeroDivisionError"):
        shell.run("if", on_output=lambda *output: 1 / 0)


def test_a_source_that_fails_the_hosts_own_read_gives_its_cause():
    wiki = Wiki()
    wiki.pages = {"home": 5}
    with pytest.raises(wentle.CallbackError, match="expected str or bytes, not int") as caught:
        Shell(mounts=[Mount("/wiki", source=wiki)]).read_file("home")
    assert caught.value.result is None


def test_a_cycle_through_callbacks_is_collected():
    class Agent(Wiki):
        def __init__(self):
            super().__init__()
            self.shell = Shell(mounts=[Mount("/wiki", source=self)], before=self.check, commands=[self.job])
            self.result = self.shell.run("job; cat home")

        def check(self, request):
            pass

        def job(self):
            pass

    agent = weakref.ref(Agent())
    gc.collect()
    assert agent() is None
