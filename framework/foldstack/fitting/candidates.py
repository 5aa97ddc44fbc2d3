"""Cross-validates one setting of one model: which fits that takes, and with how many trees."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from foldstack.api.component import Array
from foldstack.api.model import Model, TreeEnsemble
from foldstack.features.planning import FeaturePlanner
from foldstack.features.scope import Steps
from foldstack.fitting.dispatch import Dispatcher
from foldstack.fitting.fit import TRAIN, VALID, Fit, Member, Order, Teaching
from foldstack.fitting.trained import stops_early
from foldstack.folds.plan import Fold
from foldstack.recipe.schema import ModelEntry
from foldstack.scoring.judge import spread_out
from foldstack.scoring.scale import Scale
from foldstack.workers.waiting import all_of


@dataclass(frozen=True)
class Candidate:
    name: str
    entry: ModelEntry
    """With a trial's values in place, and its device settled."""
    steps: Steps
    base: Candidate | None = None
    stages: tuple[int, ...] = ()
    """The tree counts, ascending, of the trials that share its fits."""

    def having(self, **options: object) -> Candidate:
        return replace(self, entry=self.entry.model_copy(update=options))


class CrossValidator:
    def __init__(self, features: FeaturePlanner, dispatcher: Dispatcher) -> None:
        self.features, self.dispatcher = features, dispatcher
        self.plan, self.scale, self.store = features.plan, features.scale, features.store
        train = features.dataset.train
        self.rows, self.outputs = train.own_rows, train.target.outputs

    async def members(self, candidate: Candidate, folds: Sequence[Fold]) -> list[Member]:
        """One for each fold and seed, in that order. Only those that stop early are fitted yet."""
        seeds = range(self.plan.seed, self.plan.seed + candidate.entry.seeds)
        return await all_of(self._member(candidate, fold, seed) for fold in folds for seed in seeds)

    async def voters(self, candidate: Candidate, members: list[Member]) -> list[Member]:
        """Those that predict unseen rows, with an equal say. `members` are the folds'."""
        if not candidate.entry.refit:
            return members
        whole = await self.members(candidate, [self.plan.everything])
        return members + whole * len(self.plan.folds) if candidate.entry.refit == "half" else whole

    async def stopping_fits(self, candidate: Candidate) -> list[Fit]:
        """Those whose curves set the tree counts. None of them is made yet."""
        watched = {
            each.label: each
            for fold in self.plan.folds
            for each in self._watched(fold, self.plan.advisers(fold))
        }
        return await all_of(self._stopping_fit(candidate, fold) for fold in watched.values())

    async def out_of_fold(
        self, candidate: Candidate, also: Sequence[Order] = (), keep: bool = True
    ) -> Array:
        return await self.on_folds(candidate, self.plan.folds, also, keep)

    async def on_folds(
        self,
        candidate: Candidate,
        folds: Sequence[Fold],
        also: Sequence[Order] = (),
        keep: bool = True,
    ) -> Array:
        """Each row's mean prediction over repeats and seeds; NaN if it is never validated."""
        members = await self.members(candidate, folds)
        await self.dispatcher.fill([*self._validation_orders(candidate, members), *also], keep)
        totals, counts = np.zeros((self.rows, self.outputs)), np.zeros((self.rows, 1))
        for member in members:
            valid = member.fit.features.fold.valid
            totals[valid] += self.scale.forward(self.store.load(Order(member, VALID).key))
            counts[valid] += 1
        return self.scale.inverse(totals / np.where(counts, counts, np.nan))

    async def first_look(self, candidate: Candidate, fold: Fold) -> Array:
        """Predictions for one fold that need no other. They flatter, and only guide pruning."""
        if stops_early(candidate.entry.learner):
            member = await self._self_stopped(candidate, fold)
        else:
            member = await self._member(candidate, fold, self.plan.seed)
        await self.dispatcher.fill(self._validation_orders(candidate, [member]))
        return spread_out(self.store.load(Order(member, VALID).key), fold.valid, self.rows)

    def _validation_orders(self, candidate: Candidate, members: Sequence[Member]) -> list[Order]:
        # All stages of a shared fit come from one pass over its trees.
        stages = [Member(member.fit, count) for member in members for count in candidate.stages]
        return [Order(member, VALID) for member in (*members, *stages)]

    async def _member(self, candidate: Candidate, fold: Fold, seed: int) -> Member:
        model = candidate.entry.learner
        if not isinstance(model, TreeEnsemble) or not (candidate.stages or stops_early(model)):
            return Member(await self._fit(candidate, model, fold, seed))
        if candidate.stages:
            largest = model.with_trees(candidate.stages[-1])
            return Member(await self._fit(candidate, largest, fold, seed), model.trees())

        advisers = self.plan.advisers(fold)
        own = [fold] if seed == self.plan.seed and fold in self._watched(fold, advisers) else []
        curves = await all_of(self._curve(candidate, each) for each in (*advisers, *own))
        count = best_count(curves[: len(advisers)], [len(each.valid) for each in advisers])
        if fold is self.plan.everything:
            count = round(count * len(fold.train) / np.mean([len(each.train) for each in advisers]))
            count = min(count, candidate.entry.most_trees or count)
        # Under time folds even the point where a fold's own curve ended must not count.
        if own and (count <= len(curves[-1]) or not self.plan.in_time):
            return Member(await self._stopping_fit(candidate, fold), min(count, len(curves[-1])))
        return Member(await self._fit(candidate, model.with_trees(max(1, count)), fold, seed))

    def _watched(self, fold: Fold, advisers: list[Fold]) -> list[Fold]:
        """The folds that get an early-stopping fit for this one's sake."""
        advises_too = len(self.plan.repeats[0]) > 1 and fold in self.plan.folds
        return [fold, *advisers] if advises_too else advisers

    async def _stopping_fit(self, candidate: Candidate, fold: Fold) -> Fit:
        whole = await self._fit(candidate, candidate.entry.learner, fold, self.plan.seed)
        if not (most := candidate.entry.most_trees):
            return whole
        return (fit := whole.cut_at(most)).covering(self.store) or fit

    async def _self_stopped(self, candidate: Candidate, fold: Fold) -> Member:
        fit = await self._stopping_fit(candidate, fold)
        return Member(fit, best_count([await self._curve(candidate, fold)], [1]))

    async def _curve(self, candidate: Candidate, fold: Fold) -> Array:
        curve = (await self.dispatcher.record(await self._stopping_fit(candidate, fold))).curve
        assert curve is not None
        return curve[: candidate.entry.most_trees]

    async def _fit(self, candidate: Candidate, model: Model, fold: Fold, seed: int) -> Fit:
        entry, dispatcher = candidate.entry, self.dispatcher
        features = self.features.for_fold(candidate.steps, fold)
        base = teaching = None
        if candidate.base:
            base = await self._member(candidate.base, fold, self.plan.seed)
            await dispatcher.fill([Order(base, TRAIN), Order(base, VALID)])
        if entry.pseudo_labels and (test := self.features.dataset.test):
            teacher = await self._member(candidate.having(pseudo_labels=None), fold, self.plan.seed)
            orders = await dispatcher.orders([teacher], next(iter(test.rows.scenarios.values())))
            await dispatcher.fill(orders)
            chunks, labels = zip(*((order.rows, order.key) for order in orders), strict=True)
            teaching = Teaching(entry.pseudo_labels, chunks, labels)
        scale = Scale(entry.target_transform) if entry.target_transform else self.scale
        device = entry.device or "cpu"
        return Fit.of(candidate.name, features, model, scale, seed, device, base, teaching)


def best_count(curves: Sequence[Array], sizes: Sequence[int]) -> int:
    """The tree count with the least mean loss. A curve that has ended stays where it ended."""
    longest = max(map(len, curves))
    padded = [np.pad(curve, (0, longest - len(curve)), mode="edge") for curve in curves]
    return int(np.nan_to_num(np.average(padded, axis=0, weights=sizes), nan=np.inf).argmin()) + 1
