"""Running one step by itself, without the core."""

import numpy as np
import pandas as pd
from hypothesis import settings

from foldstack.api import Step, Target
from foldstack_plugins import encoders, steps

STEPS = {step.name: step for part in (steps, encoders) for step in part.foldstack_components()}
NAN = np.nan
seeded = settings(derandomize=True, deadline=None, max_examples=25, database=None)


def table(columns=None, **more):
    """A table as steps get it, with lists of strings as categoricals."""
    rows = pd.DataFrame({**(columns or {}), **more})
    text = [name for name in rows if rows[name].dtype.kind not in "biufM"]
    return rows.astype(dict.fromkeys(text, "category"))


def dates(*written):
    return pd.to_datetime(list(written), format="ISO8601").as_unit("us")


def regression(values, **fields):
    return Target(np.asarray(values, dtype=float), "regression", **fields)


def fit(use, train, target=None, **fields):
    step = STEPS[use].model_validate(fields)
    return step, step.fit(train, 0) if isinstance(step, Step) else step.fit(train, target, 0)


def run(use, train, test=None, target=None, **fields):
    """The new columns for the test rows, or else for the training rows."""
    step, state = fit(use, train, target, **fields)
    return pd.DataFrame(step.transform(state, train if test is None else test))


def replaced(use, train, target=None, **fields):
    step, state = fit(use, train, target, **fields)
    return list(step.replaces(state))


def listed(column):
    return [None if pd.isna(value) else value for value in column]
