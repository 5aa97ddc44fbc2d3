"""Hands tasks to cores, never more threads than cores and never more than memory allows."""

import asyncio
import importlib
import math
import time
from collections import defaultdict, deque
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, nullcontext, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from typing import Any

from foldstack.errors import blame
from foldstack.store.entries import Store
from foldstack.workers.task import Task

# A task is taken to need this many times the stored size of its largest input.
MEMORY_PER_INPUT_BYTE = 6
# Tasks that are made in the same breath line up for this long before any takes the idle cores.
LINE_UP_SECONDS = 0.002
# A freed core waits so many steps of the event loop for its model's next task, before a later one.
FOLLOW_UP_STEPS = 100

turn: ContextVar[int] = ContextVar("turn", default=0)
"""Tasks of a coroutine with a lower turn go first, so that its model is finished sooner."""


@dataclass(frozen=True)
class _Waiting:
    task: Task
    threads: asyncio.Future[int]
    memory: int


class Workers:
    """Runs tasks in this process. Subclasses send them elsewhere."""

    def __init__(self, store: Store, cores: int = 1) -> None:
        self.store, self.cores = store, cores
        self.at_once = cores
        """How many tasks really run side by side. A cluster is handed more, to queue."""
        self.libraries: list[str] = []
        self.builds: dict[str, str] = {}
        """Digests of the plugins' source, which workers that outlive a run must match."""
        self._seconds: dict[str, float] = {}
        self._running: dict[object, tuple[Task, float]] = {}
        self.reset()

    def reset(self) -> None:
        """Get ready for a new event loop."""
        self._free, self._reserved, self._gpu = self.cores, 0, asyncio.Lock()
        self._lines: dict[tuple[int, str], deque[_Waiting]] = defaultdict(deque)

    def warm_up(self) -> None:
        """Work is coming that needs `libraries`."""

    def close(self) -> None:
        """Stop at once, whatever is running."""

    def interrupt(self) -> None:
        """Free this machine's cores from tasks that nobody waits for. More may come."""
        self.close()

    async def run(self, task: Task) -> Any:
        async with self._gpu if task.needs_gpu else nullcontext(), self._cores_for(task) as threads:
            self._running[ticket := object()] = task, (began := time.monotonic())
            try:
                result = await self._execute(task.as_it_starts(), threads)
            finally:
                del self._running[ticket]
            if task.family:
                self._seconds[task.family] = time.monotonic() - began
            return result

    def seconds_running(self, family: str) -> float:
        """Of the family's oldest task that has a core."""
        starts = [began for task, began in self._running.values() if task.family == family]
        return time.monotonic() - min(starts) if starts else 0

    def unfinished(self, family: str) -> int:
        """How many of the family's tasks run or wait for a core."""
        lines = (line for (_, own), line in self._lines.items() if own == family)
        waiting = sum(not each.threads.cancelled() for line in lines for each in line)
        return waiting + sum(task.family == family for task, _ in self._running.values())

    async def _execute(self, task: Task, threads: int) -> Any:
        with one_thread(self.libraries):
            return perform(task, self.store, threads)

    def _memory_for(self, task: Task) -> int:
        return MEMORY_PER_INPUT_BYTE * max(map(self.store.size, task.reads()), default=0)

    def _has_room_for(self, memory: int) -> bool:
        """Running tasks may not have taken their memory yet."""
        import psutil

        return bool(psutil.virtual_memory().available > self._reserved + memory)

    @asynccontextmanager
    async def _cores_for(self, task: Task) -> AsyncIterator[int]:
        loop = asyncio.get_running_loop()
        waiting, own_turn = _Waiting(task, loop.create_future(), self._memory_for(task)), turn.get()
        self._lines[own_turn, task.family].append(waiting)
        loop.call_later(LINE_UP_SECONDS if self._free > 1 else 0, self._admit)
        try:
            yield await waiting.threads
        finally:
            if waiting.threads.done() and not waiting.threads.cancelled():
                self._free += waiting.threads.result()
                self._reserved -= waiting.memory
                overtaken = any(later > own_turn for later, _ in self._lines)
                self._admit_after(FOLLOW_UP_STEPS if overtaken else 1)

    def _admit_after(self, steps: int) -> None:
        if steps:
            asyncio.get_running_loop().call_soon(self._admit_after, steps - 1)
        else:
            self._admit()

    def _admit(self) -> None:
        """The longest tasks go first, so that short ones are left to even out the cores."""
        while self._lines and self._free:
            which = min(self._lines, key=lambda k: (k[0], -self._seconds.get(k[1], math.inf)))
            first = self._lines[which][0]
            if not first.threads.cancelled():
                if self._free < self.cores and not self._has_room_for(first.memory):
                    return
                share = self._free // sum(map(len, self._lines.values()))
                threads = max(1, share) if first.task.threaded else 1
                self._free -= threads
                self._reserved += first.memory
                first.threads.set_result(threads)
            self._lines[which].popleft()
            if not self._lines[which]:
                del self._lines[which]


def perform(task: Task, store: Store, threads: int) -> Any:
    with blame(task.label):
        return task.run(store, threads)


def preload(libraries: Iterable[str]) -> None:
    for name in libraries:
        with suppress(ImportError):  # A plugin may import it only if it is there.
            importlib.import_module(name)


def one_thread(libraries: Iterable[str]) -> Any:
    """Sums differ in their last digits by thread count. Outside a `with`, the limit stays."""
    return _thread_pools(tuple(libraries)).limit(limits=1)


@cache
def _thread_pools(libraries: tuple[str, ...]) -> Any:
    """Only loaded libraries get limited."""
    from threadpoolctl import ThreadpoolController

    preload(libraries)
    return ThreadpoolController()
