"""Feature steps. Whether a step may read the target is decided by its base class."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, Literal

import pandas as pd
from pydantic import Field

from foldstack.api.columns import Columns
from foldstack.api.component import Component
from foldstack.api.target import Target

type NewColumns = pd.DataFrame | Mapping[str, Any]
Scheme = Literal["cross_fitted", "holdout", "ordered", "in_sample_leaky"]


class AnyStep(Component):
    """What all steps share. Rows come with a fresh RangeIndex, and must not be changed."""

    kind: ClassVar[str] = "step"

    prefix: str = Field("", description="Put before the name of each column that the step makes.")

    @abstractmethod
    def transform(self, state: Any, rows: pd.DataFrame) -> NewColumns:
        """The new columns only, by name, with one value per row."""

    def replaces(self, state: Any) -> Iterable[str]:
        """The columns that go away. Only these may be overwritten by new ones."""
        return ()

    def reads(self) -> Iterable[str]:
        """Columns that the step reads beyond those in its column fields, as written."""
        return ()

    def place_of(self, column: str) -> tuple[str, ...]:
        """The recipe keys, within the step, under which a column of `reads` is written."""
        return ()


class Step(AnyStep):
    """A step that is never handed the target. Each row's output depends on that row alone."""

    looks_back: ClassVar[bool] = False
    """Set when `transform` reads other rows of those given. They then come all at once."""
    shares_values: ClassVar[bool] = False
    """Set when a row gets the values of a few others. Target statistics are then withheld."""
    learns: ClassVar[Literal["nothing", "overall", "by_level"]] = "overall"
    """What a `fit` of its own takes from the rows' values. Figures `by_level` are learned inside
    each fold, or validation rows would count towards their own level, as test rows cannot."""

    def fit(self, rows: pd.DataFrame, seed: int) -> Any:
        """Learn from the training rows, and return the state that `transform` gets."""
        return None

    def sees_test(self) -> bool:
        """Whether `fit` gets the rows to be predicted as well."""
        return False


class SupervisedStep(AnyStep):
    """A step that reads the target.

    The core fits it inside each training fold, and again without each training row before it
    transforms that row. `fit` can be given few rows, one class only, or unseen levels later.
    """

    scheme: Scheme = Field(
        "cross_fitted", description="Which rows a training row's value may come from."
    )
    folds: int = Field(5, ge=2, le=100, description="Inner folds; `holdout` reserves one of them.")

    @abstractmethod
    def fit(self, rows: pd.DataFrame, target: Target, seed: int) -> Any:
        """Learn from these rows, and return the state that `transform` gets."""


class Selector(AnyStep):
    """A step that reads the target only to drop columns. It is fitted inside each fold."""

    @abstractmethod
    def fit(self, rows: pd.DataFrame, target: Target, seed: int) -> list[str]:
        """The columns to drop."""

    def transform(self, state: list[str], rows: pd.DataFrame) -> NewColumns:
        return {}

    def replaces(self, state: list[str]) -> Iterable[str]:
        return state


class Replacing(AnyStep):
    """Mix in first to give a step `columns`, which it replaces unless `keep` is set."""

    columns: Columns = Field(description="Names, globs, or `text`, `numeric` or `date`.")
    keep: bool = Field(False, description="Keep the original columns too.")

    def replaces(self, state: Any) -> Iterable[str]:
        return () if self.keep else self.columns


class Encoder(Replacing, Step):
    """Replaces columns without reading the target."""


class SupervisedEncoder(Replacing, SupervisedStep):
    """Replaces columns with something learned from the target."""
