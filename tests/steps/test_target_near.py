import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from foldstack.api import Target
from foldstack_plugins.encoders import TargetNear

STEP = TargetNear(by="shop", time="week")
ROWS = st.lists(
    st.tuples(st.integers(0, 3), st.integers(0, 9) | st.none(), st.integers(-9, 9)), min_size=1
).map(lambda rows: pd.DataFrame(rows, columns=["shop", "week", "y"], dtype=float))


@given(ROWS, ROWS)
def test_it_agrees_with_numpys_interpolation(known, asked):
    state = STEP.fit(known, Target(known["y"].to_numpy(), "regression"), 0)
    made = pd.DataFrame(STEP.transform(state, asked))
    means = known.groupby(["shop", "week"])["y"].mean()
    overall = (known.dropna() if len(means) else known)["y"].mean()
    for (shop, week, _), found in zip(asked.to_numpy(), made.to_numpy(), strict=True):
        expected = [overall, np.nan]
        if shop in means.index.get_level_values("shop") and not np.isnan(week):
            own = means.loc[shop]
            expected = [np.interp(week, own.index, own), np.abs(own.index - week).min()]
        np.testing.assert_allclose(found, expected, atol=1e-9)


def test_classes_get_their_weighted_shares():
    known = pd.DataFrame({"shop": 1, "week": [0, 0, 4]})
    target = Target(np.array([0.0, 1, 2]), "multiclass", ("a", "b", "c"), np.array([3.0, 1, 1]))
    made = STEP.transform(STEP.fit(known, target, 0), pd.DataFrame({"shop": [1], "week": [2]}))
    shares = {"shop_near_a": 0.375, "shop_near_b": 0.125, "shop_near_c": 0.5}
    assert pd.DataFrame(made).iloc[0].to_dict() == shares | {"shop_near_gap": 2}
