"""Workers of a Dask cluster. They share no files with us, so entries travel as bytes."""

import asyncio
import logging
import shutil
import threading
import time
import uuid
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import cloudpickle

from foldstack.errors import InputError, PluginError, RunError, WorkerCrash
from foldstack.files import replacing
from foldstack.store.entries import MissingEntry, Store, entry_path
from foldstack.store.pickling import Unpickler
from foldstack.store.provenance import core_digest, environment, package_digest
from foldstack.workers.pool import Workers, one_thread, perform
from foldstack.workers.task import Task

CONNECT_SECONDS = 5
WORKER_WAIT_SECONDS = 10
PAUSE_SECONDS = 600
ATTEMPTS = 4
# A second task per thread waits at the worker, so that none idles while results travel.
TASKS_PER_THREAD = 2
MOST_THREADS = 2048

_first_digests: dict[str, str] = {}
"""On a worker, which goes on running the code that it has once imported."""
# Two threads that import the same plugins can deadlock.
_importing = threading.Lock()


class ClusterWorkers(Workers):
    def __init__(self, store: Store, address: str) -> None:
        self._client, self._address = _connect(address), address
        try:
            self._wait_for_a_worker()
        except RunError:
            self._client.close()
            raise
        super().__init__(store, 0)
        self._grow()
        self._name = f"foldstack-{uuid.uuid4().hex}"
        self._sent: dict[str, Any] = {}
        self._sending = threading.Lock()
        self._threads = ThreadPoolExecutor(TASKS_PER_THREAD * MOST_THREADS)  # Made as needed.

    def close(self) -> None:
        with closing(self._client), suppress(Exception):  # The scheduler may be what has failed.
            self._client.run(_forget, self._name, wait=True, on_error="ignore")
        self._threads.shutdown(wait=False, cancel_futures=True)

    def interrupt(self) -> None:
        pass

    def seconds_running(self, family: str) -> float:
        return 0  # A task that has been handed over may still wait in a queue.

    def warm_up(self) -> None:
        ours = _environment(self.libraries, self.builds)
        try:
            answers = self._client.run(_loaded, self.libraries, list(self.builds))
        except Exception as error:
            raise RunError(f"The cluster's workers cannot load foldstack: {error!r}") from None
        for worker, theirs in answers.items():
            _compare(ours, theirs, worker)

    def _memory_for(self, task: Task) -> int:
        return 0  # Dask watches its workers' memory.

    def _grow(self) -> None:
        """Workers may join at any time."""
        self.at_once = max(self.at_once, min(self._offered, MOST_THREADS))
        self._free += TASKS_PER_THREAD * self.at_once - self.cores
        self.cores = TASKS_PER_THREAD * self.at_once

    async def _execute(self, task: Task, threads: int) -> Any:
        self._grow()
        return await asyncio.get_running_loop().run_in_executor(self._threads, self._attempt, task)

    def _attempt(self, task: Task) -> Any:
        from distributed import KilledWorker
        from distributed.comm import CommClosedError

        expected = _environment(self.libraries, self.builds)
        job = (cloudpickle.dumps(task), self._name, self.libraries, list(self.builds), expected)
        for _ in range(ATTEMPTS):
            self._wait_for_a_worker()
            try:
                inputs = {key: self._send(key) for key in task.reads()}
                result, made = self._await(self._client.submit(_perform, *job, inputs, pure=False))
            except CancelledError, CommClosedError:
                # An input went down with a worker. It is sent again once the scheduler knows.
                time.sleep(1)
                continue
            except TimeoutError:
                message = "The cluster's workers have paused for lack of memory. Give them more."
                raise RunError(f"{message} Finished fits are kept.") from None
            except KilledWorker:
                break
            for key, raw in made.items():
                _write(self.store, key, raw)
            return Unpickler(result).load()
        crash = WorkerCrash(
            f"Workers keep dying while they run {task.label}. Finished fits are kept."
        )
        crash.families = {task.family}
        raise crash

    def _await(self, future: Any) -> Any:
        while True:
            try:
                return future.result(timeout=WORKER_WAIT_SECONDS)
            except TimeoutError:
                self._wait_for_a_worker()

    def _send(self, key: str) -> Any:
        with self._sending:
            if key not in self._sent or self._sent[key].status != "finished":
                self._wait_for_a_worker()
                if not self.store.is_intact(key):
                    raise MissingEntry(f"{self.store.path(key)} is missing or damaged.")
                [self._sent[key]] = self._client.scatter(
                    [self.store.path(key).read_bytes()], hash=False, timeout=PAUSE_SECONDS
                )
            return self._sent[key]

    def _wait_for_a_worker(self) -> None:
        # Dask's own wait would overlook a worker that has paused for lack of memory.
        deadline = time.monotonic() + WORKER_WAIT_SECONDS
        with suppress(Exception):  # The scheduler may be gone.
            while time.monotonic() < deadline:
                if threads := sum(self._client.nthreads().values()):
                    self._offered = threads
                    return
                time.sleep(0.1)
        raise RunError(
            f"The cluster at {self._address} has no worker, or has gone away. "
            f"Start one with `dask worker {self._address}`. Finished fits are kept."
        )


