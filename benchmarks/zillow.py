"""The Zillow stack, by hand and by foldstack: zillow.py DATA BY_HAND.py [--threads 1 2] [--tuned]

BY_HAND.py is the baseline script. It takes the data folder, an output file and a thread count, and
prints each model's out-of-fold MAE as JSON.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import pandas as pd
from measuring import FOLDSTACK, Measured, measure


def run(recipe: str, data: Path, scratch: Path) -> Measured:
    folders = ("--data", data, "--out", scratch / recipe, "--cache", scratch / f"{recipe}-store")
    return measure(*FOLDSTACK, "run", recipe, *folders)


def show(name: str, measured: Measured) -> None:
    print(f"{name}: {measured.seconds:.1f} s, {measured.peak_mib:,} MiB", flush=True)


def parity(data: Path, script: Path, thread_counts: list[int], scratch: Path) -> None:
    show("zillow_parity.yaml", ours := run("zillow_parity", data, scratch))
    models = json.loads((scratch / "zillow_parity/results.json").read_text())["models"]
    submitted = pd.read_csv(scratch / "zillow_parity/submission.csv").iloc[:, 1]
    for threads in thread_counts:
        theirs = measure(sys.executable, script, data, scratch / "by_hand.csv", threads)
        show(f"the script, {threads} thread(s)", theirs)
        correlation = submitted.corr(pd.read_csv(scratch / "by_hand.csv").iloc[:, 1])
        print(
            f"  foldstack is {theirs.seconds / ours.seconds:.2f} times as fast, in "
            f"{ours.peak_mib / theirs.peak_mib:.0%} of the memory; correlation {correlation:.4f}"
        )
        for name, mae in json.loads(theirs.output)["mae"].items():
            print(f"  {name}: MAE {models[name]['score'] / mae - 1:+.2%} against {mae}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("script", type=Path)
    parser.add_argument("--threads", type=int, nargs="*", default=[1, 2])
    parser.add_argument("--tuned", action="store_true", help="also run zillow.yaml, twice")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if given.threads:
            parity(given.data, given.script, given.threads, Path(folder))
        for label in ("zillow.yaml", "its unchanged rerun") if given.tuned else ():
            show(label, run("zillow", given.data, Path(folder)))
