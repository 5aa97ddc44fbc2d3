"""A recipe's training, test and sample tables as read, and the ids that tie the last two."""

from dataclasses import dataclass, field, replace
from typing import Self

import pandas as pd

from foldstack.api.columns import find_column, kind_of
from foldstack.api.component import Array
from foldstack.errors import InputError, at
from foldstack.reading import Table
from foldstack.recipe.schema import Recipe
from foldstack.tables.frames import require
from foldstack.tables.sample import (
    column_with_same_values,
    further_keys,
    order_of_sample,
    sample_id_column,
    with_joined_id,
    without_index,
)
from foldstack.tables.sources import Sources


@dataclass
class GivenTables:
    recipe: Recipe
    sources: Sources
    training: list[Table] = field(default_factory=list)
    test: Table | None = None
    sample: Table | None = None
    sample_id: str | None = None
    test_id: str | None = None
    keys: list[str] = field(default_factory=list)
    """The submission's columns that name a row, with the id first."""
    order: Array | None = None
    """For each row of the sample, its test row. None if both are in one order."""
    notes: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, recipe: Recipe, sources: Sources) -> Self:
        given = cls(recipe, sources)
        if recipe.submission.sample:
            given._read_sample(recipe.submission.sample)
        given.training = given._read_together()
        given.notes = [note for table in given.training for note in table.notes]
        if recipe.data.test:
            given._match_test(given.training.pop())
        elif given.sample:
            given._predict_the_samples_ids(given.sample)
        elif recipe.id:
            with at("id"):
                require(recipe.id, given.training[0].frame, given.training[0].name)
        return given

    def ids(self) -> pd.Series | None:
        """Exactly as written, in the submission's order."""
        table = self.sample or self.test
        return table.spelled[self.keys[0]] if table and self.keys else None

    def _read_together(self, *spell: str) -> list[Table]:
        recipe, data = self.recipe, self.recipe.data
        files = [*data.train, *data.extra, *filter(None, [data.test])]
        named = [recipe.target, *filter(None, [recipe.id, self.sample_id]), *spell]
        return self.sources.read(files, named)

    def _sample_spelled(self, name: str, *spell: str | int) -> Table:
        # The target's name tells the reader that a row such as `country,2019` is a header.
        return self.sources.read_beside(name, self.recipe.data.train, [*spell, self.recipe.target])

    def _read_sample(self, name: str) -> None:
        recipe = self.recipe
        sample = without_index(self._sample_spelled(name, 0, *filter(None, [recipe.id])))
        self.sample_id = sample_id = sample_id_column(sample, recipe.id, recipe.target)
        if sample_id is not None and sample_id not in sample.spelled:
            sample = replace(sample, spelled=self._sample_spelled(name, sample_id).spelled)
        self.sample, self.keys = sample, [] if sample_id is None else [sample_id]

    def _match_test(self, test: Table) -> None:
        sample, sample_id = self.sample, self.sample_id
        self.test_id = test_id = _test_id(self.recipe, test, sample, sample_id, self.training[0])
        if test_id and test_id not in test.spelled:
            test = self._read_together(test_id)[-1]
        self.test, by_id, key_name = test, test, test_id
        if sample is None:
            self.keys = [test_id] if test_id else []
            return
        if sample_id == "" and not test_id:
            # The reader skips an unnamed first column unless it is asked for.
            by_id = self.sources.read_beside(test.name, self.recipe.data.train, [0])
            key_name = "" if "" in by_id.frame else None
        if sample_id is not None and key_name is None:
            self.notes.append(
                f'Warning: no column of {test.name} holds the ids "{sample_id}" of {sample.name}, '
                "so their rows are taken to be in one order. If one should, name it with `id`."
            )
        if (
            sample_id
            and test_id
            and (more := further_keys(sample, sample_id, test, self.recipe.target))
        ):
            self.keys += more
            spelled = self._sample_spelled(sample.name, *self.keys).spelled
            self.sample = sample = with_joined_id(replace(sample, spelled=spelled), self.keys)
            own = [test_id, *more.values()]
            by_id = with_joined_id(self._read_together(*own)[-1], own)
        self.order = order_of_sample(sample, sample_id, by_id, key_name)

    def _predict_the_samples_ids(self, sample: Table) -> None:
        if self.sample_id is None:
            raise InputError("The sample has no ids to predict. Name the test file.", ("data",))
        self.test_id, train = self.recipe.id or self.sample_id, self.training[0].frame
        if (own := find_column(self.test_id, train)) and kind_of(train[own]) == "text":
            # As a number, `00123` would match nothing in a join.
            [sample] = self.sources.read([sample.name], [0], {self.sample_id: "text"})
        ids = sample.frame[[self.sample_id]].set_axis([self.test_id], axis=1)
        self.test = replace(sample, frame=ids)


def _test_id(
    recipe: Recipe, test: Table, sample: Table | None, sample_id: str | None, train: Table
) -> str | None:
    if recipe.id and not any(find_column(recipe.id, t.frame) for t in (train, sample or train)):
        with at("id"):
            return require(recipe.id, test.frame, test.name)
    for name in filter(None, [recipe.id, sample_id]):
        if found := find_column(name, test.frame):
            return found
    if sample is None or sample_id is None:
        return None
    return column_with_same_values(test, sample.frame[sample_id])
