from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score, cohen_kappa_score

from foldstack.recipe.source import RecipeSource
from starting.first import init, split, steps
from support import SHARED, cli, competition, needs_shared, run, save


@pytest.mark.parametrize(
    ("task", "metric"), [("regression", "rmse"), ("binary", "auc"), ("multiclass", "log_loss")]
)
def test_the_recipe_describes_the_competition_and_runs(task, metric):
    values = init(tables := competition(task))
    assert [values[key] for key in ("task", "target", "metric", "id")] == [task, "y", metric, "id"]
    assert "--metric" in Path("recipes/first.yaml").read_text()
    quick = values | {"cv": {**values["cv"], "folds": 2}}
    assert list(run(quick, "data").submission) == list(tables["sample.csv"])


def test_a_rare_class_does_not_make_the_first_booster_diverge():
    random = np.random.default_rng(0)
    x = random.normal(size=(3000, 3))
    y = np.digitize(x[:, 0] + 0.3 * random.normal(size=3000), [-2.6, -2.2, -1, 0, 1, 2.2, 2.6])
    table = pd.DataFrame(x, columns=list("abc")).assign(y=[f"class {each}" for each in y])
    tables = {"train.csv": table, "test.csv": table[:9].drop(columns="y")}
    values = init(tables, "--metric", "log_loss")
    booster = values["models"]["lightgbm"]
    booster["params"] |= {"learning_rate": 0.3, "n_estimators": 30}
    assert run(values | {"models": {"m": booster}}, "data").results["models"]["m"]["score"] < 1


def test_a_very_wide_table_gets_no_step_for_each_column(monkeypatch):
    narrow = init(competition())
    assert {"ranked", "forested"} <= set(narrow["feature_sets"])
    assert "power" in {step["method"] for step in steps(narrow, "scale")}
    monkeypatch.setattr("foldstack.starting.features.MOST_POWERS", 1)
    ranked = steps(init(competition(), "--force"), "scale")
    assert {step["method"] for step in ranked} == {"normal", "quantile"}
    monkeypatch.setattr("foldstack.starting.features.MOST_SCALED_COLUMNS", 1)
    wide = init(competition(), "--force")
    assert "scale" not in {
        step["use"] for own in wide.get("feature_sets", {}).values() for step in own
    }


def test_under_an_absolute_metric_quick_boosters_on_squared_error_come_first():
    models = init(competition(), "--metric", "mae")["models"]
    losses = [each["params"]["objective"] for each in models.values() if each["use"] == "lightgbm"]
    assert losses[:2] == ["l2", "l2"]
    assert set(losses[2:]) == {"l1"}
    assert cli("check", "recipes/first.yaml").status == 0


def test_a_stray_value_in_a_test_row_does_not_throw_its_prediction_far_off():
    tables = competition()
    tables["test.csv"].loc[:1, "a"] = [99_999, -99_999]
    values, y = init(tables), tables["train.csv"]["y"]
    done = run(values | {"cv": {"use": "kfold", "folds": 2}}, "data")
    assert done.submission["y"].between(y.min() - np.ptp(y), y.max() + np.ptp(y)).all()


def test_a_target_in_proportion_to_a_size_follows_it_to_the_largest_rows():
    size = np.append(np.random.default_rng(0).lognormal(5, 1, 400), [50_000, 80_000])
    table = pd.DataFrame({"size": size, "y": 0.6 * size})
    values = init(split(table, table.index.isin([0, 1, 401])))
    done = run(values | {"models": {"straight": values["models"]["straight"]}}, "data")
    np.testing.assert_allclose(done.submission["y"], table["y"][[0, 1, 401]], rtol=0.01)


def test_an_amount_with_a_long_tail_is_also_learned_as_its_log():
    tables = competition()
    assert "on_log" not in init(tables)["models"]
    tables["train.csv"] = tables["train.csv"].assign(y=lambda t: np.exp(t["y"]))
    assert init(tables, "--force")["models"]["on_log"]["target_transform"] == "log1p"
    assert "on_log" not in init(tables, "--force", "--metric", "rmsle")["models"]


@pytest.mark.parametrize(("rows", "first"), [(600, "linear"), (1800, "lightgbm")])
def test_boosters_wait_only_where_many_classes_have_few_rows_each(rows, first):
    table = pd.DataFrame({"x": np.random.default_rng(0).normal(size=rows)})
    table["y"] = [f"class {n % 6}" for n in range(rows)]
    assert next(iter(init(split(table, table.index < 9))["models"])) == first


