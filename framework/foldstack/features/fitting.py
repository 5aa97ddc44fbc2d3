"""Fits a list of steps in order, and decides what each of them is allowed to see."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from foldstack.api.columns import Kind, Picks, loose
from foldstack.api.component import Array
from foldstack.api.step import AnyStep, NewColumns, Selector, Step, SupervisedStep
from foldstack.api.target import Target
from foldstack.errors import InputError, Mistakes, Place, blame
from foldstack.features.applying import FittedStep, FittedSteps
from foldstack.features.cross_fitting import cross_fit
from foldstack.folds.structure import Structure
from foldstack.tables.binding import Offer, bind, named_columns
from foldstack.tables.frames import stacked, take

MOST_NOTES_PER_STEP = 3
FROM_TARGET = (
    "was made from the target. This step would hand each row its own answer back through the "
    "other rows, so it cannot use that column."
)


@dataclass(frozen=True)
class PlacedStep:
    place: Place
    step: AnyStep
    set_elsewhere: Mapping[str | int, Place] = field(default_factory=dict)
    """Where the recipe gives those fields that a model's own settings override."""

    def locate(self, error: InputError) -> InputError:
        if error.place and error.place[0] in self.set_elsewhere:
            return InputError(error.message, self.set_elsewhere[error.place[0]])
        return error.under(*self.place)


@dataclass(frozen=True)
class Rules:
    """What steps may not see, or may see only on request."""

    by_name_only: tuple[str, ...]
    withheld: Mapping[str, str]
    outcomes: Mapping[str, Kind]
    supposes_tests: bool = False
    """The values that `submission.columns` sets are suppositions, and so in no row's past."""


