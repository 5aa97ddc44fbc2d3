from calendar import month_abbr, month_name
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from foldstack.starting.folds import choose_folds
from starting.first import init, split
from support import cli, competition, run, save

ROWS = np.arange(800)
LAST = ROWS >= 600
RANDOM = np.random.default_rng(0)
SECONDS = np.cumsum(RANDOM.integers(1, 9000, 800))
STAMPS = pd.Series(pd.Timestamp("2020-01-01") + pd.to_timedelta(SECONDS, "s"))
USERS = RANDOM.permutation(40)[ROWS // 20]


def chosen(is_test=LAST, **columns):
    table = pd.DataFrame(columns)
    return choose_folds(table[~is_test], table[is_test], None, "regression")


def noisy(**columns):
    a, noise = np.random.default_rng(0).normal(size=(2, 800))
    return pd.DataFrame({"a": a, "y": a + noise, **columns})


def test_later_test_rows_give_time_folds():
    tables = competition()
    tables["test.csv"]["day"] += pd.Timedelta(days=400)
    values = init(tables)
    assert values["cv"] == {"use": "time_series", "time": "day", "folds": 5}
    assert not any("refit" in model for model in values["models"].values())


def test_unseen_groups_give_group_folds():
    tables = competition()
    tables["train.csv"] = tables["train.csv"].assign(user=lambda t: 2 * t["user"])
    tables["test.csv"]["user"] = 2 * tables["test.csv"]["user"] + 1
    assert init(tables)["cv"] == {"use": "group_kfold", "group": "user", "folds": 5}


@pytest.mark.parametrize(
    ("name", "values", "folds"),
    [
        ("elapsed", SECONDS, 5),
        ("time_step", ROWS, 5),
        ("date_id", ROWS // 20, 5),
        ("year", 2012 + ROWS // 200, 2),
        ("mistyped", STAMPS.mask(ROWS == 7, pd.Timestamp("2099-01-01")), 5),
    ],
)
def test_times_as_tables_hold_them(name, values, folds):
    assert chosen(**{name: values}).cv == {"use": "time_series", "time": name, "folds": folds}


MONTHS = ROWS // 25
YEARS = 2018 + MONTHS // 12


@pytest.mark.parametrize(
    "columns",
    [
        {"YrSold": YEARS, "MoSold": 1 + MONTHS % 12},
        {"year": YEARS, "month": 1 + MONTHS % 12, "day": 1 + ROWS % 25, "time order": 0.5},
        {"p": [f"{2018 + n // 12}-{1 + n % 12:02}" for n in MONTHS]},
        {"p": [f"{2010 + n // 4}Q{1 + n % 4}" for n in MONTHS]},
        {"p": [f"{month_abbr[1 + n % 12]}-{2018 + n // 12}" for n in MONTHS]},
        {"year": YEARS, "month_name": [month_name[1 + n % 12] for n in MONTHS]},
        {"year": YEARS, "DayOfYear": 1 + 30 * (MONTHS % 12)},
        {"year": YEARS, "week_no": 1 + 4 * (MONTHS % 12)},
        {"p": [f"2020-W{1 + n}" for n in MONTHS]},
        {"p": [f"{1 + n % 12:02}/{2018 + n // 12}" for n in MONTHS]},
        {"p": [f"Q{1 + n % 4} {2010 + n // 4}" for n in MONTHS]},
        {"p": ["unknown", *(f"{2010 + n // 4}Q{1 + n % 4}" for n in MONTHS[1:])]},
    ],
)
def test_periods_in_parts_or_as_text_order_the_folds(columns):
    values = init(split(noisy(**columns), ROWS >= 700))
    oof = run(values | {"models": {"m": "ridge"}}, "data").oof
    assert (values["cv"]["use"], oof["fold"].nunique()) == ("time_series", 5)
    assert oof["fold"].dropna().is_monotonic_increasing


def test_the_time_is_the_one_that_the_table_was_cut_by():
    ordered = STAMPS.dt.floor("D")
    due = ordered + pd.to_timedelta(np.random.default_rng(0).integers(100, size=800), "h")
    assert chosen(due=due, ordered=ordered).cv["time"] == "ordered"


def test_a_count_of_the_rows_is_no_time():
    assert chosen(row=ROWS, order_id=SECONDS).cv["use"] == "kfold"


@pytest.mark.parametrize(
    ("years", "use"), [(2, "stratified_kfold"), (3, "time_series"), (4, "time_series")]
)
def test_a_few_years_give_a_recipe_that_runs(years, use):
    table = noisy(year=2012 + ROWS * years // 600, shop=[f"shop {n % 70}" for n in ROWS])
    values = init(split(table.assign(y=1 * (table["y"] > 0)), LAST), "--metric", "log_loss")
    done = run(values | {"models": {"m": values["models"]["lightgbm"]}}, "data")
    assert (values["cv"]["use"], len(done.submission)) == (use, 200)
    text = Path("recipes/first.yaml").read_text()
    assert "come later" in text
    assert ("too few periods" in text) == ("postprocess" not in values) == (years == 3)


def test_a_few_rows_without_a_time_are_left_out_and_many_are_pointed_out():
    values = init(split(noisy(**{"made at": STAMPS.mask(ROWS == 7)}), LAST))
    assert values["cv"]["time"] == "made at"
    assert "without a time (1)" in Path("recipes/first.yaml").read_text()
    holed = chosen(closed=STAMPS.mask(ROWS % 3 == 0))
    assert (holed.cv["use"], "'closed'" in holed.reason) == ("group_kfold", True)


@pytest.mark.parametrize(
    ("columns", "is_test", "group", "folds"),
    [
        ({"user": USERS}, LAST | (ROWS % 20 == 0), "user", 5),
        ({"site": np.array(list("abcd"))[ROWS // 200]}, LAST, "site", 3),
        ({"subject_id": ROWS // 20}, LAST, "subject_id", 5),
        ({"personid": ROWS // 20}, LAST, "personid", 5),
        ({"Subject": ROWS // 20}, LAST, "Subject", 5),
        ({"visit": USERS * 5 + ROWS % 5, "patient": USERS}, LAST, "patient", 5),
    ],
)
def test_groups_as_tables_hold_them(columns, is_test, group, folds):
    assert chosen(is_test, **columns).cv == {"use": "group_kfold", "group": group, "folds": folds}


def test_whole_days_of_timestamps_that_are_set_aside_give_folds_of_whole_days():
    hours, is_test = pd.date_range("2020-01-01", periods=800, freq="h"), ROWS // 24 % 3 == 1
    values = init(split(noisy(at=hours), is_test))
    folds = run(values | {"models": {"m": "ridge"}}, "data").oof["fold"]
    assert set(folds.groupby(hours[~is_test].date).nunique()) == {1}


def test_numbered_groups_that_pass_for_time_come_with_advice_that_keeps_them_whole():
    assert "group_kfold" in chosen(engine=ROWS // 20).reason


@pytest.mark.parametrize("test_rows", [1, 3, 10, 200])
def test_a_random_split_gives_random_folds_however_many_columns_there_are(test_rows):
    random = np.random.default_rng(test_rows)
    columns = {f"n{levels}": random.integers(levels, size=800) for levels in range(2, 900, 3)}
    assert chosen(test_rows > ROWS, **columns).cv["use"] == "kfold"


def test_the_choice_is_printed(tmp_path):
    save(tmp_path, split(noisy(user=USERS), LAST))
    assert "cv: {use: group_kfold, group: user" in cli("init", ".").err


def test_a_group_that_only_the_id_names_stays_whole():
    values = init(split(noisy(id=[f"p{user}_v{n}" for n, user in enumerate(USERS)]), LAST))
    folds = run(values | {"models": {"m": "ridge"}}, "data").oof["fold"]
    assert set(folds.groupby(USERS[~LAST]).nunique()) == {1}
    assert {"use": "drop", "columns": [values["cv"]["group"]]} in values["features"]


@pytest.mark.parametrize("row", [ROWS[7], ROWS[-1]])
@pytest.mark.parametrize(("name", "times"), [("at", STAMPS), ("week", pd.Series(ROWS // 10))])
def test_a_word_among_the_times_leaves_the_folds_in_time(name, times, row):
    tables = split(noisy(id=ROWS, **{name: times.astype(str).mask(row == ROWS, "sometime")}), LAST)
    sample = tables["test.csv"][["id"]].assign(y=0)
    assert init(tables | {"sample_submission.csv": sample})["cv"]["time"] == name


def test_a_word_among_other_numbers_is_pointed_out(tmp_path):
    save(tmp_path, split(noisy(size=pd.Series(ROWS % 9).astype(str).mask(ROWS == 7, "big")), LAST))
    assert "is read as text" in cli("init", ".").err


def test_short_dates_with_points_order_the_folds():
    days = pd.date_range("2016-11-01", periods=120)
    written = [f"{day.day}.{day.month}.{day:%y}" for day in days]
    table = pd.DataFrame({"sold": written, "y": np.arange(120) / 7})
    assert init(split(table, table.index >= 100))["cv"]["time"] == "sold"
