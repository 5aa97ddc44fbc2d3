"""Aggregates per group, of features and of outcomes."""

from collections.abc import Iterator
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field

from foldstack.api import (
    Array,
    Columns,
    InputError,
    Names,
    NewColumns,
    Outcomes,
    Picks,
    Step,
    SupervisedStep,
    Target,
    as_list,
    as_number,
    kind_of,
)
from foldstack_plugins.steps.aggregates import DESCRIPTION, Aggregates, GroupTable
from foldstack_plugins.steps.history import Remembered
from foldstack_plugins.steps.making import MaySeeTest, gather, key_name, limit_columns

BY = "The columns that together make the key of a group."
COMPARISONS = {"difference": np.subtract, "ratio": np.divide}


class OverGroups(Step):
    shares_values = True

    columns: Columns = Field(description="The columns to aggregate. Text can only be counted.")
    by: Columns = Field(description=BY)
    aggregates: Aggregates = Field(["mean"], description=DESCRIPTION)
    compare: Annotated[list[Literal["difference", "ratio"]], BeforeValidator(as_list)] = Field(
        [], description="Also add the row's own value less, or over, each aggregate."
    )

    def table(self, rows: pd.DataFrame) -> GroupTable | None:
        limit_columns(len(self.columns) * len(self.aggregates) * (1 + len(self.compare)))
        for name in self.columns if self.compare else ():
            if kind_of(rows[name]) == "text":
                raise InputError(f'"{name}" is text and has no {self.compare[0]}.', ("compare",))
        if not self.by:
            return None
        return GroupTable.learn(rows[self.by], rows[self.columns], self.aggregates)

    def looked_up(self, table: GroupTable | None, rows: pd.DataFrame) -> NewColumns:
        with np.errstate(all="ignore"):
            return {} if table is None else gather(self._columns(table, rows))

    def _columns(self, table: GroupTable, rows: pd.DataFrame) -> Iterator[tuple[str, Array]]:
        for column, aggregate, figure in table.look_up(rows[self.by]):
            name = f"{column}_{aggregate}_by_{key_name(self.by)}"
            yield name, figure
            for way in self.compare:
                yield f"{name}_{way}", COMPARISONS[way](as_number(rows[column]), figure)


class GroupStats(OverGroups, MaySeeTest):
    """Add aggregates of columns over each row's group, named `COLUMN_AGGREGATE_by_KEY`.

    A group that was not in the training rows has a count of 0, and is otherwise missing.
    """

    name = "group_stats"
    learns = "by_level"

    def fit(self, rows: pd.DataFrame, seed: int) -> GroupTable | None:
        return self.table(rows)

    def transform(self, state: GroupTable | None, rows: pd.DataFrame) -> NewColumns:
        return self.looked_up(state, rows)


class PeerStats(OverGroups):
    """As `group_stats`, but over the training rows together with the rows being predicted.

    So it also serves groups that are new, such as a race's runners. Predict each group whole.
    """

    name = "peer_stats"
    looks_back = True

    def fit(self, rows: pd.DataFrame, seed: int) -> Remembered:
        return Remembered.of(rows, [*self.by, *self.columns], list(rows.columns))

    def transform(self, state: Remembered, rows: pd.DataFrame) -> NewColumns:
        return self.looked_up(self.table(state.joined_by(rows)[0]), rows)


class OutcomeStats(SupervisedStep):
    """Add out-of-fold aggregates of outcomes, or of the target, per group.

    One table is worked out per `by` key. It is joined back under that key, as
    `COLUMN_AGGREGATE_by_KEY`, or under each key in `join`, as `PREFIXCOLUMN_AGGREGATE`.
    """

    name = "outcome_stats"

    columns: Outcomes = Field(description="Columns known only after the event, or the target.")
    by: Columns = Field(description=BY)
    aggregates: Aggregates = Field(["mean"], description=DESCRIPTION)
    join: Annotated[dict[str, Names], Picks()] = Field(
        {}, description="Prefixes, each with a key that lines up with `by` column for column."
    )

    def fit(self, rows: pd.DataFrame, target: Target, seed: int) -> GroupTable | None:
        if not self.columns or not self.by:
            return None
        limit_columns(len(self.columns) * len(self.aggregates) * max(1, len(self.join)))
        wanted = [kind_of(rows[name]) for name in self.by]
        for prefix, key in self.join.items():
            if (kinds := [kind_of(rows[name]) for name in key]) != wanted:
                raise InputError(
                    f"The key {', '.join(key)} ({', '.join(kinds)}) does not line up with "
                    f"{', '.join(self.by)} ({', '.join(wanted)}).",
                    ("join", prefix),
                )
        assert target.outcomes is not None, "the core supplies the columns of an Outcomes field"
        return GroupTable.learn(rows[self.by], target.outcomes[self.columns], self.aggregates)

    def transform(self, state: GroupTable | None, rows: pd.DataFrame) -> NewColumns:
        if state is None:
            return {}
        suffix = "" if self.join else f"_by_{key_name(self.by)}"
        return gather(
            (f"{prefix}{column}_{aggregate}{suffix}", figure)
            for prefix, key in (self.join or {"": self.by}).items()
            for column, aggregate, figure in state.look_up(rows[key])
        )
