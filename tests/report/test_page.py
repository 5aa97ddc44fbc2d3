"""What the page says, and how large it gets."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import confusion_matrix, roc_auc_score

import support
from foldstack.report import render_report
from report.runs import METRICS, figures, made_up_run, stacked

LIMIT = 5_000_000
every_task = pytest.mark.parametrize("task", METRICS)


def test_class_figures_show_the_weighted_training_and_holdout_rows():
    run = made_up_run("binary")
    weights = np.arange(len(run.target)) % 3.0
    run = replace(run, target=replace(run.target, weights=weights))
    training = np.setdiff1d(np.arange(len(weights)), run.holdout_rows)
    drawn = figures(render_report(run))
    for name, rows, shares in (
        ("training", training, run.out_of_fold.columns["stack"][training, 0]),
        ("holdout", run.holdout_rows, run.holdout.final[:, 0]),
    ):
        actual = run.target.values[rows]
        area = roc_auc_score(actual, shares, sample_weight=weights[rows])
        assert f"{name}, AUC {area:.4f}" in [trace["name"] for trace in drawn["ROC"]["data"]]
        counts = confusion_matrix(actual, shares > 0.5, sample_weight=weights[rows])
        assert drawn[f"Confusion matrix, {name}"]["data"][0]["text"] == counts.tolist()


def test_each_class_gets_its_own_curve():
    run = made_up_run("multiclass")
    actual = run.target.values[run.holdout_rows]
    names = [trace["name"] for trace in figures(render_report(run))["ROC, holdout"]["data"][1:]]
    assert names == [
        f"{name}, AUC {roc_auc_score(actual == code, run.holdout.final[:, code]):.4f}"
        for code, name in enumerate("abcd")
    ]


def test_residuals_are_actual_minus_predicted():
    run = made_up_run("regression")
    run = replace(run, holdout=stacked({"stack": run.target.values[run.holdout_rows, None] - 3}))
    holdout = figures(render_report(run))["Residuals"]["data"][1]
    assert holdout["x"][np.argmax(holdout["y"])] == pytest.approx(3, abs=0.2)


def test_errors_are_correlated_with_the_best_model_first():
    run = made_up_run("regression")
    best_first = ["linear", "forest", "catboost", "lightgbm"]
    errors = np.array(
        [run.out_of_fold.columns[name][:, 0] - run.target.values for name in best_first]
    )
    drawn = figures(render_report(run))["How alike the errors are"]
    assert drawn["layout"]["yaxis"]["ticktext"] == best_first
    expected = np.corrcoef(np.delete(errors, run.holdout_rows, axis=1))
    np.testing.assert_allclose(drawn["data"][0]["z"], expected, atol=1e-6)


@pytest.mark.parametrize(("task", "best"), [("binary", max), ("regression", min)])
def test_search_history_follows_the_metric(task, best):
    tried, so_far = figures(render_report(made_up_run(task)))["History: linear"]["data"]
    assert tried["x"] == list(range(30))
    assert so_far["y"] == [best(tried["y"][: n + 1]) for n in range(30)]


@every_task
@pytest.mark.parametrize("unknown", [None, float("nan")])
def test_a_run_without_scores_or_optional_keys(task, unknown):
    run = made_up_run(task)
    blank = {"score": unknown, "holdout": unknown, "folds": [unknown] * 2, "also": {}}
    models = {name: blank | {"use": "x", "level": 1, "params": {}} for name in ("forest", "linear")}
    results = run.results | blank | {"models": models, "interval": [unknown] * 2, "meta": None}
    del results["drift"], results["baselines"]
    nothing = {name: array * np.nan for name, array in run.out_of_fold.columns.items()}
    none_held = {"holdout": None, "holdout_rows": np.array([], dtype=int)}
    page = render_report(replace(run, results=results, out_of_fold=stacked(nothing), **none_held))
    assert list(figures(page)) == ["Stages"]
    assert "95% interval" not in page
    assert ">nan<" not in page and ">None<" not in page


@every_task
@pytest.mark.filterwarnings("error")
def test_a_constant_target_and_constant_predictions(task):
    run = made_up_run(task, rows=3)
    run = replace(run, target=replace(run.target, values=np.zeros(3)))
    for array in run.out_of_fold.columns.values():
        array[1:] = 0.25
    drawn = figures(render_report(run))
    assert drawn["How alike the errors are"]["data"][0]["z"][0][1] is None
    assert not any(title.startswith("ROC") for title in drawn)


@pytest.mark.parametrize(
    ("task", "rows", "classes"),
    [("regression", 1_000_000, 0), ("binary", 1_000_000, 2), ("multiclass", 3000, 1000)],
)
def test_a_huge_run_with_the_longest_names_stays_small_and_says_what_is_cut(task, rows, classes):
    def names(count):
        return [f"{n}{'&' * 500}" for n in range(count)]

    run = made_up_run(task, rows, names(300), names(1000), names(classes), 1000, trials=10_000)
    run.results["notes"] = names(1000)
    page = render_report(run)
    assert len(page.encode()) < LIMIT
    for cut in ("of 300 models", "of 1,000 folds", "of 1,000 used", "of 10,002", "of 1,000 notes"):
        assert cut in page
    assert ("of 1,000 classes" if task == "multiclass" else "of 800,000 training rows") in page


def test_no_slow_library_is_imported():
    program = (
        "import sys; from runs import made_up_run; from foldstack.report import render_report;"
        "render_report(made_up_run('binary')); print(*sys.modules)"
    )
    imported = subprocess.check_output([sys.executable, "-c", program], cwd=Path(__file__).parent)
    assert not {"sklearn", "scipy", "matplotlib", "plotly"} & set(imported.decode().split())


def test_after_a_threshold_the_matrix_has_the_labels_and_an_auc_the_probabilities():
    cut = [{"use": "threshold", "value": 0.8}]
    values = support.recipe("binary", metric="f1", also_report=["auc"], postprocess=cut)
    tables = support.competition("binary")
    done, actual = support.run(values, tables), tables["train.csv"]["y"] == "yes"
    shares = done.oof["stack"]
    assert done.results["also"]["auc"]["score"] == pytest.approx(roc_auc_score(actual, shares))
    drawn = figures((done.folder / "report.html").read_text())["Confusion matrix, training"]
    assert drawn["data"][0]["text"] == confusion_matrix(actual, shares > 0.8).tolist()
