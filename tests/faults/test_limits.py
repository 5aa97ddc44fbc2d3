"""Past each stated limit, the refusal comes within a cap on memory and on CPU time."""

import gzip
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from faults.cases import quick
from foldstack.recipe.source import to_yaml
from support import competition, save

CAPPED = """
import json, resource, sys, time
sys.path.insert(0, sys.argv[1])
from support import cli
resource.setrlimit(resource.RLIMIT_DATA, (2 * 2**30,) * 2)
for name in sys.argv[2:]:
    resource.setrlimit(resource.RLIMIT_CPU, (int(time.process_time()) + 20, resource.RLIM_INFINITY))
    answer = cli("check", f"{name}/recipe.yaml")
    print(json.dumps([name, answer.status, answer.err[-2000:]]), flush=True)
"""
BASE = to_yaml(quick())


def doubling(first, levels, item="*a{0}, " * 10):
    lines = (f"a{n + 1}: &a{n + 1} [{item.format(n)}]" for n in range(levels))
    return "\n".join([f"a0: &a0 {first}", *lines])


def formula(text):
    return quick(features=[{"use": "formula", "define": {"r": text}}])


def searching(**search):
    return quick(models={"m": {"use": "decision_tree", "search": search}})


LIMITS = {
    "bytes": (BASE + "#" * 500_000, "500,000 bytes"),
    "nesting": (f"a: {'[' * 50}{']' * 50}", "40 deep"),
    "deep nesting": (f"a: {'[' * 200_000}{']' * 200_000}", "40 deep"),
    "a loop of aliases": ("a: &a [*a]", "40 deep"),
    "aliases": (doubling("x", 12), "200,000 values"),
    "aliases of long text": (doubling("x" * 100_000, 4), "10,000,000 characters"),
    "mistakes": (BASE + "".join(f"k{n}: 1\n" for n in range(10_000)), "There is no key"),
    "formula length": (formula("a+" * 10_000 + "a"), "20,000 characters"),
    "formula depth": (formula("a+" * 600 + "a"), "500 operations"),
    "formula brackets": (formula("(" * 300 + "a" + ")" * 300), "nested"),
    "grid": (
        searching(sampler="grid", space={n: {"low": 2, "high": 10**9} for n in ("max_depth", "x")}),
        "10,000 points",
    ),
    "trials": (searching(trials=10**9), "10000"),
    "folds": (quick(cv={"use": "kfold", "folds": 10**9}), "1000"),
    "seeds": (quick(models={"m": {"use": "ridge", "seeds": 10**9}}), "1000"),
    "made columns": (quick(features=[{"use": "pairwise", "columns": "numeric"}]), "20,000"),
    "classes": (quick("multiclass"), "1000 classes"),
    "file columns": (quick(), "20,000"),
    "unpacked size": (quick(), "unpack"),
}


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    if sys.platform != "linux":
        pytest.skip("the caps are those of Linux")
    folder, tables = tmp_path_factory.mktemp("limits"), competition()
    wide = pd.DataFrame(np.random.default_rng(0).random((60, 300))).add_prefix("c")
    own = {
        "made columns": {name: tables[name].join(wide) for name in ("train.csv", "test.csv")},
        "classes": competition(rows=1800),
        "file columns": {"train.csv": pd.DataFrame(np.ones((2, 20_001))).add_prefix("c")},
    }
    for name, (values, _) in LIMITS.items():
        save(folder / name, tables | own.get(name, {}), values)
    (folder / "unpacked size/train.csv").write_bytes(gzip.compress(b"1,2\n" * 2**22) * 1000)
    command = [sys.executable, "-c", CAPPED, Path(__file__).parents[1], *LIMITS]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=600)
    return {name: answer for name, *answer in map(json.loads, done.stdout.splitlines())}


@pytest.mark.parametrize("limit", LIMITS)
def test_past_a_limit(limit, answers):
    status, message = answers[limit]
    assert status == 2, message
    assert LIMITS[limit][1] in message
