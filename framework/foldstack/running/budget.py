"""A run against the clock: models in the recipe's order, then whatever helps the blend most."""

import asyncio
import shutil
import time
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from foldstack.errors import InputError, Mistakes, PluginError
from foldstack.fitting.candidates import Candidate
from foldstack.outputs.names import SUBMISSION
from foldstack.running.checks import check_combiner
from foldstack.running.concluding import Concluder
from foldstack.running.developing import Developed, Developer
from foldstack.running.drift import measure_drift
from foldstack.running.options import Options
from foldstack.running.pacing import Pacer
from foldstack.running.progress import too_short
from foldstack.running.setup import default_meta
from foldstack.running.variations import Family
from foldstack.stacking.combination import Batch, Combination
from foldstack.stacking.nesting import needs_nesting
from foldstack.workers.pool import turn

FEW_ROWS_SCORED = 500
EXIT_SECONDS = 0.5
SAFETY = 1.25
GLANCE_SECONDS = 0.25
# The submission is renewed whenever the time spent has grown by this factor.
RENEWAL = 3
REWEIGHING = 1.25


async def within_budget(concluder: Concluder, options: Options) -> dict[str, Any]:
    assert options.seconds
    return await _Race(concluder, options.began, options.seconds).run()


@dataclass
class _Attempt:
    family: Family
    candidate: Candidate
    earlier_fits: int


