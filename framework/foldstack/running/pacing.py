"""Limits a booster's trees to what there is time to grow, and to predict with."""

import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache

from foldstack.api.tree_limit import CUTS, Allowance
from foldstack.fitting.candidates import Candidate, CrossValidator
from foldstack.fitting.fit import Fit, Member
from foldstack.fitting.task import FitTask
from foldstack.fitting.trained import Trained, stops_early
from foldstack.store.entries import Store
from foldstack.workers.task import Task
from foldstack.workers.waiting import all_of

# Shares of the time left: for a model's fits while others wait, and at most; for its predictions.
USUAL_SHARE, LARGEST_SHARE, PREDICTING_SHARE = 0.2, 0.45, 0.7
# A fit that was cut short is made again only if it can now go on for this many times as long.
WORTH_AGAIN = 2
# Predictions are timed only if they would take too long at this many seconds per row and tree.
SLOWEST_WALK = 300e-9
TIMED_WALKS = 1_000_000


@dataclass
class Pacer:
    validator: CrossValidator
    seconds_left: Callable[[], float]
    others_wait: Callable[[], bool]

    async def paced(self, candidate: Candidate) -> Candidate:
        """Makes its early-stopping fits. All folds then end where the shortest was cut."""
        if not stops_early(candidate.entry.learner):
            return candidate
        fits = await self.validator.stopping_fits(candidate.having(pseudo_labels=None))
        rounds = self._rounds(len(fits)) + bool(candidate.entry.refit)
        # Settled when the first fit gets a core, and alike for all, so that they get equally far.
        settled = cache(lambda: self._allowance(rounds))
        made = await all_of(self._make(fit, settled, rounds) for fit in fits)
        cuts = filter(None, [candidate.entry.most_trees, *(fit.most_trees for fit in made)])
        cut = await self._predictable(candidate, made, min(cuts, default=None))
        return candidate.having(most_trees=cut) if cut else candidate

    def _allowance(self, rounds: int) -> Allowance:
        each = self.seconds_left() / rounds
        usual = USUAL_SHARE if self.others_wait() else LARGEST_SHARE
        return Allowance(usual * each, LARGEST_SHARE * each)

    def _rounds(self, tasks: int) -> int:
        return math.ceil(tasks / self.validator.dispatcher.workers.cores)

    async def _make(self, fit: Fit, settled: Callable[[], Allowance], rounds: int) -> Fit:
        dispatcher, store = self.validator.dispatcher, self.validator.store
        async with dispatcher.locks[fit.key]:
            if whole := fit.covering(store):
                return whole
            if earlier := fit.stored_as(reversed(CUTS), store):
                record = store.load(earlier.key)
                if self._allowance(rounds).seconds(record.curve) < WORTH_AGAIN * record.seconds:
                    return earlier
            return await dispatcher.train(FitTask((fit,), (), trains=True, allowance=settled))

    async def _predictable(
        self, candidate: Candidate, fits: list[Fit], cut: int | None
    ) -> int | None:
        """The cut, or an earlier one if the test rows would take too long with so many trees."""
        store = self.validator.store
        grown = {len(store.load(fit.key).curve): fit for fit in fits}
        longest, trees = grown[max(grown)], min(max(grown), cut or max(grown))
        walks = await self._rows_per_core(candidate, longest)
        slowest = trees * walks * self.validator.outputs * SLOWEST_WALK
        if slowest < PREDICTING_SHARE * self.seconds_left() or not store.has(longest.model_key):
            return cut
        await self.validator.dispatcher.prepare(longest.features)
        per_walk = await self.validator.dispatcher.workers.run(TimedPrediction(longest))
        seconds = PREDICTING_SHARE * self.seconds_left()
        if trees * walks * per_walk < seconds or trees <= CUTS[0]:
            return cut
        return max((count for count in CUTS if count * walks * per_walk < seconds), default=CUTS[0])

    async def _rows_per_core(self, candidate: Candidate, fit: Fit) -> float:
        plan, test = self.validator.plan, self.validator.features.dataset.test
        unseen: float = len(plan.holdout)
        if test:
            chunks = [chunk for own in test.rows.scenarios.values() for chunk in own]
            # Scenarios that come to the same features are predicted once.
            orders = await self.validator.dispatcher.orders([Member(fit)], chunks)
            share = len({order.key for order in orders}) / len(chunks)
            unseen += test.rows.count * len(test.rows.scenarios) * share
        folds = self._rounds(len(plan.folds) * candidate.entry.seeds)
        refits = self._rounds(candidate.entry.seeds) if candidate.entry.refit else 0
        voters = refits if candidate.entry.refit is True else folds + refits
        return folds * max(len(fold.valid) for fold in plan.folds) + voters * unseen


@dataclass(frozen=True)
class TimedPrediction(Task):
    """Returns the seconds that each round of a booster adds to the prediction of a row."""

    fit: Fit

    @property
    def label(self) -> str:
        return self.fit.label

    def reads(self) -> Iterable[str]:
        features = self.fit.features
        return self.fit.model_key, features.key if features.steps else features.shared.frame_key

    def run(self, store: Store, threads: int) -> float:
        trained: Trained = store.load(self.fit.model_key)
        assert trained.curve is not None
        trees = len(trained.curve)
        rows = self.fit.features.tables(store).train.iloc[
            : 1 + TIMED_WALKS // trees // trained.outputs
        ]
        seconds = []
        for count in (1, 1, trees):  # The first call also loads code.
            began = time.perf_counter()
            trained.predict(rows, [count])
            seconds.append(time.perf_counter() - began)
        return max(0, seconds[2] - seconds[1]) / trees / len(rows)
