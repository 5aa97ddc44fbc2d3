"""What the core relies on, for each built-in step."""

import pickle

import numpy as np
import pandas as pd
import pytest

from foldstack.api import Target, kind_of
from steps.direct import NAN, STEPS, fit, table

pytestmark = pytest.mark.filterwarnings("error")

NUMBERS, MIXED = {"columns": ["x", "n"]}, {"columns": ["x", "n", "t", "d"]}
FIELDS = {
    **dict.fromkeys(["pairwise", "row_stats", "bins", "bound", "digits", "scale", "pca"], NUMBERS),
    "clusters": {**NUMBERS, "count": 3, "distances": True},
    "date_parts": {"columns": "d", "parts": "all"},
    "split_text": {"columns": "t", "separator": " "},
    "tfidf": {"columns": "t"},
    "text_prediction": {"columns": "t"},
    "formula": {"define": {"a": "x * n", "b": "part(t, ' ', 1)", "c": "d + n"}},
    "group_stats": {**NUMBERS, "by": ["t", "n"], "compare": "ratio", "aggregates": ["q10", "std"]},
    "peer_stats": {**NUMBERS, "by": ["t", "n"], "compare": "ratio", "aggregates": ["q10", "std"]},
    "outcome_stats": {"columns": "y", "by": "t"},
    "target_factors": {"by": ["t", "n"]},
    "target_near": {"by": "t", "time": "d"},
    "lag": {**MIXED, "time": "d", "by": "n"},
    "rolling": {**NUMBERS, "time": "d", "spans": 2, "aggregates": ["min", "q10", "skew"]},
    "transformer": {**NUMBERS, "class": "sklearn.preprocessing.StandardScaler"},
}


def rows_of(count, seed):
    random = np.random.default_rng(seed)
    return table(
        x=np.float32([1.5, *random.choice([0, 2.5, seed, NAN], count - 1)]),
        n=random.integers(3 + seed, size=count, dtype=np.int8),
        t=["old 1", *random.choice(["old 1", "old 22", f"new {seed}", None], count - 1)],
        d=np.datetime64("2020-01-01", "us") + random.integers(9, size=count).astype("m8[D]"),
    )


def fitted(use, train, **changes):
    y = np.arange(len(train)) % 2.0
    task = STEPS[use].tasks[0]
    target = Target(y, task, ("a", "b") * (task == "binary"), outcomes=table(y=y))
    return fit(use, train, target, **FIELDS.get(use, MIXED) | changes)


def plain(made):
    made = pd.DataFrame(made).reset_index(drop=True)
    kinds = {"text": object, "numeric": float, "date": "datetime64[us]"}
    return made.astype({name: kinds[kind_of(column)] for name, column in made.items()})


@pytest.mark.parametrize("use", STEPS)
def test_a_pickled_state_gives_each_chunk_the_same_columns(use):
    train, test = rows_of(40, 0), rows_of(12, 1)
    step, state = fitted(use, train)
    whole = plain(step.transform(state, test))
    step, state = pickle.loads(pickle.dumps((step, state)))
    needs_all = getattr(step, "looks_back", False)
    for chunk in [slice(None)] if needs_all else [slice(1), slice(5, None)]:
        rows = test[chunk].reset_index(drop=True).astype({"n": float, "x": float})
        rows["t"] = rows.t.cat.set_categories(["unused", *rows.t.dropna().unique()])
        expected = whole[chunk] if len(whole.columns) else whole
        made = plain(step.transform(state, rows))
        pd.testing.assert_frame_equal(made, expected.reset_index(drop=True), rtol=1e-6)
    assert list(step.transform(state, test[:0])) == list(whole)
    assert not set(whole) & (set(train) - set(step.replaces(state)))
    pd.testing.assert_frame_equal(train, rows_of(40, 0))
    pd.testing.assert_frame_equal(test, rows_of(12, 1))


@pytest.mark.parametrize("use", STEPS)
def test_one_training_row_and_blank_test_rows(use):
    step, state = fitted(use, rows_of(1, 0))
    blank = rows_of(3, 1).reindex(range(3, 6)).reset_index(drop=True)
    assert all(len(column) == 3 for _, column in step.transform(state, blank).items())


@pytest.mark.parametrize("use", [use for use in STEPS if "columns" in STEPS[use].model_fields])
def test_no_columns_is_no_change(use):
    step, state = fitted(use, rows_of(10, 0), columns=[])
    assert not list(step.transform(state, rows_of(3, 1)))
    assert not list(step.replaces(state))


@pytest.mark.parametrize("use", STEPS)
def test_every_field_is_described(use):
    assert STEPS[use].__doc__
    fields = STEPS[use].model_json_schema()["properties"]
    assert [name for name, field in fields.items() if "description" not in field] == []
