"""Stacks stored predictions from any runs. Nothing is refitted."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from foldstack.api.component import Array
from foldstack.errors import InputError, did_you_mean
from foldstack.ledger.filing import Filing, Outcome
from foldstack.ledger.matching import check_folds, lines_of, match_runs
from foldstack.ledger.records import Ledger
from foldstack.ledger.stored import StoredPredictions
from foldstack.outputs import names
from foldstack.outputs.predictions import TestPredictions
from foldstack.scoring.problem import Problem
from foldstack.stacking.combination import Batch
from foldstack.stacking.contenders import Contender
from foldstack.stacking.fitting import StackDesign, fit_stack
from foldstack.stacking.stack import STACK
from foldstack.store.keys import key_of
from foldstack.tables.layout import Form
from foldstack.workers.waiting import finish


@dataclass(frozen=True)
class Ingredient:
    """One model's predictions, in the rows and the order of the blend."""

    facts: Mapping[str, Any]
    out_of_fold: Array
    holdout: Array | None
    test: Callable[[str], Array] | None
    """Given a column of the submission."""


def gather(
    wanted: Sequence[str], ledger: Ledger
) -> tuple[list[StoredPredictions], dict[str, Ingredient]]:
    """The runs, and each model that `RUN` or `RUN:MODEL` stands for."""
    picked = [_pick(each, ledger) for each in wanted]
    first, found = picked[0][0], dict[str, tuple[str, str, Ingredient]]()
    columns = list(first.form.layout.cells)[:1] if first.form else []
    for stored, models in picked:
        lines = match_runs(first, stored)
        name = f"The run {stored.run.label}"
        check_folds(first.rows["fold"].to_numpy(), stored.rows["fold"].to_numpy()[lines], name)
        test_lines = _test_lines(first.form, stored.form, name)
        for model in models:
            out_of_fold, holdout = stored.of(model)[lines], stored.holdout(model)
            sealed = None if holdout is None else holdout[lines][first.rows["holdout"].to_numpy()]
            facts = stored.run.results["models"].get(model, {})
            ingredient = Ingredient(
                {
                    "use": facts.get("use", STACK),
                    "params": facts.get("params", {}),
                    "run": stored.run.label,
                },
                out_of_fold,
                None if sealed is None or np.isnan(sealed).any() else sealed,
                None if test_lines is None else partial(_test_column, stored, model, test_lines),
            )
            # The same model stands in many runs of one recipe, and counts once.
            on_test = [ingredient.test(column) for column in columns] if ingredient.test else None
            found.setdefault(key_of(out_of_fold, on_test), (stored.run.label, model, ingredient))
    counts, ingredients = Counter([STACK, *(model for _, model, _ in found.values())]), {}
    for label, model, ingredient in found.values():
        name = model if counts[model] == 1 else f"{label}/{model}".replace(":", "-")
        while name in ingredients:
            name += "+"
        ingredients[name] = ingredient
    return [stored for stored, _ in picked], ingredients


def blend(
    ingredients: Mapping[str, Ingredient],
    problem: Problem,
    design: StackDesign,
    filing: Filing,
    recipe: Mapping[str, Any],
) -> dict[str, Any]:
    """Files the blend as a run, and returns its results."""
    base = {
        n: Contender.alone(each.out_of_fold, problem.level_two) for n, each in ingredients.items()
    }
    stacking = finish(fit_stack(design, base, None, problem, filing.store))
    sealed = {name: each.holdout for name, each in ingredients.items() if each.holdout is not None}
    holdout = Batch(sealed) if len(problem.holdout) and len(sealed) == len(ingredients) else None
    about = {name: each.facts for name, each in ingredients.items()}
    outcome = Outcome(problem, stacking, about, holdout, _test(ingredients, problem.form))
    return filing.file(
        outcome, {"fits": {"computed": 0, "reused": 0}, "notes": [], "recipe": recipe}
    )


def _pick(written: str, ledger: Ledger) -> tuple[StoredPredictions, list[str]]:
    run, _, model = written.rpartition(":")
    if not run or Path(written).is_dir():
        run, model = written, ""
    stored = StoredPredictions(ledger.open(run))
    known = [*stored.run.results["models"], STACK]
    if model and model not in known:
        raise InputError(f'The run {run} has no model "{model}".{did_you_mean(model, known)}')
    return stored, [model] if model else stored.base_models


def _test_lines(ours: Form | None, theirs: Form | None, name: str) -> Array | None:
    if ours is None:
        return None
    if theirs is None:
        raise InputError(f"{name} has no test predictions. Name it first to blend without any.")
    has_scenarios = any(
        cell.scenario for each in (ours, theirs) for cell in each.layout.cells.values()
    )
    if has_scenarios and set(ours.layout.cells) != set(theirs.layout.cells):
        raise InputError(f"{name} has other submission columns: {', '.join(theirs.layout.cells)}.")
    if ours.ids is not None and theirs.ids is not None:
        return lines_of(ours.ids, theirs.ids, f"{name}, in its test predictions,")
    if ours.rows != theirs.rows:
        raise InputError(f"{name} has {theirs.rows:,} test rows instead of {ours.rows:,}.")
    return np.arange(ours.rows)


def _test_column(stored: StoredPredictions, model: str, lines: Array, column: str) -> Array:
    assert stored.form
    cell = stored.form.layout.cells.get(column)
    return np.asarray(stored.of(model, names.TEST, cell.scenario if cell else "")[lines])


def _test(ingredients: Mapping[str, Ingredient], form: Form | None) -> TestPredictions | None:
    readers = {name: each.test for name, each in ingredients.items() if each.test}
    if form is None or len(readers) < len(ingredients):
        return None
    cells = {
        n: replace(cell, scenario=cell.scenario and n) for n, cell in form.layout.cells.items()
    }

    def batches(scenario: str) -> Iterator[Batch]:
        yield Batch({name: read(scenario) for name, read in readers.items()})

    scenarios = dict.fromkeys(cell.scenario for cell in cells.values())
    key = key_of([key_of(next(batches(scenario))) for scenario in scenarios])
    return TestPredictions(key, replace(form, layout=replace(form.layout, cells=cells)), batches)
