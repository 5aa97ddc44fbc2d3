"""Each command, through the command line and through Python: commands.py [--most-rows N]

The table is generated: numbers with blanks, text and a date, with half as many test rows as
training rows. The recipe has one cheap model of each of two kinds, so that foldstack's own work
shows. A command's time includes its start-up, and a function's does not. The function `check`
finds the tables in the store, whereas the command reads them anew.
"""

import argparse
import contextlib
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from measuring import FOLDSTACK, measure, seconds

import foldstack

RECIPE = """
task: binary
target: y
metric: auc
id: id
data: {train: train.csv, test: test.csv}
features:
  - {use: date_parts, columns: [day]}
  - {use: target_mean, columns: [shop]}
cv: {use: kfold, folds: 3}
models:
  trees: {use: lightgbm, params: {n_estimators: 5, num_leaves: 8, max_bin: 15}}
  linear: {use: logistic, params: {C: 0.001}}
"""
COMMANDS = {
    "--help": "--help",
    "init": "init . --metric auc --out first.yaml",
    "check": "check recipe.yaml",
    "run": "run recipe.yaml --out a",
    "run, unchanged": "run recipe.yaml --out b",
    "run --dry-run": "run recipe.yaml --dry-run",
    "predict": "predict a --test test.csv --out again.csv",
    "blend": "blend a --meta ridge --out c",
    "compare": "compare a c",
    "export": "export a --out sent",
    "import": "import --like a --oof sent/oof.csv --test sent/test_predictions.csv --out d",
    "runs": "runs",
    "store --prune": "store --prune",
}
FUNCTIONS = {
    "init": lambda: foldstack.init(".", "second.yaml", metric="auc"),
    "check": lambda: foldstack.check("recipe.yaml"),
    "run": lambda: foldstack.run("recipe.yaml", out="e", cache="own", quiet=True),
    "run, unchanged": lambda: foldstack.run("recipe.yaml", out="f", cache="own", quiet=True),
    "predict": lambda: foldstack.Run("e").predict("test.csv"),
    "blend": lambda: foldstack.blend(["e"], "ridge", out="g", cache="own"),
    "runs": lambda: foldstack.runs("own"),
}


def write_competition(rows: int, numbers: int) -> None:
    random, count = np.random.default_rng(0), rows * 3 // 2
    values = random.normal(size=(count, numbers)).round(3)
    y = (values[:, 0] + values[:, 1] * values[:, 2] > random.normal(size=count)).astype(int)
    values[random.random(values.shape) < 0.02] = np.nan
    others = {
        "id": np.arange(count),
        "shop": np.char.add("s", random.integers(rows // 20, size=count).astype(str)),
        "city": random.choice(["Lima", "Oslo", "Pune"], count),
        "day": (np.datetime64("2020-01-01") + random.integers(900, size=count)).astype(str),
        "y": y,
    }
    table = pa.table(pd.DataFrame(others).join(pd.DataFrame(values).add_prefix("x")))
    pyarrow.csv.write_csv(table[:rows], "train.csv")
    pyarrow.csv.write_csv(table[rows:].drop_columns("y"), "test.csv")
    Path("recipe.yaml").write_text(RECIPE)


def timings(rows: int, numbers: int) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        write_competition(rows, numbers)
        commands = {n: partial(measure, *FOLDSTACK, *line.split()) for n, line in COMMANDS.items()}
        cells = {name: f"{command().seconds:.2f}" for name, command in commands.items()}
        for name, function in FUNCTIONS.items():
            cells[name] += f" / {seconds(function):.2f}"
        return cells


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--most-rows", type=int, default=1_000_000)
    most = parser.parse_args().most_rows
    shapes = {f"{rows:,} rows": (rows, 16) for rows in (1000, 100_000, 1_000_000) if rows <= most}
    shapes["5,000 columns"] = (1000, 5000)
    columns = {name: timings(*shape) for name, shape in shapes.items()}
    print("| Seconds: command / function |", *(f"{name} |" for name in columns))
    for name in COMMANDS:
        print(f"| `{name}` |", *(f"{cells[name]} |" for cells in columns.values()))
