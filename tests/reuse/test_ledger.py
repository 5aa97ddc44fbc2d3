"""`runs`, `compare`, `blend` and `store`."""

import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from reuse.projects import (
    dry_run,
    entries,
    go,
    predicted,
    refusal,
    results,
    start,
    submission,
    succeed,
)
from support import SMALL_BOOSTER, cli, competition, recipe, save

RIDGE, TREES = {"ridge": "ridge"}, {"trees": SMALL_BOOSTER}


def as_json(*arguments):
    return json.loads(succeed(*arguments, "--json").out)


def two_runs(task="regression", **changes):
    start(task)
    go(recipe(task, models=RIDGE, **changes), "a")
    go(recipe(task, models=TREES, **changes), "b")
    return results("a")["run"], results("b")["run"]


def test_runs_lists_scores_and_takes_the_leaderboards():
    first, second = two_runs()
    succeed("runs", "--leaderboard", "a", "-0.25")
    listed = as_json("runs")
    assert [(run["run"], run["name"], run["leaderboard"]) for run in listed] == [
        (first, "recipe.yaml", -0.25),
        (second, "recipe.yaml", None),
    ]
    assert all(listed[1][key] == results("b")[key] for key in ("metric", "score", "seconds"))
    assert first in succeed("runs").out
    assert "number" in refusal("runs", "--leaderboard", first, "nan")
    assert "Several runs" in refusal("runs", "--forget", "-")
    assert [run["run"] for run in as_json("runs", "--forget", first)] == [second]


@pytest.mark.parametrize("content", ["", '{"format": 1}', '{"format": 999}'])
def test_one_unreadable_record_hides_no_other(content):
    first, second = two_runs()
    Path(f".foldstack/runs/{first}.json").write_text(content)
    listed = succeed("runs")
    assert second in listed.out and first in listed.err
    assert dry_run() == {"trees": "nothing to compute."}
    assert first in refusal("store", "--prune")
    succeed("runs", "--forget", first)
    succeed("store", "--prune")


def test_compare_gives_the_changes_and_the_paired_difference():
    first, second = two_runs(metric="mae")
    found = as_json("compare", first, second)
    assert {"key": "models.ridge.use", "first": "ridge", "second": None} in found["changes"]
    assert all(change["key"].startswith("models.") for change in found["changes"])
    truth = competition()["train.csv"]["y"]
    a, b = ((pd.read_parquet(f"{out}/oof.parquet")["stack"] - truth).abs() for out in "ab")
    assert found["difference"] == pytest.approx((b - a).mean())
    assert np.ptp(found["interval"]) == pytest.approx(2 * 1.96 * (b - a).sem(), rel=0.25)
    assert found["better"] == "first"
    assert "The second is better" in succeed("compare", "b", "a").out
    assert as_json("compare", "a", "a")["interval"] == [0, 0]


def test_compare_pairs_only_the_same_rows():
    two_runs()
    go(recipe(data={**recipe()["data"], "where": "a > -1"}), "fewer")
    found = as_json("compare", "a", "fewer")
    assert found["difference"] is None and "other rows" in found["unpaired"]


@pytest.mark.parametrize(
    ("task", "changes", "meta"),
    [
        ("regression", {"holdout": 0.2}, "hill_climb"),
        ("regression", {"cv": {"use": "time_series", "time": "day", "folds": 4}}, "ridge"),
        ("regression", {"submission": {"columns": {"p": {"a": 0}, "q": {"a": 1}}}}, "nnls"),
        ("binary", {"metric": "f1", "postprocess": ["threshold"]}, "logistic"),
        ("multiclass", {"cv": {"use": "group_kfold", "group": "user"}}, "nnls"),
    ],
)
def test_a_blend_equals_one_recipe_with_both_models(task, changes, meta):
    runs = two_runs(task, **changes)
    go(recipe(task, meta=meta, **changes), "both")
    for folder in ("a", "b", ".foldstack/entries"):
        shutil.rmtree(folder)
    Path("train.csv").unlink()
    blend = as_json("blend", *runs, "--meta", meta, "--out", "blend")
    assert blend["fits"]["computed"] == 0
    for key in ("score", "holdout", "interval"):
        assert blend[key] == pytest.approx(results("both")[key])
    pd.testing.assert_frame_equal(*(pd.read_csv(f"{o}/submission.csv") for o in ("blend", "both")))


