"""A run against the clock: models in the recipe's order, then whatever helps the blend most."""

import asyncio
import shutil
import time
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from foldstack.errors import InputError, Mistakes, PluginError, RunError, WorkerCrash
from foldstack.outputs.names import SUBMISSION
from foldstack.running.attempts import RESTART_SECONDS, Attempt, Attempts, Work
from foldstack.running.checks import check_combiner
from foldstack.running.concluding import Concluder
from foldstack.running.developing import Developed, Developer
from foldstack.running.drift import measure_drift
from foldstack.running.options import Options
from foldstack.running.pacing import Pacer
from foldstack.running.progress import SO_FAR, too_short
from foldstack.running.setup import default_meta
from foldstack.running.variations import Family
from foldstack.search.points import BATCH
from foldstack.search.trials import most_trials
from foldstack.stacking.combination import Batch, Combination
from foldstack.stacking.fitting import StackDesign
from foldstack.stacking.nesting import needs_nesting
from foldstack.workers.pool import turn

FEW_ROWS_SCORED = 500
EXIT_SECONDS = 0.5
SAFETY = 1.25
GLANCE_SECONDS = 0.25
# The submission is renewed whenever the time spent has grown by this factor.
RENEWAL = 3
REWEIGHING = 1.25
# Shares of the budget: for the searches of `meta` and `layers`; for one that `boost_from` awaits.
UPPER_SEARCH_SHARE, AWAITED_SHARE = 0.25, 0.35
FAR_GREATER = 5
# Trials differ in cost, and more models will have joined by the end.
SEARCH_MARGIN = 3


async def within_budget(concluder: Concluder, options: Options) -> dict[str, Any]:
    assert options.seconds
    return await _Race(concluder, options.began, options.seconds).run()


