from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from foldstack.recipe.source import RecipeSource
from support import SHARED, cli, competition, needs_shared, run, save


def init(tables, *options):
    save(Path("data"), tables)
    answer = cli("init", "data", "--out", "recipes/first.yaml", *options)
    assert answer.status == 0, answer.err
    return RecipeSource.read(Path("recipes/first.yaml")).values


def with_column(tables, name, make):
    return tables | {
        f: tables[f].assign(**{name: make(tables[f])}) for f in ("train.csv", "test.csv")
    }


def steps(values, use):
    every = [
        *values.get("features", []),
        *(s for own in values["feature_sets"].values() for s in own),
    ]
    return [step for step in every if step["use"] == use]


@pytest.mark.parametrize(
    ("task", "metric"), [("regression", "rmse"), ("binary", "auc"), ("multiclass", "log_loss")]
)
def test_the_recipe_describes_the_competition_and_runs(task, metric):
    values = init(tables := competition(task))
    assert [values[key] for key in ("task", "target", "metric", "id")] == [task, "y", metric, "id"]
    assert "--metric" in Path("recipes/first.yaml").read_text()
    quick = values | {"cv": {**values["cv"], "folds": 2}}
    assert list(run(quick, "data").submission) == list(tables["sample.csv"])


def test_later_test_rows_give_time_folds():
    tables = competition()
    tables["test.csv"]["day"] += pd.Timedelta(days=400)
    values = init(tables)
    assert values["cv"] == {"use": "time_series", "time": "day", "folds": 5}
    assert {model["refit"] for model in values["models"].values()} == {True}


def test_unseen_groups_give_group_folds():
    tables = competition()
    tables["train.csv"] = tables["train.csv"].assign(user=lambda t: 2 * t["user"])
    tables["test.csv"]["user"] = 2 * tables["test.csv"]["user"] + 1
    assert init(tables)["cv"] == {"use": "group_kfold", "group": "user", "folds": 5}


def test_text_gets_the_steps_that_its_values_call_for():
    tables = with_column(competition(), "rate: %", lambda t: t["a"].round(1).astype(str) + "%")
    tables = with_column(tables, "seat", lambda t: t["city"] + "/" + t["id"].astype(str))
    values = init(tables)
    assert steps(values, "split_text")[0]["columns"] == ["seat"]
    assert steps(values, "to_number")[0]["columns"] == ["rate: %", "seat_1"]
    assert cli("check", "recipes/first.yaml").status == 0


def test_free_text_is_read_for_what_its_rare_words_say():
    random = np.random.default_rng(0)
    words = random.integers(400, size=(3000, 6))
    table = pd.DataFrame(
        {"review": [" ".join(f"w{n}" for n in row[: 3 + i % 4]) for i, row in enumerate(words)]}
    )
    table["y"] = (words[:, :3] < 40).any(axis=1) * 1
    table["price"], table["review_prediction"] = random.normal(size=(2, 3000))
    values = init({"train.csv": table, "test.csv": table[:9].drop(columns="y")}, "--metric", "auc")
    assert run(values | {"models": {"m": "logistic"}}, "data").score > 0.85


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


def test_an_amount_with_a_long_tail_is_also_learned_as_its_log():
    tables = competition()
    assert "on_log" not in init(tables)["models"]
    tables["train.csv"] = tables["train.csv"].assign(y=lambda t: np.exp(t["y"]))
    assert init(tables, "--force")["models"]["on_log"]["target_transform"] == "log1p"
    assert "on_log" not in init(tables, "--force", "--metric", "rmsle")["models"]


def test_codes_are_told_from_quantities():
    random = np.random.default_rng(0)
    shop, size = random.integers(60, size=(2, 3000))
    y = random.normal(size=60)[shop] + size / 20 + random.normal(size=3000)
    table = pd.DataFrame({"shop": shop, "size": size, "y": y})
    values = init({"train.csv": table[:2000], "test.csv": table[2000:].drop(columns="y")})
    assert steps(values, "target_mean")[0]["columns"] == ["shop"]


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
    assert cli("check", "recipe.yaml").status == 0
    values = RecipeSource.read(Path("recipe.yaml")).values
    assert (values["target"], values["task"]) == (target, task)
    submission = run(values | {"models": {"linear": values["models"]["linear"]}}, folder).submission
    sample = pd.read_csv(folder / "sample_submission.csv", dtype=str)
    assert list(submission) == list(sample)
    assert submission.iloc[:, 0].equals(sample.iloc[:, 0])


def test_constants_copies_and_taken_names_give_a_recipe_that_runs():
    tables = with_column(competition(), "same", lambda t: 1)
    tables = with_column(tables, "day2", lambda t: t["day"])
    tables = with_column(tables, "day_month", lambda t: t["day"].dt.month)
    tables = with_column(
        tables, "seat", lambda t: t["user"].astype(str) + np.where(t["a"] > 0, "A", "B")
    )
    values = init({f"samples_{name}": frame for name, frame in tables.items()})
    assert steps(values, "drop") == [{"use": "drop", "columns": ["same"]}]
    assert "month" not in steps(values, "date_parts")[0]["parts"]
    assert not steps(values, "to_number")


def test_a_target_with_a_unit_is_not_taken_for_classes(tmp_path):
    tables = competition()
    tables["train.csv"] = tables["train.csv"].assign(y=lambda t: t["y"].astype(str) + "%")
    save(tmp_path, tables)
    answer = cli("init", ".")
    assert (answer.status, "take the unit out" in answer.err) == (2, True)


def test_columns_that_share_a_word_get_their_total():
    random = np.random.default_rng(0)
    parts = ["day_cost", "nightCost", "Extra COST 2", "cost.of.entrée"]
    others = ["day_calls", "night_calls", "lot_area", "hall_area", "bath_area"]
    table = pd.DataFrame(random.normal(size=(1500, 9)), columns=parts + others)
    table["lot_area"] *= 100
    table["y"] = (table[parts].sum(axis=1) > 1) * 1
    values = init({"train.csv": table, "test.csv": table[:9].drop(columns="y")}, "--metric", "auc")
    assert [step["columns"] for step in steps(values, "row_stats")] == [parts]
    stump = {"use": "decision_tree", "params": {"max_depth": 1}}
    assert run(values | {"models": {"m": stump}}, "data").score > 0.99


def test_a_total_takes_no_name_that_the_table_has():
    tables = competition()
    for power, name in enumerate(["cost_a", "cost_b", "cost_row_sum"], 1):
        tables = with_column(tables, name, lambda t, power=power: t["a"].rank(pct=True) ** power)
    assert not steps(init(tables), "row_stats")
