import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import ExitStack, chdir, closing
from pathlib import Path

import pytest

import foldstack_plugins
import forking
from foldstack.errors import PluginError, WorkerCrash
from foldstack.store.entries import Store
from foldstack.workers.cluster import ClusterWorkers
from foldstack.workers.task import Task
from foldstack.workers.waiting import all_of, finish
from support import SMALL_BOOSTER, cli, command, competition, fresh_cli, recipe, save

distributed = pytest.importorskip("distributed")
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
DASK = "import runpy; runpy.run_module('dask', run_name='__main__')"
RECIPE = recipe(
    plugins=["mine.py"],
    features=[{"use": "length", "columns": "city"}, {"use": "target_mean", "columns": "user"}],
    models={
        "mine": "least_squares",
        "searched": {"use": "lightgbm", "search": {"trials": 8}},
        "boosted": {**SMALL_BOOSTER, "boost_from": "mine"},
    },
    holdout=0.2,
)


class Cluster:
    """Started by the commands that users give. Each process has a folder of its own."""

    def __init__(self, folder, stack, **env):
        self.folder, self.stack, self.workers = folder, stack, []
        options = ("--port", "0", "--scheduler-file", folder / "scheduler.json")
        self._start("scheduler", *options, forked=not env, **env)
        self.client = stack.enter_context(
            distributed.Client(scheduler_file=folder / "scheduler.json", timeout=60)
        )
        self.address = self.client.scheduler.address

    def add_workers(self, count, forked=False, **env):
        for _ in range(count):
            options = ("--nthreads", "1", "--no-nanny", "--local-directory", ".")
            self.workers.append(self._start("worker", self.address, *options, forked=forked, **env))
        self.client.wait_for_workers(len(self.workers), timeout=120)

    def _start(self, *arguments, forked, **env):
        own = self.folder / f"{arguments[0]}{len(self.workers)}"
        own.mkdir(parents=True)
        if forked:
            with chdir(own):
                process = forking.start(DASK, *arguments, *LOOPBACK)
        else:
            line = [sys.executable, "-m", "dask", *map(str, arguments), *LOOPBACK]
            env = os.environ | env
            process = subprocess.Popen(line, cwd=own, env=env, stderr=subprocess.DEVNULL)
        self.stack.callback(process.join if forked else process.wait)
        self.stack.callback(process.kill)
        return process


@pytest.fixture
def cluster(tmp_path, forks):
    with ExitStack() as stack:
        yield Cluster(tmp_path / "cluster", stack)


@pytest.fixture
def path(tmp_path):
    path = save(tmp_path / "work", competition(), RECIPE)
    shutil.copy(Path(__file__).with_name("my_plugins.py"), path.with_name("mine.py"))
    return path


def test_a_cluster_gives_the_local_submission_also_when_a_worker_is_killed(
    cluster, path, monkeypatch
):
    def scatter(client, entries, **options):
        sent.extend(entries)
        return really_scatter(client, entries, **options)

    sent, really_scatter = [], distributed.Client.scatter
    monkeypatch.setattr(distributed.Client, "scatter", scatter)
    cluster.add_workers(2)
    assert cli("run", path, "--out", "local", "--cache", "store0", "--jobs", 1).status == 0
    answer = cli("run", path, "--out", "whole", "--cache", "store1", "--cluster", cluster.address)
    assert answer.status == 0, answer.err
    assert not list(cluster.folder.rglob("*.zip"))
    stored = Counter(entry.read_bytes() for entry in Path("store1").rglob("*.zip"))
    assert sent and Counter(sent) <= stored

    line = command("run", path, "--out", "hurt", "--cache", "store2", "--cluster", cluster.address)
    process, log = subprocess.Popen(line, stderr=subprocess.PIPE, text=True), ""
    for said in process.stderr:
        log += said
        if log.count("fitted model") == 5:
            cluster.workers[0].kill()
    assert process.wait() == 0, log

    assert cluster.workers[0].poll() is not None
    for out in ("whole", "hurt"):
        assert Path(out, "submission.csv").read_bytes() == Path("local/submission.csv").read_bytes()
    fits = [json.loads(Path(out, "results.json").read_text())["fits"] for out in ("local", "hurt")]
    assert fits[0] == fits[1]


def test_a_worker_that_pauses_for_lack_of_memory_is_waited_for(cluster, path, monkeypatch):
    def set_status(name, dask_worker):
        dask_worker.status = type(dask_worker.status)[name]

    monkeypatch.setattr("foldstack.workers.cluster.WORKER_WAIT_SECONDS", 0.5)
    cluster.add_workers(1, DASK_DISTRIBUTED__WORKER__MEMORY__PAUSE="False")
    cluster.client.run(set_status, "paused")
    resuming = threading.Timer(6, cluster.client.run, (set_status, "running"))
    resuming.start()
    answer = cli("run", path, "--cluster", cluster.address)
    resuming.join()
    assert answer.status == 0, answer.err


