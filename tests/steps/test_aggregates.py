import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from foldstack.api import InputError
from foldstack_plugins.steps.aggregates import NAMED
from steps.direct import NAN, dates, listed, regression, run, seeded, table

RANDOM = np.random.default_rng(0)
ROWS = table(
    season=RANDOM.integers(2, size=60),
    first=RANDOM.choice(list("abc"), 60),
    second=RANDOM.choice(list("bcd"), 60),
    x=np.where(RANDOM.random(60) < 0.2, NAN, RANDOM.integers(9, size=60)),
)


def test_group_stats_agree_with_pandas():
    made = run("group_stats", ROWS, columns="x", by=["season", "first"], aggregates=[*NAMED, "q25"])
    groups = ROWS.groupby(["season", "first"], observed=True).x
    for name in NAMED:
        np.testing.assert_allclose(made[f"x_{name}_by_season__first"], groups.transform(name))
    np.testing.assert_allclose(made.x_q25_by_season__first, groups.transform("quantile", 0.25))


def test_peer_stats_count_each_training_row_and_each_given_row_once():
    rows = ROWS.assign(number=range(60))
    made = run(
        "peer_stats",
        rows[:40],
        rows[30:].reset_index(drop=True),
        columns="x",
        by="first",
        aggregates="sum",
    )
    expected = ROWS.groupby("first", observed=True).x.transform("sum")[30:]
    np.testing.assert_allclose(made.x_sum_by_first, expected)


def test_group_stats_compare_and_meet_unseen_groups():
    train, test = (
        table(k=["a", "a", None], x=np.int8([100, 120, 5])),
        table(k=["z", "a", None], x=55),
    )
    fields = {"aggregates": ["sum", "count"], "compare": ["difference", "ratio"]}
    made = run("group_stats", train, test, columns="x", by="k", **fields)
    assert listed(made.x_sum_by_k_difference) == [None, -165, 50]
    assert listed(made.x_sum_by_k_ratio) == [None, 0.25, 11]
    assert listed(made.x_count_by_k) == [0, 2, 1]


def test_text_can_only_be_counted():
    made = run("group_stats", ROWS, columns="first", by="season", aggregates="nunique")
    assert set(made.first_nunique_by_season) == {3}
    with pytest.raises(InputError, match="has no mean"):
        run("group_stats", ROWS, columns="first", by="season")
    with pytest.raises(ValidationError, match='Did you mean "median"'):
        run("group_stats", ROWS, columns="x", by="season", aggregates="medain")


def test_outcome_stats_join_one_table_under_two_keys():
    rows, target = ROWS.drop(columns="x"), regression(np.zeros(60), outcomes=ROWS[["x"]])
    fields = {"columns": "x", "by": ["season", "first"], "aggregates": ["mean", "max"]}
    join = {"a_": ["season", "first"], "b_": ["season", "second"]}
    made = run("outcome_stats", rows, None, target, join=join, **fields)
    stats = ROWS.groupby(["season", "first"], observed=True).x.agg(["mean", "max"])
    for prefix, key in join.items():
        expected = stats.reindex(list(zip(*(rows[name] for name in key), strict=True)))
        np.testing.assert_allclose(made[[f"{prefix}x_mean", f"{prefix}x_max"]], expected)
    plain = run("outcome_stats", rows, None, target, **fields)
    np.testing.assert_array_equal(plain.x_mean_by_season__first, made.a_x_mean)
    with pytest.raises(InputError, match="does not line up") as wrong:
        run("outcome_stats", rows, None, target, join={"b_": ["second", "season"]}, **fields)
    assert wrong.value.place == ("join", "b_")


def test_row_stats():
    rows = table(a=np.int8([100, 1]), b=np.int8([100, 4]), c=[NAN, 7], t=["x", None])
    made = run("row_stats", rows, columns=["a", "b", "c"], aggregates=["sum", "std", "nunique"])
    assert made.to_dict("list") == {"row_sum": [200, 12], "row_std": [0, 3], "row_nunique": [1, 3]}
    assert listed(run("row_stats", rows, columns=["a", "t"], aggregates="count").row_count) == [
        2,
        1,
    ]
    with pytest.raises(InputError, match="only a count"):
        run("row_stats", rows, columns=["a", "t"])


