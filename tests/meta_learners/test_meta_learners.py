import pickle
from dataclasses import replace

import numpy as np
import pytest
from pydantic import ValidationError
from scipy import special, stats
from sklearn import linear_model as sk

from foldstack.api import ALL_TASKS, InputError, StackContext
from foldstack_plugins import meta_learners as meta
from foldstack_plugins.metrics import LogLoss, Mae

NAMES = ("first", "second", "third", "fourth")
every_learner = pytest.mark.parametrize(
    "learner",
    [
        kind(models={"first": 3, "third": 1}) if kind is meta.FixedWeights else kind()
        for kind in meta.foldstack_components()
    ],
    ids=lambda learner: learner.name,
)
every_task = pytest.mark.parametrize("task", ALL_TASKS)


def fit(learner, predictions, target):
    metric = Mae() if target.task == "regression" else LogLoss()
    return learner.fit(predictions, target, StackContext(metric, NAMES))


def blend(learner, predictions, target):
    return learner.predict(fit(learner, predictions, target), predictions)


@every_learner
@every_task
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("trouble", ["duplicates", "constants", "perfect", "one value", "two rows"])
def test_awkward_rows_give_valid_predictions(learner, task, trouble, draw):
    predictions, target = draw(task, rows=80)
    rows = np.arange(2 if trouble == "two rows" else 80)
    if trouble == "duplicates":
        predictions[1:3] = predictions[0]
    elif trouble == "constants":
        predictions[:] = predictions[:, :1]
    elif trouble == "perfect":
        predictions[:3] = target.matrix
    elif trouble == "one value":
        rows = np.flatnonzero(target.values == target.values[0])
    state = fit(learner, predictions[:, rows].astype(np.float32), target.take(rows))
    for new in (predictions, draw(task, rows=80, seed=1)[0]):
        blended = learner.predict(state, new.astype(np.float32))
        assert blended.shape == (80, target.outputs)
        low, high = (0, 40) if task == "regression" else (0, 1)
        assert ((low <= blended) & (blended <= high)).all()
        assert task != "multiclass" or np.allclose(blended.sum(axis=1), 1)


@every_learner
@every_task
def test_a_stored_state_predicts_in_chunks(learner, task, draw):
    predictions, target = draw(task, rows=100)
    predictions.flags.writeable = False
    state = pickle.loads(pickle.dumps(fit(learner, predictions, target)))
    chunks = [learner.predict(state, chunk) for chunk in np.split(predictions, [1, 30], axis=1)]
    np.testing.assert_allclose(np.vstack(chunks), blend(learner, predictions, target), rtol=1e-12)


@every_learner
@every_task
def test_rows_of_no_weight_and_the_unit_of_weight_change_nothing(learner, task, draw):
    predictions, target = draw(task, rows=300)
    state = fit(learner, predictions, replace(target, weights=8.0 * (np.arange(300) < 200)))
    expected = fit(learner, predictions[:, :200], target.take(np.arange(200)))
    np.testing.assert_allclose(
        learner.predict(state, predictions), learner.predict(expected, predictions), atol=1e-4
    )


def weighted(target):
    weights = np.random.default_rng(3).exponential(size=len(target))
    return replace(target, weights=weights / weights.mean())


@pytest.mark.parametrize(
    ("learner", "oracle"),
    [
        (meta.Linear(), sk.LinearRegression()),
        (meta.Linear(intercept=False), sk.LinearRegression(fit_intercept=False)),
        (meta.Nnls(), sk.LinearRegression(fit_intercept=False, positive=True)),
        (meta.Ridge(alpha=50), sk.Ridge(50)),
    ],
)
def test_least_squares_agrees_with_scikit_learn(learner, oracle, draw):
    predictions, target = draw("regression")
    target = weighted(target)
    predictions[3] += 3 * (predictions[0] - target.matrix)
    unit = np.sqrt(np.cov(target.values, aweights=target.weights, ddof=0))
    X = predictions[:, :, 0].T / unit
    oracle.fit(X, target.values / unit, sample_weight=target.weights)
    state = fit(learner, predictions, target)
    assert learner.weights(state) == pytest.approx(oracle.coef_, abs=1e-6)
    assert learner.predict(state, predictions)[:, 0] == pytest.approx(oracle.predict(X) * unit)


@pytest.mark.parametrize(("learner", "C"), [(meta.Linear(), 1e9), (meta.Ridge(alpha=50), 0.02)])
def test_two_classes_get_logistic_regression_on_logits(learner, C, draw):
    predictions, target = draw("binary")
    target, X = weighted(target), special.logit(predictions[:, :, 0].T)
    oracle = sk.LogisticRegression(alpha=1 / C, tol=1e-9).fit(X, target.values, target.weights)
    expected = oracle.predict_proba(X)[:, 1:]
    np.testing.assert_allclose(blend(learner, predictions, target), expected, atol=5e-4)


def test_many_classes_recover_the_true_weights(draw):
    predictions, target = draw("multiclass", rows=8000, models=2)
    logits = 1.5 * np.log(predictions[0]) - 0.5 * np.log(predictions[1]) + [1, 0, -1]
    codes = (logits + np.random.default_rng(1).gumbel(size=logits.shape)).argmax(axis=1)
    target = replace(target, values=codes.astype(float))
    state = fit(meta.Linear(), predictions, target)
    assert state.weights == pytest.approx([1.5, -0.5], abs=0.07)
    assert state.intercepts == pytest.approx([1, 0, -1], abs=0.1)
    assert fit(meta.Nnls(), predictions, target).weights[1] == 0


def test_plain_averages(draw):
    predictions, target = draw("regression")
    for learner, expected in [
        (meta.Mean(), predictions.mean(axis=0)),
        (meta.Median(), np.median(predictions, axis=0)),
        (meta.GeometricMean(), stats.gmean(predictions)),
        (
            meta.FixedWeights(models={"third": 1, "first": 3}),
            np.average(predictions, 0, [3, 0, 1, 0]),
        ),
    ]:
        np.testing.assert_allclose(blend(learner, predictions, target), expected)


def test_geometric_mean_of_probabilities_and_of_negative_values(draw):
    predictions, target = draw("binary")
    yes, no = stats.gmean(predictions), stats.gmean(1 - predictions)
    np.testing.assert_allclose(blend(meta.GeometricMean(), predictions, target), yes / (yes + no))
    values = np.array([[[-1.0], [1]], [[4], [4]]])
    assert meta.GeometricMean().predict("regression", values)[:, 0] == pytest.approx([1.5, 2])


def test_rank_mean_orders_rows_by_their_mean_rank(draw):
    predictions, target = draw("binary")
    predictions[0] = predictions[0].round(1)
    predictions[1] **= 9
    ranks = stats.rankdata(predictions[:, :, 0], axis=1).mean(axis=0)
    steps = np.diff(blend(meta.RankMean(), predictions, target)[np.argsort(ranks), 0])
    assert ((steps > 1e-12) == (np.diff(np.sort(ranks)) > 0)).all()


def test_fixed_weights_are_checked():
    with pytest.raises(InputError, match='Did you mean "second"') as caught:
        meta.FixedWeights(models={"secnd": 1}).check(StackContext(Mae(), NAMES))
    assert caught.value.place == ("models", "secnd")
    for models in ({}, {"first": 0}, {"first": 2, "second": -1}):
        with pytest.raises(ValidationError):
            meta.FixedWeights(models=models)
