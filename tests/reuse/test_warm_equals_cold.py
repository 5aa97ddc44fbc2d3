"""Whatever is edited, and whatever the store holds, a run gives what it gives on an empty one."""

import shutil
from pathlib import Path

import numpy as np
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from reuse.projects import PLUGIN, TARGET_MEAN, go, predicted, results, searched, submission
from support import SMALL_BOOSTER, competition, recipe, save

RIDGE = {"use": "ridge"}
GRID = {"sampler": "grid", "keep": 2, "space": {"n_estimators": [3, 6, 12]}}
# For each part, what it may be set to. Names with a dot lie within a part of the recipe.
RECIPE_EDITS = {
    "seed": [0, 1],
    "metric": ["rmse", "mae", "rmsle"],
    "holdout": [None, 0.2, 0.3],
    "keep_models": [True, False],
    "cv": [
        {"use": "kfold", "folds": 2},
        {"use": "kfold", "folds": 2, "repeats": 2},
        {"use": "group_kfold", "folds": 3, "group": "user"},
        {"use": "time_series", "folds": 3, "time": "day"},
    ],
    "features": [
        [],
        [TARGET_MEAN],
        [{**TARGET_MEAN, "smoothing": 1}],
        [{"use": "count", "columns": ["user"], "include_test": True}],
        [TARGET_MEAN, {"use": "count", "columns": ["user"], "include_test": True}],
        [{"use": "lag", "columns": "a", "time": "day", "by": "city"}],
        [{"use": "squared"}],
    ],
    "meta": [None, "mean", "ridge", {"use": "decision_tree", "passthrough": True}],
    "postprocess": [[], ["clip"]],
    "models.first": [
        RIDGE,
        {**RIDGE, "params": {"alpha": 30}},
        {**RIDGE, "target_transform": "sqrt"},
        {**RIDGE, "refit": True},
        {**RIDGE, "pseudo_labels": {}},
        "shrunk",
    ],
    "models.second": [
        SMALL_BOOSTER,
        {**SMALL_BOOSTER, "boost_from": "first"},
        {"use": "lightgbm", "params": {"learning_rate": 0.5, "min_data_in_leaf": 5}},
        {"use": "lightgbm", "params": {"min_data_in_leaf": 5}, "search": GRID},
        searched(2),
        searched(6, prune=True),
    ],
    "data.where": [None, "a > -1.5"],
    "data.fit_where": [None, "b < 1", "b < 0.5"],
    "data.weight": [None, "w"],
    "data.extra": [None, "extra.csv"],
    "data.join": [None, [{"file": "users.csv", "on": "user"}]],
    "submission.decimals": [None, 2],
}
CELLS = {"train.csv": "abyw", "test.csv": "ab", "extra.csv": "ay", "users.csv": "z"}
EDITS = st.one_of(
    *(st.tuples(st.just(key), st.sampled_from(own)) for key, own in RECIPE_EDITS.items()),
    *(st.tuples(st.just(f), st.sampled_from([*own, "shuffle"])) for f, own in CELLS.items()),
    st.just(("sample.csv", "shuffle")),
    st.tuples(st.just("mine.py"), st.sampled_from([("0.9", "0.6"), ("** 2", "** 4")])),
)


def first_tables():
    tables, random = competition(), np.random.default_rng(0)
    train = tables["train.csv"].assign(y=lambda t: t.y + 20, w=random.integers(1, 4, 120) * 1.0)
    extra = train.head(20).assign(id=lambda t: t.id + 5000, a=lambda t: t.a + 0.1)
    users = train[["user"]].drop_duplicates().assign(z=lambda t: random.normal(size=len(t)))
    return tables | {"train.csv": train, "extra.csv": extra, "users.csv": users}


def apply(edit, values, tables):
    place, new = edit
    if place == "mine.py":
        Path(place).write_text(Path(place).read_text().replace(*new))
    elif place in tables and new == "shuffle":
        tables[place] = tables[place].sample(frac=1, random_state=0)
    elif place in tables:
        tables[place].loc[tables[place].index[3:5], new] += 1
    else:
        part, _, key = place.rpartition(".")
        within = values[part] if part else values
        within[key] = new
        if new is None:
            del within[key]


def everything_in(out):
    facts = results(out)
    for key in ("run", "fits", "seconds", "stages"):
        del facts[key]
    for model in facts["models"].values():
        model.pop("fit_seconds", None)
    return facts, submission(out), {p.name: p.read_bytes() for p in Path(out).glob("*.parquet")}


# The store is shared by all examples on purpose: the more it holds, the more could be mistaken.
@settings(max_examples=8, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
@given(st.lists(EDITS, min_size=5, max_size=9), st.lists(EDITS, min_size=3, max_size=3))
def test_a_warm_store_gives_what_an_empty_one_gives(at_first, one_by_one):
    Path("mine.py").write_text(PLUGIN)
    models = {"first": RIDGE, "second": SMALL_BOOSTER}
    values, tables = recipe(plugins=["mine.py"], models=models), first_tables()
    for edit in at_first:
        apply(edit, values, tables)
    save(Path(), tables, values)
    go(out="warm")
    for edit in one_by_one:
        apply(edit, values, tables)
        save(Path(), tables, values)
        shutil.rmtree("empty", ignore_errors=True)
        go(out="warm")
        go(out="cold", cache="empty")
        assert everything_in("warm") == everything_in("cold")
    if values.get("keep_models", True):
        assert predicted("warm") == submission("cold")
