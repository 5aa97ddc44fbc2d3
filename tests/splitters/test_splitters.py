import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from pydantic import ValidationError
from sklearn import model_selection as sk

from foldstack.api import InputError, Target
from foldstack_plugins.splitters import (
    Given,
    GroupKFold,
    Holdout,
    KFold,
    StratifiedGroupKFold,
    StratifiedKFold,
    TimeSeries,
)

quick = settings(derandomize=True, deadline=None, max_examples=60)


def split(splitter, y=None, task="regression", seed=0, **columns):
    """Each repeat's folds, as lists."""
    rows = pd.DataFrame(columns)
    y = np.arange(len(rows)) if y is None else np.asarray(y)
    classes = () if task == "regression" else tuple(map(str, range(y.max() + 1)))
    repeats = splitter.split(rows, Target(y.astype(float), task, classes), seed)
    return [as_lists(folds) for folds in repeats]


def as_lists(folds):
    return [(sorted(train.tolist()), sorted(valid.tolist())) for train, valid in folds]


def assert_partition(folds, rows):
    assert sorted(row for _, valid in folds for row in valid) == list(range(rows))
    assert all(
        train and valid and sorted(train + valid) == [*range(rows)] for train, valid in folds
    )


@pytest.mark.filterwarnings("ignore:The least populated class")
@pytest.mark.parametrize(
    ("ours", "once", "repeated"),
    [
        (KFold, sk.KFold, sk.RepeatedKFold),
        (StratifiedKFold, sk.StratifiedKFold, sk.RepeatedStratifiedKFold),
    ],
)
@quick
@given(
    y=st.lists(st.integers(0, 3), min_size=17, max_size=60),
    folds=st.integers(2, 5),
    seed=st.integers(0, 2**32 - 1),
)
def test_the_very_rows_of_scikit_learn(ours, once, repeated, y, folds, seed):
    first, second = split(ours(folds=folds, repeats=2), y, "multiclass", seed)
    assert first == as_lists(once(folds, shuffle=True, random_state=seed).split(y, y))
    expected = repeated(n_splits=folds, n_repeats=2, random_state=seed).split(y, y)
    assert first + second == as_lists(expected)


def test_every_class_may_be_rarer_than_the_folds():
    [folds] = split(StratifiedKFold(), [0, 0, 1, 1, 2, 3], "multiclass")
    assert_partition(folds, 6)


