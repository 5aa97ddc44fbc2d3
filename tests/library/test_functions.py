import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import root_mean_squared_error

import foldstack
from foldstack.api import Encoder
from support import competition, recipe, run, save


def test_a_path_a_dict_and_an_object_give_one_result(tmp_path):
    tables, values = competition(), recipe()
    runs = [
        run(save(tmp_path / "files", tables, values)),
        run(values, tables),
        run(foldstack.Recipe.model_validate(values), tmp_path / "files"),
    ]
    for other in runs[1:]:
        pd.testing.assert_frame_equal(other.submission, runs[0].submission)
    assert list(foldstack.runs().index) == [each.results["run"] for each in runs]


def test_a_run_gives_dataframes():
    tables = competition()
    done = run(
        recipe(models={"a<b>": {"use": "ridge", "search": {"trials": 3}}, "k": "knn"}), tables
    )
    truth = tables["train.csv"]["y"]
    assert done.score == pytest.approx(root_mean_squared_error(truth, done.oof["stack"]))
    assert done.scores.loc["k", "rmse"] == pytest.approx(
        root_mean_squared_error(truth, done.oof["k"])
    )
    assert done.trials("a<b>")["score"].is_monotonic_increasing
    assert done.test["stack"].to_numpy() == pytest.approx(done.submission["y"].to_numpy(), 1e-12)
    assert done.predict(tables["test.csv"])["y"].equals(done.test["stack"])
    assert "a&lt;b&gt;" in done._repr_html_()
    assert foldstack.Run(done.folder).score == done.score
    mean = foldstack.blend([done], "mean").submission["y"]
    assert mean.to_numpy() == pytest.approx(done.test[["a<b>", "k"]].mean(axis=1).to_numpy())


def test_a_class_defined_on_the_spot_runs_on_workers():
    class Doubled(Encoder):
        name = "doubled"

        def transform(self, state, rows):
            return {f"{name}_twice": 2 * rows[name] for name in self.columns}

    steps = [{"use": "target_mean", "columns": "city"}, Doubled(columns="a")]
    done = run(recipe(features=steps), competition(), jobs=2)
    assert "a_twice" in done.results["models"]["ridge"]["importance"]


def test_check_raises_every_mistake(forked_workers):
    broken = recipe(models={"m": "lihgtgbm"}, features=[{"use": "ordinal", "columns": "cty"}])
    both = r'(?s)"lightgbm".*"city"|"city".*"lightgbm"'
    with pytest.raises(foldstack.InputError, match=both):
        foldstack.check(broken, competition())
    with pytest.raises(foldstack.InputError, match=both):
        run(broken, competition(), jobs=2)
    assert foldstack.check(recipe("binary"), competition("binary")) == [
        'The positive class is "yes".'
    ]


def test_arrays_and_ranges_stand_for_lists():
    def submission(alphas, depths, columns):
        line = {"use": "estimator", "class": "sklearn.linear_model.RidgeCV"}
        search = {"sampler": "grid", "space": {"max_depth": depths}}
        models = {
            "line": line | {"params": {"alphas": alphas}},
            "tree": {"use": "decision_tree", "search": search},
        }
        steps = [{"use": "drop", "columns": columns}]
        return run(recipe(models=models, features=steps), competition()).submission

    pd.testing.assert_frame_equal(
        submission(np.logspace(0, 2, 3), range(2, 4), pd.Index(["b", "day"])),
        submission([1.0, 10.0, 100.0], [2, 3], ["b", "day"]),
    )


def test_an_object_that_no_recipe_file_can_hold_is_refused_before_training():
    bagging = {"use": "estimator", "class": "sklearn.ensemble.BaggingRegressor"}
    values = recipe(models={"m": bagging | {"params": {"estimator": Ridge()}}})
    with pytest.raises(foldstack.InputError, match=r"models\.m\.params\.estimator: .* a Ridge"):
        foldstack.check(values, competition())


def test_a_frame_whose_named_index_has_changed_is_read_again():
    tables, values = competition(), recipe(submission=None)
    for shift in (0, 5000):
        test = tables["test.csv"].set_index(tables["test.csv"]["id"] + shift).drop(columns="id")
        submission = run(values, tables | {"test.csv": test}).submission
        assert list(submission["id"].astype(int)) == list(test.index)


def test_a_table_that_is_no_frame_is_named():
    with pytest.raises(TypeError, match=r'data\["test.csv"\] must be a DataFrame'):
        run(recipe(), competition() | {"test.csv": np.zeros((3, 3))})
