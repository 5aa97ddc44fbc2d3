"""An edit computes what depends on it, and nothing else. A dry run says so beforehand."""

import importlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from foldstack.api import Model
from foldstack.store import provenance
from foldstack.store.keys import key_of
from foldstack.store.pickling import copied
from reuse.projects import (
    PLUGIN,
    TARGET_MEAN,
    dry_run,
    entries,
    go,
    results,
    searched,
    start,
    submission,
)
from support import SMALL_BOOSTER, cli, command, competition, fresh_cli, recipe, run, save

NOTHING = "nothing to compute."
MODELS = recipe()["models"]
SCRIPT = (
    "import sys, foldstack",
    "foldstack.run('recipe.yaml', out='out', jobs=1, plugins=[Shrunk])",
)
STIFF_RIDGE = {"use": "ridge", "params": {"alpha": 7}}
REFITTED = {**SMALL_BOOSTER, "refit": True}


def test_an_unchanged_rerun_stores_nothing_new():
    start(features=[TARGET_MEAN], holdout=0.2, models={**MODELS, "tuned": searched(5)})
    assert go() == 3 + 3 + 15
    before = {path: path.stat().st_ino for path in entries()}
    assert set(dry_run().values()) == {NOTHING}
    assert go(out="again") == 0
    assert results("again")["fits"]["reused"] == 21
    assert submission("again") == submission()
    assert set(entries()) == set(before)
    # The note that this recipe has been fitted is the only entry that is written again.
    assert sum(path.stat().st_ino != inode for path, inode in before.items()) <= 1


def test_names_and_places_do_not_count(monkeypatch):
    Path("here").mkdir()
    monkeypatch.chdir("here")
    start()
    go()
    monkeypatch.chdir("..")
    monkeypatch.chdir(shutil.move("here", "there"))
    Path("train.csv").rename("renamed.csv")
    models = {"linear": MODELS["ridge"], "booster": SMALL_BOOSTER}
    values = recipe(models=models, data={"train": "renamed.csv", "test": "test.csv"})
    assert go(values, "again") == 0
    assert list(results("again")["models"]) == ["linear", "booster"]
    assert submission("again") == submission()


@pytest.mark.parametrize(
    ("change", "fits", "reason"),
    [
        ({"models": {**MODELS, "knn": "knn"}}, {"knn": 3}, "no run in the ledger"),
        ({"models": {**MODELS, "ridge": STIFF_RIDGE}}, {"ridge": 3}, "settings"),
        ({"models": {**MODELS, "trees": REFITTED}}, {"trees": 1}, "not in the store"),
        ({"features": [TARGET_MEAN]}, {"ridge": 3, "trees": 3}, "feature steps"),
        ({"cv": {"use": "kfold", "folds": 4}}, {"ridge": 4, "trees": 4}, "folds"),
        ({"meta": "mean"}, {}, ""),
        ({"metric": "mae", "postprocess": ["clip"]}, {}, ""),
    ],
)
def test_a_recipe_edit_computes_what_the_dry_run_says(change, fits, reason):
    start()
    go()
    said = dry_run(recipe(**change))
    assert {name for name, line in said.items() if line != NOTHING} == set(fits)
    for name, count in fits.items():
        assert said[name].startswith(f"{count} fit") and reason in said[name]
    assert go() == sum(fits.values())


def test_new_test_rows_need_no_fit_and_new_training_rows_need_all():
    start(features=[TARGET_MEAN])
    go()
    tables, before = competition(), submission()
    save(Path(), {"test.csv": tables["test.csv"].assign(a=0.5)})
    assert all("new rows to predict" in line for line in dry_run().values())
    assert go() == 0
    assert submission() != before
    save(Path(), {"train.csv": tables["train.csv"].assign(a=lambda t: t.a.mask(t.index == 7, 0))})
    assert all("change in: data" in line for line in dry_run().values())
    assert go() == 6


@pytest.mark.parametrize("sampler", ["tpe", "random"])
def test_raising_trials_from_20_to_50_runs_30(sampler):
    start(cv={"use": "holdout"}, models={"trees": searched(20, sampler=sampler)})
    assert go() == 20
    first = results()["models"]["trees"]["trials"]
    more = recipe(cv={"use": "holdout"}, models={"trees": searched(50, sampler=sampler)})
    assert "these trials are new" in dry_run(more)["trees"]
    assert go() == 30
    assert all(trial in results()["models"]["trees"]["trials"] for trial in first)


