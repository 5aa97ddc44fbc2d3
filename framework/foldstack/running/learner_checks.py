"""Has each model's library judge its parameters. That happens on a worker, which has it loaded."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from foldstack.api.model import FitContext, Model
from foldstack.errors import InputError, Mistakes, Place
from foldstack.fitting.candidates import Candidate
from foldstack.recipe.schema import Combiner, ModelEntry, Recipe
from foldstack.search.models import candidate_at, learner_at
from foldstack.search.points import Point, corners, grid, space_of
from foldstack.stacking.fitting import StackDesign
from foldstack.store.entries import Store
from foldstack.store.keys import key_of
from foldstack.tables.dataset import Dataset
from foldstack.workers.pool import Workers
from foldstack.workers.task import Task
from foldstack.workers.waiting import all_of


@dataclass(frozen=True)
class ModelCheck(Task):
    model: Model
    context: FitContext
    variants: Mapping[str, list[Model]]
    """For each parameter of a search, the model with some of its values."""

    @property
    def label(self) -> str:
        return f'the check of model "{self.model.name}"'

    @property
    def needs_gpu(self) -> bool:
        return self.context.device == "cuda"

    def reads(self) -> Iterable[str]:
        return ()

    def run(self, store: Store, threads: int) -> list[InputError]:
        errors = list(self.model.check(self.context))
        known = {error.message for error in errors}
        for name, models in self.variants.items():
            # One bad value is a failed trial. Only a parameter with no good one is a mistake.
            for model in models:
                if not (own := [e for e in model.check(self.context) if e.message not in known]):
                    break
            else:
                errors.append(InputError(own[0].message, ("search", "space", name)))
        return errors


async def check_learners(
    recipe: Recipe,
    design: StackDesign,
    candidates: Mapping[str, Candidate],
    dataset: Dataset | None,
    workers: Workers,
    mistakes: Mistakes,
) -> None:
    classes = {"regression": 0, "binary": 2, "multiclass": 3}[recipe.task]
    classes = len(dataset.train.target.classes) if dataset and classes else classes

    async def check(
        place: Place, entry: ModelEntry | Combiner, candidate: Candidate | None = None
    ) -> None:
        learner, variants = entry.learner, {}
        with mistakes.at(*place, "search"):
            variants = _variants(entry, candidate, recipe)
        if isinstance(learner, Model) and recipe.task in learner.tasks:
            device = candidate.entry.device if candidate else None
            pseudo = candidate.entry.pseudo_labels if candidate else None
            weighted = recipe.data.weight is not None or (pseudo is not None and pseudo.weight != 1)
            context = FitContext(recipe.task, classes, device=device or "cpu", weighted=weighted)
            task = ModelCheck(learner, context, variants)
            mistakes.found += [error.under(*place) for error in await _errors(task, workers)]

    checking = [check(("models", name), each.entry, each) for name, each in candidates.items()]
    for depth, layer in enumerate(design.layers):
        checking += [check(("layers", depth, name), each) for name, each in layer.items()]
    await all_of([*checking, check(("meta",), design.meta)])


async def _errors(task: ModelCheck, workers: Workers) -> list[InputError]:
    key = key_of("check", task)
    # Whether a GPU is there can change from one run to the next.
    if task.context.device == "cpu" and workers.store.has(key):
        return []
    if not (errors := await workers.run(task)):
        workers.store.save(key, None)
    return list(errors)


def _variants(
    entry: ModelEntry | Combiner, candidate: Candidate | None, recipe: Recipe
) -> dict[str, list[Model]]:
    if not (search := entry.search):
        return {}
    space = space_of(search, entry.learner)
    most = len(grid(space)[: search.trials]) if search.sampler == "grid" else search.trials
    if most is not None and search.keep > most:
        raise InputError(f"There are only {most} trials to keep. Lower this.", ("keep",))

    def learner(point: Point) -> object:
        if candidate:
            return candidate_at(recipe, candidate, point).entry.learner
        return learner_at(entry.learner, point)

    variants: dict[str, list[object]] = {name: [] for name in space}
    failures: dict[str, InputError] = {}
    for name, point in corners(space) if search.space else ():
        try:
            variants[name].append(learner(point))
        except InputError as error:
            failures.setdefault(name, error)
    mistakes = Mistakes()
    for name, failure in failures.items():
        if not variants[name]:
            mistakes.add(failure.message, "space", name)
    mistakes.raise_any()
    models = {name: [m for m in own if isinstance(m, Model)] for name, own in variants.items()}
    return {name: own for name, own in models.items() if own}
