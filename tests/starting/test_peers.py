"""`init` on tables whose test rows are whole groups."""

import numpy as np
import pandas as pd
import pytest

from starting.first import init, split, steps
from support import run


def races():
    """The fastest of each race wins, and races differ far more than their runners do."""
    random = np.random.default_rng(0)
    race = random.permutation(np.repeat(range(90), 4))
    speed = pd.Series(random.normal(size=360) + random.normal(0, 30, 90)[race])
    table = pd.DataFrame({"race": [f"r{n}" for n in race], "speed": speed, "laps": race % 7})
    return table.assign(y=1 * (speed == speed.groupby(race).transform("max"))), race >= 60


def test_rows_are_compared_within_their_group_also_when_predicted_later():
    table, is_test = races()
    values = init(split(table, is_test))
    assert [step["columns"] for step in steps(values, "peer_stats")] == [["speed"]] * 2
    models = {name: values["models"][name] for name in ("peers_line", "lightgbm")}
    done = run(values | {"models": models}, "data")
    matches = done.test[list(models)].corrwith(table["y"][is_test].reset_index(drop=True))
    assert matches["peers_line"] > 0.6 > 0.3 > matches["lightgbm"]
    asked = table[is_test].drop(columns="y")
    later = done.predict(asked.assign(race="new " + asked["race"]))
    assert later["y"].to_numpy() == pytest.approx(done.submission["y"].to_numpy(), abs=1e-5)


def test_test_rows_that_come_without_their_group_get_no_comparison():
    table, is_test = races()
    kept = ~(is_test & table["race"].duplicated())
    values = init(split(table[kept], is_test[kept]))
    assert values["cv"]["group"] == "race"
    assert not steps(values, "peer_stats")
