"""What stops a run before any training, and what only gets a warning."""

import re
from pathlib import Path

import numpy as np
import pytest

from faults.cases import attempt, edited, out_of_fold, quick, refusal, submitted
from support import cli, competition

CITIES = "city,size\nOslo,1\nRome,2\nLima,3\n"
JOINED = {"train": "train.csv", "test": "test.csv", "join": [{"file": "cities.csv", "on": "city"}]}
DAMAGE = {
    "empty": lambda text: "",
    "header only": lambda text: text.partition("\n")[0],
    "truncated": lambda text: text[: text.index(",", text.rindex("\n", 0, -1))],
    "ragged": lambda text: re.sub(r"\A(.*\n.*\n.*)", r"\1,7,7", text),
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("file", ["train.csv", "test.csv", "sample.csv", "cities.csv"])
def test_a_damaged_file(file, damage):
    texts = {name: rows.to_csv(index=False) for name, rows in competition().items()}
    texts["cities.csv"] = CITIES
    texts[file] = DAMAGE[damage](texts[file])
    assert file in refusal(texts, quick(data=JOINED))


@pytest.mark.parametrize(
    ("file", "columns", "changes", "message"),
    [
        ("train.csv", {}, {"target": "yy"}, 'no column "yy". Did you mean "y"?'),
        ("train.csv", {"y": 3}, {}, "same in every row"),
        ("train.csv", {"y": None}, {}, "has no values"),
        ("train.csv", {"y": ["1", "two"] * 60}, {}, 'holds "two"'),
        ("train.csv", {}, {"metric": "rmsle"}, "rmsle"),
        ("train.csv", {}, {"metric": "auc"}, "but the task is regression"),
        ("train.csv", {}, {"task": "binary", "metric": "auc"}, "120 values"),
        ("train.csv", {}, {"cv": {"use": "kfold", "folds": 500}}, "500"),
        ("train.csv", {}, {"data": JOINED | {"where": "a > 99"}}, "where"),
        ("train.csv", {}, {"data": JOINED | {"fit_where": "a > 99"}}, "fit_where"),
        ("train.csv", {}, {"data": JOINED | {"test": "tests.csv"}}, 'Did you mean "test.csv"?'),
        ("train.csv", {}, {"data": JOINED | {"test": "t" * 300}}, "Cannot read"),
        ("train.csv", {}, {"data": JOINED | {"read": {"tarin.csv": {}}}}, '"train.csv"?'),
        ("train.csv", {}, {"features": [{"use": "drop", "columns": "*"}]}, "No feature"),
        ("train.csv", {"city": "Accra"}, {"data": JOINED}, "No training row has a match"),
        (
            "test.csv",
            {"b": ["about 1", *range(59)]},
            {"data": JOINED | {"where": "b > 0"}},
            "about 1",
        ),
        ("test.csv", {"id": range(60)}, {}, 'such as "1120", are not in test.csv'),
        ("sample.csv", {"z": 0}, {}, "2 columns to fill"),
        ("sample.csv", {"id": [None, *range(1121, 1180)]}, {}, "not in test.csv"),
    ],
)
def test_a_mistake(file, columns, changes, message):
    tables = edited(competition(), file, **columns) | {"cities.csv": CITIES}
    assert message in refusal(tables, quick(**changes))


@pytest.mark.parametrize("option", ["--out", "--cache"])
def test_a_folder_that_cannot_be_written(option):
    assert option in refusal(competition(), quick(), option, "train.csv/inside")


@pytest.mark.parametrize(
    "changes",
    [
        {"data": {"train": "train.csv", "weight": "user"}, "models": {"m": "knn"}},
        {"data": {"train": "train.csv", "weight": "user"}, "meta": "knn"},
        {"models": {"m": {"use": "knn", "pseudo_labels": {"weight": 0.5}}}},
    ],
)
def test_a_model_that_takes_no_weights(changes):
    values = quick(submission=None, **changes)
    values["models"] = {"first": "ridge", **values["models"]}
    assert re.search(r"recipe.yaml:\d+: .*weighted rows", refusal(competition(), values))
    assert cli("check", "recipe.yaml").status == 2


def test_time_folds_too_few_for_the_trials_that_are_kept():
    values = quick(cv={"use": "time_series", "time": "day", "folds": 2}, postprocess=["clip"])
    values["models"] = {"m": {"use": "ridge", "search": {"trials": 2, "keep": 2}}}
    assert "no rows to score the stack on" in refusal(competition(), values)


def test_a_later_model_that_is_left_no_feature():
    models = {"first": "ridge", "second": {"use": "ridge", "features": "none"}}
    values = quick(models=models, feature_sets={"none": [{"use": "drop", "columns": "*"}]})
    assert "No feature" in refusal(competition(), values)
    assert cli("check", "recipe.yaml").status == 2


MISTAKEN = """\
task: regression
target: y
metric: rmse
sede: 3                                         # seed
data:
  train: train.csv
  test: test.csv
  drop_duplicate: true                          # drop_duplicates
features:
  - {use: one_hto, columns: [city]}             # one_hot
  - {use: ordinal, columns: [citty]}            # city
  - {use: formula, define: {r: a / usr}}        # user
  - {use: target_mean, columns: [user], smothing: 2}  # smoothing
  - {use: date_parts, columns: [day], parts: [mnth]}  # month
cv: {use: kfold, fold: 3}                       # folds
models:
  one:
    use: lightgbm
    params:
      num_leafs: 3                              # num_leaves
    serach: {trials: 2}                         # search
  two: {use: random_forrest}                    # random_forest
  three: {use: ridge, params: {alhpa: 1}}       # alpha
  four:
    use: xgboost
    search:
      space:
        max_dept: [2, 3]                        # max_depth
  five: {use: estimator, class: sklearn.linear_model.Laso}  # Lasso
  six: {use: estimator, class: sklarn.svm.SVR}  # sklearn
meta: {use: liner}                              # linear
"""


def unreported(text, said):
    marked = [(n, line.partition("# ")[2]) for n, line in enumerate(text.splitlines(), 1)]
    return [
        (number, right)
        for number, right in marked
        if right and not re.search(rf'recipe.yaml:{number}: .*Did you mean "{right}"', said)
    ]


def test_all_mistakes_come_at_once_with_lines_and_suggestions():
    said = refusal(competition(), MISTAKEN)
    assert not unreported(MISTAKEN, said), said
    assert len(said.splitlines()) == MISTAKEN.count("#"), said
    assert cli("check", "recipe.yaml").err == said


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("metric: rmse", "metric: rsme  # rmse"),
        ("task: regression", "task: regresion  # regression"),
        ("target: y", "traget: y  # target"),
        ("target: y", "target: yy  # y"),
        ("test: test.csv", "test: tst.csv  # test.csv"),
    ],
)
def test_a_mistake_in_the_basics_hides_none_that_needs_no_data(right, wrong):
    text = MISTAKEN.replace(right, wrong)
    said = refusal(competition(), text)
    assert {name for _, name in unreported(text, said)} <= {"city", "user"}, said


