"""Plugins and workers that fail are named, and cost neither finished fits nor a submission."""

import json
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import psutil
import pytest

from faults.cases import attempt, quick, refusal, submitted
from support import command, competition, fresh_cli, heeding_ctrl_c, save

HERE = Path(__file__).parent


@pytest.fixture(autouse=True)
def _plugin_beside_the_recipe(_in_an_empty_folder):
    shutil.copy(HERE / "faulty.py", "faulty.py")


def files_of_the_run():
    return {path: path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}


def no_process_is_left():
    def others():
        here = (p for p in psutil.process_iter(["cwd"]) if p.info["cwd"] == str(Path.cwd()))
        return [each for each in here if each != psutil.Process()]

    return soon(lambda: not others())


def soon(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.1)
    return condition()


def failure(task, **changes):
    submitted(competition(task), quick(task, models={"tree": "decision_tree"}))
    before = files_of_the_run()
    answer = attempt({}, quick(task, plugins="faulty.py", **changes))
    assert answer.status == 1, answer.err
    assert files_of_the_run() == before
    return answer.err.splitlines()[-1]


@pytest.mark.parametrize(
    ("task", "fault", "message"),
    [
        ("regression", "raises", r"ValueError at faulty.py:\d+: no luck"),
        ("regression", "exits", "SystemExit"),
        ("regression", "short", "shape"),
        ("regression", "nan", "NaN"),
        ("regression", "none", "shape"),
        ("regression", "unpicklable", "pickle"),
        ("binary", "large", "probabilities"),
        ("multiclass", "large", "probabilities"),
        ("multiclass", "narrow", "shape"),
    ],
)
def test_a_model(task, fault, message):
    said = failure(task, models={"mine": {"use": "faulty", "fault": fault}})
    assert re.search(rf'"mine".*fold \d.*{message}', said), said


@pytest.mark.parametrize("fault", ["raises", "short", "none"])
@pytest.mark.parametrize("step", ["faulty", "faulty_supervised"])
def test_a_step(step, fault):
    said = failure("regression", features=[{"use": step, "fault": fault}])
    assert f'"{step}"' in said
    assert step == "faulty" or re.search(r"fold \d", said), said


@pytest.mark.parametrize("fault", ["raises", "short", "nan", "large"])
@pytest.mark.parametrize("key", ["meta", "postprocess"])
def test_what_comes_after_the_models(key, fault):
    entry = {"use": "faulty", "fault": fault}
    models = {"one": "logistic", "two": "decision_tree"}
    said = failure("binary", models=models, **{key: entry if key == "meta" else [entry]})
    assert '"faulty"' in said


@pytest.mark.parametrize(
    ("key", "fault"),
    [
        ("metric", "raises"),
        ("metric", "short"),
        *(("target_transform", f) for f in ("raises", "nan")),
    ],
)
def test_a_metric_or_a_scale(key, fault):
    entry = {key: {"use": "faulty", "fault": fault}}
    changes = entry if key == "metric" else {"models": {"mine": {"use": "ridge", **entry}}}
    assert re.search('"faulty"|"mine"', failure("regression", **changes))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("import nothing_of_this_name", "failed to import"),
        ("def (", "SyntaxError"),
        ("raise SystemExit", "failed to import"),
        ("x = 1", "registers nothing"),
        ((HERE / "faulty.py").read_text() + "# A second file.", "Two plugins"),
    ],
    ids=range(5),
)
def test_a_plugin_file_that_cannot_be_used(source, message):
    said = refusal(competition() | {"odd.py": source}, quick(plugins=["faulty.py", "odd.py"]))
    assert re.search(rf"recipe.yaml:\d+: .*(?=.*odd.py)(?=.*{message})", said), said


@pytest.mark.parametrize(
    ("fault", "message"), [("killed", "A worker crashed"), ("memory", "Out of memory")]
)
def test_a_worker_that_dies(fault, message):
    submitted(competition(), quick())
    before = files_of_the_run()
    good = {"tree": {"use": "decision_tree"}}
    bad = {"mine": {"use": "faulty", "fault": fault, "boost_from": "tree"}}
    path = save(Path(), values=quick(plugins="faulty.py", models=good | bad))
    answer = fresh_cli("run", path, "--jobs", 2, "--out", "out")
    assert answer.status == 1
    assert message in answer.err
    assert re.search(r'"mine".*fold \d', answer.err.splitlines()[-1]), answer.err
    assert "Traceback" not in answer.err
    assert files_of_the_run() == before
    assert no_process_is_left()
    submitted({}, quick(models=good))
    assert json.loads(Path("out/results.json").read_text())["fits"]["reused"] >= 1


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
def test_workers_end_with_the_command(sent):
    values = quick(plugins="faulty.py", models={"mine": {"use": "faulty", "fault": "hangs"}})
    path = save(Path(), competition(), values)
    with subprocess.Popen(command("run", path, "--jobs", 2), preexec_fn=heeding_ctrl_c) as process:
        started = soon(Path("hanging").exists)
        process.send_signal(sent)
        assert process.wait(60) == (130 if sent == signal.SIGINT else -sent)
    assert started
    assert no_process_is_left()
