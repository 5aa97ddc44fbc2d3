"""Inputs to level two that have never seen the fold on which it is scored.

The other folds' predictions come from models that learned from that fold. A learner that can turn
a prediction around works the fold's answers out of them: for each category, given the features, and
for the fold as a whole even without. That would score far above what new rows get.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from foldstack.api.component import Array
from foldstack.api.model import Model
from foldstack.fitting.candidates import Candidate, CrossValidator
from foldstack.recipe.schema import Combiner
from foldstack.scoring.problem import Problem, goes_forward
from foldstack.stacking.contenders import Contender
from foldstack.workers.waiting import all_of

# The share of the target's variance that lies between the folds bounds what their means give away.
HARMLESS_SHARE = 0.01


def needs_nesting(combiners: Sequence[Combiner], problem: Problem) -> bool:
    if goes_forward(problem.level_two) or problem.fold_of_row.max() == 0:
        return False
    if any(each.passthrough for each in combiners):
        return True
    learners = (each.learner for each in combiners)
    can_invert = any(isinstance(each, Model) or not each.rises_with_inputs for each in learners)
    return can_invert and problem.groups is not None and _between_folds(problem) > HARMLESS_SHARE


async def nested(
    contender: Contender, candidate: Candidate, validator: CrossValidator, problem: Problem
) -> Contender:
    """With each split's training rows predicted by folds within those rows."""

    async def by_split(number: int) -> Array:
        train, plan = problem.level_two[number][0], validator.plan
        inner = plan.within(plan.repeats[0][number], train)
        predictions = contender.by_split[number].copy()
        predictions[train] = (await validator.on_folds(candidate, inner, keep=False))[train]
        return predictions

    splits = await all_of(map(by_split, range(len(problem.level_two))))
    return replace(contender, by_split=splits, is_nested=True)


def _between_folds(problem: Problem) -> float:
    folds = [problem.target.matrix[rows] for rows in problem.validated]
    total = np.concatenate(folds).var(axis=0).sum()
    within = np.average([own.var(axis=0).sum() for own in folds], weights=list(map(len, folds)))
    return float(1 - within / total) if total else 0.0
