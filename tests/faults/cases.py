"""Running a changed copy of the small competition from files."""

from pathlib import Path

import pandas as pd

import support

QUICK = {"models": {"ridge": {"use": "ridge"}}, "cv": {"use": "kfold", "folds": 2}}


def quick(task="regression", **changes):
    return support.recipe(task, **(QUICK | changes))


def attempt(tables, values, *options):
    """`foldstack run` in the current folder. A table may be a DataFrame, or a file's text."""
    for name, table in tables.items():
        if isinstance(table, str):
            Path(name).write_text(table, encoding="utf-8")
        else:
            table.to_csv(name, index=False)
    path = support.save(Path(), values=values)
    return support.cli("run", path, "--out", "out", "--jobs", 1, *options)


def written(path="out/submission.csv"):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def submitted(tables, values):
    """The submission as text, and what the run said on the way."""
    answer = attempt(tables, values)
    assert answer.status == 0, answer.err
    return written(), answer.err


def refusal(tables, values, *options):
    """The message of a run that must stop before any training."""
    answer = attempt(tables, values, *options)
    assert answer.status == 2, answer.err
    assert "] fitted " not in answer.err
    assert not Path("out").exists()
    return answer.err


def edited(tables, name, **columns):
    return tables | {name: tables[name].assign(**columns)}


def out_of_fold():
    return pd.read_parquet("out/oof.parquet")
