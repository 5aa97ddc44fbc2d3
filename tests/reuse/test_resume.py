"""After a kill, Ctrl-C, a full disk or damage, the same command gives the same submission."""

import errno
import os
import random
import shutil
import signal
import subprocess
import zipfile
from pathlib import Path

import pytest

import forking
from reuse.projects import TARGET_MEAN, entries, go, predicted, results, searched, start, submission
from support import Answer, cli, command, fresh_cli, heeding_ctrl_c

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")

FOREST = {"use": "random_forest", "params": {"n_estimators": 30}}
RECIPE = {
    "features": [TARGET_MEAN],
    "holdout": 0.2,
    "models": {"ridge": "ridge", "forest": FOREST, "tuned": searched(10, prune=True)},
}
RUN = ("run", "recipe.yaml", "--out", "out", "--jobs")
# Kills itself just before the nth operation on a file of the project, or else counts them.
DOOMED = """
import os, signal, sys
from foldstack.cli import main

fatal, seen = int(sys.argv[1]), 0

def watch(event, details):
    global seen
    if event in ("open", "os.rename", "os.link") and ".part" in str(details[:2]):
        if (seen := seen + 1) == fatal:
            os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(watch)
main(sys.argv[2:])
print(seen)
"""


def doomed(fatal):
    return Answer(*forking.script(DOOMED, fatal, *RUN, 1))


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory, forks):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("undisturbed"))
        start(**RECIPE)
        operations = int(doomed(0).out.split()[-1])
        fits = results()["fits"]["computed"]
        return {"submission": submission(), "fits": fits, "operations": operations}


@pytest.fixture
def resume(undisturbed):
    def check(said=""):
        """Fits that were announced as finished are not made again."""
        assert go() <= undisturbed["fits"] - said.count("] fitted ")
        assert submission() == predicted() == undisturbed["submission"]

    start(**RECIPE)
    return check


@pytest.mark.parametrize("part", range(8))
def test_a_kill_at_a_random_write(part, undisturbed, resume):
    """One in each eighth of the run: reading, features, the search, and the files at the end."""
    share = (part + random.Random(part).random()) / 8
    killed = doomed(1 + int(share * undisturbed["operations"]))
    assert killed.status == -signal.SIGKILL
    resume(killed.err)


@pytest.mark.parametrize(
    ("seed", "sent", "jobs"),
    [*((seed, "SIGKILL", 2) for seed in range(2)), (4, "SIGINT", 2), (5, "SIGINT", 1)],
)
def test_a_signal_during_the_search(seed, sent, jobs, resume):
    with subprocess.Popen(
        command(*RUN, jobs),
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=heeding_ctrl_c,
    ) as process:
        said, trial_fits = "", random.Random(seed).randint(1, 8)
        while said.count('fitted model "tuned"') < trial_fits:
            said += (line := process.stderr.readline())
            assert line, said
        os.killpg(process.pid, signal.Signals[sent])
        said += process.stderr.read()
    assert process.returncode == (130 if sent == "SIGINT" else -signal.SIGKILL), said
    assert "Traceback" not in said
    assert not Path("out/submission.csv").exists()
    resume(said)


@pytest.mark.parametrize(
    ("most_bytes", "jobs"),
    [(3_000, 1), (60_000, 2), (1_000_000, 1)],
    ids=["tables", "a forest in a worker", "the report"],
)
def test_a_disk_that_takes_no_large_file(most_bytes, jobs, resume):
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))

    quiet = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    failed = fresh_cli(*RUN, jobs, preexec_fn=limit, env=quiet)
    assert failed.status == 1 and "The disk is full" in failed.err, failed.err
    assert "Traceback" not in failed.err
    assert cli("store", "--keep", 1).status == 0  # As the message advises.
    resume(failed.err)


@pytest.mark.parametrize("file", ["submission.csv", "oof.parquet", "manifest.json"])
def test_a_disk_that_fills_while_publishing(file, resume, monkeypatch):
    start()
    go()
    earlier = {path: path.read_bytes() for path in Path("out").glob("*.*")}
    start(**RECIPE)

    def full_at(write, place):
        def failing(*given, **options):
            if file in str(given[place]):
                Path(given[place]).write_bytes(b"half")
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            return write(*given, **options)

        return failing

    with monkeypatch.context() as patch:
        patch.setattr(shutil, "copyfile", full_at(shutil.copyfile, 1))
        patch.setattr(Path, "write_text", full_at(Path.write_text, 0))
        failed = cli(*RUN, 1)
    assert failed.status == 1 and "The disk is full" in failed.err
    assert not list(Path("out").rglob("*.part"))
    if file != "manifest.json":
        assert {path: path.read_bytes() for path in Path("out").glob("*.*")} == earlier
    resume(failed.err)


def spoil(path, way):
    content = bytearray(path.read_bytes())
    if way == "flip":
        content[len(content) // 2] ^= 1
    other = next(each for each in entries() if each != path).read_bytes()
    if way == "delete":
        path.unlink()
    else:
        path.write_bytes({"flip": content, "cut": content[:-30], "empty": b"", "swap": other}[way])


def test_damage_to_any_one_entry_is_mended():
    start(cv={"use": "holdout"}, features=[TARGET_MEAN], models={"tuned": searched(2)})
    go()
    right, ways = submission(), ["flip", "cut", "empty", "swap", "delete"]
    shutil.copytree(".foldstack/entries", "intact")
    for number, path in enumerate(entries()):
        shutil.rmtree("out")
        shutil.copytree("intact", ".foldstack/entries", dirs_exist_ok=True)
        spoil(path, ways[number % len(ways)])
        assert go() <= 1, path
        assert submission() == predicted() == right, path


@pytest.mark.parametrize("jobs", [1, 2])
def test_damage_to_half_of_the_store_is_mended(jobs, undisturbed, resume, forked_workers):
    go()
    files = [*entries(), *sorted(Path(".foldstack/files").iterdir())]
    for path in random.Random(jobs).sample(files, len(files) // 2):
        spoil(path, "flip")
    assert cli(*RUN, jobs).status == 0
    assert submission() == undisturbed["submission"]
    resume()


def test_entries_that_no_longer_load_are_computed_again(resume):
    go()
    for path in entries():
        with zipfile.ZipFile(path) as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
        if b"sklearn" in members.get("object.pickle", b""):
            members["object.pickle"] = b"cno_such_library\nModel\n."
            with zipfile.ZipFile(path, "w") as archive:
                for name, content in members.items():
                    archive.writestr(name, content)
    tests = Path("test.csv").read_text()
    Path("test.csv").write_text(tests.replace("Oslo", "Rome"))
    assert go() == 6
    assert predicted() == submission()
    Path("test.csv").write_text(tests)
    resume()
