"""Inputs that give wrong results which look right, each with the right value."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold
from sklearn.tree import DecisionTreeRegressor

from faults.cases import edited, out_of_fold, quick, refusal, submitted
from foldstack.api import Model
from support import SMALL_BOOSTER, competition, run, table

TREE = {"models": {"tree": {"use": "decision_tree"}}}
BOOSTERS = {
    "lightgbm": SMALL_BOOSTER,
    "xgboost": {"use": "xgboost", "params": {"n_estimators": 10}},
    "catboost": {"use": "catboost", "params": {"iterations": 10}},
}


def lookup(pairs, asked=None, outputs=("y",)):
    """A competition in which `x` settles `y`, so that a tree predicts it exactly."""
    train = pd.DataFrame([*pairs.items()] * 12, columns=["x", "y"])
    test = pd.DataFrame({"x": asked or [*pairs]}).rename_axis("id").reset_index()
    sample = test[["id"]].assign(**dict.fromkeys(outputs, 0))
    return {"train.csv": train, "test.csv": test, "sample.csv": sample}


def features(tables, **changes):
    """The table of test rows that reaches a model."""

    class Witness(Model):
        name = "witness"

        def input_form(self):
            return "frame"

        def fit(self, train, context):
            return 0

        def predict(self, fitted, X):
            if len(X) == len(pd.read_csv("sample.csv")):
                pd.to_pickle(X, "seen.pickle")
            return np.zeros(len(X))

    for name, each in tables.items():
        Path(name).write_text(each if isinstance(each, str) else each.to_csv(index=False))
    run(quick(models={"witness": "witness"}, **changes), ".", plugins=[Witness])
    return pd.read_pickle("seen.pickle")


def test_a_class_of_one_row():
    tables = competition("multiclass")
    tables["train.csv"].loc[7, "y"] = "lone"
    models = {**BOOSTERS, "logistic": {"use": "logistic"}}
    found, said = submitted(
        edited(tables, "sample.csv", lone=0), quick("multiclass", models=models, cv=None)
    )
    assert '"lone" (1)' in said
    oof, truth = out_of_fold(), tables["train.csv"]["y"]
    for model in models:
        assert (oof.loc[oof["fold"] == oof["fold"][7], f"{model}:lone"] == 0).all()
        assert roc_auc_score(truth == "top", oof[f"{model}:top"]) > 0.8
    np.testing.assert_allclose(found.iloc[:, 1:].astype(float).sum(axis=1), 1, atol=1e-6)


@pytest.mark.parametrize(
    ("classes", "column"),
    [
        ([f"Class_{n}" for n in range(1, 12)], "{}"),
        (range(1, 12), "Class_{}"),
        (["D", "CL", "C"], "Status_{}"),
        (["a", "ab", "abc"], "{}_probability"),
    ],
)
def test_class_columns_are_matched_by_name(classes, column):
    columns = [column.format(name) for name in classes]
    tables = lookup(dict(enumerate(classes)), outputs=columns[1:] + columns[:1])
    found, _ = submitted(tables, quick("multiclass", **TREE))
    assert list(found) == list(tables["sample.csv"])
    assert found[columns].astype(float).idxmax(axis=1).tolist() == columns


def test_a_class_that_only_the_sample_has_gets_no_probability():
    tables = lookup({0: "ant", 1: "cat", 2: "dog"}, outputs=["ant", "bee", "cat", "dog"])
    found, said = submitted(tables, quick("multiclass", **TREE))
    shares = found.iloc[:, 1:].astype(float)
    assert shares.idxmax(axis=1).tolist() == ["ant", "cat", "dog"]
    assert shares["bee"].tolist() == [0, 0, 0]
    assert "no training row is of the sample's bee" in said


@pytest.mark.parametrize("labels", [("-1", "1"), ("False", "True"), ("no", "yes"), ("0.0", "1.0")])
def test_labels_come_back_as_spelled(labels):
    tables = lookup({1: labels[1], 2: labels[0]})
    found, said = submitted(tables, quick("binary", metric="accuracy", **TREE))
    assert found["y"].tolist() == [labels[1], labels[0]]
    assert f'The positive class is "{labels[1]}"' in said


@pytest.mark.parametrize("outputs", [["approved"], ["refused", "approved"]])
def test_a_column_named_after_the_other_class(outputs):
    tables = lookup({1: "approved", 2: "refused"}, outputs=outputs)
    found, _ = submitted(tables, quick("binary", **TREE))
    assert found["approved"].astype(float).round().tolist() == [1, 0]


def test_rows_stay_in_line_under_a_filter_with_weights():
    rows = table()[["a", "b", "y"]].assign(w=np.arange(180) % 7 + 1)
    data = {"train": "train.csv", "where": "b > -0.5", "weight": "w"}
    values = quick(id=None, data=data, submission=None, features=[{"use": "drop", "columns": "b"}])
    values["models"] = {"tree": {"use": "decision_tree", "params": {"max_depth": 2}}}
    oof, kept = run(values, {"train.csv": rows}).oof, rows[rows["b"] > -0.5]
    assert oof["row"].tolist() == kept.index.tolist()
    for train, valid in KFold(2, shuffle=True, random_state=0).split(kept):
        own = kept.iloc[train]
        tree = DecisionTreeRegressor(max_depth=2).fit(own[["a"]], own["y"], own["w"])
        expected = tree.predict(kept.iloc[valid][["a"]])
        np.testing.assert_allclose(oof["tree"].iloc[valid], expected, rtol=1e-6)


def test_time_folds_mask_early_rows_and_encode_from_the_past():
    tables = competition()
    train = tables["train.csv"].assign(y=lambda rows: rows["y"] + 100)
    values = quick(
        cv={"use": "time_series", "time": "day", "folds": 3},
        features=[{"use": "target_mean", "columns": ["city"]}],
    )
    done = run(values, tables | {"train.csv": train})
    oof, early = done.oof, done.oof["fold"].isna()
    assert train["day"][early].max() < train["day"][~early].min()
    assert oof.loc[early, ["ridge", "stack"]].isna().all(axis=None)
    error = np.sqrt(((oof["ridge"] - train["y"]) ** 2).mean())
    assert done.results["models"]["ridge"]["score"] == pytest.approx(error, rel=0.1)
    assert done.score < 3
    last = (oof["fold"] == 2).fillna(False).to_numpy(bool)
    other = run(values, tables | {"train.csv": train.assign(y=train["y"].mask(last, 0))}).oof
    assert other["ridge"].equals(oof["ridge"])


@pytest.mark.parametrize(
    ("rows_per_user", "cv"),
    [(1, {"use": "kfold"}), (6, {"use": "group_kfold", "group": "user"})],
    ids=["a unique id", "one label per user"],
)
def test_an_encoded_user_gives_nothing_away(rows_per_user, cv):
    """Were a user's label in their encoding, the tree would trust it, and overlook `a`."""
    random = np.random.default_rng(0)
    a = random.normal(size=600)
    users = pd.DataFrame({"user": [f"u{n}" for n in range(600)], "a": a})
    users["y"] = (a + random.normal(size=600) > 0).astype(int)
    values = quick("binary", id=None, data={"train": "t"}, submission=None, cv=cv)
    values["features"] = [{"use": "target_mean", "columns": ["user"]}]
    values["models"] = {"tree": {"use": "decision_tree", "params": {"max_depth": 2}}}
    rows = users.loc[users.index.repeat(rows_per_user)]
    assert run(values, {"t": rows}).score > roc_auc_score(users["y"], a) - 0.08
    assert run(values, {"t": rows.drop(columns="a")}).score == pytest.approx(0.5, abs=0.07)


