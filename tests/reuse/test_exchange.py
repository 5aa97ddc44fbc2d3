"""`export` and `import`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from reuse.projects import go, refusal, results, start, succeed
from support import competition, recipe, save

IMPORT = ("import", "--like", "out", "--oof", "oof.csv", "--test", "theirs.csv", "--out", "in")
METRIC = """
from foldstack.api import Metric, hookimpl

class Worst(Metric):
    name = "worst"
    greater_is_better = False

    def score(self, target, predicted):
        return abs(target.matrix - predicted).max()

@hookimpl
def foldstack_components():
    return [Worst]
"""


def exported(task="regression", **changes):
    start(task, **changes)
    go()
    succeed("export", "out", "--out", "sent")
    return pd.read_csv("sent/oof.csv"), pd.read_csv("sent/test_predictions.csv")


def receive(oof, test):
    save(Path(), {"oof.csv": oof, "theirs.csv": test})


@pytest.mark.parametrize(
    ("task", "changes"),
    [
        ("regression", {"holdout": 0.2}),
        ("regression", {"cv": {"use": "time_series", "time": "day", "folds": 4}}),
        ("regression", {"submission": {"columns": {"p": {"a": 0}, "q": {"a": 1}}}}),
        ("binary", {}),
        ("multiclass", {}),
    ],
)
def test_an_export_comes_back_in_any_order(task, changes):
    oof, test = exported(task, **changes)
    oof = oof.drop(columns="row").assign(fold=(7 - oof["fold"]).fillna(-1))
    receive(*(each.sample(frac=1, random_state=0).iloc[:, ::-1] for each in (oof, test)))
    succeed(*IMPORT)
    assert results("in")["score"] == pytest.approx(results()["score"], rel=1e-3)
    for name, model in results()["models"].items():
        assert results("in")["models"][name]["score"] == pytest.approx(model["score"])
    ours, theirs = (pd.read_csv(f"{out}/submission.csv") for out in ("out", "in"))
    pd.testing.assert_frame_equal(ours, theirs, atol=0.01)
    succeed("blend", "out", "in")


def test_a_teammate_can_run_on_exported_folds():
    named = {name: t.rename(columns={"id": "Key"}) for name, t in competition().items()}
    save(Path(), named)
    go(recipe(id="Key", seed=5))
    succeed("export", "out", "--out", ".")
    save(Path(), {"train.csv": named["train.csv"][::-1]})
    cv = {"use": "given", "file": "folds.csv"}
    go(recipe(id="Key", cv=cv, models={"knn": "knn"}), "theirs", "their_store")
    succeed("blend", "out", "theirs", "--out", "blend")
    assert results("blend")["models"]["knn"]["score"] == pytest.approx(results("theirs")["score"])


@pytest.mark.parametrize(
    "columns", [["mine"], ["mine:yes"], ["mine:no", "mine:yes"], ["yes", "no"]]
)
def test_two_classes_in_any_spelling(columns):
    def spelled(table):
        own = {c: 1 - table["trees"] if c.endswith("no") else table["trees"] for c in columns}
        return table.filter(["id", "fold"]).assign(**own)

    oof, test = exported("binary")
    receive(spelled(oof), spelled(test))
    succeed(*IMPORT)
    [model] = results("in")["models"].values()
    truth = competition("binary")["train.csv"]["y"] == "yes"
    assert model["score"] == pytest.approx(roc_auc_score(truth, oof["trees"]))


def test_a_dataframes_index_is_no_model():
    oof, test = exported()
    oof.to_csv("oof.csv")
    test.to_csv("theirs.csv")
    succeed(*IMPORT)
    assert list(results("in")["models"]) == ["ridge", "trees"]


def test_a_metric_from_a_plugin_file_can_be_loaded():
    Path("mine.py").write_text(METRIC)
    receive(*exported(plugins=["mine.py"], metric="worst", meta="mean"))
    assert "--plugins" in refusal(*IMPORT)
    succeed(*IMPORT, "--plugins", "mine.py")
    assert "Second less first" in succeed("compare", "out", "in", "--plugins", "mine.py").out


def test_refusals_give_the_reason():
    oof, test = exported("multiclass")
    wrong = [
        (oof[1:], test, 'lacks 1 of the run\'s, such as the id "1000"'),
        (pd.concat([oof, oof[:1]]), test, "repeat or are not in the run"),
        (oof, test.assign(id=test["id"] + 1), "theirs.csv has other rows"),
        (oof.assign(fold=np.roll(oof["fold"], 1)), test, "other folds"),
        (oof.drop(columns="fold"), test, 'needs a column "fold"'),
        (oof.drop(columns=["id", "row"]), test, "unique ids"),
        (oof.rename(columns={"trees:top": "trees:peak"}), test, "other classes"),
        (oof.drop(columns="trees:top"), test, "other classes"),
        (oof, test.drop(columns="trees:top"), "trees:top"),
        (oof[["id", "fold"]], test, "no column of predictions"),
        (oof.assign(**{"trees:top": 2}), test, "outside 0 to 1"),
        (oof.assign(**{"trees:top": "x"}), test, "not numeric"),
        (oof.assign(**{"trees:top": oof["trees:top"].shift()}), test, "NaN"),
    ]
    for their_oof, their_test, reason in wrong:
        receive(their_oof, their_test)
        assert reason in refusal(*IMPORT)
    assert not Path("in").exists()


def test_the_two_sides_of_a_mirrored_row_are_not_swapped():
    random = np.random.default_rng(0)
    games = pd.DataFrame({"wrank": random.normal(size=90) + 1, "lrank": random.normal(size=90)})
    data = {"train": "games.csv", "mirror": {"winner": "w*", "loser": "l*"}, "outcomes": []}
    save(Path(), {"games.csv": games})
    go(recipe("binary", id=None, submission=None, data=data, models={"m": "logistic"}))
    succeed("export", "out", "--out", "sent")
    shuffled = pd.read_csv("sent/oof.csv").sample(frac=1, random_state=0)
    command = ("import", "--like", "out", "--oof", "oof.csv", "--out", "in")
    save(Path(), {"oof.csv": shuffled})
    succeed(*command)
    assert results("in")["score"] == pytest.approx(results()["score"])
    save(Path(), {"oof.csv": shuffled.drop(columns="nth_copy")})
    assert "nth_copy" in refusal(*command)


def test_time_folds_with_another_gap_are_not_blended():
    start()
    for gap in (0, 9):
        go(recipe(cv={"use": "time_series", "time": "day", "folds": 3, "gap": gap}), f"gap{gap}")
    assert "another `gap`" in refusal("blend", "gap9", "gap0")
