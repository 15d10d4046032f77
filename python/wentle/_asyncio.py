"""Calls under asyncio: the shell works on a thread, and `async` callbacks are awaited by the task that called it."""

import asyncio
import concurrent.futures
import contextlib
import contextvars
import inspect
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from ._call import ENCLOSING, Call, Shared
from ._native import Cancel

T = TypeVar("T")


def run_alone(awaitable: Awaitable[T]) -> T:
    """Awaits a callback of a synchronous call, on a loop of its own."""

    async def main() -> T:
        return await awaitable

    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        _discard(awaitable)
        raise RuntimeError("an async callback cannot run while a call blocks the event loop; use arun or to_thread")
    # With a factory, the thread's own choice of loop is left as it is.
    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        return runner.run(main())


def _discard(awaitable: Awaitable[object]) -> None:
    if inspect.iscoroutine(awaitable):
        awaitable.close()


class AsyncCall(Call):
    """A call on a thread of its own. In a pool, calls that wait for a person would keep others from starting."""

    def __init__(self, shared: Shared, cancel: Cancel | None) -> None:
        super().__init__(shared)
        self.cancel = cancel.child() if cancel else Cancel()
        self._loop, self._loop_thread = asyncio.get_running_loop(), threading.get_ident()
        #: What the thread wants awaited, and where it expects the answer; `None` once it has ended.
        self._errands: asyncio.Queue[tuple[Awaitable[Any], Future[Any]] | None] = asyncio.Queue()
        self._abandoned: Future[None] = Future()
        self._is_wanted = True

    async def perform_async(self, work: Callable[..., T], *args: object) -> T:
        """Like `perform`. If the task is cancelled, so is the call, which has ended by the time that this raises."""
        ended: Future[T] = Future()
        context = contextvars.copy_context()
        self.join()
        try:
            threading.Thread(
                target=context.run, args=(self._work, ended, work, args), name="wentle", daemon=True
            ).start()
        except RuntimeError:
            self.leave()
            raise
        try:
            await self._run_errands()
        except asyncio.CancelledError:
            # The after-hooks still get their records. A second cancellation does not wait for that.
            self._give_up()
            await self._run_errands()
            raise
        finally:
            self._give_up()
            self._abandoned.set_result(None)
        return ended.result()

    def _give_up(self) -> None:
        self._is_wanted = False
        self.cancel.cancel()

    def _work(self, ended: Future[T], work: Callable[..., T], args: tuple[object, ...]) -> None:
        try:
            ended.set_result(self.perform(work, *args))
        except BaseException as error:
            ended.set_exception(error)
        # The loop is closed if the task has stopped waiting and the program is ending.
        with contextlib.suppress(RuntimeError):
            self._loop.call_soon_threadsafe(self._errands.put_nowait, None)

    async def _run_errands(self) -> None:
        while errand := await self._errands.get():
            awaitable, answer = errand
            inside = ENCLOSING.set((*ENCLOSING.get(), self))
            try:
                answer.set_result(await awaitable)
            except Exception as error:
                answer.set_exception(error)
            except BaseException as error:
                self._give_up()
                answer.set_exception(error)
                raise
            finally:
                ENCLOSING.reset(inside)

    def check_wanted(self) -> None:
        if not self._is_wanted:
            raise asyncio.CancelledError

    def settle(self, awaitable: Awaitable[T]) -> T:
        answer: Future[T] = Future()
        either: list[Future[Any]] = [answer, self._abandoned]
        self.waits_for = self._loop_thread
        try:
            self._loop.call_soon_threadsafe(self._errands.put_nowait, (awaitable, answer))
            concurrent.futures.wait(either, return_when=concurrent.futures.FIRST_COMPLETED)
        finally:
            self.waits_for = None
            if not answer.done():
                _discard(awaitable)
        if not answer.done():
            raise asyncio.CancelledError
        return answer.result()
