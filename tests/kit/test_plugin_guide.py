"""Runs the examples in docs/plugins.md."""

import re
from pathlib import Path

from foldstack.recipe.source import RecipeSource
from foldstack.recipe.validation import validate
from foldstack.registry import KIND_WORDS, Registry

GUIDE = (Path(__file__).parents[2] / "docs" / "plugins.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", GUIDE, re.DOTALL)


def test_each_kind_has_an_example_that_keeps_the_contract():
    kinds = set()
    for code in blocks("python"):
        names = {"__name__": "guide"}
        exec(code, names)
        own = [each for each in names.values() if getattr(each, "__module__", "") == "guide"]
        for test in (each for each in own if each.__name__.startswith("test_")):
            test()
            kinds |= {each.kind for each in own if isinstance(each, type)}
    assert kinds == set(KIND_WORDS)


def test_the_recipe_finds_the_file_beside_it(tmp_path):
    (tmp_path / "mine.py").write_text(blocks("python")[0])
    checked = validate(RecipeSource.parse(blocks("yaml")[0], folder=tmp_path))
    assert not checked.mistakes.found
    assert checked.recipe.features[0].name == "text_length"
    assert not Registry().has("step", "text_length")