def test_a_power_law_is_learned_by_the_linear_model():
    size = np.random.default_rng(0).lognormal(5, 0.6, 300)
    table = pd.DataFrame({"size": size, "y": size**2})
    values = init(split(table, table.index >= 290))
    assert (
        run(values | {"models": {"m": values["models"]["linear"]}}, "data").score
        < 0.2 * table["y"].std()
    )


def test_a_metric_of_labels_gets_fitted_cuts():
    tables = competition()
    tables["train.csv"] = tables["train.csv"].assign(y=lambda t: t["y"].round().clip(0, 4))
    values = init(tables, "--metric", "qwk")
    assert (values["task"], values["postprocess"]) == ("regression", ["cut_points"])


@pytest.mark.parametrize(
    ("change", "flag"),
    [
        (lambda t: {"train.csv": t["train.csv"]}, "--target"),
        (lambda t: {"rows.csv": t["train.csv"]}, "--train"),
        (lambda t: {"train_a.csv": t["train.csv"], "train_b.csv": t["train.csv"]}, "--train"),
        (
            lambda t: {"train.csv": t["train.csv"], "test.csv": t["test.csv"].drop(columns="a")},
            "--target",
        ),
    ],
)
def test_an_open_choice_is_named_with_its_flag(change, flag, tmp_path):
    save(tmp_path / "data", change(competition()))
    answer = cli("init", "data")
    assert answer.status == 2
    assert flag in answer.err
    assert not Path("recipe.yaml").exists()


def test_an_edited_recipe_is_not_replaced_unasked(tmp_path):
    save(tmp_path, competition(), "# mine\n")
    assert cli("init", ".").status == 2
    assert Path("recipe.yaml").read_text() == "# mine\n"
    assert cli("init", ".", "--force").status == 0
    assert "target: y" in Path("recipe.yaml").read_text()


@needs_shared
@pytest.mark.parametrize(
    ("name", "target", "task"),
    [
        ("titanic", "Survived", "binary"),
        ("house_prices", "SalePrice", "regression"),
        ("bike_sharing", "count", "regression"),
        ("amazon_access", "ACTION", "binary"),
        ("cirrhosis", "Status", "multiclass"),
    ],
)
def test_published_folders_need_no_flag(name, target, task):
    folder = SHARED / "published" / name
    assert cli("init", folder).status == 0
    values = RecipeSource.read(Path("recipe.yaml")).values
    assert (values["target"], values["task"]) == (target, task)
    submission = run(values | {"models": {"linear": values["models"]["linear"]}}, folder).submission
    sample = pd.read_csv(folder / "sample_submission.csv", dtype=str)
    assert list(submission) == list(sample)
    assert submission.iloc[:, 0].equals(sample.iloc[:, 0])


def test_a_target_with_a_unit_is_not_taken_for_classes(tmp_path):
    tables = competition()
    tables["train.csv"] = tables["train.csv"].assign(y=lambda t: t["y"].astype(str) + "%")
    save(tmp_path, tables)
    answer = cli("init", ".")
    assert (answer.status, "take the unit out" in answer.err) == (2, True)


def test_rare_classes_are_favoured_under_a_metric_that_averages_classes():
    random = np.random.default_rng(0)
    y = random.choice(3, 3000, p=[0.85, 0.11, 0.04])
    table = pd.DataFrame(random.normal(size=(3000, 3)) + 1.2 * np.eye(3)[y], columns=list("abc"))
    is_test = np.arange(3000) >= 1500
    values = init(split(table.assign(y=y), is_test), "--metric", "balanced_accuracy")
    said = run(values | {"models": {"m": "logistic"}}, "data").submission["y"].astype(int)
    assert balanced_accuracy_score(y[is_test], said) > 0.62  # The likeliest class gives 0.45.


def test_qwk_on_words_needs_their_order_and_is_scored_in_it():
    order, table = ["low", "medium", "high"], competition("multiclass", rows=600)["train.csv"]
    table["y"] = table["y"].replace({"mid": "medium", "top": "high"})
    tables = split(table, table.index >= 300)
    save(Path("data"), tables)
    refusal = cli("init", "data", "--metric", "qwk")
    assert refusal.status == 2
    assert '{use: qwk, order: ["high", "low", "medium"]}' in refusal.err
    values = init(tables, "--metric", "{use: qwk, order: [low, medium, high]}")
    assert values["metric"] == {"use": "qwk", "order": order}
    finished = run(values | {"models": {"m": "logistic"}}, "data")
    said = finished.submission["y"]
    assert cohen_kappa_score(table["y"][300:], said, labels=order, weights="quadratic") > 0.5
