"""Runs a search in batches, prunes poor trials, and carries on past those that fail."""

import time
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

import numpy as np

from foldstack.api.component import Array
from foldstack.api.space import Dimension
from foldstack.errors import InputError, PluginError
from foldstack.recipe.schema import MAX_TRIALS, Search
from foldstack.scoring.judge import Judge
from foldstack.search.points import BATCH, Outcome, Point, grid, propose
from foldstack.store.entries import Store
from foldstack.store.keys import key_of
from foldstack.store.provenance import versions
from foldstack.workers.waiting import all_of

DEFAULT_TRIALS = 20
GRID_BATCH = 128


class Objective[S](ABC):
    """What is searched over. S is whatever stands for one point's setting."""

    early_looks = 0

    def expect(self, points: Sequence[Point]) -> None:  # noqa: B027
        """These points are coming, so work may be shared among them."""

    async def release(self, trials: Sequence[Trial[S]]) -> None:  # noqa: B027
        """These are all the trials so far, so what only the poor ones need may go."""

    @abstractmethod
    def setting(self, point: Point) -> S: ...

    @abstractmethod
    async def out_of_fold(self, setting: S) -> Array: ...

    async def early_look(self, setting: S, number: int) -> Array:
        """Predictions for one of the first `early_looks` folds."""
        raise NotImplementedError


@dataclass
class Trial[S]:
    number: int
    point: Point
    state: Literal["finished", "pruned", "failed"] = "failed"
    setting: S | None = None
    out_of_fold: Array | None = None
    loss: float | None = None
    early_losses: list[float] = field(default_factory=list)
    error: InputError | PluginError | None = None

    @property
    def predictions(self) -> Array:
        """Of a trial that has finished."""
        assert self.out_of_fold is not None
        return self.out_of_fold

    def summary(self, judge: Judge) -> dict[str, Any]:
        score = None if self.out_of_fold is None else judge.score(self.out_of_fold)
        reason = {"error": str(self.error)} if self.error else {}
        return {
            "trial": self.number,
            "state": self.state,
            "score": score,
            "params": self.point,
            **reason,
        }


def most_trials(search: Search) -> int:
    ends_by_itself = search.sampler == "grid" or search.seconds
    return search.trials or (MAX_TRIALS if ends_by_itself else DEFAULT_TRIALS)


async def run_search[S](
    search: Search,
    space: Mapping[str, Dimension],
    objective: Objective[S],
    judge: Judge,
    seed: int,
    store: Store,
) -> list[Trial[S]]:
    """All trials, in the order of their numbers. At least one has finished."""
    began = time.monotonic()
    points = grid(space)[: search.trials] if search.sampler == "grid" else []
    objective.expect(points)
    limit = len(points) or most_trials(search)
    size = BATCH if search.prune or search.seconds or not points else GRID_BATCH
    trials: list[Trial[S]] = []
    while len(trials) < limit and not (trials and _is_over(search, began)):
        if points:
            batch = points[len(trials) : len(trials) + size]
        else:
            past = [Outcome(t.point, t.loss, tuple(t.early_losses) * (not t.error)) for t in trials]
            key = key_of("proposal", space, search.sampler, seed, past, versions(["optuna"]))
            batch = store.cached(key, partial(propose, space, search.sampler, seed, past))
            objective.expect(batch)
        bars = _bars(trials, objective.early_looks) if search.prune else []
        new = [Trial[S](len(trials) + n, point) for n, point in enumerate(batch)][
            : limit - len(trials)
        ]
        await all_of(_attempt(trial, objective, judge, bars) for trial in new)
        trials += new
        await objective.release(trials)
    if all(trial.error for trial in trials) and (error := trials[0].error):
        raise (
            error if isinstance(error, InputError) else PluginError(f"Every trial failed: {error}")
        )
    return trials


def distinct_finished[S](trials: Sequence[Trial[S]]) -> list[Trial[S]]:
    """A sampler may come back to a point, which costs no fit and should not count twice."""
    firsts = {repr(trial.point): trial for trial in reversed(trials) if trial.state == "finished"}
    return sorted(firsts.values(), key=lambda trial: trial.number)


def ranked_table[S](trials: Sequence[Trial[S]], judge: Judge) -> list[dict[str, Any]]:
    ranked = sorted(trials, key=lambda trial: (trial.loss is None, trial.loss))
    return [trial.summary(judge) for trial in ranked]


def _is_over(search: Search, began: float) -> bool:
    return search.seconds is not None and time.monotonic() - began > search.seconds


def _bars[S](trials: Sequence[Trial[S]], looks: int) -> list[float]:
    """For each early look, the median mean loss of the finished trials up to there."""
    losses = [trial.early_losses for trial in trials if trial.state == "finished"]
    if not losses:
        return [np.inf] * looks
    return [float(np.median([np.mean(own[: n + 1]) for own in losses])) for n in range(looks)]


async def _attempt[S](
    trial: Trial[S], objective: Objective[S], judge: Judge, bars: list[float]
) -> None:
    try:
        trial.setting = setting = objective.setting(trial.point)
        for number, bar in enumerate(bars):
            trial.early_losses.append(judge.loss(await objective.early_look(setting, number)))
            if np.mean(trial.early_losses) > bar:
                trial.state = "pruned"
                return
        trial.out_of_fold = await objective.out_of_fold(setting)
        trial.loss, trial.state = judge.loss(trial.out_of_fold), "finished"
    except (InputError, PluginError) as error:
        trial.error = error
