"""From a recipe and its files to all that training needs, with every check on the way."""

from dataclasses import dataclass

from foldstack.api.component import Component
from foldstack.api.splitter import Splitter
from foldstack.errors import InputError, InputErrors, Mistakes, at
from foldstack.features.planning import FeaturePlanner
from foldstack.features.scope import Steps, scope_of, steps_for
from foldstack.fitting.candidates import Candidate
from foldstack.fitting.dispatch import Dispatcher
from foldstack.folds.plan import FoldPlan
from foldstack.folds.planning import plan_folds
from foldstack.reading import StrayNote
from foldstack.recipe.components import Reading
from foldstack.recipe.schema import Combiner, Recipe
from foldstack.recipe.validation import Validated
from foldstack.registry import Registry
from foldstack.running import checks
from foldstack.running.feature_trial import FeatureTrial
from foldstack.running.learner_checks import check_learners
from foldstack.running.suspicions import suspicions
from foldstack.scoring.problem import Problem
from foldstack.scoring.scale import Scale
from foldstack.stacking.fitting import StackDesign
from foldstack.store.keys import key_of
from foldstack.tables.dataset import Dataset, load_dataset, needs_whole_table
from foldstack.tables.layout import Form, lay_out
from foldstack.tables.sources import Sources
from foldstack.workers.waiting import all_of

DEFAULT_META = "hill_climb"


@dataclass(frozen=True)
class Setup:
    recipe: Recipe
    registry: Registry
    sources: Sources
    trial: FeatureTrial
    candidates: dict[str, Candidate]
    design: StackDesign
    problem: Problem
    notes: list[str]

    @property
    def features(self) -> FeaturePlanner:
        return self.trial.features

    @property
    def dataset(self) -> Dataset:
        return self.features.dataset

    @property
    def plan(self) -> FoldPlan:
        return self.features.plan


async def set_up(
    validated: Validated, sources: Sources, dispatcher: Dispatcher, hurried: bool
) -> Setup:
    recipe, registry = validated.recipe, validated.registry
    mistakes = Mistakes()
    mistakes.found += validated.mistakes.found
    meta = recipe.meta or default_meta(registry)
    design = StackDesign(recipe.layers, meta, recipe.meta is None, recipe.postprocess)
    fits_task = checks.check_parts(recipe, design, mistakes)
    candidates = _candidates(recipe, mistakes)
    dataset = planned = None
    with mistakes.at():
        dataset = load_dataset(recipe, sources) if validated.has_basics else None
    if dataset and fits_task:
        with mistakes.at():
            planned = _plan(recipe, registry, dataset, sources, mistakes)
    notes: list[str] = []
    learners = check_learners(recipe, design, candidates, dataset, dispatcher.workers, mistakes)
    if planned is None:
        await learners
        raise _with_causes(mistakes, sources.notes)
    features, problem = planned
    kept = sum(entry.search.keep if entry.search else 1 for entry in recipe.models.values())
    checks.check_depth(design, kept, problem.fold_of_row >= 0, problem, mistakes)
    trial = FeatureTrial(features, dispatcher, notes, hurried)
    await all_of([learners, trial.check(list(candidates.values()), mistakes)])
    if mistakes.found:
        raise _with_causes(mistakes, features.dataset.notes)
    doubts = suspicions(
        features.dataset, features.scope, len(features.plan.repeats[0]), sources.store
    )
    if recipe.data.where and needs_whole_table(recipe):
        notes.append(
            "Warning: rows that data.where leaves out are in no row's past, though such test rows "
            "are. data.fit_where keeps them for lags, and still learns nothing from them."
        )
    cells = problem.form.layout.cells if problem.form else {}
    if unseen := ", ".join(name for name, cell in cells.items() if cell.unseen):
        notes.append(f"Warning: no training row is of the sample's {unseen}, so all rows get 0.")
    if recipe.device != "cpu" and not any(each.entry.device for each in candidates.values()):
        notes.append(f"device: {recipe.device} has no effect, as no model here uses a GPU.")
    notes[:] = dict.fromkeys([*features.dataset.notes, *features.scope.notes, *notes, *doubts])
    return Setup(recipe, registry, sources, trial, candidates, design, problem, notes)


def _with_causes(mistakes: Mistakes, notes: list[str]) -> InputErrors:
    """A stray word makes a column text, and only the reader's note says where it stands."""
    about_text = any("text" in error.message for error in mistakes.found)
    causes = [InputError(note) for note in notes if about_text and isinstance(note, StrayNote)]
    return InputErrors([*mistakes.found, *causes])


def default_meta(registry: Registry) -> Combiner:
    return Combiner.model_validate(DEFAULT_META, context=Reading(registry))


def _candidates(recipe: Recipe, mistakes: Mistakes) -> dict[str, Candidate]:
    candidates, shared = {}, dict[str, Steps]()
    for name, entry in recipe.models.items():
        steps = steps_for(recipe, None, {})
        with mistakes.at("models", name):
            steps = steps_for(recipe, entry.features, entry.step_settings)
        device = entry.device or (recipe.device if entry.learner.uses_gpu else "cpu")
        settled = entry.model_copy(update={"device": None if device == "cpu" else device})
        if entry.refit is None and recipe.cv and recipe.cv.time_column():
            # No fold has the latest rows, and the first has only the oldest.
            settled = settled.model_copy(update={"refit": True})
        steps = shared.setdefault(repr((entry.features, entry.step_settings)), steps)
        candidates[name] = Candidate(name, settled, steps)
    return candidates


def _plan(
    recipe: Recipe, registry: Registry, dataset: Dataset, sources: Sources, mistakes: Mistakes
) -> tuple[FeaturePlanner, Problem]:
    default = "kfold" if recipe.task == "regression" else "stratified_kfold"
    splitter: Component = recipe.cv or registry.find(default, "splitter")()
    assert isinstance(splitter, Splitter)
    store, train, test = sources.store, dataset.train, dataset.test
    scorable = checks.check_target(recipe, train.target, mistakes)
    form = None
    if test:
        with mistakes.at():
            scenarios = list(recipe.submission.columns)
            layout = lay_out(
                test.header,
                test.keys,
                scenarios,
                train.target_name,
                train.target,
                recipe.metric,
            )
            form = Form(layout, test.rows.count, test.ids, recipe.submission.decimals)
    with at("cv", "file"):
        side_file = (name := splitter.side_file()) and sources.key(name)
    key = key_of("plan", splitter, recipe.holdout, recipe.seed, dataset.key, side_file)
    plan = store.cached(
        key, lambda: plan_folds(splitter, recipe.holdout, recipe.seed, dataset, sources)
    )
    scale = Scale.of(recipe.metric) if scorable else Scale()
    features = FeaturePlanner(dataset, scope_of(recipe, splitter, dataset), plan, scale, store)
    own, groups = train.own_rows, plan.structure.groups
    problem = Problem(
        train.target_name,
        train.target.take(slice(own)),
        recipe.metric,
        recipe.also_report,
        recipe.seed,
        train.positions[:own],
        train.ids,
        plan.fold_of_row[:own],
        plan.holdout,
        None if groups is None else groups[:own],
        plan.level_two,
        form,
    )
    return features, problem