@dataclass
class Fitting:
    """The rows as the steps so far have left them."""

    train: pd.DataFrame
    rules: Rules
    seed: int
    predicted: list[pd.DataFrame] = field(default_factory=list)
    """Validation and holdout rows, for steps that ask to see them."""
    history: list[pd.DataFrame] = field(default_factory=list)
    """All other rows with known features, for steps that look back."""
    target: Target | None = None
    structure: Structure | None = None
    kept: Array | None = None
    """Which of the original training rows are left, if a step has used some up."""
    tests: list[pd.DataFrame] = field(default_factory=list)
    """The test rows, for both kinds of step."""
    file_order: Array | None = None
    """Where the original training rows, then `predicted` and then `history`, stand in the file."""
    notes: list[str] = field(default_factory=list)
    _from_target: set[str] = field(default_factory=set)

    def run(self, steps: Sequence[PlacedStep]) -> FittedSteps:
        columns, fitted, mistakes, failed = list(self.train), [], Mistakes(), ""
        for placed in steps:
            own = Mistakes()
            with own.at(), blame(f'step "{placed.step.name}"'):
                fitted += self._fit(placed.step)
            # A column that a failed step was to make is no mistake of a later one.
            fresh = (e for e in own.found if not _misses_output_of(failed, e.message))
            mistakes.found += map(placed.locate, fresh)
            failed += repr(placed.step) if own.found else ""
        mistakes.raise_any()
        return FittedSteps(columns, tuple(fitted))

    def _fit(self, written: AnyStep) -> list[FittedStep]:
        pools = written.shares_values if isinstance(written, Step) else False
        guarded = pools or isinstance(written, SupervisedStep)
        hidden = self._from_target & set(self.train) if guarded else set()
        visible = self.train.drop(columns=list(hidden)) if hidden else self.train
        step = self._bind(written, visible, dict.fromkeys(hidden, FROM_TARGET))
        if getattr(step, "columns", None) == [] and getattr(written, "columns", None):
            return []
        state, made = self._learn(step, visible)
        fitted = kept = FittedStep(step, state)
        if isinstance(step, Step) and step.looks_back and self.tests and not step.sees_test():
            # Test rows are in later training rows' past, but whoever predicts brings their own.
            kept = FittedStep(step, self._fit_beside(step, visible, []))
        self.train, out_of_range = fitted.merge(self.train, made)
        self.predicted = [fitted.apply(rows) for rows in self.predicted]
        self.history = [fitted.apply(rows) for rows in self.history]
        self.tests = [kept.apply(rows) for rows in self.tests]
        read = set(map(loose, [*named_columns(step), *step.reads()]))
        if not isinstance(step, Step) or not read.isdisjoint(map(loose, self._from_target)):
            self._from_target |= set(out_of_range)
        notes = [
            f'"{name}" is infinite or too large in {count:,} training rows. They count as missing.'
            for name, count in out_of_range.items()
            if count
        ]
        if len(notes) > MOST_NOTES_PER_STEP:
            notes = [f"{notes[0]} So do such values in {len(notes) - 1:,} more new columns."]
        self.notes += notes
        return [kept]

    def _bind(self, step: AnyStep, rows: pd.DataFrame, hidden: Mapping[str, str]) -> AnyStep:
        rules, mistakes = self.rules, Mistakes()
        offer = Offer.of(
            rows,
            by_name_only=rules.by_name_only,
            withheld={**rules.withheld, **hidden},
            outcomes=rules.outcomes,
        )
        with mistakes.at():
            step = bind(step, offer)
        for name in set(named_columns(step, outcomes=True)) & set(self.train):
            mistakes.add(f'"{name}" is a feature too. List it under data.outcomes.')
        for name in step.reads():
            try:
                offer.resolve(name, Picks(patterns=False))
            except InputError as error:
                mistakes.found.append(error.under(*step.place_of(name)))
        mistakes.raise_any()
        return step

    def _fit_beside(self, step: Step, rows: pd.DataFrame, tests: list[pd.DataFrame]) -> object:
        def joined(first: pd.DataFrame, others: list[pd.DataFrame]) -> pd.DataFrame:
            return stacked([first, *(each[list(rows)] for each in others)])

        if not step.looks_back:
            beside = [*self.predicted, *tests] if step.sees_test() else []
            return step.fit(joined(rows, beside), self.seed)
        past = joined(rows, [*self.predicted, *self.history])
        if (places := self.file_order) is not None:
            first_other = len(places) - len(past) + len(rows)
            own = places[:first_other] if self.kept is None else places[self.kept]
            past = take(past, np.argsort(np.r_[own, places[first_other:]]))
        if tests and (step.sees_test() or not self.rules.supposes_tests):
            past = _without_repeats(joined(past, tests), len(past))
        return step.fit(past, self.seed)

    def _learn(self, step: AnyStep, rows: pd.DataFrame) -> tuple[object, NewColumns]:
        if isinstance(step, Step):
            state = self._fit_beside(step, rows, self.tests)
            return state, step.transform(state, rows)
        assert self.target is not None and self.structure is not None
        if isinstance(step, Selector):
            return step.fit(rows, self.target, self.seed), {}
        assert isinstance(step, SupervisedStep)
        result = cross_fit(step, rows, self.target, self.structure, self.seed)
        if (kept := result.kept) is not None:
            self.train, self.target = take(self.train, kept), self.target.take(kept)
            self.structure = self.structure.take(kept)
            self.kept = kept if self.kept is None else self.kept[kept]
        return result.state, result.made


def _without_repeats(rows: pd.DataFrame, first_test: int) -> pd.DataFrame:
    """A test file may bring the training rows again, as its history."""
    digests = pd.util.hash_pandas_object(rows, index=False)
    is_repeat = digests.isin(digests.iloc[:first_test]).to_numpy()
    return take(rows, ~is_repeat | (np.arange(len(rows)) < first_test))


def _misses_output_of(failed: str, message: str) -> bool:
    if not (failed and message.startswith(("There is no column", "No column matches"))):
        return False
    name = message.split('"')[1].strip("*")
    stems = {name, name.rpartition("_")[0], name.partition("_")[0]} - {""}
    return any(f"'{stem}'" in failed for stem in stems)
