"""The candidates that a run against the clock is working on."""

import asyncio
import math
from collections.abc import Collection
from dataclasses import dataclass, field

from foldstack.fitting.candidates import Candidate
from foldstack.fitting.task import training_family
from foldstack.running.developing import Developed, Developer
from foldstack.running.pacing import Pacer
from foldstack.running.variations import Family
from foldstack.workers.pool import turn

RESTART_SECONDS = 2

Work = asyncio.Future[Developed]


@dataclass(frozen=True)
class Attempt:
    family: Family
    candidate: Candidate
    earlier_fits: int

    def is_among(self, task_families: Collection[str]) -> bool:
        return training_family(self.candidate.name) in task_families


@dataclass
class Attempts:
    developer: Developer
    pacer: Pacer
    running: dict[Work, Attempt] = field(default_factory=dict)
    _turns: int = 0

    def start(self, family: Family, candidate: Candidate) -> None:
        developer = self.developer

        async def develop(place: int) -> Developed:
            turn.set(place)
            await developer.setup.trial.catch_up(candidate)
            # One more seed replaces a member, and must not cost it any trees.
            is_new = candidate.name not in family.members
            paced = await self.pacer.paced(candidate) if is_new else candidate
            return await developer.develop(paced, in_full=True)

        self._turns += 1
        developer.progress.expect(candidate.name, len(developer.setup.plan.folds))
        attempt = Attempt(family, candidate, len(developer.dispatcher.tally.computed))
        self.running[asyncio.ensure_future(develop(self._turns))] = attempt

    def end(self, work: Work) -> Attempt:
        if not work.cancel() and not work.cancelled():
            work.exception()  # Or asyncio would log a failure that nobody asks for any more.
        attempt = self.running.pop(work)
        self.developer.progress.finished(attempt.candidate.name)
        return attempt

    def end_all(self) -> list[Attempt]:
        return [self.end(work) for work in list(self.running)]

    def age(self, attempt: Attempt) -> float:
        """For how long the oldest of its unfinished fits has run."""
        workers = self.developer.dispatcher.workers
        return workers.seconds_running(training_family(attempt.candidate.name))

    def least_seconds(self, attempt: Attempt) -> float:
        """What its waiting fits still need, even with all cores to themselves."""
        dispatcher, age = self.developer.dispatcher, self.age(attempt)
        since = dispatcher.tally.computed[attempt.earlier_fits :]
        own = [fit for fit in since if fit.name == attempt.candidate.name]
        so_far = age if age > RESTART_SECONDS else 0  # A first fit also loads code.
        each = min((dispatcher.store.load(fit.key).seconds for fit in own), default=so_far)
        lacking = dispatcher.workers.unfinished(training_family(attempt.candidate.name))
        return float(math.ceil(lacking / dispatcher.workers.at_once) * each - age)
