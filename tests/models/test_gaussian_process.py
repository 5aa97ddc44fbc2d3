import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor, kernels

from foldstack.api import FitContext, Sample
from foldstack_plugins.models import GaussianProcess
from foldstack_plugins.models.matern import Matern, Rows

CONTEXT = FitContext("regression")


def hills(rows, seed=0):
    """The third column says nothing."""
    random = np.random.default_rng(seed)
    X = random.uniform(-1.7, 1.7, (rows, 3))
    return X, 100 + np.sin(2 * X[:, 0]) * np.cos(X[:, 1]) + random.normal(0, 0.05, rows)


def predicted(X, y, new, weights=None):
    model = GaussianProcess()
    return model.predict(model.fit(Sample(X, y, weights), CONTEXT), new)


@pytest.mark.parametrize("nu", [0.5, 1.5, 2.5])
def test_likelihood_slopes_and_predictions_are_scikit_learns(nu):
    (X, y), new = hills(60), hills(9, 1)[0]
    X[1], scales = X[0], np.array([2, 0.7, 0.1])
    ours, rows = Matern(nu, scales, 1.3, 0.2), Rows(X, y - 100, np.ones(60))
    kernel = kernels.Matern(np.sqrt(2 * nu) / scales, nu=nu) * 1.3 + kernels.WhiteKernel(0.2)
    theirs = GaussianProcessRegressor(kernel, optimizer=None).fit(X, rows.y)
    likelihood, gradient = theirs.log_marginal_likelihood(kernel.theta, eval_gradient=True)
    value, slopes = ours.surprise(rows)
    assert value + 30 * np.log(2 * np.pi) == pytest.approx(-likelihood)
    assert slopes == pytest.approx(gradient * [1, 1, 1, -1, -1], rel=1e-5)
    assert ours.between(new, X) @ ours.solve(rows) == pytest.approx(theirs.predict(new))


@pytest.mark.parametrize("rows", [300, 3100])
def test_it_comes_near_the_noise_whether_or_not_it_splits_the_rows(rows):
    new, truth = hills(500, 1)
    assert np.std(predicted(*hills(rows), new) - truth) < 0.06


def test_rare_levels_are_kept_when_the_rows_are_split():
    random = np.random.default_rng(0)
    levels, effects = random.zipf(1.5, 3100) % 30, random.normal(size=30)
    y = effects[levels] + random.normal(0, 0.01, 3100)
    assert predicted(np.eye(30)[levels], y, np.eye(30)) == pytest.approx(effects, abs=0.05)


def test_its_default_space_is_valid():
    for name, choices in GaussianProcess.space.items():
        assert not [e for c in choices for e in GaussianProcess(params={name: c}).check(CONTEXT)]


def test_rows_count_by_their_weight_on_any_scale():
    (X, y), (new, truth) = hills(300), hills(100, 1)
    y[:100] += 3
    weights = np.repeat([0, 1e-3, 1e3], [50, 50, 200])
    found = predicted(X, y, new, weights)
    assert np.abs(found - truth).mean() < 0.06
    assert predicted(X, y, new, weights / 7) == pytest.approx(found, abs=1e-3)


@pytest.mark.parametrize("rows", [1, 2, 40])
def test_equal_rows_give_their_mean(rows):
    y = np.arange(rows, dtype=float)
    assert predicted(np.zeros((rows, 2)), y, np.ones((1, 2))) == pytest.approx([y.mean()])


@pytest.mark.parametrize(
    ("params", "message"),
    [({"nu": 2}, "0.5, 1.5, 2.5"), ({"length_spread": "far"}, "above 0"), ({"Nu": 1.5}, '"nu"')],
)
def test_wrong_params_are_named_before_training(params, message):
    [error] = GaussianProcess(params=params).check(CONTEXT)
    assert message in error.message
    assert error.place == ("params", *params)