class _Race:
    def __init__(self, concluder: Concluder, began: float, seconds: float) -> None:
        self.concluder, self.began, self.seconds = concluder, began, seconds
        self.setup, self.dispatcher = setup, dispatcher = concluder.setup, concluder.dispatcher
        self.developer = Developer(setup, dispatcher, concluder.progress, FEW_ROWS_SCORED)
        self.families = {name: Family(each, setup) for name, each in setup.candidates.items()}
        nests = needs_nesting(setup.design.combiners(), setup.problem)
        self.pacer = Pacer(self.developer.validator, self._left, self._others_wait, nests)
        self.running: dict[asyncio.Future[Developed], _Attempt] = {}
        self.turns = 0
        self.folder = self.interim = concluder.filing.folder
        if (self.folder / SUBMISSION).exists():
            # An earlier run's submission stays until this run has succeeded.
            self.interim = self.folder / f"so-far-{concluder.filing.run}"
        concluder.filing.given_folder = self.interim
        self.weights: dict[str, float] = {}
        self.filed_at = self.filing_seconds = self.seconds_per_model = 0.0

    async def run(self) -> dict[str, Any]:
        drift = asyncio.ensure_future(self._drift())
        try:
            while self._left() > 0:
                # One more model than the cores need, so that none idles between two.
                lanes = self.dispatcher.workers.cores // len(self.setup.plan.folds) + 2
                while len(self.running) < lanes and self._start_another():
                    pass
                if not self.running:
                    await asyncio.wait([drift], timeout=self._left())
                    break
                wait = min(self._left(), GLANCE_SECONDS)
                done, _ = await asyncio.wait(
                    self.running, timeout=wait, return_when="FIRST_COMPLETED"
                )
                for task in done:
                    self._collect(task)
                self._abandon_the_hopeless()
                if done:
                    await self._take_stock()
        finally:
            drift.cancel()
            for each in self.running:
                each.cancel()
        self.dispatcher.workers.interrupt()
        if not self._can_stack():
            raise InputError(too_short(self.seconds))
        self.concluder.filing.given_folder = self.folder
        results = await self._file("There was no time for")
        for note in results["notes"]:
            self.concluder.progress.note(note)
        if self.interim != self.folder:
            shutil.rmtree(self.interim, ignore_errors=True)
        return results

    async def _file(self, excuse: str) -> dict[str, Any]:
        standing, models, cut = self._standing(), list[Developed](), list[str]()
        for family in standing.values():
            models += (entrants := family.entrants())
            cut += [each.candidate.name for each in entrants if family.was_cut_short(each)]
        missed = [name for name in self.families if name not in standing]
        named = {excuse: missed, "Time limited the trees of": cut}
        remarks = [f"{lead}: {', '.join(names)}." for lead, names in named.items() if names]
        return await self.concluder.conclude(models, remarks)

    def _spent(self) -> float:
        return time.monotonic() - self.began

    def _left(self) -> float:
        count = sum(len(family.members) for family in self.families.values())
        finishing = self.filing_seconds + self.seconds_per_model * count
        return self.seconds - EXIT_SECONDS - SAFETY * finishing - self._spent()

    def _others_wait(self) -> bool:
        return sum(not (each.members or each.closed) for each in self.families.values()) > 1

    def _standing(self) -> dict[str, Family]:
        """A model can be done before the one that it starts from, but cannot stand without it."""
        standing: dict[str, Family] = {}
        for name, family in self.families.items():
            if family.members and family.origin.entry.boost_from in (None, *standing):
                standing[name] = family
        return standing

    def _models(self) -> list[Developed]:
        return [each for family in self._standing().values() for each in family.entrants()]

    def _can_stack(self) -> bool:
        """A meta-learner may insist on models that it names."""
        names = [name for family in self._standing().values() for name in family.names()]
        design, mistakes = self.setup.design, Mistakes()
        for combiner in design.layers[0].values() if design.layers else [design.meta]:
            check_combiner(combiner, names, self.setup.recipe, mistakes)
        return bool(names) and not mistakes.found

    def _start_another(self) -> bool:
        for family in self.families.values():
            base = self.families.get(family.origin.entry.boost_from or "")
            first = base.settled() if base and not family.started else None
            if not family.started and (base is None or first):
                family.origin, family.started = replace(family.origin, base=first), True
                return self._start(family, family.origin)
        busy = {attempt.family.origin.name for attempt in self.running.values()}
        ready = [f for n, f in self.families.items() if f.started and not (n in busy or f.closed)]
        for family in sorted(ready, key=lambda family: -family.claim(self.weights)):
            if candidate := family.next(self.weights):
                return self._start(family, candidate)
            if family.error and not family.members:
                raise family.error
            if not family.open_ended:
                family.closed = True
                return self._start_another()  # Another may have waited to boost from it.
        return False

    def _start(self, family: Family, candidate: Candidate) -> bool:
        async def develop(place: int) -> Developed:
            turn.set(place)
            await self.setup.trial.catch_up(candidate)
            # One more seed replaces a member, and must not cost it any trees.
            is_new = candidate.name not in family.members
            paced = await self.pacer.paced(candidate) if is_new else candidate
            return await self.developer.develop(paced, in_full=True)

        self.turns += 1
        self.concluder.progress.expect(candidate.name, len(self.setup.plan.folds))
        attempt = _Attempt(family, candidate, len(self.dispatcher.tally.computed))
        self.running[asyncio.ensure_future(develop(self.turns))] = attempt
        return True

    def _end(self, task: asyncio.Future[Developed]) -> _Attempt:
        attempt = self.running.pop(task)
        self.concluder.progress.finished(attempt.candidate.name)
        return attempt

    def _collect(self, task: asyncio.Future[Developed]) -> None:
        attempt = self._end(task)
        try:
            attempt.family.take(task.result())
        except (InputError, PluginError) as error:
            if not (attempt.family.members or attempt.family.origin.entry.search):
                raise
            attempt.family.error = error
            self.concluder.progress.note(
                f'A variant of "{attempt.family.origin.name}" failed: {error}'
            )
            attempt.family.take(None)

    def _abandon_the_hopeless(self) -> None:
        """The first model goes on regardless: its fits are a start for the next run."""
        store, folds = self.dispatcher.store, len(self.setup.plan.folds)
        for task, attempt in list(self.running.items()) if self.filed_at else ():
            since = self.dispatcher.tally.computed[attempt.earlier_fits :]
            seconds = [
                store.load(fit.key).seconds for fit in since if fit.name == attempt.candidate.name
            ]
            rounds = (folds - len(seconds)) // self.dispatcher.workers.at_once - 1
            if seconds and rounds * min(seconds) > self._left():
                task.cancel()
                self._end(task).family.closed = True

    async def _take_stock(self) -> None:
        if not self._can_stack():
            return
        count, spent = sum(len(family.names()) for family in self.families.values()), self._spent()
        if count >= max(2, REWEIGHING * len(self.weights)):
            self._weigh(self._models())
        if not self.filed_at or RENEWAL * self.filed_at < spent < self._left():
            turn.set(0)
            before = self._spent()
            await self._file("This stack was made early, without")
            self.filed_at = self._spent()
            self.filing_seconds = max(0, self.filed_at - before - self.seconds_per_model * count)

    def _weigh(self, models: list[Developed]) -> None:
        """This also shows how long the last stack will take."""
        problem, before = self.setup.problem, self._spent()
        rows = np.flatnonzero(problem.fold_of_row >= 0)
        batch = Batch({each.candidate.name: each.contender.final for each in models})
        blend = Combination.fit(default_meta(self.setup.registry), batch, rows, problem)
        self.weights = blend.weights() or {}
        self.seconds_per_model = (
            (self._spent() - before) * (len(problem.level_two) + 1) / len(models)
        )

    async def _drift(self) -> None:
        turn.set(2)
        self.concluder.drift = await measure_drift(self.setup, self.dispatcher.workers)
