"""Fits one level on the one below, and cross-validates it on the same folds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from foldstack.api.component import Array
from foldstack.api.stack import PostProcessor, StackContext
from foldstack.errors import blame
from foldstack.folds.plan import NESTED_FOLDS
from foldstack.folds.structure import Structure
from foldstack.recipe.schema import Combiner
from foldstack.scoring.problem import Problem
from foldstack.search.models import learner_at
from foldstack.search.points import Point, space_of
from foldstack.search.trials import Objective, distinct_finished, ranked_table, run_search
from foldstack.stacking.combination import Batch, Combination
from foldstack.stacking.contenders import Contender
from foldstack.stacking.stack import Adjustment
from foldstack.store.entries import Store


class Level(Objective[Combiner]):
    """Cross-validates learners on the predictions of the level below."""

    def __init__(
        self, below: Mapping[str, Contender], features: pd.DataFrame | None, problem: Problem
    ) -> None:
        self.problem = problem
        self.final = Batch({name: each.final for name, each in below.items()}, features)
        self.by_split = [
            Batch({name: each.by_split[number] for name, each in below.items()}, features)
            for number in range(len(problem.level_two))
        ]
        self.known = np.logical_and.reduce([~np.isnan(c.honest[:, 0]) for c in below.values()])
        self.origin: Combiner

    async def develop(
        self, combiner: Combiner, store: Store
    ) -> tuple[Sequence[tuple[Combiner, Contender]], list[dict[str, Any]]]:
        """The settings that go on to the next level, and the table of trials."""
        splits, judge, self.origin = self.problem.level_two, self.problem.judge, combiner
        if not (search := combiner.search):
            return [(combiner, Contender.alone(await self.out_of_fold(combiner), splits))], []
        space = space_of(search, combiner.learner)
        trials = await run_search(search, space, self, judge, self.problem.seed, store)
        finished = distinct_finished(trials)
        best = Contender.best_of([t.predictions for t in finished], search.keep, splits, judge)
        kept = [(self.setting(finished[each.choice].point), each) for each in best]
        return kept, ranked_table(trials, judge)

    def setting(self, point: Point) -> Combiner:
        return self.origin.model_copy(update={"learner": learner_at(self.origin.learner, point)})

    async def out_of_fold(self, setting: Combiner) -> Array:
        return self._cross_fit(setting, self.by_split)

    def with_final(self, setting: Combiner, contender: Contender) -> Contender:
        """The next stage's last fit learns from the trials that predict the test rows."""
        return replace(contender, final=self._cross_fit(setting, [self.final] * len(self.by_split)))

    def nested(self, setting: Combiner, contender: Contender) -> Contender:
        """With each split's training rows predicted by folds within those rows."""
        problem, by_split = self.problem, [each.copy() for each in contender.by_split]
        structure = Structure(len(self.known), problem.groups)
        for own, batch, (rows, _) in zip(by_split, self.by_split, problem.level_two, strict=True):
            for train, valid in structure.take(rows).splits(NESTED_FOLDS, problem.seed):
                fitted = self._fit(setting, batch, rows[train])
                own[rows[valid]] = fitted.predict(batch.take(rows[valid]))
        return replace(contender, by_split=by_split, is_nested=True)

    def fit_on_all(self, setting: Combiner) -> Combination:
        return self._fit(setting, self.final, np.flatnonzero(self.known))

    def _cross_fit(self, setting: Combiner, batches: Sequence[Batch]) -> Array:
        def predict(number: int, train: Array, valid: Array) -> Array:
            return self._fit(setting, batches[number], train).predict(batches[number].take(valid))

        return _cross_fit(predict, self.known, self.problem)

    def _fit(self, setting: Combiner, batch: Batch, rows: Array) -> Combination:
        return Combination.fit(setting, batch, rows, self.problem)


def fit_adjustment(
    processor: PostProcessor, predicted: Array, rows: Array, problem: Problem
) -> Adjustment:
    context = StackContext(problem.metric, seed=problem.seed)
    return Adjustment.fit(processor, predicted[rows], problem.target.take(rows), context)


def cross_adjust(processor: PostProcessor, predicted: Array, problem: Problem) -> Array:
    def predict(number: int, train: Array, valid: Array) -> Array:
        return fit_adjustment(processor, predicted, train, problem).apply(predicted[valid])

    return _cross_fit(predict, ~np.isnan(predicted[:, 0]), problem)


def _cross_fit(
    predict: Callable[[int, Array, Array], Array], known: Array, problem: Problem
) -> Array:
    """In time, each stage has no predictions for the first rows that the one below has some for."""
    result = np.full((len(known), problem.target.outputs), np.nan)
    for number, split in enumerate(problem.level_two):
        train, valid = (rows[known[rows]] for rows in split)
        if len(train) and len(valid):
            with blame(f"level two's fold {number}"):
                result[valid] = predict(number, train, valid)
    return result
