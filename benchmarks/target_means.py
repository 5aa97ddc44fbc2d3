"""Times cross-fitted target means beside scikit-learn's TargetEncoder, on the same table.

    python benchmarks/target_means.py [--rows 1000000] [--keys 200] [--kind text]

Foldstack runs the `target_mean` step as a fold of a run does: it resolves the columns, finds the
levels, cross-fits over five inner folds, and builds the table that a model gets. Each side runs in
a fresh process, whose peak memory includes the table. Keys have from 10 to 10,000 levels.
"""

import argparse
import multiprocessing
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd

FOLDS = 5
SMOOTHING = 10
COMPARED_ROWS = 1000


def generate(rows: int, keys: int, kind: str) -> tuple[pd.DataFrame, np.ndarray]:
    """Numbers, or text as the categoricals that foldstack's reader gives."""
    random, columns = np.random.default_rng(0), {}
    for key, levels in enumerate(np.geomspace(10, 10_000, keys).astype(int)):
        codes = random.integers(levels, size=rows, dtype=np.int16)
        labels = [f"level {code:05}" for code in range(levels)]
        columns[f"k{key}"] = pd.Categorical.from_codes(codes, labels) if kind == "text" else codes
    return pd.DataFrame(columns, copy=False), random.normal(size=rows)


def clocks() -> np.ndarray:
    return np.array([time.perf_counter(), time.process_time()])


def with_foldstack(table: pd.DataFrame, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    from foldstack.api import Target
    from foldstack.features.fitting import Fitting, PlacedStep, Rules
    from foldstack.folds.structure import Structure
    from foldstack_plugins.encoders.target_sums import TargetMean

    step = TargetMean(columns=["*"], folds=FOLDS, smoothing=SMOOTHING)
    began = clocks()
    target, structure = Target(y, "regression"), Structure(len(y))
    fitting = Fitting(table, Rules((), {}, {}), 0, target=target, structure=structure)
    fitted = fitting.run([PlacedStep((), step)])
    return clocks() - began, fitted.apply(table[:COMPARED_ROWS]).to_numpy()


def with_scikit_learn(table: pd.DataFrame, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    from sklearn.preprocessing import TargetEncoder

    encoder = TargetEncoder(target_type="continuous", smooth=SMOOTHING, cv=FOLDS)
    began = clocks()
    encoder.fit_transform(table, y)
    return clocks() - began, encoder.transform(table[:COMPARED_ROWS])


SIDES = {"foldstack": with_foldstack, "scikit-learn": with_scikit_learn}


def measure(side: str, rows: int, keys: int, kind: str) -> tuple[np.ndarray, np.ndarray, float]:
    """Wall and CPU seconds, the means for some new rows, and the process's peak memory in GiB."""
    seconds, means = SIDES[side](*generate(rows, keys, kind))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, means, peak / 2 ** (30 if sys.platform == "darwin" else 20)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--keys", type=int, default=200)
    parser.add_argument("--kind", choices=["numeric", "text"], default="numeric")
    size, seconds, means = parser.parse_args(), {}, {}
    print(f"{size.keys} {size.kind} keys, {size.rows:,} rows")
    for side in SIDES:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            job = pool.submit(measure, side, size.rows, size.keys, size.kind)
            seconds[side], means[side], peak = job.result()
        wall, cpu = seconds[side]
        print(f"{side:<13}{wall:8.2f} s{cpu:8.2f} s of CPU{peak:7.2f} GiB", flush=True)
    wall, cpu = seconds["scikit-learn"] / seconds["foldstack"]
    print(f"scikit-learn takes {wall:.1f} times as long, and {cpu:.1f} times the CPU time")
    print(f"Largest difference on new rows: {np.abs(np.subtract(*means.values())).max():.1e}")


if __name__ == "__main__":
    main()