class _Race:
    def __init__(self, concluder: Concluder, began: float, seconds: float) -> None:
        self.concluder, self.began, self.seconds = concluder, began, seconds
        self.setup, self.dispatcher = setup, dispatcher = concluder.setup, concluder.dispatcher
        developer = Developer(setup, dispatcher, concluder.progress, FEW_ROWS_SCORED)
        self.families = {name: Family(each, setup) for name, each in setup.candidates.items()}
        nests = needs_nesting(setup.design.combiners(), setup.problem)
        pacer = Pacer(developer.validator, self._left, self._others_wait, nests)
        self.attempts = Attempts(developer, pacer)
        self.drift = asyncio.ensure_future(self._drift())
        self.folder = self.interim = concluder.filing.folder
        if (self.folder / SUBMISSION).exists():
            # An earlier run's submission stays until this run has succeeded.
            self.interim = self.folder / f"{SO_FAR}{concluder.filing.run}"
        concluder.filing.given_folder = self.interim
        self.weights: dict[str, float] = {}
        self.filed_at = self.filing_seconds = self.seconds_per_model = self.stacking_seconds = 0.0

    async def run(self) -> dict[str, Any]:
        try:
            await self._develop()
        except BaseException as error:
            await self._salvage(has_failed=isinstance(error, InputError | RunError))
            raise
        if not self._can_stack():
            needed = "the models that the next level names" if self._standing() else "one model"
            raise InputError(too_short(self.seconds, needed))
        self.concluder.filing.given_folder = self.folder
        results = await self._file_last()
        for note in results["notes"]:
            self.concluder.progress.note(note)
        if self.interim != self.folder:
            shutil.rmtree(self.interim, ignore_errors=True)
        return results

    async def _develop(self) -> None:
        running = self.attempts.running
        try:
            while self._left() > 0:
                # One more model than the cores need, so that none idles between two.
                lanes = self.dispatcher.workers.cores // len(self.setup.plan.folds) + 2
                while len(running) < lanes and self._start_another():
                    pass
                if not running:
                    await asyncio.wait([self.drift], timeout=self._left())
                    break
                wait = min(self._left(), GLANCE_SECONDS)
                done, _ = await asyncio.wait(running, timeout=wait, return_when="FIRST_COMPLETED")
                self._collect(done)
                self._abandon_the_hopeless()
                if done:
                    await self._take_stock()
        finally:
            self._stop_all()

    def _stop_all(self) -> list[Attempt]:
        self.drift.cancel()
        stopped = self.attempts.end_all()
        self.dispatcher.workers.interrupt()
        return stopped

    def _restart(self) -> None:
        """Only new workers get rid of a fit, or go on after a crash. Finished fits are kept."""
        for attempt in self._stop_all():
            self.attempts.start(attempt.family, attempt.candidate)
        self.drift = asyncio.ensure_future(self._drift())

    async def _salvage(self, has_failed: bool) -> None:
        if has_failed and self._can_stack():
            with suppress(InputError, RunError):  # The first failure is the one to report.
                await self._file("A failure left out", self.setup.design.hurried(0))
        if folder := self.concluder.progress.submitted:
            self.concluder.progress.note(f"The latest stack is in {folder}.")

    def _trial_seconds(self) -> float:
        """For one more fit of the levels above the base models."""
        return self.stacking_seconds + self._finishing_seconds() - self.filing_seconds

    def _search_seconds(self) -> float:
        trials = sum(map(most_trials, self.setup.design.searches))
        return SEARCH_MARGIN * trials * self._trial_seconds()

    async def _file_last(self) -> dict[str, Any]:
        design, remarks = self.setup.design, []
        if design.searches and self._spare() < self._search_seconds():
            # A search looks at the clock only between its batches.
            seconds = max(0, self._spare() - BATCH * len(design.searches) * self._trial_seconds())
            design = design.hurried(seconds)
            remarks = [f"The searches of meta and layers had at most {seconds:.1f} s."]
        return await self._file("There was no time for", design, *remarks)

    async def _file(self, excuse: str, design: StackDesign, *further: str) -> dict[str, Any]:
        standing, models, cut = self._standing(), list[Developed](), list[str]()
        for family in standing.values():
            models += (entrants := family.entrants())
            cut += [each.candidate.name for each in entrants if family.was_cut_short(each)]
        missed = [name for name in self.families if name not in standing]
        named = {excuse: missed, "Time limited the trees of": cut}
        remarks = [f"{lead}: {', '.join(names)}." for lead, names in named.items() if names]
        return await self.concluder.conclude(models, design, [*remarks, *further])

    def _spent(self) -> float:
        return time.monotonic() - self.began

    def _finishing_seconds(self) -> float:
        count = sum(len(family.members) for family in self.families.values())
        return self.filing_seconds + self.seconds_per_model * count

    def _spare(self) -> float:
        return self.seconds - EXIT_SECONDS - SAFETY * self._finishing_seconds() - self._spent()

    def _left(self) -> float:
        """For the base models."""
        return self._spare() - min(UPPER_SEARCH_SHARE * self.seconds, self._search_seconds())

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
                self.attempts.start(family, family.origin)
                return True
        for family in self._deserving():
            if not self._holds_up_another(family) and (candidate := family.next(self.weights)):
                self.attempts.start(family, candidate)
                return True
            if family.error and not family.members:
                raise family.error
            if not family.open_ended:
                family.closed = True
                return self._start_another()  # Another may have waited to boost from it.
        return False

    def _deserving(self) -> list[Family]:
        """Idle families by their claim, but for those that would hold up a far greater one."""
        busy = {attempt.family.origin.name for attempt in self.attempts.running.values()}
        claims = {name: family.claim(self.weights) for name, family in self.families.items()}
        fills_cores = len(busy) * len(self.setup.plan.folds) >= self.dispatcher.workers.cores
        least = max(claims[name] for name in busy) / FAR_GREATER if fills_cores else 0
        names = [name for name in claims if name not in busy and claims[name] >= least]
        ranked = (self.families[name] for name in sorted(names, key=lambda name: -claims[name]))
        return [family for family in ranked if family.started and not family.closed]

    def _holds_up_another(self, base: Family) -> bool:
        waiting = (each.origin.entry for each in self.families.values() if not each.started)
        is_awaited = any(entry.boost_from == base.origin.name for entry in waiting)
        return is_awaited and bool(base.members) and self._spent() > AWAITED_SHARE * self.seconds

    def _collect(self, done: set[Work]) -> None:
        crashes = {
            work: error for work in done if isinstance(error := work.exception(), WorkerCrash)
        }
        # Those that succeeded go first, so that a failure does not lose them.
        for work in sorted(done - set(crashes), key=lambda work: work.exception() is not None):
            self._take(work)
        if crashes:
            self._survive(list(crashes.values()))

    def _take(self, work: Work) -> None:
        attempt = self.attempts.end(work)
        try:
            attempt.family.take(work.result())
        except (InputError, PluginError) as error:
            if not (attempt.family.members or attempt.family.origin.entry.search):
                raise
            self._note_failure(attempt.family, error)
            attempt.family.error = error
            attempt.family.take(None)

    def _survive(self, crashes: list[WorkerCrash]) -> None:
        """A variant may need more memory than the model that the recipe asks for."""
        suspects = set().union(*(crash.families for crash in crashes))
        running = self.attempts.running.items()
        variants = [
            work for work, each in running if each.family.members and each.is_among(suspects)
        ]
        if not variants:
            raise crashes[0]
        for family in (self.attempts.end(work).family for work in variants):
            family.closed = True
            self._note_failure(family, crashes[0])
        self._restart()

    def _note_failure(self, family: Family, error: Exception) -> None:
        self.concluder.progress.note(f'A variant of "{family.origin.name}" failed: {error}')

    def _abandon_the_hopeless(self) -> None:
        """The first model goes on regardless: its fits are a start for the next run."""
        attempts, blocks_cores = self.attempts, False
        for work, attempt in list(attempts.running.items()) if self.filed_at else ():
            if not work.done() and attempts.least_seconds(attempt) > self._left():
                blocks_cores |= attempts.age(attempt) > RESTART_SECONDS
                attempts.end(work).family.closed = True
        if blocks_cores and self._left() > RESTART_SECONDS:
            self._restart()

    async def _take_stock(self) -> None:
        if not self._can_stack():
            return
        count, spent = sum(len(family.names()) for family in self.families.values()), self._spent()
        if count >= max(2, REWEIGHING * len(self.weights)):
            self._weigh(self._models())
        if not self.filed_at or RENEWAL * self.filed_at < spent < self._left():
            turn.set(0)
            before, stages = self._spent(), self.concluder.watch.stages
            stacked = stages.get("stacking", 0)
            await self._file("This stack was made early, without", self.setup.design.hurried(0))
            self.filed_at, self.stacking_seconds = self._spent(), stages["stacking"] - stacked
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
