"""Changes some rows' answers, and looks for a change in the features of those same rows."""

import pandas as pd

from foldstack.api.step import AnyStep
from foldstack.features.applying import FittedSteps
from foldstack.features.fitting import Fitting, PlacedStep, Rules
from foldstack.folds.structure import Structure
from foldstack.testing.examples import SEED, Example
from foldstack.testing.promises import alike

OUTER_FOLDS = 3


def fit_step(
    step: AnyStep, train: Example, structure: Structure | None = None
) -> tuple[FittedSteps, pd.DataFrame]:
    """The step as the core fits it in a fold, and the rows that a model would learn from.

    Those are indexed by their position in `train`, since the step may use some up.
    """
    rules = Rules((), {}, {"target": "numeric", "margin": "numeric"})
    structure = structure or Structure(len(train))
    fitting = Fitting(train.rows, rules, SEED, target=train.target, structure=structure)
    fitted = fitting.run([PlacedStep((), step)])
    return fitted, fitting.train if fitting.kept is None else fitting.train.set_axis(fitting.kept)


def sees_own_target(step: AnyStep, train: Example, structure: Structure, row: int) -> bool:
    """Whether a training row's features change with its own target and outcomes."""
    before, after = (
        fit_step(step, each, structure)[1] for each in (train, train.with_other_answers([row]))
    )
    return not alike(before[before.index == row], after[after.index == row])


def sees_validation_targets(step: AnyStep, example: Example, structure: Structure) -> bool:
    """Whether a fold's features change with its validation rows' targets and outcomes.

    The other folds are fitted first, as in a run, and some of them learn from those rows.
    """
    watched, *others = structure.splits(OUTER_FOLDS, SEED)
    train, valid = watched

    def features(answered: Example) -> tuple[pd.DataFrame, pd.DataFrame]:
        for rows, _ in others:
            fit_step(step, answered.take(rows), structure.take(rows))
        fitted, learned_from = fit_step(step, answered.take(train), structure.take(train))
        return learned_from, fitted.apply(answered.take(valid).rows)

    other = example.with_other_answers(valid)
    return not all(map(alike, features(example), features(other), strict=True))
