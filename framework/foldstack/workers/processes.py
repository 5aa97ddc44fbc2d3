"""Long-lived local worker processes. They share the store with the main process, and no port."""

import asyncio
import gc
import math
import os
import signal
import threading
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from foldstack.errors import WorkerCrash
from foldstack.store.entries import Store
from foldstack.workers.pool import Workers, perform, preload
from foldstack.workers.task import Task
from foldstack.workers.waiting import outlasting

THREAD_SETTINGS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)


class ProcessWorkers(Workers):
    def __init__(self, store: Store, cores: int) -> None:
        super().__init__(store, cores)
        self._pool: Any = None
        self._ready_since = math.inf

    def warm_up(self) -> None:
        if self._pool is None:
            # loky starts fresh interpreters without importing the caller's script again.
            from loky import ProcessPoolExecutor

            self._pool = ProcessPoolExecutor(
                self.cores,
                initializer=_start,
                initargs=(os.getpid(), self.libraries),
                env=dict.fromkeys(THREAD_SETTINGS, "1"),
            )
            self._ready_since = math.inf
            self._pool.submit(int).add_done_callback(self._note_ready)

    def _note_ready(self, _: object) -> None:
        self._ready_since = time.monotonic()

    def seconds_running(self, family: str) -> float:
        """Without the time that the workers took to start."""
        return max(0, min(super().seconds_running(family), time.monotonic() - self._ready_since))

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown(kill_workers=True)
            self._pool = None

    async def _execute(self, task: Task, threads: int) -> Any:
        from loky import BrokenProcessPool

        self.warm_up()
        try:
            future = self._pool.submit(
                _perform, task, self.store.root, self.store.fallback, threads
            )
            # Never cancelled: loky fails when it is shut down with a cancelled future in its queue.
            return await outlasting(asyncio.wrap_future(future))
        except BrokenProcessPool as error:
            tasks = [each for each, _ in self._running.values()]
            labels = "; ".join(dict.fromkeys(each.label for each in tasks))
            crash = WorkerCrash(
                f"A worker crashed or ran out of memory while these ran: {labels}. Finished fits "
                f"are kept. If memory was short, lower --jobs. ({' '.join(str(error).split())})"
            )
            crash.families = {each.family for each in tasks}
            raise crash from None


def _start(parent: int, libraries: list[str]) -> None:
    import loky.process_executor

    # loky takes the growth from fitting a large model for a leak, and would restart the worker.
    loky.process_executor._USE_PSUTIL = False
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()
    # Modules live to the end, so searching them for garbage only slows imports and fits.
    gc.disable()
    preload(["foldstack.fitting.task", *libraries])
    gc.freeze()
    gc.enable()


def _exit_with(parent: int) -> None:
    import psutil

    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            threading.Event().wait(0.25)
    os._exit(1)


def _perform(task: Task, root: Path, fallback: Path | None, threads: int) -> Any:
    return perform(task, _store(root, fallback), threads)


@cache
def _store(root: Path, fallback: Path | None) -> Store:
    return Store(root, fallback)