def test_test_columns_in_another_order_and_an_unseen_level():
    tables, values = competition(), quick(models={**BOOSTERS, "ridge": "ridge"})
    test = tables["test.csv"]
    blank = test.assign(city=test["city"].mask(test["city"] == "Lima"))
    expected, _ = submitted(tables | {"test.csv": blank}, values)
    unseen = blank.fillna({"city": "Accra"}).iloc[::-1, ::-1]
    assert submitted(tables | {"test.csv": unseen}, values)[0].equals(expected)


def test_odd_column_names():
    names = {"a": "a:1", "b": "x<3", "city": "город", "day": "a b", "user": "a_b"}
    tables, values = competition(), quick(models={**BOOSTERS, "ridge": "ridge"})
    expected, _ = submitted(tables, values)
    found, _ = submitted({n: rows.rename(columns=names) for n, rows in tables.items()}, values)
    assert found.equals(expected)
    results = json.loads(Path("out/results.json").read_text(encoding="utf-8"))
    assert set(results["models"]["ridge"]["importance"]) == set(names.values())


def test_values_out_of_range_are_missing_and_counted():
    tables, values = competition(), quick(models=BOOSTERS)
    train = tables["train.csv"]
    train.loc[:2, "a"], train["user"] = np.nan, np.arange(120) // 4
    values["features"] = [{"use": "formula", "define": {"r": "1 / user if user else None"}}]
    expected, _ = submitted(tables, values)
    train.loc[:2, "a"] = [np.inf, -np.inf, 1e39]
    values["features"] = [{"use": "formula", "define": {"r": "1 / user"}}]
    found, said = submitted(tables, values)
    assert found.equals(expected)
    before = said.partition("] fitted ")[0].splitlines()
    assert any('"a"' in line and "3" in line for line in before), said
    assert any('"r"' in line and "4" in line for line in before), said


@pytest.mark.parametrize("first", [20180131, 2**53])
def test_large_integers_stay_distinct(first):
    found, _ = submitted(lookup({first + n: n for n in range(3)}), quick(**TREE))
    assert found["y"].astype(float).round(6).tolist() == [0, 1, 2]


