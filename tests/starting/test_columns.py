import numpy as np
import pandas as pd
import pytest

from starting.first import init, split, steps, with_column
from support import cli, competition, run

ROWS = 900
LAST = np.arange(ROWS) >= 600


def unexplained(y, **columns):
    """The share of the target's spread that a line on the recipe's common features leaves."""
    values = init(split(pd.DataFrame({"id": range(ROWS), **columns, "y": y}), LAST))
    said = run(values | {"models": {"m": "ridge"}, "cv": "kfold"}, "data").submission["y"]
    return np.std(said.to_numpy() - y[LAST]) / np.std(y)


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


def test_codes_are_told_from_quantities():
    random = np.random.default_rng(0)
    shop, size = random.integers(60, size=(2, 3000))
    y = random.normal(size=60)[shop] + size / 20 + random.normal(size=3000)
    table = pd.DataFrame({"shop": shop, "size": size, "y": y})
    values = init({"train.csv": table[:2000], "test.csv": table[2000:].drop(columns="y")})
    assert steps(values, "target_mean")[0]["columns"] == ["shop"]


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


def test_numbers_stay_numbers_however_often_a_word_stands_for_a_blank():
    income = np.random.default_rng(0).normal(size=ROWS).round(4)
    unknown = np.arange(ROWS) % 3 == 0
    assert unexplained(income * ~unknown, income=np.where(unknown, "not told", income)) < 0.1


@pytest.mark.parametrize("form", ["{} m2", "{}°C", "{} km/h", "USD {}", "{} sq ft"])
def test_numbers_with_common_units_stay_numbers(form):
    size = np.random.default_rng(0).integers(10_000, size=ROWS)
    assert unexplained(size / 1000, size=list(map(form.format, size))) < 0.1


@pytest.mark.parametrize(
    "units",
    [
        {"": 1, "k": 1000, "M": 10**6},
        {"M": 10**6, "B": 10**9},
        {"": 1, " Lakhs": 10**5},
        {"K": 1000, " bn": 10**9, "B": 10**9},
    ],
)
def test_magnitudes_are_multiplied_out(units):
    random = np.random.default_rng(0)
    number, unit = random.integers(1, 999, ROWS) / 10, random.choice(list(units), ROWS)
    amount = number * [units[each] for each in unit]
    assert (
        unexplained(amount, price=[f"GBP {n}{u}" for n, u in zip(number, unit, strict=True)]) < 0.02
    )


def test_a_later_period_keeps_its_season():
    quarters = np.arange(ROWS) // 25
    periods = [f"{2010 + n // 4}Q{1 + n % 4}" for n in quarters]
    assert unexplained(1.0 * (quarters % 4), period=periods) < 0.2


def test_a_store_that_keys_the_sample_is_still_learned():
    level, store = np.random.default_rng(0).normal(size=30), np.arange(ROWS) % 30
    table = pd.DataFrame({"store": [f"S{n}" for n in store], "month": np.arange(ROWS) // 30})
    tables = split(table.assign(y=level[store]), table["month"] == 29)
    values = init(tables | {"sample.csv": tables["test.csv"][["store"]].assign(y=0)})
    said = run(values | {"models": {"m": "ridge"}}, "data").submission["y"]
    np.testing.assert_allclose(said, level, atol=0.2)


def test_names_that_no_test_row_has_are_dropped_and_quantities_stay():
    site = np.arange(ROWS) // 30
    size = np.random.default_rng(0).permutation(5000)[site]
    table = pd.DataFrame(
        {"site": [f"s{n}" for n in site], "ward_id": 2 * site + np.arange(ROWS) % 2}
    )
    values = init(split(table.assign(spend_per_customer=size, y=size / 100), LAST))
    assert [step["columns"] for step in steps(values, "drop")] == [["site", "ward_id"]]
    assert values["cv"]["group"] == "site"


def test_the_only_feature_stays_even_if_no_test_row_has_its_values():
    table = pd.DataFrame({"site": [f"s{n // 30}" for n in range(ROWS)], "y": np.arange(ROWS) % 7})
    assert not steps({"feature_sets": {}} | init(split(table, LAST)), "drop")


def test_texts_with_the_same_number_stay_apart():
    years = np.random.default_rng(0).choice(["< 1 year", "1 year", "2 years", "10+ years"], ROWS)
    assert unexplained(1.0 * (years == "1 year"), years=years) < 0.1


def test_letters_beside_a_frequent_digit_stay_apart():
    holiday = np.random.default_rng(0).choice(list("0abc"), ROWS, p=[0.94, 0.02, 0.02, 0.02])
    assert unexplained(1.0 * (holiday == "a") - (holiday == "c"), holiday=holiday) < 0.2


@pytest.mark.parametrize("mark", [" ", "/"])
def test_coordinates_in_one_column_become_numbers(mark):
    north, east = np.random.default_rng(0).uniform(-1, 1, (2, ROWS))
    place = [f"{one}{mark}{other}" for one, other in zip(north, east, strict=True)]
    assert unexplained(north + east, place=place) < 0.1


@pytest.mark.parametrize(("stem", "mark"), [("tag_", "|"), ("tag_", ","), ("", ";")])
def test_a_list_of_tags_is_read_as_words(stem, mark):
    random = np.random.default_rng(0)
    has, tags = random.random((ROWS, 26)) < 0.25, [stem + chr(97 + n) for n in range(26)]
    lists = [mark.join(np.compress(row, tags)) for row in has]
    assert unexplained(has @ random.normal(size=26), tags=lists) < 0.6


def test_two_dates_give_the_time_between_them():
    random = np.random.default_rng(0)
    start = pd.Timestamp("2021-01-01") + pd.to_timedelta(random.integers(10**7, size=ROWS), "s")
    minutes = random.integers(1, 40, ROWS)
    assert unexplained(1.0 * minutes, start=start, end=start + pd.to_timedelta(minutes, "m")) < 0.1


def test_repeats_are_counted_in_the_whole_table_and_not_in_the_sample(monkeypatch):
    monkeypatch.setattr("foldstack.starting.init.PROFILED_ROWS", 100)
    table = pd.DataFrame({"user": [f"u{n % 150}" for n in range(ROWS)], "y": np.arange(ROWS)})
    table["rare"] = (table.index == 3) * 1
    values = init(split(table, LAST))
    assert steps(values, "target_mean")[0]["columns"] == ["user"]
    assert not steps(values, "drop")


def test_a_key_beside_its_own_count_gives_a_recipe_that_runs():
    product, count, y = np.random.default_rng(0).integers(80, size=(3, ROWS))
    table = pd.DataFrame({"product": [f"p{n}" for n in product], "product_count": count, "y": y})
    assert steps(init(split(table, LAST)), "count")[0]["prefix"] == "new_"


def test_codes_of_digits_among_codes_with_letters_keep_their_levels():
    random = np.random.default_rng(0)
    codes = np.array([*map(str, range(100, 196)), "V101", "V102", "E103", "V104"])
    picked = random.integers(100, size=ROWS)
    values = init(split(pd.DataFrame({"code": codes[picked], "y": random.normal(size=ROWS)}), LAST))
    assert steps(values, "target_mean")[0]["columns"] == ["code"]


def test_a_payday_is_seen_in_later_months():
    days = pd.Series(pd.date_range("2020-01-01", periods=ROWS))
    y = 1.0 * (days.dt.day == 15)
    values = init(split(pd.DataFrame({"date": days, "y": y + days.index % 3 / 100}), LAST))
    said = run(values | {"models": {"m": "decision_tree"}}, "data").submission["y"]
    np.testing.assert_allclose(said, y[LAST], atol=0.1)
