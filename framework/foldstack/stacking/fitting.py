"""Fits the whole stack, level by level, or finds it in the store."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import pandas as pd

from foldstack.api.component import Array, Component
from foldstack.api.stack import PostProcessor
from foldstack.errors import InputError, at
from foldstack.recipe.schema import Combiner, Search
from foldstack.scoring.judge import predicted_rows
from foldstack.scoring.problem import Problem
from foldstack.search.points import space_of
from foldstack.search.trials import most_trials
from foldstack.stacking.contenders import Contender
from foldstack.stacking.levels import Level, cross_adjust, fit_adjustment
from foldstack.stacking.stack import STACK, Adjustment, FittedStack, Stacked
from foldstack.store.entries import Store
from foldstack.store.keys import key_of
from foldstack.store.provenance import libraries_of, versions
from foldstack.workers.pool import one_thread


@dataclass(frozen=True)
class StackDesign:
    layers: list[dict[str, Combiner]]
    meta: Combiner
    meta_is_default: bool
    postprocess: list[PostProcessor]

    def __post_init__(self) -> None:
        if self.meta.search and self.meta.search.keep > 1:
            message = "No level follows meta to take more than one trial. Move it into layers."
            raise InputError(message, ("meta", "search", "keep"))

    def levels(self, base_models: int) -> list[dict[str, Combiner]]:
        """One model alone needs no blending, unless the recipe asks for it."""
        below = self.layers[-1].values() if self.layers else ()
        inputs = sum(each.search.keep if each.search else 1 for each in below) or base_models
        return [
            *self.layers,
            *([] if inputs == 1 and self.meta_is_default else [{STACK: self.meta}]),
        ]

    @property
    def searches(self) -> list[Search]:
        return [each.search for each in self.combiners() if each.search]

    def hurried(self, seconds: float) -> Self:
        """With searches that share so much time. With none, they only fill the next level."""

        def limited(combiner: Combiner) -> Combiner:
            if not (search := combiner.search):
                return combiner
            if seconds > 0:
                own = min(search.seconds or seconds, seconds / len(self.searches))
                search = search.model_copy(update={"trials": most_trials(search), "seconds": own})
            else:
                search = (
                    search.model_copy(update={"trials": search.keep}) if search.keep > 1 else None
                )
            return combiner.model_copy(update={"search": search})

        layers = [{name: limited(each) for name, each in own.items()} for own in self.layers]
        return replace(self, layers=layers, meta=limited(self.meta))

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
    # A default space depends on which fields were written out, which the design's key omits.
    spaces = [space_of(each.search, each.learner) for each in design.combiners() if each.search]
    searches = spaces and (spaces, versions(["optuna"]))
    honest = [each.honest for each in base.values()]
    key = key_of("stack", design, searches, inputs, honest, features, judged)
    if not store.has(key):
        with one_thread(libraries_of(*design.components())):
            store.save(key, await _fit(key, design, base, features, problem, store))
    stacking: Stacking = store.load(key)
    columns = {name: each.honest for name, each in base.items()} | stacking.out_of_fold.columns
    whole = Stacked(columns, stacking.out_of_fold.final)
    return replace(stacking, out_of_fold=whole)


async def _fit(
    key: str,
    design: StackDesign,
    below: Mapping[str, Contender],
    features: pd.DataFrame | None,
    problem: Problem,
    store: Store,
) -> Stacking:
    levels, chosen, columns, tables = [], [], dict[str, Array](), {}
    planned = design.levels(len(below))
    for depth, combiners in enumerate(planned):
        level, picked, above = Level(below, features, problem), {}, {}
        is_last = depth + 1 == len(planned)
        is_learned_from = not is_last or bool(design.postprocess)
        for name, combiner in combiners.items():
            with at(*(("meta",) if name == STACK else ("layers", depth, name))):
                contenders, tables[name] = await level.develop(combiner, store)
                for rank, (setting, contender) in enumerate(contenders):
                    if is_learned_from and not all(each.is_settled for each in below.values()):
                        contender = level.with_final(setting, contender)
                    if not is_last and any(each.is_nested for each in below.values()):
                        contender = level.nested(setting, contender)
                    picked[numbered(name, rank)], above[numbered(name, rank)] = setting, contender
        levels.append({name: level.fit_on_all(setting) for name, setting in picked.items()})
        columns |= {name: contender.honest for name, contender in above.items()}
        chosen.append(picked)
        below = above
    [top] = below.values()
    adjustments, stages = _postprocess(design.postprocess, top, problem)
    stack = FittedStack(levels, adjustments)
    result = Stacked(columns | {STACK: stages[stack.undecided]}, stages[-1])
    interval = problem.judge.interval(stages[-1], problem.groups)
    return Stacking(key, stack, result, interval, chosen, tables)


def _postprocess(
    processors: Sequence[PostProcessor], top: Contender, problem: Problem
) -> tuple[list[Adjustment], list[Array]]:
    """The adjustments, and the honest predictions before the first and after each."""
    adjustments, stages, final = [], [top.honest], top.final
    for position, processor in enumerate(processors):
        with at("postprocess", position):
            adjustments.append(fit_adjustment(processor, final, predicted_rows(final), problem))
            stages.append(cross_adjust(processor, stages[-1], problem))
            if position + 1 < len(processors):
                same = final is stages[-2]
                final = stages[-1] if same else cross_adjust(processor, final, problem)
    return adjustments, stages
