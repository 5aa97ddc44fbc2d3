"""Says what a run would compute, by starting it on workers that never finish a fit."""

import asyncio
from collections import defaultdict
from typing import Any

from foldstack.features.tasks import ChunkFeatures
from foldstack.fitting.candidates import Candidate
from foldstack.fitting.dispatch import Dispatcher, Tally
from foldstack.fitting.fit import INPUTS, Fit
from foldstack.fitting.task import FitTask
from foldstack.ledger.records import Ledger
from foldstack.running.developing import TRAINING_ROWS_SCORED, Developed, Developer
from foldstack.running.progress import Progress
from foldstack.running.setup import Setup
from foldstack.stacking.contenders import Contender
from foldstack.store.entries import Store
from foldstack.store.keys import key_of
from foldstack.store.provenance import core_digest
from foldstack.workers.pool import Workers
from foldstack.workers.task import Task

# More turns of the event loop than any chain of waiting coroutines is long.
QUIET_TURNS = 300
RELEASE = "version of foldstack, NumPy or pandas"


class Rehearsal(Workers):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.fits: dict[str, list[Fit]] = defaultdict(list)
        self.predicting: set[str] = set()
        self.developed: set[str] = set()

    async def run(self, task: Task) -> Any:
        if isinstance(task, ChunkFeatures):
            return await super().run(task)  # What comes out decides which predictions are known.
        if not isinstance(task, FitTask):
            return None
        if task.trains:
            self.fits[task.fits[0].name].append(task.fits[0])
        else:
            self.predicting.update(fit.name for fit in task.fits)
        return await asyncio.Event().wait()

    async def rehearse(self, setup: Setup) -> None:
        developer = _Understudy(setup, Dispatcher(self, Tally()), Progress(), TRAINING_ROWS_SCORED)
        developer.finishing.append(asyncio.ensure_future(developer.every_model()))
        seen = None
        while seen != (seen := (len(self.store.used), sum(map(len, self.fits.values())))):
            for _ in range(QUIET_TURNS):
                await asyncio.sleep(0)
        self.developed = developer.developed
        for task in [task for task in developer.finishing if not task.cancel()]:
            task.result()

    def verdicts(self, setup: Setup) -> list[str]:
        records, lines = Ledger(self.store.root).records(), []
        for name, candidate in setup.candidates.items():
            entry, fits = candidate.entry, self.fits.get(name, [])
            count = f"{len(fits)} fit{'s' * (len(fits) > 1)} to compute"
            if fits and name in self.developed:
                lines.append(f"{name}: {count}, because the fitted models are not in the store.")
            elif fits:
                earlier = next(
                    (r["causes"][name] for r in records[::-1] if name in r["causes"]), None
                )
                more = ", and then the trials that depend on them" if entry.search else ""
                reason = _reason(causes_of(fits[0], setup), earlier, bool(entry.search))
                lines.append(f"{name}: {count}{more}, because {reason}.")
            elif entry.boost_from in self.fits.keys() - self.developed:
                self.fits[name] = []
                lines.append(f'{name}: all fits to compute, because "{entry.boost_from}" changes.')
            elif name in self.predicting:
                lines.append(f"{name}: every fit is stored; there are new rows to predict.")
            else:
                lines.append(f"{name}: nothing to compute.")
        return lines


class _Understudy(Developer):
    """Also starts what a run does once a model is developed: keeping it, and predicting."""

    def __init__(self, *given: Any) -> None:
        super().__init__(*given)
        self.finishing: list[asyncio.Future[Any]] = []
        self.developed: set[str] = set()

    async def develop(
        self, candidate: Candidate, contender: Contender | None = None, in_full: bool = False
    ) -> Developed:
        model, dispatcher = await super().develop(candidate, contender, in_full), self.dispatcher
        self.developed.add(candidate.name)
        work = [dispatcher.fill(await dispatcher.orders(model.voters, self.chunks))]
        if self.setup.recipe.keep_models:
            work += [dispatcher.keep_model(member.fit) for member in model.voters]
        self.finishing += map(asyncio.ensure_future, work)
        return model


def causes_of(fit: Fit, setup: Setup) -> dict[str, str]:
    """The ledger keeps these, so that a later dry run can tell what has changed."""
    plan, entry = setup.plan, setup.recipe.models.get(fit.name)
    steps = [
        *setup.recipe.features,
        *setup.recipe.feature_sets.get((entry and entry.features) or "", []),
    ]
    return {
        RELEASE: core_digest(),
        "data": setup.dataset.key,
        "feature steps": key_of(steps, entry and entry.step_settings),
        "folds": key_of(plan.fold_of_row, len(plan.folds)),
        **{cause: key for cause, key in fit.causes.items() if cause != INPUTS},
    }


def _reason(now: dict[str, str], earlier: dict[str, str] | None, searches: bool) -> str:
    if earlier is None:
        return "no run in the ledger has this model"
    changed = [cause for cause, key in now.items() if earlier.get(cause) != key]
    if RELEASE in changed:
        return f"the {RELEASE} changed"
    if searches and changed == ["settings"]:
        return "these trials are new"
    return f"of a change in: {', '.join(changed)}" if changed else "they are not in the store"
