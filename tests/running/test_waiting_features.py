"""Under a budget, a large table's later feature sets are built only in their models' turn."""

import pandas as pd
import pytest

from foldstack.api import InputError
from support import competition, recipe, run, save

pytestmark = pytest.mark.usefixtures("forked_workers")

SLOW = """
import time
from foldstack.api import Step, hookimpl

class Slow(Step):
    name = "slow"

    def transform(self, state, rows):
        time.sleep(10_000 * (len(rows) > 20))
        return {}

@hookimpl
def foldstack_components():
    return [Slow]
"""


@pytest.fixture(autouse=True)
def _every_table_is_large(monkeypatch):
    monkeypatch.setattr("foldstack.running.feature_trial.LARGE_CELLS", 0)
    monkeypatch.setattr("foldstack.running.feature_trial.REHEARSED_ROWS", 20)


def with_later(steps, **changes):
    models = {"first": "ridge", "later": {"use": "ridge", "features": "own"}}
    return recipe(feature_sets={"own": steps}, models=models, meta="mean") | changes


def test_a_step_that_never_ends_costs_only_its_own_model(tmp_path):
    (tmp_path / "slow.py").write_text(SLOW)
    path = save(tmp_path, competition(), with_later(["slow"], plugins="slow.py"))
    assert list(run(path, time=12, jobs=2).results["models"]) == ["first"]


def test_what_has_waited_gives_the_same_submission_and_notes():
    steps = [
        {"use": "formula", "define": {"c": "a / (user - 3)"}},
        {"use": "count", "columns": ["user"], "include_test": True, "keep": True},
        {"use": "clusters", "columns": ["a", "b"], "count": 3},
        {"use": "target_mean", "columns": ["city"]},
    ]
    values = with_later(steps, holdout=0.2)
    values["models"]["last"] = {
        "use": "lightgbm",
        "params": {"n_estimators": 3},
        "boost_from": "later",
    }
    timed, plain = run(values, competition(), time=300, cache="own"), run(values, competition())
    pd.testing.assert_frame_equal(timed.submission, plain.submission)
    assert sorted(timed.results["notes"]) == sorted(plain.results["notes"])
    assert any('"c" is infinite' in note for note in timed.results["notes"])


def test_a_wrong_column_in_a_later_set_is_still_found_before_any_fit(monkeypatch):
    monkeypatch.setattr("foldstack.running.run.within_budget", None)
    with pytest.raises(InputError, match=r'own\.0\.columns.*There is no column "town"'):
        run(with_later([{"use": "target_mean", "columns": ["town"]}]), competition(), time=300)


def test_a_step_that_needs_more_rows_than_are_rehearsed_is_no_mistake():
    step = {"use": "transformer", "class": "sklearn.decomposition.PCA", "columns": ["n*"]}
    numbers = {"use": "formula", "define": {f"n{n}": f"sin({n} * a + b)" for n in range(30)}}
    values = with_later([numbers, step | {"params": {"n_components": 25}}])
    assert list(run(values, competition(), time=300).results["models"]) == ["first", "later"]
