"""The promises of feature steps."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from foldstack.api.columns import kind_of
from foldstack.api.step import AnyStep, Step, SupervisedStep
from foldstack.errors import InputError
from foldstack.folds.structure import Structure
from foldstack.testing.examples import Example
from foldstack.testing.leaks import fit_step, sees_own_target, sees_validation_targets
from foldstack.testing.promises import alike, check_fit_and_apply, lent, promise, require

PROBED_ROWS = 6


def check_step(step: AnyStep, train: Example, test: Example) -> None:
    with promise("fits"), lent(train) as given:
        fitted, learned_from = fit_step(step, given)
        require(fitted.steps, "Its `columns` match none of the rows' columns.")
    if not isinstance(step, Step):
        with promise("does not leak"):
            _check_leaks(step, train)
    check_fit_and_apply(
        lambda example: fit_step(step, example)[0],
        lambda steps, example: steps.apply(example.rows),
        train,
        test,
        row_by_row=not (isinstance(step, Step) and step.looks_back),
    )
    with promise("makes the same columns for training and test rows"):
        ours, theirs = (
            [(name, kind_of(column)) for name, column in rows.items()]
            for rows in (learned_from, fitted.apply(test.rows))
        )
        require(ours == theirs, f"It made {ours} and then {theirs}.")
    if isinstance(step, Step) and step.learns == "nothing" and not step.looks_back:
        with promise("learns nothing from the rows' values, as `learns` says"):
            repeated = fit_step(step, train.take(np.r_[: len(train), : len(train) // 3]))[0]
            require(alike(repeated.apply(test.rows), fitted.apply(test.rows)))
    with promise("copes with few rows of one class, or raises InputError"), suppress(InputError):
        few = np.flatnonzero(train.target.values == np.sort(train.target.values)[len(train) // 2])
        fit_step(step, train.take(few[:3]))[0].apply(test.rows)
    with promise("takes row weights, or raises InputError"), suppress(InputError):
        fit_step(step, train.weighted())


def _check_leaks(step: AnyStep, train: Example) -> None:
    structure = Structure(len(train))
    require(
        not sees_validation_targets(step, train, structure),
        "A fold's features changed with its validation rows' targets. Keep nothing between "
        "fits, and draw random numbers from the seed.",
    )
    if not isinstance(step, SupervisedStep):
        return
    for row in range(0, len(train), len(train) // PROBED_ROWS):
        require(
            not sees_own_target(step, train, structure, row),
            "A training row's features changed with its own target. Keep nothing between fits, "
            "and use any scheme but in_sample_leaky.",
        )
    reversed_answers = replace(train, target=train.target.take(np.arange(len(train))[::-1]))
    require(
        not alike(fit_step(step, train)[1], fit_step(step, reversed_answers)[1]),
        "New targets changed nothing, so it answers from an earlier fit. If it has no use for "
        "the target, extend Step or Encoder.",
    )
