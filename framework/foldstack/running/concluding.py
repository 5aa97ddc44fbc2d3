"""From developed base models to a filed run."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from foldstack.features.scope import steps_for
from foldstack.fitting.dispatch import Dispatcher
from foldstack.ledger.filing import Filing, Outcome
from foldstack.outputs import names
from foldstack.recipe.components import as_written
from foldstack.recipe.source import RecipeSource, to_yaml
from foldstack.running.developing import Developed
from foldstack.running.dry_run import causes_of
from foldstack.running.exporting import tuned_recipe
from foldstack.running.keeping import Predictor, forget_models, keep_models
from foldstack.running.progress import Progress
from foldstack.running.setup import Setup
from foldstack.running.voters import Voters
from foldstack.stacking.fitting import StackDesign, fit_stack
from foldstack.tables.frames import take
from foldstack.workers.waiting import all_of


@dataclass
class Stopwatch:
    last: float
    stages: dict[str, float] = field(default_factory=dict)

    def lap(self, stage: str) -> None:
        now = time.monotonic()
        self.stages[stage], self.last = self.stages.get(stage, 0) + now - self.last, now


@dataclass
class Concluder:
    source: RecipeSource
    setup: Setup
    dispatcher: Dispatcher
    filing: Filing
    progress: Progress
    watch: Stopwatch
    drift: dict[str, Any] | None = None

    async def conclude(
        self, models: Sequence[Developed], design: StackDesign, remarks: Sequence[str] = ()
    ) -> dict[str, Any]:
        """Returns the results."""
        setup, dispatcher, store = self.setup, self.dispatcher, self.dispatcher.store
        problem, test, folder = setup.problem, setup.dataset.test, self.filing.folder
        self.watch.lap("base models")
        voters, features = self._voters(models)
        holdout = predictions = None
        if test and problem.form:
            predictions = await voters.for_test(test.rows, problem.form, test.order, dispatcher)
        if len(problem.holdout):
            await voters.vote([setup.features.holdout_chunk], dispatcher)
            holdout = voters.batch(setup.features.holdout_chunk, dispatcher)
        if setup.recipe.keep_models:
            await all_of(dispatcher.keep_model(fit) for fit in voters.fits())
        contenders = {each.candidate.name: each.contender for each in models}
        self.watch.lap("base models")
        stacking = await fit_stack(design, contenders, features, problem, store)
        self.watch.lap("stacking")

        warnings = [text for each in models for text in each.warnings]
        for text in warnings:
            self.progress.note(text)
        facts = {
            "fits": dispatcher.tally.counts(),
            "stages": self.watch.stages,
            "notes": [*setup.notes, *warnings, *remarks],
            "drift": self.drift,
            "recipe": as_written(setup.recipe),
        }
        tuned = tuned_recipe(self.source, setup, [m.candidate for m in models], stacking, folder)
        causes = {m.candidate.name: causes_of(m.voters[0].fit, setup) for m in models}
        about = {each.candidate.name: each.facts for each in models}
        outcome = Outcome(problem, stacking, about, holdout, predictions)
        if self.progress.submitted == folder:
            forget_models(folder / names.KEPT_MODELS)  # They are this run's, from an earlier stack.
        results = self.filing.file(outcome, facts, to_yaml(tuned), causes)
        if setup.recipe.keep_models:
            predictor = Predictor.of(setup, voters, stacking.stack)
            keep_models(predictor, self.filing.run, store, folder / names.KEPT_MODELS)
        else:
            forget_models(folder / names.KEPT_MODELS)
        self.progress.submitted = folder
        self.watch.lap("writing")
        return results

    def _voters(self, models: Sequence[Developed]) -> tuple[Voters, pd.DataFrame | None]:
        setup, planner = self.setup, self.setup.features
        members = {each.candidate.name: each.voters for each in models}
        if not setup.design.passes_features:
            return Voters(members, planner.scale, None, []), None
        shared = planner.shared(steps := steps_for(setup.recipe, None, {}))
        frame = take(planner.store.load(shared.frame_key), slice(len(setup.problem.target)))
        unwanted = {planner.scope.id_name, *planner.dropped_in_folds(steps)}
        columns = [name for name in frame if name not in unwanted]
        return Voters(members, planner.scale, shared, columns), frame[columns]
