"""Makes a run out of predictions that exist already: stored ones, or a teammate's."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from foldstack.api.component import Settings
from foldstack.api.model import FitContext, Model
from foldstack.api.stack import StackContext
from foldstack.errors import InputError, Mistakes
from foldstack.ledger.blending import Ingredient, blend, gather
from foldstack.ledger.exporting import cautions
from foldstack.ledger.filing import Filing
from foldstack.ledger.importing import import_predictions
from foldstack.ledger.records import Ledger
from foldstack.ledger.stored import StoredPredictions
from foldstack.outputs.folder import check_out
from foldstack.recipe.components import UsesPostProcessor, as_written
from foldstack.recipe.schema import Combiner
from foldstack.recipe.source import RecipeSource
from foldstack.recipe.validation import validate_part
from foldstack.registry import Registry
from foldstack.running.checks import check_depth, check_postprocess
from foldstack.running.options import Options
from foldstack.running.run import Finished
from foldstack.running.setup import default_meta
from foldstack.stacking.fitting import StackDesign
from foldstack.stacking.nesting import needs_nesting
from foldstack.store.entries import Store
from foldstack.store.provenance import provenance


class Blend(Settings):
    meta: Combiner | None = None
    postprocess: list[UsesPostProcessor] = Field([])


def blend_runs(
    runs: Sequence[str], settings: Mapping[str, Any], registry: Registry, options: Options
) -> Finished:
    """`settings` may hold a recipe's `meta` and `postprocess`."""
    provenance.cache_clear()
    stored, ingredients = gather(runs, Ledger(options.cache))
    inputs = [path for each in stored for path in each.run.files.values()]
    return _file(stored[0], inputs, ingredients, settings, {"blend": list(runs)}, registry, options)


def import_run(
    like: str, oof: Path, test: Path | None, registry: Registry, options: Options
) -> Finished:
    stored = StoredPredictions(Ledger(options.cache).open(like))
    ingredients = import_predictions(stored, oof, test)
    for caution in cautions(stored):
        options.progress.note(caution)
    inputs = [*stored.run.files.values(), *filter(None, [oof, test])]
    return _file(stored, inputs, ingredients, {}, {"import": str(oof)}, registry, options)


def _file(
    first: StoredPredictions,
    inputs: Sequence[Path],
    ingredients: Mapping[str, Ingredient],
    settings: Mapping[str, Any],
    origin: Mapping[str, Any],
    registry: Registry,
    options: Options,
) -> Finished:
    title, inherited = next(iter(origin)), first.run.results["recipe"]
    filing = Filing(title, Store(options.cache), options.began, options.out)
    filing.store.careful = True
    values = {"postprocess": inherited.get("postprocess", []), **settings}
    with RecipeSource(values, title).explaining():
        check_out(filing.folder, inputs)
        problem, given = first.problem(registry), validate_part(Blend, values, registry)
        design = StackDesign(
            [], given.meta or default_meta(registry), not given.meta, given.postprocess
        )
        learner, task, mistakes = design.meta.learner, problem.target.task, Mistakes()
        for place, each in (("meta", learner), *(("postprocess", p) for p in given.postprocess)):
            if task not in each.tasks:
                raise InputError(f"{each.name} is not for {task} tasks.", (place,))
        if design.passes_features:
            mistakes.add("Stored predictions come with no features to pass through.", "meta")
        elif needs_nesting(design.combiners(), problem):
            mistakes.add(
                f"Under these group folds {learner.name} could read each fold's answers from the "
                "others, and only new fits would give it an honest score. Blend by hill_climb or "
                "nnls, or name it as `meta` in a recipe.",
                "meta",
            )
        check_postprocess(given.postprocess, problem.target, mistakes)
        with mistakes.at("meta"):
            if isinstance(learner, Model):
                context = FitContext(task, len(problem.target.classes))
                mistakes.found += [error.under("meta") for error in learner.check(context)]
            else:
                learner.check(StackContext(problem.metric, tuple(ingredients), problem.seed))
        known = np.logical_and.reduce(
            [~np.isnan(i.out_of_fold[:, 0]) for i in ingredients.values()]
        )
        check_depth(design, len(ingredients), known, problem, mistakes)
        mistakes.raise_any()
        recipe = {**origin, "id": inherited.get("id"), **as_written(given)}
        return Finished(filing.folder, blend(ingredients, problem, design, filing, recipe))
