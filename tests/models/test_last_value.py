import numpy as np
import pandas as pd
import pytest

import foldstack
from foldstack.api import FitContext, Sample
from foldstack_plugins.models import LastValue
from support import competition, recipe, run

MODEL = LastValue(by="shop", time="week")


def panel(shops=30, weeks=12):
    """Each shop has a level of its own. All rise by 2 a week, and fall by 3 with the price."""
    random = np.random.default_rng(0)
    rows = pd.MultiIndex.from_product([range(shops), range(weeks)], names=["shop", "week"])
    rows = rows.to_frame(index=False).assign(price=random.normal(size=shops * weeks))
    level = random.normal(0, 50, shops)[rows["shop"]]
    return rows.assign(size=rows["shop"] / 7), (level + 2 * rows["week"] - 3 * rows["price"]).values


def predicted(rows, y, new, weights=None):
    return MODEL.predict(MODEL.fit(Sample(rows, y, weights), FitContext("regression")), new)


def test_levels_drift_and_effects_carry_on_whatever_the_order_and_the_gaps():
    rows, y = panel()
    past = np.random.default_rng(1).permutation(np.flatnonzero(rows["week"] < 9))[:220]
    later = rows["week"] >= 9
    found = predicted(rows.iloc[past].reset_index(drop=True), y[past], rows[later])
    np.testing.assert_allclose(found, y[later], atol=0.01)


@pytest.mark.parametrize("wanders", [True, False])
def test_a_walk_is_followed_and_noise_is_averaged(wanders):
    rows = panel(200, 20)[0][["shop", "week"]]
    steps = np.random.default_rng(2).normal(size=(200, 20))
    y = steps.cumsum(axis=1) if wanders else steps
    found = predicted(rows, y.ravel(), pd.DataFrame({"shop": range(200), "week": 20}))
    assert np.abs(found - (y[:, -1] if wanders else y.mean(axis=1))).mean() < 0.2


def test_rows_of_one_time_count_as_their_weighted_mean_and_a_new_key_gets_that_of_all():
    rows, y = pd.DataFrame({"shop": [1, 1, 2, 2], "week": 5}), np.array([0.0, 4, 8, 99])
    new = pd.DataFrame({"shop": [1, 2, 3], "week": [6, np.nan, 6]})
    assert predicted(rows, y, new, np.array([3.0, 1, 4, 0])) == pytest.approx([1, 8, 4.5])


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"by": "ctiy", "time": "day"}, r'models\.m\.by: .*Did you mean "city"'),
        ({"by": "user", "time": "city"}, r'models\.m\.time: "city" is text'),
        ({"by": "user", "time": "day", "params": {"alpha": 1}}, "has no params"),
    ],
)
def test_its_mistakes_are_found_before_training(fields, message):
    with pytest.raises(foldstack.InputError, match=message):
        foldstack.check(recipe(models={"m": {"use": "last_value", **fields}}), competition())


def test_its_columns_may_be_spelled_loosely():
    def submission(by):
        values = recipe(models={"m": {"use": "last_value", "by": by, "time": "day"}})
        return run(values, competition()).submission

    pd.testing.assert_frame_equal(submission("CITY"), submission("city"))


def test_it_is_refused_as_a_meta_learner():
    values = recipe(meta={"use": "last_value", "by": "city", "time": "day"})
    with pytest.raises(foldstack.InputError, match="meta: last_value names columns"):
        foldstack.check(values, competition())


def test_some_of_the_series_teach_the_slopes_for_all(monkeypatch):
    monkeypatch.setattr("foldstack_plugins.models.last_value.STUDIED_ROWS", 100)
    rows, y = panel()
    past = (rows["week"] < 9).to_numpy()
    np.testing.assert_allclose(predicted(rows[past], y[past], rows[~past]), y[~past], atol=0.01)


def test_a_lone_series_needs_no_key_and_keeps_its_trend_and_season():
    week = np.arange(120)
    rows = pd.DataFrame({"week": week, "season": pd.Categorical((week % 4).astype(str))})
    truth = 0.5 * week + 10 * (week % 4 == 1)
    y, model = truth + np.random.default_rng(0).normal(0, 0.3, 120), LastValue(time="week")
    fitted = model.fit(Sample(rows[:100], y[:100]), FitContext("regression"))
    np.testing.assert_allclose(model.predict(fitted, rows[100:]), truth[100:], atol=0.6)


def test_rows_without_a_time_give_only_the_overall_mean():
    rows = pd.DataFrame({"shop": [1, 2], "week": np.nan})
    assert predicted(rows, np.array([1.0, 2]), rows) == pytest.approx([1.5, 1.5])


def test_a_time_far_ahead_goes_no_further_than_one_span():
    rows, model = pd.DataFrame({"week": np.arange(21)}), LastValue(time="week")
    fitted = model.fit(Sample(rows, 2.0 * np.arange(21)), FitContext("regression"))
    assert model.predict(fitted, pd.DataFrame({"week": [30, 9999]})) == pytest.approx(
        [60, 80], 0.01
    )