@pytest.mark.parametrize("sample", [{"sample": "sample.csv"}, None])
@pytest.mark.parametrize(
    "ids", [["007", "9007199254740993", "1e5"], ["NA", "a,b", 'c"d'], ["1.0", "2.50", "03"]]
)
def test_ids_come_back_exactly(ids, sample):
    tables = edited(edited(lookup({1: 1, 2: 2, 3: 3}), "test.csv", id=ids), "sample.csv", id=ids)
    found, _ = submitted(tables, quick(submission=sample, **TREE))
    assert found["id"].tolist() == ids


def test_the_samples_id_need_not_come_first():
    tables = lookup({1: 5, 2: 6, 3: 7})
    tables["sample.csv"] = pd.DataFrame({"Predicted": 0, "Id": [2, 0, 1]})
    found, _ = submitted(tables, quick(id=None, **TREE))
    assert found.astype(float).round(6).to_dict("list") == {"Predicted": [7, 5, 6], "Id": [2, 0, 1]}


def test_an_unnamed_id_column():
    tables = lookup({1: 5, 2: 6, 3: 7})
    tables["train.csv"] = tables["train.csv"].to_csv()
    tables |= {"test.csv": ",x\n10,1\n11,2\n12,3\n", "sample.csv": ",y\n12,0\n10,0\n11,0\n"}
    submitted(tables, quick(id=None, submission={"sample": "sample.csv", "decimals": 3}, **TREE))
    assert Path("out/submission.csv").read_text() == ",y\n12,7\n10,5\n11,6\n"


def test_rows_matched_by_position_get_a_warning():
    tables = lookup({1: 5, 2: 6})
    tables["sample.csv"] = pd.DataFrame({"key": [8, 9], "y": 0})
    assert "taken to be in one order" in submitted(tables, quick(id=None, **TREE))[1]


def test_na_is_a_level_in_text_and_missing_among_numbers():
    tables = lookup({"NA": 1, "None": 2, "DE": 3, "": 4})
    tables = edited(edited(tables, "train.csv", n=["NA", "1"] * 24), "test.csv", n=[2, "NA"] * 2)
    seen = features(tables)
    assert seen["x"].tolist()[:3] == ["NA", "None", "DE"]
    assert seen["x"].isna().tolist() == [False, False, False, True]
    np.testing.assert_array_equal(seen["n"], [2, np.nan, 2, np.nan])


def joining(file):
    return quick()["data"] | {"join": [{"file": file, "on": "x"}]}


def test_join_keys():
    tables = lookup({"1": 1, "2": 2, "": 3, "9": 4}, asked=["9", "2", "", "1", "2"])
    tables["more.csv"] = "x,z\n2.0,20\n,99\n1.0,10\n,98\n"
    seen = features(tables, data=joining("more.csv"))
    np.testing.assert_array_equal(seen["z"], [np.nan, 20, np.nan, 10, 20])
    _, said = submitted(tables, quick(data=joining("more.csv")))
    assert "24 of 48 training rows have no match" in said
    assert "2 of 5 rows of test.csv have no match" in said


def test_repeated_join_keys_are_refused():
    tables = lookup({1: 1, 2: 2}) | {"more.csv": "x,z\n1,10\n2,20\n2.0,21\n"}
    assert "several rows for x = 2" in refusal(tables, quick(data=joining("more.csv")))


def test_a_join_that_no_test_row_matches_brings_no_features():
    tables = lookup({1: 1, 2: 2}, asked=[3, 4, 5]) | {"more.csv": "x,z\n1,10\n2,20\n"}
    assert list(features(tables, data=joining("more.csv"))) == ["x"]


def test_a_whole_number_target_stays_regression():
    tables = lookup({"a": 1, "b": 2, "c": 7})
    seen = features(tables, features=[{"use": "target_mean", "columns": ["x"], "smoothing": 0}])
    np.testing.assert_allclose(seen, [[1], [2], [7]])


@pytest.mark.parametrize(
    ("asked", "expected"), [(["2", "many", "1"], ["2", "many", "1"]), (["", "", ""], [np.nan] * 3)]
)
def test_a_column_has_one_type_in_both_files(asked, expected):
    tables = lookup({1: 10, 2: 20}, asked=asked)
    np.testing.assert_equal(features(tables)["x"].tolist(), expected)
    if asked[0]:
        found, _ = submitted(tables, quick(**TREE))
        assert found["y"].astype(float).round(6)[[0, 2]].tolist() == [20, 10]


def test_a_repeated_header_name():
    tables = competition()
    tables["train.csv"] = tables["train.csv"].rename(columns={"b": "a"})
    assert '"a"' in refusal(tables, quick())


def test_extra_rows_that_repeat_the_training_rows_get_a_warning():
    tables = competition()
    tables["more.csv"] = tables["train.csv"].drop(columns="id").iloc[:50]
    _, said = submitted(tables, quick(data=quick()["data"] | {"extra": "more.csv"}))
    assert "Warning: 50 training rows also stand in data.extra" in said