def _connect(address: str) -> Any:
    try:
        from distributed import Client, Security
    except ImportError:
        raise InputError("--cluster needs Dask: pip install 'foldstack[dask]'") from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        # Dask fails on this with a TypeError, and leaves a client that hangs at exit.
        is_secure = address.startswith(("tls://", "wss://"))
        if is_secure and not Security().get_connection_args("client")["ssl_context"]:
            raise InputError(
                f"--cluster {address} needs certificates. Set `ca-file`, `client.cert` and "
                "`client.key` under `distributed.comm.tls` in Dask's configuration."
            )
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}: {error}. Start one with `dask scheduler`, "
            "and give --cluster the address that it prints."
        ) from None


def _environment(libraries: list[str], builds: dict[str, str]) -> dict[str, str]:
    builds = {"foldstack": core_digest(), **builds}
    return environment(libraries) | {f"the {name} build": each for name, each in builds.items()}


def _loaded(libraries: list[str], packages: list[str]) -> dict[str, str]:
    for top in packages:
        if top not in _first_digests and (digest := package_digest(top)):
            _first_digests[top] = digest
    return _environment(libraries, _first_digests)


def _compare(ours: dict[str, str], theirs: dict[str, str], worker: str) -> None:
    for name, version in ours.items():
        if theirs.get(name, version) != version:  # A module that it lacks is named on import.
            raise RunError(
                f"The worker {worker} has {name} {theirs[name] or 'not at all'}, but this machine "
                f"has {version}. Install the same on all machines, and restart the workers."
            )


def _write(store: Store, key: str, raw: bytes) -> None:
    with replacing(entry_path(store.root, key)) as draft:
        draft.write_bytes(raw)


def _perform(
    task: bytes,
    name: str,
    libraries: list[str],
    packages: list[str],
    expected: dict[str, str],
    inputs: dict[str, bytes],
) -> tuple[bytes, dict[str, bytes]]:
    from distributed import get_worker

    worker = get_worker()
    _compare(expected, _loaded(libraries, packages), worker.address)
    store = Store(Path(worker.local_directory, name))
    for key, raw in inputs.items():
        if not store.has(key):
            _write(store, key, raw)
    try:
        with _importing:
            one_thread(libraries)
            loaded = cloudpickle.loads(task)
    except ImportError as error:
        message = f"The worker {worker.address} cannot load a plugin of the recipe: {error}."
        raise RunError(f"{message} Install that on all machines.") from None
    try:
        result = perform(loaded, store, 1)
    except PluginError as error:
        error.__cause__ = error.__context__ = None  # The plugin's own error may not pickle.
        raise
    made = {key: store.path(key).read_bytes() for key in store.used - set(inputs)}
    return cloudpickle.dumps(result), made


def _forget(name: str, dask_worker: Any) -> None:
    shutil.rmtree(Path(dask_worker.local_directory, name), ignore_errors=True)
