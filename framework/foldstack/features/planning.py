"""Splits a list of steps into its shared and its per-fold part, and gives each part its key."""

from dataclasses import replace
from functools import cached_property

from foldstack.api.component import Array
from foldstack.api.step import AnyStep, Step
from foldstack.errors import InputError
from foldstack.features.fitting import Fitting
from foldstack.features.outcomes import outcomes_named
from foldstack.features.scope import Scope, Steps
from foldstack.features.tasks import (
    Answers,
    ChunkFeatures,
    FoldFeatures,
    SharedFeatures,
    SharedFitting,
)
from foldstack.folds.plan import Fold, FoldPlan
from foldstack.scoring.scale import Scale
from foldstack.store.entries import Store
from foldstack.store.keys import key_of
from foldstack.store.provenance import libraries_of
from foldstack.tables.chunks import Chunk, save_chunk
from foldstack.tables.dataset import Dataset
from foldstack.tables.frames import table_of, take, trimmed
from foldstack.workers.pool import one_thread


class FeaturePlanner:
    def __init__(
        self, dataset: Dataset, scope: Scope, plan: FoldPlan, scale: Scale, store: Store
    ) -> None:
        self.dataset, self.scope, self.plan, self.scale = dataset, scope, plan, scale
        self.store = store
        self._fittings: dict[str, SharedFitting] = {}
        self._shared: dict[str, SharedFeatures] = {}
        self._folds: dict[tuple[int, Fold], tuple[Steps, FoldFeatures]] = {}
        self._answers: dict[tuple[str, ...], str] = {}

    @cached_property
    def holdout_chunk(self) -> Chunk:
        frame = self.dataset.train.frame[
            [*filter(None, [self.scope.id_name]), *self.scope.features]
        ]
        return Chunk.of(save_chunk(take(frame, self.plan.holdout), self.store))

    def shared(self, steps: Steps) -> SharedFeatures:
        """Fitted in this process, unless the store has them."""
        task = self.shared_fitting(steps)
        if task.key not in self._shared:
            if not self.store.has(task.key):
                try:
                    with one_thread(libraries_of(*(each.step for each in task.steps))):
                        task.fit(self.dataset, self.store)
                except InputError:
                    # Go on through the per-fold steps, so that the user hears of all mistakes now.
                    self.rehearse(steps, self.plan.everything.train)
                    raise
            self._shared[task.key] = shared = self.store.load(task.key)
            self.store.used.update([shared.steps_key, shared.frame_key])
        return self._shared[task.key]

    def shared_fitting(self, steps: Steps) -> SharedFitting:
        leading, columns = steps[: self._cut(steps)], self.scope.columns_for(steps)
        which = key_of([each.step for each in leading], columns, self.scope.rules.by_name_only)
        if which not in self._fittings:
            dataset, plan, tests = self.dataset, self.plan, self._test_chunks(leading)
            frame = dataset.train.frame[columns]
            key = key_of(which, frame, plan.holdout, plan.seed, [chunk.key for chunk in tests])
            self._fittings[which] = SharedFitting(
                key, dataset.key, columns, leading, self.scope.rules, plan.holdout, plan.seed, tests
            )
        return self._fittings[which]

    def rehearse(self, steps: Steps, rows: Array) -> list[str]:
        """The features that all the steps make of these training rows. Nothing is stored."""
        frame = self.dataset.train.frame[self.scope.columns_for(steps)]
        answers = self.store.load(self._answers_key(steps))
        fitting = Fitting(trimmed(take(frame, rows)), self.scope.rules, self.plan.seed)
        fitting.target, fitting.structure = answers.target.take(rows), answers.structure.take(rows)
        fitting.run(steps)
        return [name for name in fitting.train if name != self.scope.id_name]

    def for_fold(self, steps: Steps, fold: Fold) -> FoldFeatures:
        # Asked for many times per fit. The steps are held too, so that their id stays theirs.
        if (id(steps), fold) not in self._folds:
            self._folds[id(steps), fold] = steps, self._plan_fold(steps, fold)
        return self._folds[id(steps), fold][1]

    def dropped_in_folds(self, steps: Steps) -> set[str]:
        """The shared columns that later steps take away whatever the rows hold, as `drop` does."""
        task = self.for_fold(steps, self.plan.folds[0])
        if not any(_learns_nothing(each.step) for each in task.steps):
            return set()
        if not self.store.has(task.key):
            with one_thread(libraries_of(*(each.step for each in task.steps))):
                task.run(self.store, 1)
        fitted = self.store.load(task.steps_key).steps
        return {n for f in fitted if _learns_nothing(f.step) for n in f.step.replaces(f.state)}

    def _plan_fold(self, steps: Steps, fold: Fold) -> FoldFeatures:
        shared, own = self.shared(steps), steps[self._cut(steps) :]
        tests = tuple(self._shared_chunk(shared, chunk) for chunk in self._test_chunks(own))
        answers, seed, scope = self._answers_key(own), self.plan.seed, self.scope
        sealed = self.plan.holdout if self._asks_for_test(own) else None
        rest = ([each.step for each in own], seed, tests, sealed) if own else ()
        key = key_of("fold", shared.frame_key, answers, fold.train, fold.valid, scope.id_name, rest)
        return FoldFeatures(
            key, shared, answers, fold, own, scope.rules, scope.id_name, seed, tests, sealed
        )

    def _cut(self, steps: Steps) -> int:
        def is_per_fold(step: AnyStep) -> bool:
            if not isinstance(step, Step):
                return True
            if type(step).fit is Step.fit or step.looks_back or step.sees_test():
                return False
            # Fitted on all rows, a step would show each time fold the future's features.
            return step.learns == "by_level" or (step.learns == "overall" and self.plan.in_time)

        return next((n for n, each in enumerate(steps) if is_per_fold(each.step)), len(steps))

    def _test_chunks(self, steps: Steps) -> list[Chunk]:
        test = self.dataset.test
        return (
            next(iter(test.rows.scenarios.values())) if test and self._asks_for_test(steps) else []
        )

    def _asks_for_test(self, steps: Steps) -> bool:
        are_real = self.dataset.test is not None and not self.scope.rules.supposes_tests
        own = (each.step for each in steps if isinstance(each.step, Step))
        return any(step.sees_test() or (step.looks_back and are_real) for step in own)

    def _shared_chunk(self, shared: SharedFeatures, chunk: Chunk) -> str:
        task = ChunkFeatures(shared.steps_key, chunk)
        if not self.store.has(task.key):
            task.run(self.store, 1)
        return str(self.store.load(task.key))

    def _answers_key(self, steps: Steps) -> str:
        train = self.dataset.train
        names = tuple(
            outcomes_named([each.step for each in steps], list(self.scope.rules.outcomes))
        )
        if names not in self._answers:
            known = {**dict(train.frame.items()), train.target_name: train.target.values}
            outcomes = table_of({n: known[n] for n in names}, len(train.frame)) if names else None
            # Only scoring needs a regression target's classes: a change of metric refits nothing.
            classes = () if train.target.task == "regression" else train.target.classes
            target = replace(train.target, outcomes=outcomes, classes=classes)
            answers = Answers(target, self.scale, self.plan.structure)
            self._answers[names] = key = key_of("answers", answers)
            if not self.store.has(key):
                self.store.save(key, answers)
        return self._answers[names]


def _learns_nothing(step: AnyStep) -> bool:
    return isinstance(step, Step) and step.learns == "nothing"
