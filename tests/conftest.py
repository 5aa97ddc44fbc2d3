import os
from functools import partial

import pytest
from hypothesis import settings

import forking

# Tests run side by side, where libraries that each take every core would wait on one another.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# A thread that spins while it waits takes the core from the one that it waits for.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def forks():
    """Starts the server before any test has changed the folder or the environment."""
    return forking.context()


@pytest.fixture
def forked_workers(forks, monkeypatch):
    """Runs in this process get workers that need not import the libraries."""
    from loky import ProcessPoolExecutor

    monkeypatch.setattr("loky.ProcessPoolExecutor", partial(ProcessPoolExecutor, context=forks))
