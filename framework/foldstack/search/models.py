"""A base model as the object of a search."""

from collections.abc import Sequence
from dataclasses import replace

from foldstack.api.component import Array
from foldstack.api.model import Model, TreeEnsemble
from foldstack.api.stack import MetaLearner
from foldstack.errors import InputError
from foldstack.features.scope import steps_for
from foldstack.fitting.candidates import Candidate, CrossValidator
from foldstack.fitting.trained import stops_early
from foldstack.recipe.components import changed
from foldstack.recipe.schema import Recipe
from foldstack.search.points import Point
from foldstack.search.trials import Objective, Trial, distinct_finished
from foldstack.store.keys import key_of
from foldstack.workers.waiting import all_of

STEP_PREFIX = "features."
EARLY_LOOKS = 2
# A poor trial's model of this size is deleted. Its predictions stay.
LARGE_MODEL_BYTES = 16 * 2**20


def learner_at(learner: Model | MetaLearner, point: Point) -> Model | MetaLearner:
    """A point's names are the learner's own fields, or else a model's `params`."""
    for name, value in point.items():
        if isinstance(learner, Model) and name not in learner.recipe_keys():
            learner = learner.with_params({name.removeprefix("params."): value})
        else:
            learner = changed(learner, name, value)
    return learner


def candidate_at(recipe: Recipe, origin: Candidate, point: Point) -> Candidate:
    of_steps = {
        name.removeprefix(STEP_PREFIX): value
        for name, value in point.items()
        if name.startswith(STEP_PREFIX)
    }
    own = {name: value for name, value in point.items() if not name.startswith(STEP_PREFIX)}
    entry, settings = origin.entry, origin.entry.step_settings | of_steps
    try:
        steps = steps_for(recipe, entry.features, settings) if of_steps else origin.steps
    except InputError as error:
        raise InputError(error.message) from None
    learner = learner_at(entry.learner, own)
    most_trees = entry.most_trees if isinstance(learner, Model) and stops_early(learner) else None
    trial = origin.having(learner=learner, step_settings=settings, most_trees=most_trees)
    return replace(trial, steps=steps)


class ModelObjective(Objective[Candidate]):
    def __init__(self, recipe: Recipe, origin: Candidate, validator: CrossValidator) -> None:
        self.recipe, self.origin, self.validator = recipe, origin, validator
        self.early_looks = min(EARLY_LOOKS, len(validator.plan.folds) - 1)
        self._stages: dict[str, tuple[int, ...]] = {}
        self._released: set[int] = set()

    def expect(self, points: Sequence[Point]) -> None:
        coming: dict[str, set[int]] = {}
        for point in points:
            try:
                family, count = _family(candidate_at(self.recipe, self.origin, point))
            except InputError:
                continue  # The trial itself will fail, and say why.
            if count is not None and self._counts_trees(point):
                coming.setdefault(family, set()).add(count)
        for family, counts in coming.items():
            self._stages[family] = tuple(sorted(counts.union(self._stages.get(family, ()))))

    def setting(self, point: Point) -> Candidate:
        candidate = candidate_at(self.recipe, self.origin, point)
        return replace(candidate, stages=self._stages.get(_family(candidate)[0], ()))

    async def out_of_fold(self, setting: Candidate) -> Array:
        return await self.validator.out_of_fold(setting)

    async def early_look(self, setting: Candidate, number: int) -> Array:
        return await self.validator.first_look(setting, self.validator.plan.folds[number])

    async def release(self, trials: Sequence[Trial[Candidate]]) -> None:
        assert self.origin.entry.search
        ranked = sorted(distinct_finished(trials), key=lambda trial: trial.loss or 0.0)
        best, store = self.origin.entry.search.keep, self.validator.store
        poor = [trial for trial in ranked[best:] if trial.number not in self._released]
        self._released.update(trial.number for trial in poor)
        for key in await self._models(poor) - await self._models(ranked[:best]):
            if store.size(key) > LARGE_MODEL_BYTES:
                store.discard(key)

    async def _models(self, trials: Sequence[Trial[Candidate]]) -> set[str]:
        folds = self.validator.plan.folds
        members = await all_of(
            self.validator.members(t.setting, folds) for t in trials if t.setting
        )
        return {member.fit.model_key for own in members for member in own}

    def _counts_trees(self, point: Point) -> bool:
        model = self.origin.entry.learner
        return isinstance(model, TreeEnsemble) and model.tree_param in map(model.canonical, point)


def _family(candidate: Candidate) -> tuple[str, int | None]:
    """What the candidates that can share a fit have in common, and this one's tree count."""
    model, entry = candidate.entry.learner, candidate.entry
    if not isinstance(model, TreeEnsemble) or not model.has_stages() or entry.pseudo_labels:
        return "", None
    if not isinstance(count := model.trees(), int) or count < 1:
        return "", None
    return key_of(model.with_trees(1), entry.step_settings), count
