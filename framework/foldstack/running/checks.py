"""Checks that the parts of a recipe fit each other and the target."""

from collections.abc import Iterator
from fnmatch import fnmatch

import numpy as np

from foldstack.api.component import Array, Component
from foldstack.api.metric import Metric
from foldstack.api.model import Booster, Model
from foldstack.api.stack import PostProcessor, StackContext
from foldstack.api.target import Target
from foldstack.errors import Mistakes, Place, blame, did_you_mean
from foldstack.fitting.trained import stops_early
from foldstack.outputs.names import RESERVED_COLUMNS
from foldstack.recipe.schema import Combiner, Entry, ModelEntry, Recipe
from foldstack.scoring.problem import Problem
from foldstack.stacking.fitting import StackDesign, numbered
from foldstack.stacking.stack import STACK
from foldstack.tables.binding import named_columns
from foldstack.tables.frames import is_glob


def components_of(recipe: Recipe) -> Iterator[tuple[Place, Component]]:
    yield ("metric",), recipe.metric
    lists: dict[Place, list[Component]] = {
        ("also_report",): [*recipe.also_report],
        ("features",): [*recipe.features],
        **{("feature_sets", name): [*steps] for name, steps in recipe.feature_sets.items()},
        ("postprocess",): [*recipe.postprocess],
    }
    for place, components in lists.items():
        yield from (((*place, position), each) for position, each in enumerate(components))
    if recipe.cv:
        yield ("cv",), recipe.cv
    for name, entry in recipe.models.items():
        yield ("models", name), entry.learner
        if entry.target_transform:
            yield ("models", name, "target_transform"), entry.target_transform
    for depth, layer in enumerate(recipe.layers):
        yield from ((("layers", depth, name), each.learner) for name, each in layer.items())
    if recipe.meta:
        yield ("meta",), recipe.meta.learner


def check_parts(recipe: Recipe, design: StackDesign, mistakes: Mistakes) -> bool:
    """Returns whether the metrics and steps suit the task, so that the data can be tried."""
    unfit = [(p, each) for p, each in components_of(recipe) if recipe.task not in each.tasks]
    for place, each in unfit:
        tasks = " or ".join(each.tasks)
        mistakes.add(f"{each.name} is for {tasks} tasks, but the task is {recipe.task}.", *place)
    for name, entry in recipe.models.items():
        _check_model(name, entry, recipe, mistakes)
    _check_read(recipe, mistakes)
    taken: set[str] = set()
    below = _check_names(("models",), {**recipe.models}, taken, mistakes)
    for depth, layer in enumerate(recipe.layers):
        for name, combiner in layer.items():
            check_combiner(combiner, below, recipe, mistakes, "layers", depth, name)
        below = _check_names(("layers", depth), {**layer}, taken, mistakes)
    check_combiner(design.meta, below, recipe, mistakes, "meta")
    return all(isinstance(each, Model) for _, each in unfit)


def check_combiner(
    combiner: Combiner, below: list[str], recipe: Recipe, mistakes: Mistakes, *place: str | int
) -> None:
    learner = combiner.learner
    if isinstance(learner, Model):
        if named_columns(learner):
            mistakes.add(f"{learner.name} names columns, so it cannot combine models.", *place)
        return
    if combiner.passthrough:
        mistakes.add(f"{learner.name} takes no features. Use a model here.", *place, "passthrough")
    with mistakes.at(*place), blame(f'meta-learner "{learner.name}"'):
        learner.check(StackContext(recipe.metric, tuple(below), recipe.seed))


def check_target(recipe: Recipe, target: Target, mistakes: Mistakes) -> bool:
    """Returns whether the metrics can score it."""
    before = len(mistakes.found)
    for place, metric in components_of(recipe):
        if isinstance(metric, Metric):
            with mistakes.at(*place), blame(f'metric "{metric.name}"'):
                metric.check(target)
    scorable = len(mistakes.found) == before
    check_postprocess(recipe.postprocess, target, mistakes)
    for name, entry in recipe.models.items():
        if transform := entry.target_transform:
            with np.errstate(all="ignore"), blame(f'target transform "{transform.name}"'):
                beyond = target.values[~np.isfinite(transform.forward(target.values))]
            if len(beyond):
                message = f"{transform.name} is not defined for the target {beyond[0]:g}."
                mistakes.add(f"{message} Use another.", "models", name, "target_transform")
    return scorable


