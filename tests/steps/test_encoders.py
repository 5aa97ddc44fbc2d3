from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.preprocessing import TargetEncoder

from foldstack.api import MAX_COLUMNS, InputError, Target
from steps.direct import NAN, STEPS, listed, regression, replaced, run, seeded, table

TRAIN = table(k=["b", "a", "b", "b", None, "c"], n=np.int8([1, 1, 1, 2, 2, 2]))
TEST = table(k=["b", "new", None, "a"], n=[1.0, 2.0, 2.0, NAN])
Y = [1, 10, 3, 8, 0, 2]


def test_ordinal():
    assert listed(run("ordinal", TRAIN, TEST, columns="k").k) == [1, None, None, 0]
    ordered = run("ordinal", TRAIN, TEST, columns="k", order=["c", "new", "b", "a"], keep=True)
    assert listed(ordered.k_code) == [2, 1, None, 3]
    assert listed(run("ordinal", TRAIN, TEST, columns="n", order=[2, 1]).n) == [1, 0, 0, None]
    with pytest.raises(InputError, match='the level "c"'):
        run("ordinal", TRAIN, columns="k", order=["a", "b"])


@pytest.mark.parametrize("drop_first", [False, True])
def test_one_hot_agrees_with_pandas(drop_first):
    made = run("one_hot", TRAIN, columns=["k", "n"], drop_first=drop_first)
    expected = pd.get_dummies(
        TRAIN, columns=["k", "n"], prefix_sep="=", drop_first=drop_first, dtype=np.uint8
    )
    pd.testing.assert_frame_equal(made, expected)


def test_one_hot_of_unseen_levels_and_of_too_many():
    made = run("one_hot", TRAIN, TEST, columns="k")
    assert made.to_numpy().tolist() == [[0, 1, 0], [0, 0, 0], [0, 0, 0], [1, 0, 0]]
    with pytest.raises(InputError, match='"id" has the most levels'):
        run("one_hot", table(id=np.arange(MAX_COLUMNS + 1)), columns="id")


def test_names_that_clash_are_refused():
    with pytest.raises(InputError, match="two columns"):
        run("one_hot", table({"a": ["b=c"], "a=b": ["c"]}), columns=["a", "a=b"])
    with pytest.raises(InputError, match="two columns"):
        STEPS["target_mean"](columns=["a", "b", "a__b"], combine=[1, 2]).keys()


def test_keys():
    def keys(columns, combine):
        step = STEPS["count"](columns=list(columns), combine=combine)
        return ["".join(key) for key in step.keys()]  # noqa: SIM118

    assert keys("abc", [1, 2, 3, "all", 4]) == ["a", "b", "c", "ab", "ac", "bc", "abc"]
    assert keys("abc", "all") == ["abc"]
    assert keys("", 2) == []
    with pytest.raises(InputError, match="cannot be made from 1"):
        keys("a", 2)
    with pytest.raises(InputError, match="the limit is"):
        keys(map(str, range(1000)), 500)


cells = st.lists(
    st.tuples(st.sampled_from(["a", "a|", "\\", None]), st.sampled_from(["|b", "b", None])),
    min_size=1,
)


def pairs(rows):
    return table(p=[row[0] for row in rows], q=[row[1] for row in rows])


@seeded
@given(cells, cells)
def test_counts_and_frequencies(train, test):
    fields = {"columns": ["p", "q"], "combine": 2}
    expected = np.array([Counter(train)[row] for row in test])
    assert run("count", pairs(train), pairs(test), **fields).p__q_count.tolist() == list(expected)
    shares = run("frequency", pairs(train), pairs(test), **fields).p__q_frequency
    np.testing.assert_allclose(shares, expected / len(train), rtol=1e-6)


@seeded
@given(cells, cells)
def test_crosses_are_equal_just_where_their_parts_are(train, test):
    labels = [
        x for rows in (train, test) for x in run("cross", pairs(rows), columns=["p", "q"]).p__q
    ]
    both = train + test
    assert len(set(labels)) == len(set(both)) == len(set(zip(labels, both, strict=True)))


def test_test_rows_are_seen_only_on_request():
    assert not STEPS["count"](columns="k").sees_test()
    assert STEPS["count"](columns="k", include_test=True).sees_test()


