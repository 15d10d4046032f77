"""The prompt, and colour, on a real pseudo-terminal."""

import fcntl
import os
import re
import select
import subprocess
import termios

import pytest

CTRL_A, CTRL_C, CTRL_D, CTRL_U, UP = "\x01", "\x03", "\x04", "\x15", "\x1b[A"
# The editor turns bracketed paste on when it starts to read a line, and off when it has one.
READING, READ = "\x1b[?2004h", "\x1b[?2004l"


def plain(text):
    return re.sub(r"\x1b\[[0-9;?]*[A-Za-z]|[\r\a]", "", text)


class Terminal:
    def __init__(self, command, folder, env):
        self.fd, child = os.openpty()
        termios.tcsetwinsize(self.fd, (50, 200))
        self.process = subprocess.Popen(
            command,
            cwd=folder,
            env={"HOME": str(folder), "TERM": "xterm", **env},
            stdin=child,
            stdout=child,
            stderr=child,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(child)
        self.unread = b""

    def type(self, keys):
        os.write(self.fd, os.fsencode(keys))

    def fill(self):
        assert select.select([self.fd], [], [], 60)[0], f"nothing came after {self.unread!r}"
        try:
            block = os.read(self.fd, 65536)
        except OSError:  # Linux's word for the end
            block = b""
        self.unread += block
        return bool(block)

    def until(self, text):
        while text.encode() not in self.unread:
            assert self.fill(), f"it ended without {text!r}: {self.unread!r}"
        before, _, self.unread = self.unread.partition(text.encode())
        return before.decode()

    def run(self, keys):
        """Types a line, and gives what is printed before the next prompt."""
        self.type(keys + "\r")
        self.until(READ)
        return plain(self.until(READING)).removeprefix("\n")

    def finish(self):
        while self.fill():
            pass
        return self.unread.decode(), self.process.wait(60)


@pytest.fixture
def start(binary, tmp_path):
    started = []

    def start(*args, **env):
        started.append(Terminal([binary, *args], tmp_path, env))
        return started[-1]

    yield start
    for terminal in started:
        terminal.process.kill()
        terminal.process.wait()
        os.close(terminal.fd)


@pytest.fixture
def prompt(start):
    def prompt(*args, **env):
        terminal = start("--timeout", "600", *args, **env)
        terminal.greeting = terminal.until(READING)
        return terminal

    return prompt


def test_the_prompt_shows_the_directory_and_a_failure(prompt):
    terminal = prompt()
    terminal.until("wentle:~$ ")
    terminal.run("mkdir $'a\\e[2J'; cd a*")
    terminal.until("wentle:~/a\\u{1b}[2J$ ")
    terminal.run("cd /tmp; false")
    terminal.until("wentle:/tmp [1]$ ")
    assert terminal.run("") == ""
    assert terminal.run("echo $?") == "1\n"


def test_lines_can_be_edited_and_typed_ahead(prompt):
    terminal = prompt()
    assert terminal.run(f"wrong{CTRL_U}cho right{CTRL_A}e") == "right\n"
    assert terminal.run("printf unfinished") == "unfinished\n"
    assert terminal.run("printf a; echo b >&2") == "ab\n"
    terminal.type("x=4\recho $((x * 11))\r")
    terminal.until("44\r\n")


@pytest.mark.parametrize(
    ("lines", "output"),
    [
        (["for i in 1 2; do", "echo $i", "done"], "1\n2\n"),
        (["echo 'a", "", "b'"], "a\n\nb\n"),
        (["echo a |", "tr a b"], "b\n"),
        (["echo a\\", "b"], "ab\n"),
        (["cat <<END", "$((1 + 1))", "END"], "2\n"),
    ],
)
def test_unfinished_input_continues_and_is_one_entry_of_the_history(prompt, lines, output):
    terminal = prompt()
    for line in lines[:-1]:
        assert terminal.run(line) == ""
        terminal.until("> ")
    assert terminal.run(lines[-1]) == output
    assert terminal.run(UP) == output


def test_mistakes_and_notices_are_shown_and_it_goes_on(prompt):
    terminal = prompt()
    assert "syntax error near unexpected token `)'" in terminal.run("echo )")
    assert "wentle: " in terminal.run("python3 2>/dev/null")
    terminal.run("if true")
    terminal.type(CTRL_D)
    assert "unexpected end of file" in terminal.until(READING)
    assert "not UTF-8" in terminal.run("echo \udcff")


def test_ctrl_c_clears_a_line_or_cancels_a_call(prompt):
    terminal = prompt()
    terminal.run("touch typed; if true")
    terminal.type("then" + CTRL_C)
    terminal.until(READING)
    for wait in ["sleep 500", "while :; do sleep 0.01; done"]:
        terminal.type(f"x=1; touch f; echo $((6 * 7)); {wait}\r")
        terminal.until("42\r\n")
        terminal.type(CTRL_C)
        assert "\nwentle: the call was cancelled" in terminal.until(READING)
        terminal.until("[130]$ ")
    assert terminal.run("ls; echo x=$x") == "x=\n"


def test_exit_and_ctrl_d_leave(prompt, tmp_path):
    terminal = prompt("--db", "s.db")
    assert terminal.run("(exit 1); echo $(exit) | exit; bash -c 'exit 2'") == ""
    terminal.type("touch kept; leave() { exit 3; }; leave\r")
    assert terminal.finish()[1] == 3
    terminal = prompt("--db", "s.db")
    assert terminal.run("ls") == "kept\n"
    terminal.type(CTRL_D)
    assert terminal.finish()[1] == 0
    assert [path.name for path in tmp_path.glob("s.db*")] == ["s.db"]


def test_the_history_is_private_and_outlasts_the_process(prompt, tmp_path):
    terminal = prompt()
    terminal.run("echo remembered")
    terminal.run(" echo secret")
    assert prompt().run(UP) == "remembered\n"
    history = tmp_path / ".local/state/wentle/history"
    assert (history.stat().st_mode & 0o777, history.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    prompt(XDG_STATE_HOME=str(tmp_path / "state")).run("echo elsewhere")
    assert "elsewhere" in (tmp_path / "state/wentle/history").read_text()
    terminal = prompt(XDG_STATE_HOME=str(history))
    assert "the history is not kept" in terminal.greeting
    assert terminal.run("echo works") == "works\n"


def test_commands_are_completed(prompt):
    terminal = prompt()
    terminal.run("my_function() { echo mine; }")
    assert terminal.run("basena\t/a/b") == "b\n"
    assert terminal.run("true && A=1 my_f\t") == "mine\n"
    assert terminal.run("if true; then printf\tx | wc -c; fi") == "1\n"


@pytest.mark.parametrize("opening", ["", "'", '"'])
def test_any_name_is_completed_so_that_it_means_that_file(prompt, tmp_path, opening):
    names = ["a b", "b'c", 'c"d', "d$(touch x)`y`", "e*\\", "f\nline", "g\udcff", "hé=!;&#~{1,2}"]
    for name in names:
        (tmp_path / "files" / name).mkdir(parents=True)
        (tmp_path / "files" / name / name).write_text(f"{name[0]}\n")
    terminal = prompt("--mount", "files")
    for name in names:
        assert terminal.run(f"cat {opening}{name[0]}\t\t") == f"{name[0]}\n"


def test_paths_are_completed_where_they_stand(prompt):
    terminal = prompt()
    terminal.run("mkdir dir; echo text > dir/file; ln -s dir link; touch dime 'x é' 'x è' y\\ 1 y\\(2")
    for keys in ["cat ~/dir/f\t", "cat $HOME/li\t\t", "<dir/f\tcat", "f=dir/f\t; cat $f", "cat /ho\t\tdir/\t"]:
        assert terminal.run(keys) == "text\n", keys
    assert terminal.run("echo x\té y\t") == "x é y\n"
    assert terminal.run("cd di\t; pwd") == "/home/agent/dir\n"


def test_completion_shows_only_what_the_actor_may_see(prompt, tmp_path):
    (tmp_path / "files").mkdir()
    for name in ["key.txt", "key.md", "key.env"]:
        (tmp_path / "files" / name).touch()
    rule = "[[mount.rule]]\naccess = 'hidden'\nactors = ['guest']\npaths = ['*.env']"
    (tmp_path / "c.toml").write_text(f"[[mount]]\npath = '/f'\nfolder = 'files'\n{rule}")
    for actor, sees_it in [("guest", False), ("admin", True)]:
        terminal = prompt("--config", "c.toml", "--actor", actor)
        terminal.type("cat k\t\t")
        listing = terminal.until("key.txt")
        assert ("key.md" in listing, "key.env" in listing) == (True, sees_it)


@pytest.mark.parametrize("command", [["log", "--patch"], ["diff"]])
def test_colour_is_for_a_terminal_that_wants_it(binary, start, tmp_path, command):
    subprocess.run([binary, "--db", "s.db", "-c", "echo new > f"], cwd=tmp_path, check=True)
    args = [*command, "--db", "s.db"]
    piped = subprocess.run([binary, *args], cwd=tmp_path, check=True, capture_output=True, text=True).stdout
    for env in [{}, {"NO_COLOR": ""}]:
        coloured, status = start(*args, **env).finish()
        assert "\x1b[32m+new\x1b[0m" in coloured
        assert (plain(coloured), status) == (piped, 0)
    for env in [{"NO_COLOR": "1"}, {"TERM": "dumb"}]:
        assert start(*args, **env).finish() == (piped.replace("\n", "\r\n"), 0)
