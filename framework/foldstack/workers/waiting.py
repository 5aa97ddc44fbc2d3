"""Waiting for many pieces of work at once."""

import asyncio
from collections.abc import Awaitable, Coroutine, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any


async def all_of[T](pieces: Iterable[Awaitable[T]]) -> list[T]:
    """Their results, in order. The first failure stops the others."""
    running = [asyncio.ensure_future(piece) for piece in pieces]
    try:
        return await asyncio.gather(*running)
    finally:
        for piece in running:
            piece.cancel()


async def outlasting[T](future: asyncio.Future[T]) -> T:
    """Its result. Cancelling the wait leaves it running.

    `asyncio.shield` would log how it ends, long after anyone cares.
    """
    future.add_done_callback(lambda done: done.cancelled() or done.exception())
    await asyncio.wait([future])
    return future.result()


def finish[T](work: Coroutine[Any, Any, T]) -> T:
    """Run to the end, also in a notebook, whose own event loop is busy running the cell."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        return _in_thread(work)
    return asyncio.run(_interruptible(work))


async def _interruptible[T](work: Coroutine[Any, Any, T]) -> T:
    """Ctrl-C cancels amid any line of code. This passes that on between two steps of the loop."""
    task = asyncio.ensure_future(work)
    try:
        return await outlasting(task)
    finally:
        task.cancel()


def _in_thread[T](work: Coroutine[Any, Any, T]) -> T:
    runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
    loop = runner.get_loop()
    task = loop.create_task(work)
    with ThreadPoolExecutor(1) as thread:
        try:
            return thread.submit(loop.run_until_complete, task).result()
        finally:
            loop.call_soon_threadsafe(task.cancel)
            thread.submit(runner.close)
