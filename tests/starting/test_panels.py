"""`init` on tables that see the same things period after period."""

import numpy as np
import pandas as pd
import pytest

from starting.first import init, split
from support import run

TIMES = {
    "year": lambda step: {"year": 2000 + step},
    "date_days": lambda step: {"date": pd.Timestamp("2020-01-06") + pd.to_timedelta(step, "W")},
    "time_order": lambda step: {"year": 2000 + step // 12, "month": 1 + step % 12},
}


def panel(time="year", items=1):
    """Each series is a random walk. `region` and `staff` repeat too, but name no series."""
    random = np.random.default_rng(0)
    levels = [range(20), range(items), range(20)]
    table = pd.MultiIndex.from_product(levels, names=["shop", "item", "step"]).to_frame(index=False)
    step = table.pop("step")
    table = table.assign(
        **TIMES[time](step),
        region=table["shop"] % 3,
        staff=random.integers(40, size=len(table)),
        y=random.normal(size=(20 * items, 20)).cumsum(axis=1).ravel(),
    )
    return table, step >= 18


@pytest.mark.parametrize("time", TIMES)
def test_the_series_are_found_and_carried_forward(time):
    table, is_test = panel(time)
    values = init(split(table, is_test))
    model = values["models"]["last_value"]
    assert (model["by"], model["time"]) == (["shop"], time)
    done = run(values | {"models": {"last_value": model}}, "data")
    last = table[~is_test].groupby("shop")["y"].last()[table["shop"][is_test]]
    assert np.corrcoef(done.submission["y"], last)[0, 1] > 0.95


def test_a_series_may_have_several_keys():
    assert init(split(*panel(items=4)))["models"]["last_value"]["by"] == ["shop", "item"]


def test_rows_of_passing_customers_are_no_panel():
    table, is_test = panel()
    table["shop"] = np.random.default_rng(1).integers(150, size=len(table))
    assert "last_value" not in init(split(table.drop(columns="staff"), is_test))["models"]


def error_of(model, values, table, is_test):
    done = run(values | {"models": {model: values["models"][model]}}, "data")
    return np.abs(done.submission["y"].to_numpy() - table["y"][is_test]).mean()


def test_under_a_random_split_a_series_is_interpolated():
    table = panel()[0]
    is_test = np.random.default_rng(1).random(len(table)) < 0.25
    values = init(split(table, is_test))
    near, plain = (error_of(name, values, table, is_test) for name in ("near_line", "straight"))
    assert near < 0.5 * plain


def test_a_class_that_lasts_is_carried_forward():
    table, is_test = panel(items=4)
    table["y"] = (table["y"] > 0).astype(int)
    values = init(split(table, is_test), "--metric", "log_loss")
    near, plain = (error_of(name, values, table, is_test) for name in ("near_line", "linear"))
    assert near < 0.6 * plain


def test_a_lone_series_that_grows_by_a_share_is_carried_on():
    months = pd.date_range("2010-01-01", periods=96, freq="MS")
    table = pd.DataFrame({"month": months, "y": 1.02 ** np.arange(96) * (1 + (months.month == 12))})
    is_test = table.index >= 84
    assert error_of("last_log", init(split(table, is_test)), table, is_test) < 0.05


def test_neighbours_are_not_used_where_test_rows_have_none_as_close():
    table = panel()[0]
    is_test = ((table["year"] - table["shop"]) % 20 < 7).to_numpy()
    assert "near" not in init(split(table, is_test))["models"]


def test_independent_rows_are_neither_a_panel_nor_a_series():
    random = np.random.default_rng(3)
    table = pd.DataFrame({f"c{n}": random.integers(2 + n % 3, size=600) for n in range(10)})
    table = table.assign(days_since=random.integers(365, size=600), y=random.normal(size=600))
    assert "near" not in init(split(table, table.index % 4 == 0))["models"]
    table["timestamp"] = random.exponential(size=600).cumsum()
    values = init(split(table, table.index >= 500), "--force")
    assert values["cv"]["time"] == "timestamp" and "last_value" not in values["models"]


def test_a_column_may_be_named_like_the_neighbours():
    table = panel()[0].rename(columns={"staff": "shop_near"})
    values = init(split(table, np.random.default_rng(1).random(len(table)) < 0.25))
    assert values["feature_sets"]["near"][0]["prefix"] == "new_"


@pytest.mark.parametrize(
    ("step", "spelling"), [("D", "%Y%m%d"), ("MS", "%Y%m"), ("MS", "%Y-%m"), ("MS", "%b %Y")]
)
def test_a_trend_takes_no_leap_where_the_test_rows_begin_a_year(step, spelling):
    dates = pd.date_range(end="2020-01-01", periods=60, freq=step).shift(5)
    table = pd.DataFrame({"period": dates.strftime(spelling), "y": np.arange(60) + 0.5})
    is_test = dates.year == 2020
    assert error_of("last_value", init(split(table, is_test)), table, is_test) < 1.5
