"""`init` on tables whose target is a matrix or a smooth surface."""

import numpy as np
import pandas as pd

from starting.first import init, split, steps
from support import run


def answers():
    """The traits are the person's, and `visits` is unrelated to either key."""
    random = np.random.default_rng(0)
    table = pd.MultiIndex.from_product([range(50), range(20)], names=["person", "question"])
    table = table.to_frame(index=False).assign(visits=random.integers(30, size=1000))
    y = (random.normal(size=(50, 1)) * random.normal(size=20)).ravel()
    traits = {f"trait{n}": table["person"] % n for n in range(23, 31)}
    return table.assign(**traits, y=y), random.random(1000) < 0.25


def error_of(models, values, truth):
    done = run(values | {"models": {name: values["models"][name] for name in models}}, "data")
    return np.std(done.submission["y"].to_numpy() - truth) / np.std(truth)


def test_the_cells_of_a_matrix_are_filled_in():
    table, is_test = answers()
    values = init(split(table, is_test))
    assert [step["by"] for step in steps(values, "target_factors")] == [["person", "question"]]
    assert error_of(["factored_line"], values, table["y"][is_test]) < 0.4


def test_pairs_that_repeat_as_often_as_by_chance_are_no_matrix():
    table, is_test = answers()
    assert not steps(init(split(table.drop(columns="question"), is_test)), "target_factors")


def test_a_surface_is_interpolated_early_on():
    table = pd.DataFrame(np.random.default_rng(0).random((200, 2)), columns=["east", "north"])
    table["y"], is_test = np.sin(6 * table["east"] * table["north"]), table.index >= 150
    values = init(split(table, is_test))
    assert "process" in list(values["models"])[:4]
    assert error_of(["process"], values, table["y"][is_test]) < 0.05
