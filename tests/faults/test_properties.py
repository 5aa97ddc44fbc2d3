"""Random small tables and recipes. Set FOLDSTACK_FUZZ_EXAMPLES for a longer, unseeded search."""

import contextlib
import os
import tempfile

import numpy as np
import pandas as pd
from hypothesis import HealthCheck, Phase, given, note, settings
from hypothesis import strategies as st

from faults.cases import attempt, refusal, submitted
from faults.fuzz import rearranged
from foldstack.recipe.source import to_yaml

EXAMPLES = os.environ.get("FOLDSTACK_FUZZ_EXAMPLES")
searched = settings(
    max_examples=int(EXAMPLES or 40),
    derandomize=not EXAMPLES,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
CELLS = {
    "number": [0, 1, -2.5, 1e-9, 3e30, 2**40, None, np.inf],
    "text": ["a", "b", "NA", "x,y", 'q"', "é", "two\nlines", None],
    "date": ["1999-12-31", "2020-02-29", "2038-06-01", None],
}
LABELS = [["0", "1", "2"], ["-1", "1", "10"], ["no", "yes", "n/a"], ["a b", "c,d", "é"]]
METRICS = {
    "regression": ["rmse", "mae", "rmsle", "r2", "mape"],
    "binary": ["auc", "log_loss", "accuracy", "f1", "mcc"],
    "multiclass": ["log_loss", "accuracy", "macro_f1", "auc"],
}
MODELS = [
    {"use": "decision_tree"},
    {"use": "decision_tree", "search": {"trials": 2}, "refit": True},
    {"use": "ridge"},
    {"use": "knn"},
    {"use": "svm"},
    {"use": "extra_trees", "params": {"n_estimators": 3}, "seeds": 2},
    {"use": "gradient_boosting", "params": {"n_estimators": 3}},
    {"use": "adaboost", "params": {"n_estimators": 3}},
    {"use": "lightgbm"},
    {"use": "xgboost", "params": {"n_estimators": 3}},
    {"use": "catboost", "params": {"iterations": 3}},
]
STEPS = [
    *({"use": use, "columns": "text"} for use in ("one_hot", "ordinal", "target_mean", "count")),
    *({"use": use, "columns": "numeric"} for use in ("fill_missing", "scale", "bins")),
    {"use": "date_parts", "columns": "date"},
    {"use": "formula", "define": {"ratio": "1 / x"}},
]


@st.composite
def competitions(draw):
    def pick(options):
        return draw(st.sampled_from(options))

    random, task = np.random.default_rng(draw(st.integers(0, 999))), pick(list(METRICS))
    known, asked = draw(st.integers(24, 60)), draw(st.integers(1, 9))
    rows = pd.DataFrame({"x": random.integers(9, size=known + asked)})
    for place in range(draw(st.integers(0, 4))):
        cells = draw(st.lists(st.sampled_from(CELLS[pick(list(CELLS))]), min_size=1, max_size=5))
        rows[f"c{place}"] = random.choice(np.array(cells, object), len(rows))
    rows["id"] = rows.index.map(pick(["{}", "{:05}", "r,{}"]).format)
    labels = pick(LABELS)[: 2 if task == "binary" else 3]
    target = random.integers(1, 50, known) if task == "regression" else np.resize(labels, known)
    metric, test = pick(METRICS[task]), rows[known:]
    per_class = task == "multiclass" and metric in ("log_loss", "auc")
    sample = test[["id"]][::-1].assign(**dict.fromkeys(labels if per_class else ["y"], 0))
    models = draw(st.lists(st.sampled_from(MODELS), min_size=1, max_size=2))
    values = {
        "task": task,
        "target": "y",
        "metric": metric,
        "data": {"train": "train.csv", "test": "test.csv"},
        "features": draw(st.lists(st.sampled_from(STEPS), max_size=3, unique_by=repr)),
        "holdout": pick([None, None, 0.25]),
        "cv": pick([None, {"use": "kfold", "folds": 2}, {"use": "holdout"}]),
        "models": {f"m{place}": dict(model) for place, model in enumerate(models)},
        "meta": pick([None, "mean", "linear"]),
        "submission": {"sample": "sample.csv"},
    }
    tables = {"train.csv": rows[:known].assign(y=target), "test.csv": test, "sample.csv": sample}
    note(to_yaml(values))
    return tables, values


@contextlib.contextmanager
def elsewhere():
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        yield


@searched
@given(competitions())
def test_valid_inputs_give_a_valid_submission(competition):
    tables, values = competition
    with elsewhere():
        found, _ = submitted(tables, values)
    assert list(found) == list(tables["sample.csv"])
    assert found["id"].tolist() == tables["sample.csv"]["id"].tolist()
    predicted = found.drop(columns="id")
    if values["metric"] in ("accuracy", "f1", "macro_f1", "mcc"):
        assert predicted["y"].isin(tables["train.csv"]["y"]).all()
        return
    numbers = predicted.astype(float).to_numpy()
    assert np.isfinite(numbers).all()
    if values["task"] != "regression":
        assert ((numbers >= 0) & (numbers <= 1)).all()
    if values["task"] == "multiclass":
        np.testing.assert_allclose(numbers.sum(axis=1), 1, atol=1e-5)


def table_change(name, change):
    return lambda tables, values: (tables | {name: change(tables[name])}, values)


def recipe_change(**changes):
    return lambda tables, values: (tables, values | changes)


SPOILERS = [
    table_change("train.csv", lambda rows: rows.drop(columns="y")),
    table_change("train.csv", lambda rows: rows.assign(y=rows["y"][0])),
    table_change("train.csv", lambda rows: rows[:1]),
    table_change("train.csv", lambda rows: rows.to_csv(index=False) + "1\n"),
    table_change("test.csv", lambda rows: rows[1:]),
    table_change("test.csv", lambda rows: rows.assign(id=rows["id"] + "9")),
    table_change("sample.csv", lambda rows: rows[["id"]].assign(one=0, other=0)),
    table_change("sample.csv", lambda rows: ""),
    recipe_change(id="nothing"),
    recipe_change(positive="nothing"),
    recipe_change(holdout=0.999),
    recipe_change(cv={"use": "kfold", "folds": 99}),
    recipe_change(cv={"use": "group_kfold", "group": "nothing"}),
    recipe_change(features=[{"use": "formula", "define": {"leak": "y"}}]),
    recipe_change(models={"m": {"use": "ridge", "params": {"alpha": -1}}}),
    recipe_change(meta={"use": "weights", "weights": {"nothing": 1}}),
]


@settings(searched, max_examples=int(EXAMPLES or 100))
@given(competitions(), st.sampled_from(range(len(SPOILERS))))
def test_invalid_inputs_exit_with_status_2(competition, spoiler):
    with elsewhere():
        assert refusal(*SPOILERS[spoiler](*competition)).strip()


@settings(searched, max_examples=int(EXAMPLES or 100))
@given(competitions(), st.randoms(use_true_random=True))
def test_a_recipe_with_random_changes_runs_or_exits_with_status_2(competition, chance):
    tables, values = competition
    note(text := to_yaml(rearranged(values, chance)))
    with elsewhere():
        answer = attempt(tables, text)
    assert answer.status in (0, 2), answer.err
