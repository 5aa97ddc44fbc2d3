"""The `data` part of a recipe, as models get to see it, against pandas."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import root_mean_squared_error

from features.spying import assert_same, plain, spied, unseen
from foldstack.recipe.source import to_yaml
from support import competition, recipe, run, save, table

MIRROR = {"winner": "w*", "loser": "l*"}


def with_data(**data):
    return recipe(data={"train": "train.csv", "test": "test.csv", **data})


def games(count=90):
    random = np.random.default_rng(0)
    teams = np.array([random.choice(8, 2, replace=False) for _ in range(count)]) + 1101
    lost = random.integers(50, 70, count)
    return pd.DataFrame(
        {
            "game": range(count),
            "season": random.integers(2010, 2013, count),
            "wteam": teams[:, 0],
            "lteam": teams[:, 1],
            "wscore": lost + random.integers(1, 20, count),
            "lscore": lost,
        }
    )


def test_an_aggregating_join_agrees_with_pandas():
    files, random = competition(), np.random.default_rng(1)
    orders = table(rows=400, seed=1)[["user", "city", "day", "y"]].assign(
        paid=random.normal(size=400).round(3), shop=random.choice(list("pqr"), 400)
    )
    orders = orders.assign(paid=orders.paid.mask(orders.index % 7 == 0))
    orders = orders.assign(user=orders.user.mask(orders.index % 11 == 0))
    wanted = dict.fromkeys(["mean", "sum", "min", "median", "std", "count"], "paid")
    wanted |= {"nunique": "shop", "first": "shop", "last": "paid", "max": "day"}
    join = {"file": "orders.csv", "on": ["user", "city"], "where": "shop != 'r'", "prefix": "o_"}
    values = with_data(join=[{**join, "aggregate": {**wanted, "mean": "*"}}])
    fits, _ = spied(values, {**files, "orders.csv": orders})

    named = {f"o_{column}_{function}": (column, function) for function, column in wanted.items()}
    figures = orders[orders.shop != "r"].groupby(["user", "city"]).agg(**named).reset_index()
    expected = table().merge(figures, how="left").set_index("a")[list(named)]
    assert expected.o_paid_count.isna().any()
    expected = expected.fillna({"o_paid_count": 0, "o_shop_nunique": 0})
    for fit in fits:
        assert {name for name in fit.train if name.startswith("o_")} == set(named)
        assert len(unseen(fit, "a")) == 100
        for rows in (fit.train.set_index("a"), unseen(fit, "a")):
            assert_same(rows, expected.loc[rows.index])


def test_keys_match_by_value_and_blanks_match_nothing(tmp_path):
    train = table(rows=30).assign(user=[1, 2, 7, None, 9] * 6)
    users = pd.DataFrame({"code": ["1.0", "007", None, "x2"], "age": [10, 70, 99, 20]})
    values = plain(data={"join": [{"file": "users.csv", "on": {"user": "code"}}]})
    save(tmp_path, {"train.csv": train, "users.csv": users})
    fits, _ = spied(values, tmp_path)
    for fit in fits:
        assert_same(fit.train, pd.DataFrame({"age": fit.train.user.map({1: 10, 7: 70})}))


@pytest.mark.parametrize("task", ["regression", "binary"])
def test_the_target_may_come_from_a_file_of_labels(task):
    files = competition(task)
    train = files["train.csv"]
    apart = {"train.csv": train.drop(columns="y"), "labels.csv": train[["id", "y"]][::-1]}
    values = recipe(task, models={"ridge": "ridge"})
    joined = values | {"data": values["data"] | {"join": [{"file": "labels.csv", "on": "id"}]}}
    assert run(joined, files | apart).submission.equals(run(values, files).submission)


def test_several_training_files_act_as_one():
    files = competition()
    train = files["train.csv"]
    halves = {"one.csv": train[:50], "two.csv": train[50:].iloc[:, ::-1]}
    in_parts = run(with_data(train=list(halves)), files | halves)
    assert in_parts.submission.equals(run(recipe(), files).submission)


def test_extra_rows_are_always_learned_from_and_never_validated():
    files, outside = competition(), table(rows=40, seed=5).drop(columns=["id", "b"])
    values = with_data(extra="outside.csv") | {
        "features": [{"use": "target_mean", "columns": "city", "smoothing": 0, "keep": True}]
    }
    fits, finished = spied(values, {**files, "outside.csv": outside})
    assert finished.oof.row.tolist() == list(range(120))
    for fit in fits:
        assert len(fit.train) == 120
        assert_same(fit.train[-40:].assign(y=fit.y[-40:]), outside.assign(b=np.nan))
        means = pd.Series(fit.y).groupby(fit.train.city.astype(str)).mean()
        rows = unseen(fit, "a")
        np.testing.assert_allclose(rows.city_target_mean, rows.city.astype(str).map(means))


def test_weights_reach_statistics_fits_and_scores_and_are_no_feature():
    train = table().assign(share=lambda rows: 1 + rows.user % 4)[["a", "city", "share", "y"]]
    step = {"use": "target_mean", "columns": "city", "smoothing": 3, "keep": True}
    fits, finished = spied(
        plain(data={"weight": "share", "where": "a > -1"}, features=[step]), {"train.csv": train}
    )
    for fit in fits:
        assert list(fit.train) == ["a", "city", "city_target_mean"]
        own = train.set_index("a").loc[fit.train.a]
        np.testing.assert_array_equal(fit.weights, own.share)
        sums = own.assign(y=own.y * own.share).groupby("city").sum()
        means = (sums.y + 3 * np.average(own.y, weights=own.share)) / (sums.share + 3)
        rows = unseen(fit, "a")
        np.testing.assert_allclose(rows.city_target_mean, rows.city.astype(str).map(means))

    values = plain(data={"weight": "share"}, models={"m": {"use": "ridge", "params": {"alpha": 0}}})
    finished = run(values, {"train.csv": train.drop(columns="city")})
    oof = finished.oof
    for fold in range(3):
        own, held = train[oof.fold != fold], oof.fold == fold
        expected = Ridge(0).fit(own[["a"]], own.y, own.share).predict(train[held][["a"]])
        np.testing.assert_allclose(oof.m[held], expected, atol=1e-5)
    weighted = root_mean_squared_error(train.y, oof.m, sample_weight=train.share)
    assert finished.scores.rmse["m"] == pytest.approx(weighted, rel=1e-5)


@pytest.mark.parametrize("cv", [None, {"use": "kfold"}, {"use": "group_kfold", "group": "game"}])
def test_mirrored_copies_share_a_fold_and_sit_both_ways_round(cv):
    played = games()
    values = plain("binary", data={"mirror": MIRROR, "outcomes": "*_score"}, cv=cv)
    fits, finished = spied(values, {"train.csv": played})
    assert (finished.oof.groupby("row").fold.agg(["size", "nunique"]) == [2, 1]).all(axis=None)
    for fit in fits:
        assert list(fit.train) == ["game", "season", "a_team", "b_team"]
        own, won = played.loc[fit.train.game], fit.y == 1
        assert (pd.Series(fit.y).groupby(fit.train.game).agg(["size", "sum"]) == [2, 1]).all(
            axis=None
        )
        np.testing.assert_array_equal(fit.train.a_team, np.where(won, own.wteam, own.lteam))
        np.testing.assert_array_equal(fit.train.b_team, np.where(won, own.lteam, own.wteam))


@pytest.mark.parametrize("scheme", ["cross_fitted", "ordered", "holdout"])
def test_a_game_never_learns_from_its_own_mirrored_copy(scheme):
    step = {"use": "outcome_stats", "columns": "a_score", "by": "game", "aggregates": "count"}
    values = plain("binary", data={"mirror": MIRROR, "outcomes": "*_score"})
    fits, _ = spied(values | {"features": [step | {"scheme": scheme}]}, {"train.csv": games()})
    assert not any(fit.train.a_score_count_by_game.fillna(0).any() for fit in fits)


def test_keys_are_derived_from_the_ids_of_the_sample():
    ranks = pd.DataFrame({"team": range(1101, 1109), "rank": range(1, 9)})
    sample = pd.DataFrame({"id": ["2011_1103_1106", "2012_1108_1101"], "pred": 0.5})
    derive = {name: f"part(id, '_', {n})" for n, name in enumerate(["season", "a_team", "b_team"])}
    joins = [{"file": "ranks.csv", "on": {f"{s}_team": "team"}, "prefix": f"{s}_"} for s in "ab"]
    data = {"train": "train.csv", "mirror": MIRROR, "derive": derive, "join": joins}
    files = {"train.csv": games(), "ranks.csv": ranks, "sample.csv": sample}
    fits, finished = spied(recipe("binary", data=data), files)
    assert finished.submission.id.tolist() == sample.id.tolist()
    expected = [[2011, 1103, 1106, 3, 6], [2012, 1108, 1101, 8, 1]]
    for fit in fits:
        assert expected in [rows[list(fit.train)].to_numpy().tolist() for rows in fit.predicted]


def test_all_that_makes_the_target_or_is_made_from_it_is_no_feature():
    derive = {"total": "a_score + b_score", "margin": "a_score - b_score", "y": "margin / 2"}
    values = plain(data={"mirror": MIRROR, "derive": derive, "outcomes": []})
    fits, _ = spied(values, {"train.csv": games()})
    assert list(fits[0].train) == ["game", "season", "a_team", "b_team"]


def test_a_part_of_the_target_that_test_rows_have_stays_a_feature():
    files = competition()
    files["train.csv"] = files["train.csv"].rename(columns={"y": "price"})
    fits, _ = spied(with_data(derive={"y": "price - b"}), files)
    assert list(fits[0].train) == ["a", "b", "city", "day", "user"]


def test_dropping_what_is_no_feature_anyway_is_no_mistake():
    files = competition()
    files["train.csv"] = files["train.csv"].assign(casual=1, late_fee=2)
    drop = {"use": "drop", "columns": ["id", "casual", "late_*", "b"]}
    fits, _ = spied(recipe(features=[drop]), files)
    assert list(fits[0].train) == ["a", "city", "day", "user"]


@pytest.mark.parametrize("written", ["2020-03-01T02:00:00+02:00", "'2020-03-01T02:00+02:00'"])
def test_a_date_with_an_offset_is_set_in_utc(tmp_path, written):
    values = to_yaml(recipe(submission=None, models={"ridge": "ridge"}))
    columns = f"zoned: {{day: {written}}}, utc: {{day: 2020-03-01}}, later: {{day: 2020-03-02}}"
    path = save(tmp_path, competition(), f"{values}submission: {{columns: {{{columns}}}}}\n")
    submission = run(path).submission
    assert submission.zoned.equals(submission.utc)
    assert not submission.zoned.equals(submission.later)


def test_a_column_that_only_some_files_have_is_derived_for_the_others():
    train, extra = table(), table(seed=1, rows=50).assign(id=range(50), total=7.0)
    values = plain(data={"extra": "extra.csv", "derive": {"total": "a + b"}})
    for fit in spied(values, {"train.csv": train, "extra.csv": extra})[0]:
        expected = (fit.train.a + fit.train.b).mask(fit.train.id < 50, 7)
        np.testing.assert_allclose(fit.train.total, expected, atol=1e-6)


def test_naming_the_id_later_gives_what_an_empty_store_gives():
    steps = [
        {"use": "formula", "define": {"block": "id // 100"}},
        {"use": "row_stats", "columns": "numeric", "aggregates": "mean"},
    ]
    values, tables = plain(features=steps), {"train.csv": table()}
    run(values, tables)
    assert (
        run(values | {"id": "id"}, tables).score
        == run(values | {"id": "id"}, tables, cache="new").score
    )


@pytest.mark.parametrize("before", [[], [{"use": "target_mean", "columns": "shop"}]])
def test_test_rows_between_training_rows_are_in_their_past(before):
    rows = pd.DataFrame({"day": np.arange(120), "shop": "one", "y": np.arange(120) % 7})
    steps = [*before, {"use": "lag", "columns": "day", "time": "day"}]
    tables = {"train.csv": rows[::2], "test.csv": rows[1::2].drop(columns="y")}
    fits, _ = spied(plain(data={"test": "test.csv"}, features=steps), tables)
    seen = pd.concat([each for fit in fits for each in (fit.train, *fit.predicted)])
    assert (seen.day.nunique(), set((seen.day - seen.day_lag_1).dropna())) == (120, {1})


def test_outcomes_are_traced_through_a_joins_derived_columns():
    rows = table()
    results = rows[["id"]].assign(amount=rows.y, refund=rows.a * rows.y, size=rows.b**2)
    join = {"file": "r.csv", "on": "id", "derive": {"y": "2 * amount", "big": "refund > 1"}}
    values = plain(data={"join": [join], "outcomes": "refund"})
    fits, _ = spied(values, {"train.csv": rows[["id", "a"]], "r.csv": results})
    assert list(fits[0].train) == ["id", "a", "size"]


def test_a_part_of_the_target_stays_a_feature_beside_one_that_is_blank_in_the_test_rows():
    rows = table()[["a"]].assign(area=np.arange(180) + 1.0, price=np.arange(180) % 9)
    tables = {"train.csv": rows, "test.csv": rows[:3].assign(price=np.nan)}
    values = plain(data={"test": "test.csv", "derive": {"y": "price / area"}})
    assert list(spied(values, tables)[0][0].train) == ["a", "area"]


@pytest.mark.parametrize("submission", [None, {"columns": {"early": {"day": 20.5}}}])
@pytest.mark.parametrize(
    "later", [[], [{"use": "count", "columns": "day", "keep": True, "include_test": True}]]
)
def test_repeated_or_supposed_test_rows_are_in_no_training_rows_past(submission, later):
    rows = pd.DataFrame({"day": np.arange(80), "y": np.arange(80) % 7})
    steps = [{"use": "lag", "columns": "day", "time": "day", "lags": 2}, *later]
    values = plain(data={"test": "test.csv"}, features=steps, submission=submission)
    for fit in spied(values, {"train.csv": rows[:60], "test.csv": rows[["day"]]})[0]:
        assert set((fit.train.day - fit.train.day_lag_2).dropna()) == {2}


@pytest.mark.parametrize("holdout", [None, 0.2])
@pytest.mark.parametrize("before", [[], [{"use": "target_mean", "columns": "day", "keep": True}]])
def test_earlier_rows_of_one_time_count_in_file_order_in_every_fold(before, holdout):
    rows = pd.DataFrame({"day": np.arange(80) // 2, "x": np.arange(80), "y": np.arange(80) % 7})
    steps = [*before, {"use": "lag", "columns": "x", "time": "day"}]
    for fit in spied(plain(features=steps, holdout=holdout), {"train.csv": rows})[0]:
        assert set((2 * fit.train.day - fit.train.x_lag_1).dropna()) == {1}