def test_regression_is_stratified_even_when_mostly_zero():
    y = np.r_[np.zeros(190), np.arange(1, 11)]
    [folds] = split(StratifiedKFold(), y)
    assert [np.count_nonzero(y[valid]) for _, valid in folds] == [2] * 5
    [folds] = split(StratifiedKFold(), np.arange(100))
    assert all(np.bincount(np.array(valid) // 10).tolist() == [2] * 10 for _, valid in folds)


@pytest.mark.parametrize("splitter", [GroupKFold, StratifiedGroupKFold])
@quick
@given(
    groups=st.lists(st.sampled_from([*"abcdefg", None]), min_size=4, max_size=40),
    folds=st.integers(2, 4),
)
def test_groups_stay_together_and_no_fold_is_empty(splitter, groups, folds):
    assume(len(set(groups)) >= folds)
    y = np.arange(len(groups)) % 3
    plan = splitter(group="g", folds=folds, repeats=2)
    for repeat in split(plan, y, "multiclass", g=pd.Categorical(groups)):
        assert len(repeat) == folds
        assert_partition(repeat, len(groups))
        for train, valid in repeat:
            assert not {groups[row] for row in train} & {groups[row] for row in valid}


def test_group_folds_are_even_and_differ_by_repeat():
    groups = np.repeat(np.arange(60), np.arange(1, 61))
    first, second = split(GroupKFold(group="g", repeats=2), g=groups)
    assert [len(valid) for _, valid in first] == pytest.approx([len(groups) / 5] * 5, rel=0.03)
    assert not any(fold in second for fold in first)


def test_stratified_groups_spread_a_rare_class():
    groups = np.arange(400) // 4
    y = (groups < 10).astype(int)
    [folds] = split(StratifiedGroupKFold(group="g"), y, "binary", g=groups)
    assert [(y[valid].sum(), len(valid)) for _, valid in folds] == [(8, 80)] * 5


def test_all_leaves_one_group_out():
    groups = [2019, 2017, 2019, 2018]
    expected = as_lists(sk.LeaveOneGroupOut().split(groups, groups=groups))
    assert split(GroupKFold(group="g", folds="all"), g=groups) == [expected]
    with pytest.raises(ValidationError, match="Remove repeats"):
        GroupKFold(group="g", folds="all", repeats=2)


@pytest.mark.parametrize("gap", [0, 3])
@pytest.mark.parametrize("times", [np.arange(47), pd.date_range("2020-02-10", periods=47)])
def test_distinct_times_are_cut_as_in_scikit_learn(times, gap):
    expected = as_lists(sk.TimeSeriesSplit(4, gap=gap).split(times))
    assert split(TimeSeries(time="t", folds=4, gap=gap), t=times) == [expected]


@quick
@given(
    counts=st.lists(st.sampled_from([1, 2, 50]), min_size=5, max_size=9), folds=st.integers(1, 4)
)
def test_training_rows_are_all_the_earlier_ones(counts, folds):
    times = np.random.default_rng(0).permutation(np.repeat(np.arange(len(counts)), counts))
    [plan] = split(TimeSeries(time="t", folds=folds), t=times)
    assert len(plan) == folds
    assert sorted(plan[0][0] + [row for _, valid in plan for row in valid]) == [*range(len(times))]
    for train, valid in plan:
        assert train and train == np.flatnonzero(times < times[valid].min()).tolist()


@pytest.mark.parametrize("task", ["regression", "multiclass"])
@pytest.mark.parametrize("share", [0.5, 0.3])
def test_holdout_has_the_rows_of_train_test_split(task, share):
    y = np.random.default_rng(0).integers(0, 3, 101)
    strata = None if task == "regression" else y
    expected = sk.train_test_split(np.arange(101), test_size=share, random_state=7, stratify=strata)
    assert split(Holdout(share=share), y, task, seed=7) == [as_lists([expected])]


def test_holdout_trains_on_a_class_of_one_row():
    [[(train, valid)]] = split(Holdout(), [2, 0, 0, 1, 1], "multiclass")
    assert train[0] == 0 and len(valid) == 2


@pytest.mark.parametrize("column", [[10, 2, np.nan, 2], pd.Categorical(["b", "a", None, "a"])])
def test_given_folds(column):
    assert split(Given(), fold=column) == [[([0, 2], [1, 3]), ([1, 2, 3], [0])]]


def test_given_names_its_groups_and_bookkeeping():
    assert (Given().group_column(), Given(group="user").group_column()) == ("fold", "user")
    assert Given(column="kFold").bookkeeping() == ["kFold"]
    assert Given(column="part", file="parts.csv").bookkeeping() == ["part"]
    assert Given(column="season", feature=False).bookkeeping() == ["season"]
    assert Given(column="season").bookkeeping() == Given(feature=True).bookkeeping() == []


@pytest.mark.parametrize(
    ("splitter", "column", "field", "message"),
    [
        (KFold(), [1, 2, 3], "folds", "5 folds .* there are 3"),
        (StratifiedKFold(), [1, 2, 3], "folds", "5 folds .* there are 3"),
        (GroupKFold(group="x"), [1, 2, 2, 3, 3], "folds", '"x" has 3. Use at most 3'),
        (GroupKFold(group="x", folds="all"), [1, 1], "group", '"x" has 1'),
        (GroupKFold(group="x", folds="all"), range(1001), "folds", "1,001 groups"),
        (TimeSeries(time="x"), [1, np.nan, 3], "time", "missing in 1 of 3"),
        (TimeSeries(time="x", folds=2), [1, 1, 2], "folds", "3 distinct times"),
        (TimeSeries(time="x", folds=2, gap=2), range(6), "gap", "a gap below 2"),
        (Holdout(share=0.9), [1, 2, 3], "share", "validates 3 of 3"),
        (Given(column="x"), [4, 4], "column", "is 4 in all 2 rows"),
        (Given(column="x"), [np.nan, np.nan], "column", "is missing in all"),
        (Given(column="x"), range(1001), "column", "use group_kfold"),
        (Given(column="x", group="pair"), [0, 0, 0, 1], "group", "divide 1 .* such as 1"),
    ],
)
def test_impossible_plans(splitter, column, field, message):
    with pytest.raises(InputError, match=message) as caught:
        split(splitter, x=column, pair=np.arange(len(column)) // 2)
    assert caught.value.place == (field,)
