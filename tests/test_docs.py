"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest

from foldstack.cli.arguments import parser
from foldstack.recipe.source import RecipeSource
from foldstack.recipe.validation import validate
from support import ROOT, cli

PAGES = [*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md")]
BARE = {"task": "regression", "target": "y", "metric": "rmse", "models": {"m": "ridge"}}


def blocks(page, *languages):
    found = re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)
    return [text for language, text in found if language in languages]


def test_the_tutorial_runs_from_top_to_bottom(forked_workers):
    page, answers = ROOT / "docs/tutorial.md", {}
    for line in "".join(blocks(page, "sh")).splitlines():
        answers[line] = answer = cli(*shlex.split(line)[1:])
        assert answer.status == 0, answer.err
        if line == "foldstack demo":
            path, [added] = Path("demo/demo.yaml"), blocks(page, "yaml")
            path.write_text(path.read_text().replace("models:\n", added))
    assert any("Fits: 5 computed" in answer.out for answer in answers.values())
    assert Path("again.csv").read_bytes() == Path("second/submission.csv").read_bytes()


def test_the_notebook_runs_from_top_to_bottom():
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    notebook = nbformat.read(ROOT / "docs/tutorial.ipynb", 4)
    nbclient.NotebookClient(notebook, timeout=300).execute()
    shown = [
        output["data"]
        for cell in notebook.cells
        for output in cell.get("outputs", [])
        if "data" in output
    ]
    assert "95% interval" in shown[0]["text/html"]
    assert any("'computed': 5" in each["text/plain"] for each in shown)


def test_the_python_page_runs(capsys):
    for code in blocks(ROOT / "docs/python.md", "python"):
        exec(code, {})
    assert 35 < float(capsys.readouterr().out.split()[0]) < 55


@pytest.mark.parametrize(
    "page", [p for p in PAGES if p.stem not in ("plugins", "reference")], ids=lambda p: p.name
)
def test_recipes_are_valid(page):
    for text in blocks(page, "yaml"):
        given = RecipeSource.parse(f"features:\n{text}" if text.startswith("- ") else text).values
        values = BARE | given | {"data": {"train": "train.csv", **given.get("data", {})}}
        assert not validate(RecipeSource(values)).mistakes.found, text


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_parse_and_links_lead_somewhere(page):
    for line in "".join(blocks(page, "sh", "console")).splitlines():
        if line.startswith("foldstack "):
            assert parser().parse_args(shlex.split(line.partition(" > ")[0], comments=True)[1:])
    for link in re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", page.read_text(encoding="utf-8")):
        assert (page.parent / link).exists(), link
