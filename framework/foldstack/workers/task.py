"""What a worker needs to know of a piece of work."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

from foldstack.store.entries import Store


class Task(ABC):
    """A pure function from entries of the store to new entries."""

    @property
    @abstractmethod
    def label(self) -> str: ...

    @property
    def family(self) -> str:
        """Tasks of one family take about equally long. Those that others wait for have none."""
        return ""

    @property
    def threaded(self) -> bool:
        """Whether it can use idle cores without a change in its result."""
        return False

    @property
    def needs_gpu(self) -> bool:
        return False

    def as_it_starts(self) -> Task:
        """What is sent to the worker, for a task that depends on how long it has waited."""
        return self

    @abstractmethod
    def reads(self) -> Iterable[str]:
        """Every entry that it may read."""

    @abstractmethod
    def run(self, store: Store, threads: int) -> Any: ...
