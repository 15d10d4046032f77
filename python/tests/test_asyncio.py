"""Calls under asyncio."""

import asyncio
import contextvars
import functools

import pytest
import wentle
from wentle import Shell


def in_a_loop(test):
    return functools.wraps(test)(lambda **fixtures: asyncio.run(asyncio.wait_for(test(**fixtures), 30)))


@in_a_loop
async def test_calls_run_in_the_order_in_which_they_began(shell):
    results = await asyncio.gather(*(shell.arun("echo $((++n))") for _ in range(30)))
    assert [int(result.stdout) for result in results] == list(range(1, 31))


@in_a_loop
async def test_every_callback_can_be_async_and_sees_the_callers_context():
    user, seen = contextvars.ContextVar("user"), []

    async def note(*args):
        await asyncio.sleep(0)
        seen.append((user.get(), asyncio.current_task()))

    async def asker():
        return user.get()

    class Notes(wentle.Source):
        async def list(self, directory):
            return [wentle.SourceEntry.file("a", 2)]

        async def read(self, file):
            return "a\n"

    commands = [asker, wentle.command(lambda: user.get(), name="plain")]
    mounts = [wentle.Mount("/notes", source=Notes())]
    shell = Shell(before=note, after=note, before_commit=note, commands=commands, mounts=mounts)
    user.set("ada")
    assert (await shell.arun("asker; plain; cat a; touch /tmp/b", on_output=note)).text == "ada\nada\na\n"
    assert seen == [("ada", asyncio.current_task())] * 12


@in_a_loop
async def test_cancelling_the_task_cancels_the_call():
    started, records, shared = asyncio.Event(), [], wentle.Cancel()

    async def on_output(channel, output):
        started.set()

    async def after(record):
        records.append(record)

    shell = Shell(timeout=60, after=after)
    task = asyncio.create_task(shell.arun("touch a; echo go; sleep 50", on_output=on_output, cancel=shared))
    await started.wait()
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert records[-1].request.name != "touch"
    assert (await shell.arun("ls", cancel=shared)).text == ""


@in_a_loop
async def test_a_timeout_ends_a_hook_that_waits():
    shell = Shell(before_commit=lambda proposal: asyncio.Event().wait())
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(shell.arun("touch a"), 0.1)
    assert (await shell.arun("ls")).text == ""


@in_a_loop
async def test_a_second_cancellation_does_not_wait_for_the_after_hooks():
    asked = asyncio.Queue()

    async def hang(subject):
        asked.put_nowait(subject)
        await asyncio.Event().wait()

    shell = Shell(after=hang, commands=[hang])
    task = asyncio.create_task(shell.arun("hang on > a"))
    for _ in range(2):
        await asked.get()
        task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert await asyncio.to_thread(shell.list_dir) == {}


@in_a_loop
async def test_a_call_that_waits_its_turn_can_be_cancelled_alone():
    go = asyncio.Event()
    shell = Shell(before_commit=lambda proposal: go.wait(), busy_timeout=3600)
    first = asyncio.create_task(shell.arun("touch a"))
    await asyncio.sleep(0)
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(shell.arun("touch b"), 0.05)
    go.set()
    await first
    assert list(shell.list_dir()) == ["a"]


@in_a_loop
async def test_many_calls_can_wait_for_people_at_once():
    everyone, store = asyncio.Barrier(50), wentle.Store()

    async def approve(request):
        await everyone.wait()

    results = await asyncio.gather(*(Shell(store, before=approve).arun("echo on") for _ in range(50)))
    assert {result.text for result in results} == {"on\n"}


@in_a_loop
async def test_an_exception_in_an_async_command_is_the_cause():
    async def job():
        raise KeyError("lost")

    shell = Shell(commands=[job])
    with pytest.raises(wentle.CallbackError) as caught:
        await shell.arun("touch a; job")
    assert isinstance(caught.value.__cause__, KeyError)
    assert (await shell.arun("ls")).text == ""


@pytest.mark.parametrize("use", [lambda shell: shell.arun(""), lambda shell: asyncio.to_thread(shell.run, "")])
@in_a_loop
async def test_a_shell_refuses_its_own_async_hook(use):
    shell = Shell(before=lambda request: use(shell), busy_timeout=3600)
    with pytest.raises(wentle.CallbackError, match="its own callback"):
        await shell.arun("ls")


@in_a_loop
async def test_blocking_the_loop_that_a_call_needs_is_refused():
    shell = Shell(before=lambda request: asyncio.sleep(0.01), busy_timeout=3600)
    task = asyncio.create_task(shell.arun("echo on"))
    await asyncio.sleep(0)
    with pytest.raises(wentle.BusyError, match="event loop"):
        shell.list_dir()
    assert (await task).text == "on\n"
    with pytest.raises(wentle.CallbackError, match="use arun"):
        shell.run("echo on")


def test_a_synchronous_call_runs_async_callbacks_where_there_is_no_loop():
    async def job():
        return await asyncio.sleep(0, "done")

    assert Shell(commands=[job]).run("job").text == "done\n"
