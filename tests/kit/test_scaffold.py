import subprocess
import sys
import tomllib
from importlib import import_module

import pytest

from foldstack.errors import InputError
from foldstack.kit.scaffold import new_plugin
from foldstack.registry import Registry


def test_a_new_package_passes_its_own_tests(tmp_path):
    new_plugin(folder := tmp_path / "deep" / "My ideas-2")
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert "3 passed" in result.stdout, result.stdout


def test_packages_clash_neither_with_each_other_nor_with_built_ins(tmp_path, monkeypatch):
    folders = ["plugins", "pandas", "class", "1st", "模型", "插件", "..."]
    classes, distributions = [], set()
    for name in folders:
        new_plugin(tmp_path / name)
        project = tomllib.loads((tmp_path / name / "pyproject.toml").read_text())["project"]
        [module] = project["entry-points"]["foldstack"].values()
        monkeypatch.syspath_prepend(tmp_path / name / "src")
        classes += import_module(module).foldstack_components()
        distributions.add(project["name"])
    assert len(distributions) == len(folders)
    assert len(Registry(classes).classes) == len(Registry().classes) + 2 * len(folders)


def test_nothing_is_overwritten(tmp_path):
    (notes := tmp_path / "README.md").write_text("mine")
    for taken in (tmp_path, notes):
        with pytest.raises(InputError, match="not an empty folder"):
            new_plugin(taken)
    with pytest.raises(InputError, match="Cannot write"):
        new_plugin(notes / "inside")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_the_current_folder_will_do_if_it_is_empty(tmp_path, monkeypatch):
    (folder := tmp_path / "ideas").mkdir()
    monkeypatch.chdir(folder)
    new_plugin(folder.relative_to(folder))
    assert "ideas_encoder" in (folder / "README.md").read_text()