def test_a_blend_that_only_new_fits_could_score_honestly_is_refused():
    runs = two_runs(cv={"use": "group_kfold", "group": "city"})
    answer = cli("blend", *runs, "--meta", "linear")
    assert answer.status == 2
    assert "hill_climb" in answer.err


def test_a_blend_is_not_scored_on_what_it_learned_from():
    two_runs()
    blend = as_json("blend", "a", "b", "--meta", "{use: knn, params: {n_neighbors: 1}}")
    assert blend["score"] > results("a")["score"]


def test_a_blend_picks_models_and_counts_each_once():
    two_runs()
    go(recipe(models={"ridge": {"use": "ridge", "params": {"alpha": 9}}, **TREES}), "c")
    assert list(as_json("blend", "a", "b", "c", "--out", "d")["models"]) == [
        "a/ridge",
        "trees",
        "c/ridge",
    ]
    assert list(as_json("blend", "d:a/ridge", "c:stack")["models"]) == ["a/ridge", "c/stack"]
    assert 'Did you mean "trees"' in refusal("blend", "a", "c:tree")
    assert "its own inputs" in refusal("blend", "a", "b", "--out", "b")


def test_a_blend_matches_test_rows_by_id():
    two_runs()
    succeed("blend", "a", "b", "--meta", "mean", "--out", "straight")
    save(Path(), {"sample.csv": competition()["sample.csv"][::-1]})
    go(out="b")
    succeed("blend", "a", "b", "--meta", "mean", "--out", "crossed")
    assert submission("crossed") == submission("straight")


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"seed": 1}, "other folds"),
        ({"holdout": 0.2}, "other folds"),
        ({"data": {**recipe()["data"], "where": "a > -1"}}, "other rows"),
        ({"target": "b", "submission": None}, "another target"),
        ({"data": {"train": "train.csv"}, "submission": None}, "no test predictions"),
    ],
)
def test_a_blend_refuses_what_does_not_match(change, reason):
    start(models=RIDGE)
    go(out="a")
    go(recipe(models=RIDGE, **change), "b")
    assert reason in refusal("blend", "a", "b")


def test_pruning_breaks_no_kept_run():
    first, second = two_runs()
    size = as_json("store")
    files = [path for path in Path(".foldstack").rglob("*") if path.is_file()]
    assert size["total"] == sum(path.stat().st_size for path in files)
    succeed("store", "--prune")
    assert go(recipe(models=RIDGE), "a") == go(recipe(models=TREES), "b") == 0
    assert as_json("store", "--keep", 1)["freed"] > 0
    assert dry_run(recipe())["ridge"].startswith("3 fits")
    assert go(recipe(models=TREES), "b") == 0
    succeed("store", "--keep", 0)
    assert not entries()
    assert predicted("a") == submission("a")
    succeed("blend", first, second)


def test_pruning_frees_a_forgotten_run():
    _, second = two_runs()
    succeed("runs", "--forget", second)
    shutil.rmtree("b")
    before = as_json("store")["total"]
    after = as_json("store", "--prune")
    assert after["freed"] == before - after["total"] > 0
    assert go(out="b") == 3


def test_everything_stored_has_a_format_number():
    start(holdout=0.2)
    go()
    numbers = [json.loads(path.read_bytes())["format"] for path in Path().rglob("*.json")]
    numbers += [
        int(pq.read_schema(p).metadata[b"foldstack_format"]) for p in Path().rglob("*.parquet")
    ]
    for path in entries():
        with zipfile.ZipFile(path) as archive:
            numbers.append(json.loads(archive.read("about.json"))["format"])
    assert set(numbers) == {1}
    Path("out/results.json").write_text(json.dumps(results() | {"format": 2}))
    assert "Upgrade foldstack" in refusal("blend", "out")


def test_pruning_spares_files_that_the_store_did_not_write():
    start()
    go(cache=".")
    Path("files/notes.csv").write_text("mine")
    succeed("store", "--prune", "--keep", 0, "--cache", ".")
    assert (Path("files/notes.csv").read_text(), entries(".")) == ("mine", [])
