"""`init` and `run --time` against AutoGluon's scores: compare.py SECONDS SCORE.py FOLDER...

Each folder is a competition with answers. SCORE.py scores a submission, and prints JSON.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean

AUTOGLUON = json.loads(Path(__file__).with_name("autogluon.json").read_text())
RISING = ("auc", "accuracy", "r2", "qwk")


def python(*arguments: object) -> str:
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{command} failed:\n{done.stderr[-3000:]}")
    return done.stdout


def main(seconds: str, scorer: str, *folders: str) -> None:
    ratios, honesty = [], []
    print("| Table | Metric | foldstack | AutoGluon | Error ratio | Headline | Seconds |")
    print("|---|---|---|---|---|---|---|")
    for folder in map(Path, folders):
        metric = json.loads((folder / "task.json").read_text())["metric"]
        with tempfile.TemporaryDirectory() as scratch:
            recipe, out = Path(scratch, "recipe.yaml"), Path(scratch, "out")
            python("-m", "foldstack", "init", folder, "--metric", metric, "--out", recipe)
            began = time.perf_counter()
            python(
                "-m",
                "foldstack",
                "run",
                recipe,
                "--time",
                seconds,
                "--out",
                out,
                "--cache",
                scratch,
            )
            took = time.perf_counter() - began
            score = json.loads(python(scorer, folder, out / "submission.csv"))["value"]
            headline = json.loads((out / "results.json").read_text())["score"]
        presets = [own[folder.name] for own in AUTOGLUON["scores"].values() if folder.name in own]
        theirs = (max if metric in RISING else min)(presets, default=float("nan"))
        ours, rival, expected = (
            1 - s if metric in RISING else s for s in (score, theirs, headline)
        )
        if folder.name not in AUTOGLUON["left_out_of_averages"]:
            ratios += [ours / rival] * bool(presets)
            honesty.append(expected / ours)
        print(
            f"| {folder.name} | {metric} | {score:.5g} | {theirs:.5g} | {ours / rival:.3f} "
            f"| {headline:.5g} | {took:.1f} |",
            flush=True,
        )
    if ratios:
        wins = sum(ratio < 1 for ratio in ratios)
        print(f"Mean error ratio {geometric_mean(ratios):.3f}; lower on {wins} of {len(ratios)}.")
    if honesty:
        print(f"Mean of headline error over test error: {geometric_mean(honesty):.3f}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
