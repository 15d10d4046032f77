"""Threads, cancelling and signals."""

import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import wentle
from wentle import Shell

# Long enough that a test which waits for it has failed.
LIMITS = {"timeout": 60, "max_commands": 10**12}
ENDLESS = ["while :; do :; done", "sleep 50", "yes | cat > /dev/null", "awk 'BEGIN { while (1) n++ }'"]


def later(action):
    threading.Timer(0.2, action).start()


@pytest.mark.parametrize("call", ENDLESS)
def test_another_thread_runs_during_a_call_and_can_cancel_it(call):
    shell, cancel = Shell(**LIMITS), wentle.Cancel()
    later(cancel.cancel)
    result = shell.run(f"touch a; {call}", cancel=cancel)
    assert (result.status, result.stopped.kind, shell.list_dir()) == (130, "cancelled", {})


@pytest.fixture
def interruptible():
    """A process that was started in the background ignores SIGINT."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


@pytest.mark.parametrize("call", ENDLESS)
def test_ctrl_c_cancels_the_call(call, interruptible):
    shell, cancel = Shell(**LIMITS), wentle.Cancel()
    later(lambda: os.kill(os.getpid(), signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        # A call that ignored the signal would commit.
        shell.run(f"touch a; ({call}) & sleep 20; kill $!", cancel=cancel)
    assert shell.run("ls", cancel=cancel).text == ""


def test_a_signal_whose_handler_returns_lets_the_call_go_on(shell):
    heard = []
    previous = signal.signal(signal.SIGUSR1, lambda *_: heard.append(True))
    try:
        later(lambda: os.kill(os.getpid(), signal.SIGUSR1))
        assert shell.run("sleep 1; echo on").text == "on\n"
    finally:
        signal.signal(signal.SIGUSR1, previous)
    assert heard


def test_threads_take_turns_at_one_shell(shell):
    with ThreadPoolExecutor(8) as pool:
        counts = pool.map(lambda _: int(shell.run("echo $((++n))").stdout), range(200))
    assert sorted(counts) == list(range(1, 201))


def test_shells_in_threads_share_a_store(tmp_path):
    store = wentle.Store(tmp_path / "a.db")
    Shell(store).write_file("n", "0")
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: Shell(store).run("echo $(($(cat n) + 1)) > n"), range(40)))
    assert int(Shell(store).read_file("n")) == sum(result.status == 0 for result in results) > 0


@pytest.mark.parametrize("use", [lambda shell: shell.run("ls"), lambda shell: shell.cwd, Shell.close])
def test_a_shell_refuses_its_own_hook(use):
    shell = Shell(before=lambda request: use(shell) if request.name == "touch" else None, busy_timeout=3600)
    with pytest.raises(wentle.CallbackError, match="its own callback") as caught:
        shell.run("touch a")
    assert isinstance(caught.value.__cause__, wentle.BusyError)
    assert shell.run("ls").text == ""


def test_a_hook_can_use_the_store_and_another_shell():
    def note(record):
        Shell(shell.store).append_file("/tmp/audit", record.request.name)

    shell = Shell(after=note)
    shell.run("true")
    assert shell.read_file("/tmp/audit") == b"true"


def test_a_hook_that_waits_for_a_thread_which_waits_for_the_shell_ends():
    with ThreadPoolExecutor(1) as pool:
        shell = Shell(before=lambda request: pool.submit(shell.run, "").result(), busy_timeout=0.1)
        with pytest.raises(wentle.CallbackError, match="busy with an earlier call"):
            shell.run("ls")


def test_two_shells_whose_hooks_wait_for_each_other_end():
    both = threading.Barrier(2)

    def ask(other):
        both.wait()
        shells[other].run("")

    shells = [Shell(before=lambda request, other=other: ask(other), busy_timeout=0.1) for other in (1, 0)]
    with ThreadPoolExecutor(2) as pool:
        errors = [run.exception() for run in [pool.submit(shell.run, "ls") for shell in shells]]
    assert any(error and isinstance(error.__cause__, wentle.BusyError) for error in errors)


def test_a_long_call_is_waited_for():
    shell = Shell(busy_timeout=0)
    with ThreadPoolExecutor(2) as pool:
        assert [result.status for result in pool.map(shell.run, ["sleep 0.2"] * 2)] == [0, 0]
