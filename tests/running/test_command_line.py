import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from sklearn.metrics import mean_absolute_error

from support import cli, command, competition, fresh_cli, recipe, run, save


def test_the_demo_writes_a_six_column_submission_and_a_true_score():
    answer = cli("demo", "try", "--jobs", 1)

    assert answer.status == 0, answer.err
    assert all(word in answer.out for word in ("best single", "plain mean", "stack", "fit s"))
    submission, sample = (
        pd.read_csv("try/run/submission.csv"),
        pd.read_csv("try/sample_submission.csv"),
    )
    assert list(submission) == list(sample)
    assert submission["ParcelId"].equals(sample["ParcelId"])
    assert not submission["201610"].equals(submission["201612"])
    truth, oof = (
        pd.read_csv("try/train_2016_v2.csv")["logerror"],
        pd.read_parquet("try/run/oof.parquet"),
    )
    score = json.loads(Path("try/run/results.json").read_text())["score"]
    assert score == pytest.approx(mean_absolute_error(truth, oof["stack"]))
    assert score < mean_absolute_error(truth, np.full(len(truth), truth.median()))


def test_the_demo_replaces_no_file_of_the_user(tmp_path):
    (tmp_path / "sample_submission.csv").write_text("mine")
    assert cli("demo", tmp_path).status == 2
    assert (tmp_path / "sample_submission.csv").read_text() == "mine"


@pytest.mark.parametrize("task", ["regression", "multiclass"])
def test_any_number_of_jobs_gives_the_same_submission(task, request):
    if task == "multiclass":  # The other covers workers that load the libraries themselves.
        request.getfixturevalue("forked_workers")
    models = {
        "lightgbm": {"use": "lightgbm", "search": {"trials": 10, "prune": True}},
        "xgboost": {"use": "xgboost"},
        "forest": {"use": "random_forest", "params": {"n_estimators": 20}},
        "network": {"use": "mlp", "params": {"max_iter": 10}},
    }
    values = recipe(task, models=models, features=[{"use": "target_mean", "columns": "user"}])
    runs = [run(values, competition(task), jobs=jobs, cache=f"store{jobs}") for jobs in (1, 3)]
    first, second = ((each.folder / "submission.csv").read_bytes() for each in runs)
    assert first == second
    assert runs[1].results["fits"]["reused"] == 0


def test_a_local_run_logs_plain_lines_and_opens_no_port(tmp_path):
    path = save(tmp_path, competition(), recipe())
    process = psutil.Popen(command("run", path, "--jobs", 2), stderr=subprocess.PIPE, text=True)
    log, sockets = "", None
    for line in process.stderr:
        log += line
        if "fitted" in line and sockets is None:
            family = {each.pid for each in [process, *process.children(recursive=True)]}
            sockets = [each for each in psutil.net_connections("inet") if each.pid in family]
    assert process.wait() == 0
    assert sockets == []
    assert log.count("fitted model") == 6
    assert "\x1b" not in log
    assert len(list(Path("runs").glob("*/submission.csv"))) == 1
    assert Path(".foldstack").is_dir()


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_terminal_gets_bars(tmp_path):
    ours, theirs = os.openpty()
    path, env = save(tmp_path, competition(), recipe()), os.environ | {"TERM": "xterm"}
    process = subprocess.Popen(command("run", path, "--jobs", 1), stderr=theirs, env=env)
    os.close(theirs)
    shown = b""
    with suppress(OSError):  # This is how Linux says that the other side has closed.
        while part := os.read(ours, 4096):
            shown += part
    os.close(ours)
    assert process.wait() == 0
    assert "━" in shown.decode()
    assert b"fitted model" not in shown


def test_check_trains_nothing_and_leaves_nothing(tmp_path):
    path = save(tmp_path / "work", competition(), recipe())
    answer = cli("check", path)
    assert answer.status == 0
    assert "120 training rows, 60 test rows, 3 folds" in answer.out
    assert [each.name for each in tmp_path.iterdir()] == ["work"]


def test_help_loads_no_heavy_library():
    code = "import sys, foldstack.cli as c; c.parser(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "foldstack.cli" in loaded.split()
    assert not {"numpy", "pandas", "pydantic"} & set(loaded.split())


def test_plugins_and_schema_print_json():
    listed = {(each["kind"], each["name"]) for each in json.loads(cli("plugins", "--json").out)}
    assert {("model", "lightgbm"), ("step", "target_mean"), ("meta", "mean")} <= listed
    assert "models" in json.loads(cli("schema").out)["properties"]
    assert "hill_climb" in cli("plugins").out


def test_the_shell_gets_completion(tmp_path):
    assert "foldstack" in cli("completion", "bash").out
    line, answers = "foldstack run --cl", tmp_path / "answers"
    env = {"_ARGCOMPLETE": "1", "COMP_LINE": line, "COMP_POINT": str(len(line))}
    fresh_cli(env=os.environ | env | {"_ARGCOMPLETE_STDOUT_FILENAME": str(answers)})
    assert answers.read_text().strip() == "--cluster"


@pytest.mark.parametrize("option", [("--jobs", 0), ("--time", 0), ("--time", "nan")])
def test_a_senseless_option_is_refused(option, tmp_path):
    answer = cli("run", save(tmp_path, competition(), recipe()), *option)
    assert answer.status == 2
    assert option[0] in answer.err


@pytest.mark.parametrize("model", ["lightgbm", "xgboost", "catboost"])
def test_cuda_without_a_gpu_is_refused_before_training(model, tmp_path):
    path = save(tmp_path, competition(), recipe(models={"m": model}, device="cuda"))
    answer = fresh_cli("run", path, "--jobs", 1, env=os.environ | {"CUDA_VISIBLE_DEVICES": ""})
    assert answer.status == 2
    assert "cannot use a GPU" in answer.err
    assert "fitted" not in answer.err


@pytest.mark.parametrize("processor", ["cut_points", {"use": "clip", "low": 1000}])
def test_impossible_post_processing_is_refused_before_training(processor, tmp_path):
    answer = cli("run", save(tmp_path, competition(), recipe(postprocess=[processor])), "--jobs", 1)
    assert answer.status == 2
    assert "postprocess.0" in answer.err
    assert "fitted" not in answer.err
