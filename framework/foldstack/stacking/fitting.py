"""Fits each level on the one below, and cross-validates it on the same folds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from foldstack.api.component import Array, Component
from foldstack.api.stack import PostProcessor, StackContext
from foldstack.errors import at, blame
from foldstack.recipe.schema import Combiner
from foldstack.scoring.judge import predicted_rows
from foldstack.scoring.problem import Problem
from foldstack.search.models import learner_at
from foldstack.search.points import Point, space_of
from foldstack.search.trials import Objective, distinct_finished, ranked_table, run_search
from foldstack.stacking.combination import Batch, Combination
from foldstack.stacking.contenders import Contender
from foldstack.stacking.stack import STACK, Adjustment, FittedStack, Stacked
from foldstack.store.entries import Store
from foldstack.store.keys import key_of
from foldstack.store.provenance import libraries_of
from foldstack.workers.pool import preload


@dataclass(frozen=True)
class StackDesign:
    layers: list[dict[str, Combiner]]
    meta: Combiner
    meta_is_default: bool
    postprocess: list[PostProcessor]

    def levels(self, base_models: int) -> list[dict[str, Combiner]]:
        """One model alone needs no blending, unless the recipe asks for it."""
        below = self.layers[-1].values() if self.layers else ()
        inputs = sum(each.search.keep if each.search else 1 for each in below) or base_models
        return [
            *self.layers,
            *([] if inputs == 1 and self.meta_is_default else [{STACK: self.meta}]),
        ]

    def combiners(self) -> list[Combiner]:
        return [*(each for layer in self.layers for each in layer.values()), self.meta]

    def components(self) -> list[Component]:
        return [*(each.learner for each in self.combiners()), *self.postprocess]

    @property
    def passes_features(self) -> bool:
        return any(each.passthrough for each in self.combiners())


@dataclass(frozen=True)
class Stacking:
    key: str
    stack: FittedStack
    out_of_fold: Stacked
    interval: tuple[float, float]
    chosen: list[dict[str, Combiner]] = field(default_factory=list)
    """Each level's learners, with the values that their searches settled on."""
    trials: dict[str, list[dict[str, Any]]] = field(default_factory=dict)


def numbered(name: str, rank: int) -> str:
    """The name of a search's best trial, its second best, and so on."""
    return f"{name}.{rank + 1}" if rank else name


async def fit_stack(
    design: StackDesign,
    base: Mapping[str, Contender],
    features: pd.DataFrame | None,
    problem: Problem,
    store: Store,
) -> Stacking:
    distinct = {id(a): a for each in base.values() for a in (each.final, *each.by_split)}
    keys = {identity: key_of(array) for identity, array in distinct.items()}
    inputs = {
        name: [keys[id(a)] for a in (each.final, *each.by_split)] for name, each in base.items()
    }
    judged = (problem.target, problem.metric, problem.seed, problem.level_two, problem.groups)
    key = key_of("stack", design, inputs, [each.honest for each in base.values()], features, judged)
    if not store.has(key):
        # Sums differ in their last digits by thread count, and only loaded libraries get limited.
        preload(name for each in design.components() for name in libraries_of(each))
        with threadpool_limits(1):
            store.save(key, await _fit(key, design, base, features, problem, store))
    stacking: Stacking = store.load(key)
    columns = {name: each.honest for name, each in base.items()} | stacking.out_of_fold.columns
    whole = Stacked(columns, stacking.out_of_fold.final)
    return Stacking(key, stacking.stack, whole, stacking.interval, stacking.chosen, stacking.trials)


async def _fit(
    key: str,
    design: StackDesign,
    below: Mapping[str, Contender],
    features: pd.DataFrame | None,
    problem: Problem,
    store: Store,
) -> Stacking:
    levels, chosen, columns, tables = [], [], dict[str, Array](), {}
    for depth, level in enumerate(design.levels(len(below))):
        objective, picked, above = _Level(below, features, problem), {}, {}
        for name, combiner in level.items():
            with at(*(("meta",) if name == STACK else ("layers", depth, name))):
                contenders, tables[name] = await objective.develop(combiner, store)
            for rank, (setting, contender) in enumerate(contenders):
                picked[numbered(name, rank)], above[numbered(name, rank)] = setting, contender
        levels.append({name: objective.fit_on_all(setting) for name, setting in picked.items()})
        columns |= {name: contender.honest for name, contender in above.items()}
        chosen.append(picked)
        below = above
    [top] = below.values()
    stages, adjustments = [top.honest], []
    for position, processor in enumerate(design.postprocess):
        with at("postprocess", position):
            adjustment, adjusted = _cross_adjust(processor, stages[-1], problem)
        adjustments.append(adjustment)
        stages.append(adjusted)
    stack = FittedStack(levels, adjustments)
    result = Stacked(columns | {STACK: stages[stack.undecided]}, stages[-1])
    return Stacking(
        key, stack, result, problem.judge.interval(stages[-1], problem.groups), chosen, tables
    )


class _Level(Objective[Combiner]):
    """Cross-validates learners on one level's predictions."""

    def __init__(
        self, below: Mapping[str, Contender], features: pd.DataFrame | None, problem: Problem
    ) -> None:
        self.below, self.features, self.problem = below, features, problem
        self.known = np.logical_and.reduce(
            [~np.isnan(each.honest[:, 0]) for each in below.values()]
        )
        self.origin: Combiner

    async def develop(
        self, combiner: Combiner, store: Store
    ) -> tuple[Sequence[tuple[Combiner, Contender]], list[dict[str, Any]]]:
        splits, judge, self.origin = self.problem.level_two, self.problem.judge, combiner
        if not (search := combiner.search):
            return [(combiner, Contender.alone(await self.out_of_fold(combiner), splits))], []
        space = space_of(search, combiner.learner)
        trials = await run_search(search, space, self, judge, self.problem.seed, store)
        finished = distinct_finished(trials)
        best = Contender.best_of([t.predictions for t in finished], search.keep, splits, judge)
        return [(self.setting(finished[c.choice].point), c) for c in best], ranked_table(
            trials, judge
        )

    def setting(self, point: Point) -> Combiner:
        return self.origin.model_copy(update={"learner": learner_at(self.origin.learner, point)})

    async def out_of_fold(self, setting: Combiner) -> Array:
        def predict(number: int, train: Array, valid: Array) -> Array:
            batch = Batch(
                {n: each.by_split[number] for n, each in self.below.items()}, self.features
            )
            return self._fit(setting, batch, train).predict(batch.take(valid))

        return _cross_fit(predict, self.known, self.problem)

    def fit_on_all(self, setting: Combiner) -> Combination:
        batch = Batch({name: each.final for name, each in self.below.items()}, self.features)
        return self._fit(setting, batch, np.flatnonzero(self.known))

    def _fit(self, setting: Combiner, batch: Batch, rows: Array) -> Combination:
        return Combination.fit(
            setting, batch.take(rows), self.problem.target.take(rows), self.problem
        )


def _cross_adjust(
    processor: PostProcessor, predicted: Array, problem: Problem
) -> tuple[Adjustment, Array]:
    def fit(rows: Array) -> Adjustment:
        context = StackContext(problem.metric, seed=problem.seed)
        return Adjustment.fit(processor, predicted[rows], problem.target.take(rows), context)

    known = ~np.isnan(predicted[:, 0])
    adjusted = _cross_fit(
        lambda _, train, valid: fit(train).apply(predicted[valid]), known, problem
    )
    return fit(predicted_rows(predicted)), adjusted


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
