"""Hands tasks to cores, never more threads than cores and never more than memory allows."""

import asyncio
import importlib
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, nullcontext, suppress
from typing import Any

from foldstack.errors import blame
from foldstack.store.entries import Store
from foldstack.workers.task import Task

# A task is taken to need this many times the stored size of its largest input.
MEMORY_PER_INPUT_BYTE = 6


class Workers:
    """Runs tasks in this process. Subclasses send them elsewhere."""

    def __init__(self, store: Store, cores: int = 1) -> None:
        self.store, self.cores = store, cores
        self.libraries: list[str] = []
        self.reset()

    def reset(self) -> None:
        """Get ready for a new event loop."""
        self._free, self._waiting = self.cores, 0
        self._turn, self._gpu, self._released = asyncio.Lock(), asyncio.Lock(), asyncio.Event()

    def warm_up(self) -> None:
        """Work is coming that needs `libraries`."""

    def close(self) -> None:
        """Stop at once, whatever is running."""

    async def run(self, task: Task) -> Any:
        async with self._gpu if task.needs_gpu else nullcontext(), self._cores_for(task) as threads:
            return await self._execute(task, threads)

    async def _execute(self, task: Task, threads: int) -> Any:
        from threadpoolctl import threadpool_limits

        # Sums differ in their last digits by thread count, and only loaded libraries get limited.
        preload(self.libraries)
        with threadpool_limits(1):
            return perform(task, self.store, threads)

    def _has_memory_for(self, task: Task) -> bool:
        import psutil

        largest = max(map(self.store.size, task.reads()), default=0)
        return bool(psutil.virtual_memory().available > MEMORY_PER_INPUT_BYTE * largest)

    @asynccontextmanager
    async def _cores_for(self, task: Task) -> AsyncIterator[int]:
        self._waiting += 1
        try:
            # Lets the tasks made in the same breath line up, before any takes the idle cores.
            await asyncio.sleep(0.002 if self._free > 1 else 0)
            async with self._turn:
                while not self._free or (
                    self._free < self.cores and not self._has_memory_for(task)
                ):
                    self._released.clear()
                    await self._released.wait()
                threads = max(1, self._free // self._waiting) if task.threaded else 1
                self._free -= threads
        finally:
            self._waiting -= 1
        try:
            yield threads
        finally:
            self._free += threads
            self._released.set()


def perform(task: Task, store: Store, threads: int) -> Any:
    with blame(task.label):
        return task.run(store, threads)


def preload(libraries: Iterable[str]) -> None:
    for name in libraries:
        with suppress(ImportError):  # A plugin may import it only if it is there.
            importlib.import_module(name)