def test_rare_levels():
    made = run("rare_levels", TRAIN, TEST, columns=["k", "n"], min_count=2, max_levels=1)
    assert listed(made.k) == ["b", "(rare)", None, "(rare)"]
    assert listed(made.n) == ["1", "(rare)", "(rare)", None]


@pytest.mark.parametrize("classes", [(), ("no", "yes"), ("x", "y", "z")])
def test_target_mean_agrees_with_scikit_learn(classes):
    random = np.random.default_rng(0)
    train, test = table(k=random.integers(9, size=80)), table(k=np.arange(11.0))
    y = random.integers(len(classes), size=80) if classes else random.normal(size=80)
    task = {0: "regression", 2: "binary", 3: "multiclass"}[len(classes)]
    made = run("target_mean", train, test, Target(y.astype(float), task, classes), columns="k")
    np.testing.assert_allclose(made, TargetEncoder(smooth=10).fit(train, y).transform(test))
    assert list(made)[-1] == ("k_target_mean_z" if len(classes) == 3 else "k_target_mean")


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"smoothing": 0}, [12 / 3, 4, 0, 10]),
        ({"smoothing": 2}, [20 / 5, 4, 8 / 3, 18 / 3]),
        ({"smoothing": 0, "center": True}, [0, 0, -4, 6]),
        ({"smoothing": 2, "center": True}, [0, 0, -4 / 3, 6 / 3]),
    ],
)
def test_the_four_forms(fields, expected):
    made = run("target_mean", TRAIN, TEST, regression(Y), columns="k", **fields)
    np.testing.assert_allclose(made.k_target_mean, expected, atol=1e-12)


@pytest.mark.parametrize("use", ["target_mean", "target_spread", "weight_of_evidence"])
def test_a_weight_of_two_is_a_repeated_row(use):
    y, weights = np.array([1.0, 0, 0, 1, 1, 0]), np.array([2, 1, 1, 3, 1, 1])
    task = STEPS[use].tasks[0]
    repeated = np.arange(6).repeat(weights)
    weighted = run(use, TRAIN, TEST, Target(y, task, weights=weights), columns="k")
    expected = run(use, TRAIN.iloc[repeated], TEST, Target(y[repeated], task), columns="k")
    np.testing.assert_allclose(weighted, expected)


@pytest.mark.parametrize("use", ["target_mean", "target_spread", "weight_of_evidence"])
def test_no_rows_at_all_give_missing(use):
    nothing = np.zeros((1, 3 if use == "target_spread" else 2))
    assert np.isnan(STEPS[use](columns="k").evaluate(nothing, nothing)).all()


def test_spread_and_quantiles():
    def column(use, **fields):
        return run(use, TRAIN, TEST, regression(Y), columns="k", **fields).iloc[:, -1]

    spread = column("target_spread", smoothing=0)
    np.testing.assert_allclose(spread, [np.std([1, 3, 8]), np.std(Y), 0, 0])
    smoothed = np.sqrt((3 * np.var([1, 3, 8]) + 10 * np.var(Y)) / 13)
    assert column("target_spread")[0] == pytest.approx(smoothed)
    upper = column("target_quantile", quantiles=[0.5, 0.75], smoothing=0)
    assert (upper.name, upper.tolist()) == ("k_target_q75", [5.5, np.quantile(Y, 0.75), 0, 10])
    assert column("target_quantile")[0] == pytest.approx((3 * 3 + 10 * 2.5) / 13)


def test_weight_of_evidence():
    def evidence(y):
        target = Target(np.array(y, float), "binary", ("no", "yes"))
        return run("weight_of_evidence", TRAIN, TEST, target, columns="k", smoothing=3).k_evidence

    # Level b has 2 positives and 1 negative, and smoothing adds 1 and 2. Overall odds are 1:2.
    np.testing.assert_allclose(evidence([1, 0, 1, 0, 0, 0])[:2], [np.log(2), 0], atol=1e-12)
    assert evidence([1] * 6).tolist() == [0] * 4


def test_encoders_replace_unless_kept():
    assert replaced("target_mean", TRAIN, regression(Y), columns="k") == ["k"]
    assert replaced("target_mean", TRAIN, regression(Y), columns="k", keep=True) == []
    assert replaced("cross", TRAIN, columns=["k", "n"]) == []