def check_postprocess(processors: list[PostProcessor], target: Target, mistakes: Mistakes) -> None:
    for position, processor in enumerate(processors):
        with mistakes.at("postprocess", position), blame(f'post-processor "{processor.name}"'):
            processor.check(target)


def check_depth(
    design: StackDesign, models: int, known: Array, problem: Problem, mistakes: Mistakes
) -> None:
    """`known` marks the rows that all base models predict."""
    for _ in range(len(design.levels(models)) + len(design.postprocess)):
        scored = [valid for train, valid in problem.level_two if known[train].any()]
        known = known & np.isin(np.arange(len(known)), np.concatenate([[], *scored]))
        if not known.any():
            mistakes.add(
                "These folds leave no rows to score the stack on: in time, each level and each "
                "post-processor learns from one more period. Use more folds, or fewer levels.",
                "cv",
            )
            return


def _check_read(recipe: Recipe, mistakes: Mistakes) -> None:
    data, side_file = recipe.data, recipe.cv.side_file() if recipe.cv else None
    others = filter(None, [data.test, recipe.submission.sample, side_file])
    files = [*data.train, *data.extra, *(join.file for join in data.join), *others]
    for name in data.read:
        if not is_glob(name) and not any(fnmatch(file, name) for file in files):
            message = f'The recipe reads no file "{name}".{did_you_mean(name, files)}'
            mistakes.add(message, "data", "read", name)


def _check_names(
    place: Place, entries: dict[str, Entry], taken: set[str], mistakes: Mistakes
) -> list[str]:
    names = []
    for name, entry in entries.items():
        own = [numbered(name, rank) for rank in range(entry.search.keep if entry.search else 1)]
        if name in (STACK, *RESERVED_COLUMNS) or ":" in name or not name.strip():
            reserved = ", ".join(RESERVED_COLUMNS)
            message = f'Rename "{name}": a name has no colon, and is none of {reserved}.'
            mistakes.add(message, *place, name)
        elif twice := taken.intersection(own):
            mistakes.add(f'Two models would be named "{min(twice)}". Rename one.', *place, name)
        taken.update(own)
        names += own
    return names


def _check_model(name: str, entry: ModelEntry, recipe: Recipe, mistakes: Mistakes) -> None:
    model = entry.learner

    def refuse(message: str, key: str) -> None:
        mistakes.add(message, "models", name, key)

    earlier = list(recipe.models)[: list(recipe.models).index(name)]
    if (base := entry.boost_from) is not None:
        if base not in earlier:
            refuse(
                f'No earlier model is named "{base}".{did_you_mean(base, earlier)}', "boost_from"
            )
        if recipe.task != "regression" and not isinstance(model, Booster):
            refuse(
                f"For classes only a booster can go on from there, not {model.name}.", "boost_from"
            )
        if entry.pseudo_labels:
            refuse("Use either boost_from or pseudo_labels for one model.", "pseudo_labels")
    if entry.pseudo_labels and not (recipe.data.test or recipe.submission.sample):
        refuse("Pseudo-labels need test rows. Name them under data.test.", "pseudo_labels")
    if entry.most_trees and not stops_early(model):
        refuse(f"This {model.name} does not stop early. Remove this key.", "most_trees")
    fixed = [param for param in model.params if param in model.seed_params]
    if entry.seeds > 1 and fixed:
        refuse(f'"{fixed[0]}" in params would give every seed the same model. Remove it.', "seeds")
    if entry.device == "cuda" and not model.uses_gpu:
        refuse(f"{model.name} cannot use a GPU. Remove this key.", "device")
