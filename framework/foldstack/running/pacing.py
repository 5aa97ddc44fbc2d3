"""Limits a booster's trees to what there is time to grow, and to predict with."""

import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache

from foldstack.api.tree_limit import CUTS, Allowance
from foldstack.fitting.candidates import Candidate, CrossValidator
from foldstack.fitting.fit import VALID, Fit, Member, Order
from foldstack.fitting.task import FitTask
from foldstack.fitting.trained import Trained, stops_early
from foldstack.folds.plan import NESTED_FOLDS
from foldstack.recipe.schema import ModelEntry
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
    nests: bool

    async def paced(self, candidate: Candidate) -> Candidate:
        """Makes its early-stopping fits. All folds then end where the shortest was cut."""
        if not stops_early(candidate.entry.learner):
            return candidate
        plain = candidate.having(pseudo_labels=None)
        fits = await self.validator.stopping_fits(plain)
        rounds = self._rounds(candidate, len(fits) + self._further_fits(candidate.entry))
        # Settled when the first fit gets a core, and alike for all, so that they get equally far.
        settled = cache(lambda: self._allowance(rounds))
        made = await all_of(self._make(fit, settled, rounds) for fit in fits)
        cuts = filter(None, [candidate.entry.most_trees, *(fit.most_trees for fit in made)])
        cut = min(cuts, default=None)
        cut = await self._predictable_trees(plain.having(most_trees=cut), made) or cut
        return candidate.having(most_trees=cut) if cut else candidate

    def _further_fits(self, entry: ModelEntry) -> int:
        """Those that follow the early-stopping ones, with as many trees."""
        plan, each = self.validator.plan, entry.seeds + bool(entry.pseudo_labels)
        nested = NESTED_FOLDS * len(plan.level_two) if self.nests else 0
        return each * (len(plan.folds) + bool(entry.refit) + nested) - len(plan.folds)

    def _allowance(self, rounds: int) -> Allowance:
        each = self.seconds_left() / rounds
        usual = USUAL_SHARE if self.others_wait() else LARGEST_SHARE
        return Allowance(usual * each, LARGEST_SHARE * each)

    def _rounds(self, candidate: Candidate, tasks: int) -> int:
        on_gpu = candidate.entry.device == "cuda"
        return tasks if on_gpu else math.ceil(tasks / self.validator.dispatcher.workers.at_once)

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

    async def _predictable_trees(self, candidate: Candidate, made: list[Fit]) -> int | None:
        """A lower count, if the rows to predict would take too long with the candidate's."""
        validator, store = self.validator, self.validator.store
        members = await validator.members(candidate, validator.plan.folds)
        longest = max(made, key=lambda fit: len(store.load(fit.key).curve))
        trees = max(member.trees or len(store.load(longest.key).curve) for member in members)
        rows = await self._rows_to_predict(candidate, members)
        rows *= self._rounds(candidate, len(members)) / len(members)
        slowest = trees * rows * validator.outputs * SLOWEST_WALK
        if slowest < PREDICTING_SHARE * self.seconds_left() or not store.has(longest.model_key):
            return None
        await validator.dispatcher.prepare(longest.features)
        per_tree = rows * await validator.dispatcher.workers.run(TimedPrediction(longest))
        seconds = PREDICTING_SHARE * self.seconds_left()
        if trees * per_tree < seconds or trees <= CUTS[0]:
            return None
        return max((count for count in CUTS if count * per_tree < seconds), default=CUTS[0])

    async def _rows_to_predict(self, candidate: Candidate, members: list[Member]) -> float:
        """Summed over the members, without what the store has."""
        validator, test = self.validator, self.validator.features.dataset.test
        sizes: dict[str, float] = {
            Order(member, VALID).key: len(member.fit.features.fold.valid) for member in members
        }
        groups = [(own, test.rows.count) for own in test.rows.scenarios.values()] if test else []
        if holdout := len(validator.plan.holdout):
            groups.append(([validator.features.holdout_chunk], holdout))
        voters = await validator.voters(candidate, members)
        for chunks, count in groups:
            orders = await validator.dispatcher.orders(voters, chunks)
            sizes |= {order.key: count / len(chunks) for order in orders}
        return sum(size for key, size in sizes.items() if not validator.store.has(key))


@dataclass(frozen=True)
class TimedPrediction(Task):
    """Returns the seconds that each round of a booster adds to the prediction of a row."""

    fit: Fit

    @property
    def label(self) -> str:
        return self.fit.label

    def reads(self) -> Iterable[str]:
        return self.fit.model_key, self.fit.features.tables_key

    def run(self, store: Store, threads: int) -> float:
        trained: Trained = store.load(self.fit.model_key)
        assert trained.curve is not None
        trees, table = len(trained.curve), self.fit.features.tables(store).train
        rows = table.iloc[: 1 + TIMED_WALKS // trees // trained.outputs]
        seconds = []
        for count in (1, 1, trees):  # The first call also loads code.
            began = time.perf_counter()
            trained.predict(rows, [count])
            seconds.append(time.perf_counter() - began)
        return max(0, seconds[2] - seconds[1]) / trees / len(rows)