def test_rows_with_no_target_are_left_out_and_counted():
    tables = competition()
    train = tables["train.csv"]
    expected, _ = submitted(tables | {"train.csv": train.drop([3, 50])}, quick())
    train.loc[[3, 50], "y"] = np.nan
    found, said = submitted(tables, quick())
    assert found.equals(expected)
    assert 'Left out 2 training rows that have no "y"' in said
    assert set(range(120)) - set(out_of_fold()["row"]) == {3, 50}


@pytest.mark.parametrize("task", ["regression", "binary", "multiclass"])
def test_a_feature_that_nearly_equals_the_target(task):
    tables = competition(task)
    train, values = tables["train.csv"], quick(task, models={"tree": "decision_tree"})
    assert "nearly equals" not in submitted(tables, values)[1]
    copy = train["y"] * 2 + train["a"] / 100 if task == "regression" else train["y"] + "!"
    tables = edited(edited(tables, "train.csv", hint=copy), "test.csv", hint=copy[:60])
    assert re.findall(r'"(\w+)" nearly equals', submitted(tables, values)[1]) == ["hint"]


def test_a_refused_run_leaves_the_earlier_submission():
    submitted(competition(), quick())
    before = Path("out/submission.csv").read_bytes()
    assert attempt({}, quick(target="z")).status == 2
    assert Path("out/submission.csv").read_bytes() == before
