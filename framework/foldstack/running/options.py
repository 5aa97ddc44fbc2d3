"""How a recipe is run. None of it changes the submission, apart from a time budget."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from foldstack.api.component import Component
from foldstack.errors import InputError
from foldstack.running.progress import Progress
from foldstack.store.entries import Store
from foldstack.workers.pool import Workers

DEFAULT_STORE = Path(".foldstack")
WORKER_BYTES = 400 * 2**20


@dataclass(frozen=True)
class Options:
    data: Path | None = None
    out: Path | None = None
    cache: Path = DEFAULT_STORE
    jobs: int | None = None
    seconds: float | None = None
    cluster: str | None = None
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    plugins: Sequence[type[Component]] = ()
    progress: Progress = field(default_factory=Progress)
    began: float = field(default_factory=time.monotonic)

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise InputError("--jobs must be 1 or more. Leave it out to use every core.")
        if self.seconds is not None and not 0 < self.seconds < 10**9:
            raise InputError("--time must be a number of seconds above 0.")

    @property
    def hurried(self) -> bool:
        """Whether features may wait for their model. A cluster may lack what shared steps need."""
        return self.seconds is not None and not self.cluster

    def workers(self, store: Store) -> Workers:
        if self.cluster:
            from foldstack.workers.cluster import ClusterWorkers

            return ClusterWorkers(store, self.cluster)
        # A fit in this process could not be stopped when time is up.
        if self.jobs == 1 and self.seconds is None:
            return Workers(store)
        from foldstack.workers.processes import ProcessWorkers

        return ProcessWorkers(store, self.jobs or _cores())


def _cores() -> int:
    import psutil
    from loky import cpu_count

    return int(max(1, min(cpu_count(), psutil.virtual_memory().available // WORKER_BYTES)))