def test_pairwise():
    rows = table(a=np.int8([100]), b=np.int8([50]), d=dates("2020-03-01"), e=dates("2020-02-01"))
    operations = ["sum", "difference", "product", "ratio"]
    made = run("pairwise", rows, columns=["a", "b"], operations=operations).iloc[0].to_dict()
    assert made == {"a_plus_b": 150, "a_minus_b": 50, "a_times_b": 5000, "a_over_b": 2}
    assert run("pairwise", rows, columns=["d", "e"]).d_minus_e[0] == 29
    with pytest.raises(InputError, match="is a date"):
        run("pairwise", rows, columns=["a", "d"])
    wide = pd.DataFrame(np.zeros((1, 300))).rename(columns=str)
    with pytest.raises(InputError, match="44,850 columns"):
        run("pairwise", wide, columns=list(wide))


events = st.lists(
    st.tuples(
        st.sampled_from(["a", "b", None]),
        st.sampled_from([*range(7), NAN]),
        st.sampled_from([1.0, 2.0, 7.0, NAN]),
    ),
    min_size=1,
    max_size=12,
)


def event_table(rows, side):
    keys, times, values = zip(*rows, strict=True)
    return table(k=list(keys), t=times, x=values, side=side)


@seeded
@given(events, events, st.sampled_from(["the same rows", "some of them", "other rows"]))
def test_lags_and_windows_agree_with_a_loop_over_the_past(train, other, given_rows):
    asked = {"the same rows": train, "some of them": train[:3], "other rows": other}[given_rows]
    history = train + other if asked is other else train
    tables = event_table(train, 0), event_table(asked, int(asked is other))
    fields, names = {"columns": "x", "time": "t", "by": "k"}, ["mean", "max", "count", "median"]
    lags = run("lag", *tables, lags=[1, 2], **fields)
    made = run("rolling", *tables, rows=2, spans=3, aggregates=names, **fields)
    made = made.join(run("rolling", *tables, aggregates=names, **fields))
    for row, (key, time, _) in enumerate(asked):
        past = sorted((e for e in history if e[0] == key and e[1] < time), key=lambda e: e[1])
        padded = [NAN, NAN, *(event[2] for event in past)]
        np.testing.assert_array_equal(lags.iloc[row], [padded[-1], padded[-2]])
        recent = [event for event in past if event[1] >= time - 3]
        for label, window in {"last_2": past[-2:], "within_3": recent, "before": past}.items():
            values = pd.Series([event[2] for event in window], dtype=float).dropna()
            expected = NAN if np.isnan(time) else [values.agg(name) for name in names]
            np.testing.assert_allclose([made[f"x_{name}_{label}"][row] for name in names], expected)


def test_looking_back_over_dates_and_text():
    train = table(d=dates("2020-01-01 07:10", "2020-01-03 00:00"), w=["rain", "sun"])
    test = table(d=dates("2020-01-09 00:00", "2020-01-08 07:10"), w=["fog", "hail"])
    lagged = run("lag", train, test, columns=["w", "d"], time="d")
    assert listed(lagged.w_lag_1) == ["hail", "sun"]
    assert lagged.d_lag_1.tolist() == [test.d[1], train.d[1]]
    counted = run("rolling", train, test, columns="w", time="d", spans=7, aggregates="count")
    assert counted.w_count_within_7.tolist() == [2, 2]


def test_fitted_rows_are_known_again_in_other_types():
    train = table(t=np.int8([1, 2, 3]), x=np.float32([1, NAN, 1]), k=["b", "b", "c"])
    again = table(t=[1.0, 2, 3], x=[1, NAN, 1], k=pd.Categorical(train.k, ["z", "c", "b"]))
    made = run("rolling", train, again, columns="x", time="t", aggregates="sum")
    assert made.x_sum_before.tolist() == [0, 1, 1]