def test_a_plugin_edit_refits_only_its_model():
    Path("mine.py").write_text(PLUGIN)
    start(plugins=["mine.py"], models={**MODELS, "mine": "shrunk"})
    go()
    Path("mine.py").write_text(PLUGIN.replace("0.9", "0.5"))
    assert "plugin source" in dry_run()["mine"]
    assert go() == 3
    Path("mine.py").write_text(PLUGIN)
    assert go() == 0


def test_an_edit_to_a_module_that_a_plugin_imports_is_never_missed(monkeypatch, request):
    Path("lib").mkdir()
    Path("lib/my_factors.py").write_text("SHRINK = 0.9")
    Path("mine.py").write_text(PLUGIN.replace("SHRINK = 0.9", "from my_factors import SHRINK"))
    monkeypatch.syspath_prepend("lib")
    request.addfinalizer(lambda: sys.modules.pop("my_factors"))
    start(plugins=["mine.py"], models={"mine": "shrunk"})
    go()
    Path("lib/my_factors.py").write_text("SHRINK = 0.25")
    stale = cli("run", "recipe.yaml", "--jobs", 1)
    assert stale.status == 1 and "Restart Python" in stale.err
    importlib.reload(sys.modules["my_factors"])
    for name in [name for name in sys.modules if name.startswith("foldstack_local_")]:
        monkeypatch.delitem(sys.modules, name)
    assert go(out="again") == 3
    assert submission("again") != submission()


def test_a_library_version_refits_only_the_models_that_use_it(monkeypatch):
    start()
    go()
    real = provenance._version
    monkeypatch.setattr(provenance, "_version", lambda n: "99" if n == "lightgbm" else real(n))
    said = dry_run()
    assert said["ridge"] == NOTHING and "library versions" in said["trees"]
    assert go() == 3


def test_a_notebook_class_is_known_by_its_code_and_the_values_that_it_reads():
    def cell(level):
        class Flat(Model):
            name = "flat"

            def fit(self, train, context):
                return level[0]

            def predict(self, fitted, X):
                return np.full(len(X), fitted)

        return Flat

    def outcome(plugin):
        done = run(recipe(models={"flat": "flat"}), competition(), plugins=[plugin])
        return done.results["fits"]["computed"], done.submission["y"][0]

    level = [1.0]
    flat = cell(level)
    assert outcome(flat) == (3, 1)
    assert outcome(flat) == (0, 1)
    assert outcome(cell([1.0])) == (0, 1)
    level[0] = 2.0
    assert outcome(flat) == (3, 2)


CELL = """
from dataclasses import dataclass
from pydantic import BaseModel
from foldstack.api import Model

class Setting(BaseModel):
    level: float = 1.0

@dataclass
class Fitted:
    level: float

class Flat(Model):
    name = "flat"
    shift: float = 0.5

    def fit(self, train: "Sample", context) -> Fitted:
        return Fitted(Setting().level + self.shift)

    def predict(self, fitted, X):
        return [fitted.level] * len(X)
"""


def test_a_notebook_class_may_have_annotations_and_move():
    def outcome(code):
        exec(code, cell := {"__name__": "__main__"})
        done = run(recipe(models={"flat": "flat"}), competition(), plugins=[cell["Flat"]])
        return done.results["fits"]["computed"], done.submission["y"][0]

    assert outcome(CELL) == (3, 1.5)
    exec(CELL.replace("0.5", "0.75"), cell := {"__name__": "__main__"})
    twice = [run(recipe(models={"m": cell["Flat"]()}), competition()) for _ in range(2)]
    assert [done.results["fits"]["computed"] for done in twice] == [3, 0]
    assert outcome(f"# A comment.\n{CELL}") == (0, 1.5)
    assert outcome(CELL.replace("0.5", "0.25")) == (3, 1.25)
    assert outcome(CELL.replace("1.0", "2.0")) == (3, 2.5)


def test_a_scripts_class_is_reused_by_the_next_process_if_it_reads_the_same_values():
    def outcome(script, shrink):
        Path(script).write_text(PLUGIN.replace("0.9", "float(sys.argv[1])").join(SCRIPT))
        subprocess.run([sys.executable, script, shrink], check=True)
        return results()["fits"]["computed"]

    start(models={"mine": "shrunk"})
    assert [outcome("a.py", "0.9"), outcome("b.py", "0.9"), outcome("b.py", "0.5")] == [3, 0, 3]


