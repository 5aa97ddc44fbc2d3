"""A recipe runs no code but its plugin files, and writes only to the run's folder and the store."""

import pickle
import sys
from pathlib import Path

import pytest

from faults.cases import attempt, quick, refusal, submitted
from foldstack.recipe.source import to_yaml
from support import cli, competition

LEAVES_A_MARK = "open('mark', 'w').close()"


@pytest.fixture(autouse=True)
def _nothing_else_is_written(tmp_path, monkeypatch, _in_an_empty_folder):
    (tmp_path / "beside.py").write_text(LEAVES_A_MARK)
    monkeypatch.syspath_prepend(tmp_path)
    yield
    expected = {"beside.py", "recipe.yaml", "out", ".foldstack", *competition()}
    assert {path.name for path in tmp_path.iterdir()} <= expected
    assert "beside" not in sys.modules


def model(use, **fields):
    return {"models": {"m": {"use": use, **fields}}}


def transformer(name, **params):
    return {"features": [{"use": "transformer", "columns": "a", "class": name, "params": params}]}


@pytest.mark.parametrize(
    "changes",
    [
        {"features": [{"use": "formula", "define": {"r": LEAVES_A_MARK}}]},
        {"data": {"train": "train.csv", "where": "__import__('beside')"}},
        {"data": {"train": "train.csv", "derive": {"r": "a.to_csv('mark')"}}},
        model("beside.Thing"),
        model("estimator", **{"class": "beside.Thing"}),
        model("estimator", **{"class": "pathlib.Path"}),
        model("estimator", **{"class": "sklearn.pipeline.Pipeline"}, params={"memory": "mark"}),
        model("estimator", **{"class": "catboost.CatBoostRegressor"}, params={"train_dir": "mark"}),
        model("lightgbm", params={"output_model": "mark", "snapshot_freq": 1}),
        model("lightgbm", params={"metric": "l2 output_model=mark"}),
        model("lightgbm", search={"space": {"forcedsplits_filename": ["beside.py"]}}),
        model("catboost", params={"save_snapshot": True, "snapshot_file": "mark"}),
        transformer("beside.Thing"),
        transformer("sklearn.preprocessing.FunctionTransformer", func="beside.run"),
        transformer("sklearn.feature_extraction.text.CountVectorizer", input="filename"),
        {"submission": {"file": "mark"}},
    ],
    ids=lambda changes: repr(changes)[-50:],
)
def test_a_recipe_that_reaches_out_is_refused(changes):
    assert "recipe.yaml:" in refusal(competition(), quick(**changes))


@pytest.mark.parametrize(
    "tagged", ["!!python/object/apply:open [mark, w]", "!!python/module:beside ''", "!include x"]
)
def test_yaml_tags(tagged):
    assert "not valid YAML" in refusal(competition(), f"{to_yaml(quick())}seed: {tagged}\n")


def test_names_never_become_paths():
    models = {"../mark": "ridge", "mark": {"use": "catboost", "params": {"iterations": 2}}}
    submission = {"columns": {"../../mark": {"a": 1}}}
    found, _ = submitted(competition(), quick(models=models, submission=submission))
    assert list(found) == ["id", "../../mark"]


@pytest.mark.parametrize("command", ["run", "check", "plugins", "schema"])
def test_plugin_files_are_announced(command):
    attempt(competition(), quick(plugins="beside.py"))
    Path("mark").unlink(missing_ok=True)
    assert cli(command, "recipe.yaml").err.startswith("Loading the plugin file beside.py")


class Marker:
    def __reduce__(self):
        return exec, (LEAVES_A_MARK,)


def test_tables_and_imported_predictions_are_never_unpickled():
    submitted(competition(), quick())
    Path("out/theirs.pkl").write_bytes(pickle.dumps(Marker()))
    assert cli("import", "--like", "out", "--oof", "out/theirs.pkl").status == 2
    assert attempt({}, quick(data={"train": "out/theirs.pkl"})).status == 2