def test_a_worker_with_other_versions_is_named(cluster, path, tmp_path):
    info = tmp_path / "site/lightgbm-0.1.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: lightgbm\nVersion: 0.1\n")
    paths = [str(info.parent), *filter(None, [os.environ.get("PYTHONPATH")])]
    cluster.add_workers(1, PYTHONPATH=os.pathsep.join(paths))
    answer = cli("run", path, "--cluster", cluster.address)
    assert answer.status == 1
    assert "has lightgbm 0.1, but this machine" in answer.err


def test_a_worker_with_another_build_of_a_plugin_is_named(cluster, path, tmp_path):
    copy = tmp_path / "site/foldstack_plugins"
    shutil.copytree(Path(foldstack_plugins.__file__).parent, copy)
    (copy / "by_class.py").write_text("# Edited.\n" + (copy / "by_class.py").read_text())
    cluster.add_workers(1, PYTHONPATH=str(copy.parent))
    answer = cli("run", path, "--cluster", cluster.address)
    assert answer.status == 1
    assert "has the foldstack_plugins build" in answer.err


def test_a_worker_that_lacks_a_plugins_module_is_named(cluster, path, tmp_path, monkeypatch):
    (tmp_path / "only_here.py").write_text("def nothing(): pass")
    monkeypatch.syspath_prepend(tmp_path)
    mine = path.with_name("mine.py")
    mine.write_text(
        f"{mine.read_text()}\nimport only_here\nLeastSquares.helper = only_here.nothing"
    )
    cluster.add_workers(1)
    answer = cli("run", path, "--cluster", cluster.address)
    assert answer.status == 1
    assert "cannot load a plugin of the recipe: No module named 'only_here'" in answer.err


def test_a_worker_that_has_loaded_a_helper_before_its_edit_is_named(cluster, path, tmp_path):
    (helper := tmp_path / "helper.py").write_text("def nothing(): pass")
    mine, env = path.with_name("mine.py"), {"PYTHONPATH": str(tmp_path)}
    mine.write_text(f"{mine.read_text()}\nimport helper\nLeastSquares.helper = helper.nothing")
    save(path.parent, None, recipe(plugins="mine.py", models={"mine": "least_squares"}))
    cluster.add_workers(1, **env)
    line = ("run", path, "--cluster", cluster.address)
    assert fresh_cli(*line, env=os.environ | env).status == 0
    helper.write_text("def nothing(): return 1")
    answer = fresh_cli(*line, env=os.environ | env)
    assert answer.status == 1
    assert "the helper build" in answer.err and "restart the workers" in answer.err


def test_a_plugins_error_that_does_not_pickle_is_still_reported(cluster, tmp_path):
    class Failing(Task):
        label = "a failing task"

        def reads(self):
            return ()

        def run(self, store, threads):
            raise ValueError(threading.Lock())

    cluster.add_workers(1, forked=True)
    workers = ClusterWorkers(Store(tmp_path / "store"), cluster.address)
    with closing(workers), pytest.raises(PluginError, match="a failing task: ValueError"):
        finish(workers.run(Failing()))


def test_workers_that_join_later_get_tasks_too(cluster, tmp_path):
    class Meeting(Task):
        """Lingers until three workers have had one."""

        label, place = "a meeting", tmp_path / "meeting"

        def reads(self):
            return ()

        def run(self, store, threads):
            (self.place / str(os.getpid())).touch()
            deadline = time.monotonic() + 2
            while len(list(self.place.iterdir())) < 3 and time.monotonic() < deadline:
                time.sleep(0.05)
            return os.getpid()

    Meeting.place.mkdir()
    cluster.add_workers(1, forked=True)
    with closing(ClusterWorkers(Store(tmp_path / "store"), cluster.address)) as workers:
        cluster.add_workers(2, forked=True)
        assert len(set(finish(all_of(workers.run(Meeting()) for _ in range(12))))) == 3
        assert workers.at_once == 3


def test_a_task_that_kills_its_workers_is_named(tmp_path, forks):
    class Fatal(Task):
        label = "a fatal task"

        def reads(self):
            return ()

        def run(self, store, threads):
            os._exit(1)

    # Dask would first try three more workers.
    env = {"DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "0"}
    with ExitStack() as stack:
        cluster = Cluster(tmp_path / "cluster", stack, **env)
        cluster.add_workers(1, forked=True)
        workers = ClusterWorkers(Store(tmp_path / "store"), cluster.address)
        with closing(workers), pytest.raises(WorkerCrash, match="while they run a fatal task"):
            finish(workers.run(Fatal()))


def test_a_cluster_without_a_worker_says_how_to_start_one(cluster, path, monkeypatch):
    monkeypatch.setattr("foldstack.workers.cluster.WORKER_WAIT_SECONDS", 0.3)
    answer = cli("run", path, "--cluster", cluster.address)
    assert answer.status == 1
    assert f"dask worker {cluster.address}" in answer.err


def test_an_unreachable_scheduler_is_named(path, monkeypatch):
    monkeypatch.setattr("foldstack.workers.cluster.CONNECT_SECONDS", 0.5)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        answer = cli("run", path, "--cluster", address)
    assert answer.status == 2
    assert f"No Dask scheduler answers at {address}" in answer.err