def test_a_scripts_class_is_fitted_again_when_a_helper_that_it_imports_changes():
    def outcome(shrink):
        Path("helpers.py").write_text(f"def shrink():\n    return {shrink}\n")
        subprocess.run([sys.executable, "-B", "a.py"], check=True)
        return results()["fits"]["computed"]

    start(models={"mine": "shrunk"})
    plugin = PLUGIN.replace("SHRINK = 0.9", "from helpers import shrink")
    Path("a.py").write_text(plugin.replace("SHRINK", "shrink()").join(SCRIPT))
    assert [outcome(0.9), outcome(0.9), outcome(0.5)] == [3, 0, 3]


def test_keys_tell_apart_what_repr_does_not():
    from sklearn.linear_model import Ridge

    one, other = np.zeros(2000), np.zeros(2000)
    other[1000] = 1
    assert repr(Ridge(alpha=one)) == repr(Ridge(alpha=other))
    assert key_of(Ridge(alpha=one)) != key_of(Ridge(alpha=other))
    assert key_of(lambda x: x + 1) == key_of(lambda x: x + 1) != key_of(lambda x: x + 2)
    assert len({key_of(each) for each in (1, 1.0, "1", True, [1], [[1]], None)}) == 7


def test_without_kept_models_a_rerun_still_fits_nothing():
    models = {**MODELS, "tuned": searched(3), "stops": "lightgbm"}
    start(keep_models=False, features=[TARGET_MEAN], models=models)
    go()
    assert set(dry_run().values()) == {NOTHING}
    assert go() == 0
    said = dry_run(recipe(features=[TARGET_MEAN], models=models))
    assert all(line.startswith("3 fits") and "fitted models" in line for line in said.values())
    assert go(out="kept") == 12
    assert submission("kept") == submission()


def test_two_runs_share_a_store_at_once():
    start(features=[TARGET_MEAN], models={**MODELS, "tuned": searched(12)})
    both = [
        subprocess.Popen(command("run", "recipe.yaml", "--jobs", 1, "--out", out)) for out in "ab"
    ]
    assert [each.wait(300) for each in both] == [0, 0]
    go(cache="alone")
    assert submission("a") == submission("b") == submission()
    assert len(list(Path(".foldstack/runs").iterdir())) == 2
    assert go() == 0


@pytest.mark.parametrize("between", ["predict", "a check of its pickling"])
def test_a_notebook_class_goes_on_reading_the_notebooks_globals(between):
    code = CELL.replace("Setting().level + self.shift", "LEVEL")
    exec(code, cell := {"__name__": "__main__", "LEVEL": 1.0})
    tables, values = competition(), recipe(models={"flat": "flat"})
    first = run(values, tables, plugins=[cell["Flat"]])
    if between == "predict":
        first.predict(tables["test.csv"])
    else:
        copied(cell["Flat"]())
    cell["LEVEL"] = 2.0
    assert run(values, tables, plugins=[cell["Flat"]]).submission["y"][0] == 2
    assert first.predict(tables["test.csv"])["y"][0] == 1


def test_an_edit_of_an_editable_package_refits_and_is_named_by_predict(tmp_path):
    (info := tmp_path / "site/ideas-1.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: ideas\nVersion: 1\n")
    (info / "direct_url.json").write_text('{"url": "file:///", "dir_info": {"editable": true}}')
    env = os.environ | {"PYTHONPATH": str(info.parent), "PYTHONDONTWRITEBYTECODE": "1"}
    Path("mine.py").write_text(PLUGIN.replace("SHRINK = 0.9", "from ideas import SHRINK"))
    save(Path(), competition(), recipe(plugins="mine.py", models={"mine": "shrunk"}))
    for out, shrink in (("first", 0.9), ("out", 0.5)):
        (info.parent / "ideas.py").write_text(f"SHRINK = {shrink}")
        fresh_cli("run", "recipe.yaml", "--jobs", 1, "--out", out, env=env)
        assert results(out)["fits"]["computed"] == 3
    for out in ("first", "out"):
        answer = fresh_cli("predict", out, "--test", "test.csv", "--out", "new.csv", env=env)
        assert ("the code of ideas has changed" in answer.err) == (out == "first"), answer.err
