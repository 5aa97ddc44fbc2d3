import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, cross_val_predict

from support import SMALL_BOOSTER, cli, competition, fresh_cli, recipe, save

PLUGINS = Path(__file__).with_name("my_plugins.py")
USING_THEM = {
    "features": [{"use": "drop", "columns": "day"}, {"use": "length", "columns": "city"}],
    "models": {"mine": "least_squares", "trees": SMALL_BOOSTER},
    "meta": "highest",
}


def installed(site, source, name="outside"):
    """What pip leaves of a package with an entry point. Returns the environment that sees it."""
    info = site / f"{name}-1.0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[foldstack]\n{name} = {name}\n")
    (site / f"{name}.py").write_text(source)
    paths = [str(site), *filter(None, [os.environ.get("PYTHONPATH")])]
    return os.environ | {"PYTHONPATH": os.pathsep.join(paths)}


@pytest.mark.parametrize("way", ["package", "file"])
def test_outside_plugins_run_on_two_workers(way, tmp_path):
    tables = competition()
    tables["train.csv"] = train = tables["train.csv"].replace({"Rome": "Roma Capitale"})
    path = save(
        tmp_path / "work", tables, recipe(**USING_THEM, plugins=["./mine.py"] * (way == "file"))
    )
    shutil.copy(PLUGINS, path.with_name("mine.py"))
    env = installed(tmp_path / "site", PLUGINS.read_text()) if way == "package" else None

    answer = fresh_cli("run", path, "--out", "out", "--jobs", 2, env=env)

    assert answer.status == 0, answer.err
    assert ("Loading the plugin file" in answer.err) == (way == "file")
    oof = pd.read_parquet("out/oof.parquet")
    X = train[["a", "b", "user"]].assign(city=train["city"].str.len())
    folds = KFold(3, shuffle=True, random_state=0)
    expected = cross_val_predict(LinearRegression(), X, train["y"], cv=folds)
    np.testing.assert_allclose(oof["mine"], expected, atol=1e-5)
    np.testing.assert_array_equal(oof["stack"], oof[["mine", "trees"]].max(axis=1))


def test_a_file_that_the_recipe_does_not_list_is_not_loaded(tmp_path):
    path = save(tmp_path, competition(), recipe(**USING_THEM))
    shutil.copy(PLUGINS, tmp_path / "mine.py")
    answer = cli("check", path)
    assert answer.status == 2
    assert 'no model "least_squares"' in answer.err


def test_two_plugins_of_one_name_are_both_named(tmp_path):
    (tmp_path / "one.py").write_text(PLUGINS.read_text())
    (tmp_path / "two.py").write_text(PLUGINS.read_text() + "# a copy\n")
    answer = cli("check", save(tmp_path, competition(), recipe(plugins=["one.py", "two.py"])))
    assert answer.status == 2
    assert all(word in answer.err.splitlines()[-1] for word in ("one.py", "two.py", '"length"'))


def test_a_file_that_fails_to_import_is_named(tmp_path):
    (tmp_path / "mine.py").write_text("import no_such_library\n")
    answer = cli("check", save(tmp_path, competition(), recipe(plugins=["mine.py"])))
    assert answer.status == 2
    assert "mine.py failed to import" in answer.err
    assert "no_such_library" in answer.err


def test_a_package_that_fails_to_import_is_named(tmp_path):
    answer = fresh_cli("plugins", env=installed(tmp_path / "site", "1 / 0", "broken"))
    assert answer.status == 2
    assert '"broken" failed to import' in answer.err
    assert "Traceback" not in answer.err
