"""A run against the clock: models in the recipe's order, then whatever helps the blend most."""

import asyncio
import shutil
from contextlib import suppress
from typing import Any

import numpy as np

from foldstack.errors import InputError, PluginError, RunError, WorkerCrash
from foldstack.outputs.names import SUBMISSION
from foldstack.running.attempts import RESTART_SECONDS, Attempt, Attempts, Work
from foldstack.running.clock import Clock
from foldstack.running.concluding import Concluder
from foldstack.running.developing import Developed, Developer
from foldstack.running.drift import measure_drift
from foldstack.running.lineup import Lineup
from foldstack.running.options import Options
from foldstack.running.pacing import Pacer
from foldstack.running.progress import SO_FAR, too_short
from foldstack.running.setup import default_meta
from foldstack.running.variations import Family
from foldstack.stacking.combination import Batch, Combination
from foldstack.stacking.fitting import StackDesign
from foldstack.stacking.nesting import needs_nesting
from foldstack.workers.pool import turn

FEW_ROWS_SCORED = 500
GLANCE_SECONDS = 0.25
# The submission is renewed whenever the time spent has grown by this factor.
RENEWAL = 3
REWEIGHING = 1.25


async def within_budget(concluder: Concluder, options: Options) -> dict[str, Any]:
    assert options.seconds
    return await _Race(concluder, options.began, options.seconds).run()


class _Race:
    def __init__(self, concluder: Concluder, began: float, seconds: float) -> None:
        self.concluder = concluder
        self.setup, self.dispatcher = setup, dispatcher = concluder.setup, concluder.dispatcher
        developer = Developer(setup, dispatcher, concluder.progress, FEW_ROWS_SCORED)
        self.lineup = Lineup(setup, dispatcher.workers.cores)
        self.clock = Clock(began, seconds, setup.design, self.lineup.members)
        nests = needs_nesting(setup.design.combiners(), setup.problem)
        pacer = Pacer(developer.validator, self.clock.left, self.lineup.others_wait, nests)
        self.attempts = Attempts(developer, pacer)
        self.drift = asyncio.ensure_future(self._drift())
        self.folder = self.interim = concluder.filing.folder
        if (self.folder / SUBMISSION).exists():
            # An earlier run's submission stays until this run has succeeded.
            self.interim = self.folder / f"{SO_FAR}{concluder.filing.run}"
        concluder.filing.given_folder = self.interim
        self.filed_at = 0.0

    async def run(self) -> dict[str, Any]:
        try:
            await self._develop()
        except BaseException as error:
            await self._salvage(has_failed=isinstance(error, InputError | RunError))
            raise
        if not self.lineup.can_stack():
            needed = (
                "the models that the next level names" if self.lineup.standing() else "one model"
            )
            raise InputError(too_short(self.clock.seconds, needed))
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
            while self.clock.left() > 0:
                # One more model than the cores need, so that none idles between two.
                lanes = self.dispatcher.workers.cores // len(self.setup.plan.folds) + 2
                while len(running) < lanes and self._start_another():
                    pass
                if not running:
                    await asyncio.wait([self.drift], timeout=self.clock.left())
                    break
                wait = min(self.clock.left(), GLANCE_SECONDS)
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
        if has_failed and self.lineup.can_stack():
            with suppress(InputError, RunError):  # The first failure is the one to report.
                await self._file("A failure left out", self.setup.design.hurried(0))
        if folder := self.concluder.progress.submitted:
            self.concluder.progress.note(f"The latest stack is in {folder}.")

    async def _file_last(self) -> dict[str, Any]:
        design, remarks = self.setup.design, []
        if (seconds := self.clock.search_limit()) is not None:
            design = design.hurried(seconds)
            remarks = [f"The searches of meta and layers had at most {seconds:.1f} s."]
        return await self._file("There was no time for", design, *remarks)

    async def _file(self, excuse: str, design: StackDesign, *further: str) -> dict[str, Any]:
        standing, models, cut = self.lineup.standing(), list[Developed](), list[str]()
        for family in standing.values():
            models += (entrants := family.entrants())
            cut += [each.candidate.name for each in entrants if family.was_cut_short(each)]
        missed = [name for name in self.lineup.families if name not in standing]
        searches = [*filter(None, (family.unfinished_search() for family in standing.values()))]
        named = {
            excuse: missed,
            "Time limited the trees of": cut,
            "Time limited the search of": searches,
        }
        remarks = [f"{lead}: {', '.join(names)}." for lead, names in named.items() if names]
        return await self.concluder.conclude(models, design, [*remarks, *further])

    def _start_another(self) -> bool:
        busy = {attempt.family.origin.name for attempt in self.attempts.running.values()}
        if chosen := self.lineup.next(busy, self.clock.spent() / self.clock.seconds):
            self.attempts.start(*chosen)
        return chosen is not None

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
            if not work.done() and attempts.least_seconds(attempt) > self.clock.left():
                blocks_cores |= attempts.age(attempt) > RESTART_SECONDS
                attempts.end(work).family.closed = True
        if blocks_cores and self.clock.left() > RESTART_SECONDS:
            self._restart()

    async def _take_stock(self) -> None:
        lineup, clock = self.lineup, self.clock
        if not lineup.can_stack():
            return
        count, spent = sum(len(each.names()) for each in lineup.families.values()), clock.spent()
        if count >= max(2, REWEIGHING * len(lineup.weights)):
            self._weigh(lineup.entrants())
        if not self.filed_at or RENEWAL * self.filed_at < spent < clock.left():
            turn.set(0)
            before, stages = clock.spent(), self.concluder.watch.stages
            stacked = stages.get("stacking", 0)
            await self._file("This stack was made early, without", self.setup.design.hurried(0))
            self.filed_at, clock.stacking_seconds = clock.spent(), stages["stacking"] - stacked
            clock.filing_seconds = max(0, self.filed_at - before - clock.seconds_per_model * count)

    def _weigh(self, models: list[Developed]) -> None:
        """This also shows how long the last stack will take."""
        problem, before = self.setup.problem, self.clock.spent()
        rows = np.flatnonzero(problem.fold_of_row >= 0)
        batch = Batch({each.candidate.name: each.contender.final for each in models})
        blend = Combination.fit(default_meta(self.setup.registry), batch, rows, problem)
        self.lineup.weights = blend.weights() or {}
        self.clock.seconds_per_model = (
            (self.clock.spent() - before) * (len(problem.level_two) + 1) / len(models)
        )

    async def _drift(self) -> None:
        turn.set(2)
        self.concluder.drift = await measure_drift(self.setup, self.dispatcher.workers)
