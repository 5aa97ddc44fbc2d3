"""The shipped recipes that rest on features, on the real tables."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from ruamel.yaml import YAML
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from features.spying import assert_same, spied
from foldstack.folds.structure import Structure
from support import ROOT, SHARED, needs_shared, run

pytestmark = needs_shared
RECIPES = ROOT / "recipes" / "foldstack_recipes"
MADNESS = SHARED / "published" / "march_madness"


def both_ways(file):
    """Every game twice, with the winner as side a and then as side b."""
    games = pd.read_csv(MADNESS / file).drop(columns="wloc")
    copies = [
        games.rename(columns=lambda c, s=sides: s[c[0]] + c[1:] if c[0] in s else c).assign(won=won)
        for sides, won in (({"w": "a_", "l": "b_"}, 1), ({"w": "b_", "l": "a_"}, 0))
    ]
    return pd.concat(copies).sort_index(kind="stable").reset_index(names="game")


def gaps(pairs):
    seeds = pd.read_csv(MADNESS / "tourney_seeds.csv", index_col=["season", "team"]).seed
    regular = both_ways("regular_season_compact_results.csv").eval("margin = a_score - b_score")
    known = [seeds.str[1:3].astype(int), regular.groupby(["season", "a_team"]).margin.mean()]
    a, b = (pd.MultiIndex.from_frame(pairs[["season", team]]) for team in ("a_team", "b_team"))
    return np.column_stack([each[a].to_numpy() - each[b].to_numpy() for each in known])


def test_march_madness_scores_under_055_and_agrees_with_scikit_learn():
    finished = run(RECIPES / "march_madness.yaml", MADNESS)
    games, oof = both_ways("tourney_compact_results.csv").query("season <= 2014"), finished.oof
    assert oof.row.tolist() == games.game.tolist()
    assert sorted(games.season.groupby(oof.fold).agg(set), key=min) == [
        {season} for season in range(1985, 2015)
    ]
    assert finished.score == pytest.approx(log_loss(games.won, oof["stack"]), rel=1e-5)
    assert finished.score < 0.55

    sample = pd.read_csv(MADNESS / "sample_submission.csv")
    assert list(finished.submission) == list(sample)
    assert finished.submission.id.tolist() == sample.id.tolist()
    pairs = sample.id.str.split("_", expand=True).astype(int)
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(gaps(games), games.won)
    expected = model.predict_proba(gaps(pairs.set_axis(["season", "a_team", "b_team"], axis=1)))
    np.testing.assert_allclose(finished.submission.pred, expected[:, 1], atol=0.002)


def test_out_of_fold_box_scores_agree_with_pandas():
    path = RECIPES / "march_madness_box_scores.yaml"
    assert run(path, MADNESS).submission.pred.between(0, 1).all()
    values = YAML(typ="safe").load(path)
    values["features"].pop()  # The keys stay, to tell which row is which.
    fits, finished = spied(values, MADNESS)
    keys = ["season", "a_team", "b_team"]
    games = both_ways("tourney_detailed_results.csv").assign(fold=finished.oof.fold)
    assert (games.groupby("game").fold.nunique() == 1).all()
    stems = [name for name in games if name.startswith("a_") and name != "a_team"]

    def statistics(known, asked):
        table = known.groupby(["season", "a_team"])[stems].agg(["mean", "max"])
        table.columns = map("_".join, table.columns)
        sides = {"own_": "a_team", "rival_": "b_team"}
        joined = (
            asked[keys].join(table.add_prefix(p), on=["season", team]).set_index(keys)
            for p, team in sides.items()
        )
        return pd.concat(joined, axis=1)

    assert len(fits) == 5
    for fit in fits:
        learned = games.merge(fit.train[keys])
        held = games[~games.game.isin(learned.game)]
        assert held.fold.nunique() == 1
        expected = statistics(learned, held)
        assert set(fit.train) == {*keys, *expected}
        [validated] = [rows for rows in fit.predicted if len(rows) == len(held)]
        assert_same(validated.set_index(keys).loc[expected.index], expected)

        inner = Structure(len(learned), learned.game.to_numpy()).parts(5, seed=0)
        for part in range(5):
            expected = statistics(learned[inner != part], learned[inner == part])
            assert_same(fit.train.set_index(keys).loc[expected.index], expected)


def test_amazon_access_reaches_an_auc_of_0895():
    competitions = SHARED / "competitions"
    finished = run(RECIPES / "amazon_access.yaml", competitions / "amazon_access")
    arguments = [competitions / "amazon_access", finished.folder / "submission.csv"]
    scored = subprocess.check_output([sys.executable, competitions / "score.py", *arguments])
    assert json.loads(scored)["value"] >= 0.895
