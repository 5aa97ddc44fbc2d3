"""Builds each model's features for one fold, which shows every wrong column before training."""

from dataclasses import dataclass

import numpy as np

from foldstack.errors import InputError, Mistakes, PluginError
from foldstack.features.planning import FeaturePlanner
from foldstack.features.scope import Steps
from foldstack.features.tasks import FoldFeatures
from foldstack.fitting.candidates import Candidate
from foldstack.fitting.dispatch import Dispatcher
from foldstack.store.keys import key_of
from foldstack.tables.binding import Offer, bind, named_columns
from foldstack.workers.waiting import all_of

# On a smaller table, the features themselves take hardly longer than a rehearsal.
LARGE_CELLS = 1_000_000
REHEARSED_ROWS = 500


@dataclass(frozen=True)
class FeatureTrial:
    features: FeaturePlanner
    dispatcher: Dispatcher
    notes: list[str]
    """Grows by what the steps remark."""
    hurried: bool

    async def check(self, candidates: list[Candidate], mistakes: Mistakes) -> None:
        """In a hurry, later models' steps are tried on a few rows: their turn may never come."""
        store = self.dispatcher.store
        may_wait = self.hurried and self.features.dataset.train.frame.size > LARGE_CELLS

        async def attempt(steps: Steps) -> None:
            own = [each for each in candidates if each.steps is steps]
            naming = [each for each in own if named_columns(each.entry.learner)]
            is_needed = steps is candidates[0].steps or naming
            if may_wait and not is_needed and self._passes_rehearsal(steps):
                return
            with mistakes.at():
                task = await self._first_fold(steps)
                key = key_of("offer", task.key)
                offer = store.cached(key, lambda: Offer.of(task.tables(store).train))
                if not offer.kinds:
                    for each in own:
                        mistakes.add("No feature is left to learn from.", "models", each.name)
                for each in naming:
                    with mistakes.at("models", each.name):
                        bind(each.entry.learner, offer)

        await all_of(map(attempt, {id(each.steps): each.steps for each in candidates}.values()))

    async def catch_up(self, candidate: Candidate) -> None:
        """Builds what has waited. A worker does it, since the clock can stop that."""
        if not self.hurried:
            return
        if candidate.base:
            await self.catch_up(candidate.base)
        await self.dispatcher.prepare(self.features.shared_fitting(candidate.steps))
        await self._first_fold(candidate.steps)

    async def _first_fold(self, steps: Steps) -> FoldFeatures:
        task = self.features.for_fold(steps, self.features.plan.folds[0])
        await self.dispatcher.prepare(task)
        own = self.dispatcher.store.facts(task.key)["notes"] if task.steps else []
        self.notes.extend(note for note in (*task.shared.notes, *own) if note not in self.notes)
        return task

    def _passes_rehearsal(self, steps: Steps) -> bool:
        """A failure proves nothing, as the step may only need more rows."""
        features, store = self.features, self.dispatcher.store
        rows = np.random.default_rng(0).permutation(features.plan.folds[0].train)
        rows = np.sort(rows[:REHEARSED_ROWS])
        key = key_of("rehearsal", features.dataset.key, features.scope, steps, rows)
        try:
            return bool(store.cached(key, lambda: features.rehearse(steps, rows)))
        except InputError, PluginError:
            return False
