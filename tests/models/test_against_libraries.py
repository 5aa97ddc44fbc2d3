"""With the same parameters and seed, each model gives what its library gives."""

from dataclasses import replace

import numpy as np
import pytest
from catboost import CatBoostClassifier, CatBoostRegressor
from lightgbm import LGBMClassifier, LGBMRegressor
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import ensemble, linear_model, neighbors, neural_network, svm, tree
from sklearn.utils.class_weight import compute_sample_weight
from xgboost import XGBClassifier, XGBRegressor

from foldstack.api import ALL_TASKS, Sample
from foldstack_plugins import models
from models.toy import LEVELS, SEED, context, fit_predict, sample

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

TREES = {"n_estimators": 22}
CATBOOST_QUIET = {"verbose": 0, "allow_writing_files": False, "thread_count": 1}
CASES = {
    models.LightGBM: (
        LGBMRegressor,
        LGBMClassifier,
        {**TREES, "subsample": 0.7, "subsample_freq": 2, "colsample_bytree": 0.7}
        | {"verbose": -1, "n_jobs": 1},
    ),
    models.XGBoost: (
        XGBRegressor,
        XGBClassifier,
        {**TREES, "subsample": 0.7, "max_bin": 32, "reg_alpha": 0.4, "n_jobs": 1},
    ),
    models.CatBoost: (
        CatBoostRegressor,
        CatBoostClassifier,
        {**TREES, "max_depth": 3, **CATBOOST_QUIET},
    ),
    models.RandomForest: (ensemble.RandomForestRegressor, ensemble.RandomForestClassifier, TREES),
    models.ExtraTrees: (
        ensemble.ExtraTreesRegressor,
        ensemble.ExtraTreesClassifier,
        {"n_estimators": 5, "max_depth": 4},
    ),
    models.GradientBoosting: (
        ensemble.GradientBoostingRegressor,
        ensemble.GradientBoostingClassifier,
        {"n_estimators": 5, "subsample": 0.5},
    ),
    models.AdaBoost: (ensemble.AdaBoostRegressor, ensemble.AdaBoostClassifier, {"n_estimators": 9}),
    models.DecisionTree: (tree.DecisionTreeRegressor, tree.DecisionTreeClassifier, {}),
}


def direct(library, train, X, **params):
    fitted = library(**params).fit(train.X, train.y, sample_weight=train.weights)
    return getattr(fitted, "predict_proba", fitted.predict)(X)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("task", ALL_TASKS)
@pytest.mark.parametrize("model", CASES)
def test_tree_models(model, task, weighted):
    regressor, classifier, params = CASES[model]
    train, X = sample(task), sample(task, 3000, seed=1).X
    if weighted:
        train = replace(train, weights=np.linspace(0.2, 3, len(train.y)))
    if model().input_form() == "numbers":
        train.X[::7, 0] = X[::5, 0] = X[::9, 1] = np.nan
    library = regressor if task == "regression" else classifier
    expected = direct(library, train, X, random_state=SEED, **params)
    assert_allclose(fit_predict(model(params=params), train, context(task), X), expected, 1e-9)


@pytest.mark.parametrize("model", [models.RandomForest, models.AdaBoost])
def test_prediction_in_several_blocks(model):
    random = np.random.default_rng(0)
    X = random.normal(size=(2500, 130)).astype(np.float32)
    wrapper = model(params={"n_estimators": 20})
    fitted = wrapper.fit(Sample(X[:40], X[:40, 0] + X[:40, 1]), context("regression"))
    own = wrapper.build(context("regression")).fit(X[:40], X[:40, 0] + X[:40, 1])
    assert_array_equal(wrapper.predict(fitted, X), own.predict(X))
    with pytest.raises(ValueError, match="has 3 columns"):
        wrapper.predict(fitted, X[:, :3])


@pytest.mark.parametrize(
    ("model", "task", "library", "params"),
    [
        (models.Ridge, "regression", linear_model.Ridge, {"alpha": 30}),
        (models.Logistic, "binary", linear_model.LogisticRegression, {"alpha": 10}),
        (models.Logistic, "multiclass", linear_model.LogisticRegression, {"solver": "newton-cg"}),
        (models.KNN, "regression", neighbors.KNeighborsRegressor, {"n_neighbors": 9}),
        (models.KNN, "multiclass", neighbors.KNeighborsClassifier, {"weights": "distance"}),
        (models.MLP, "binary", neural_network.MLPClassifier, {"max_iter": 9, "random_state": 3}),
    ],
)
def test_other_models(model, task, library, params):
    train, X = sample(task), sample(task, seed=1).X
    fitted = library(**params).fit(train.X, train.y)
    expected = getattr(fitted, "predict_proba", fitted.predict)(X)
    assert_allclose(fit_predict(model(params=params), train, context(task), X), expected)


@pytest.mark.filterwarnings("error::FutureWarning")
@pytest.mark.parametrize(
    ("params", "meaning"),
    [
        ({"C": 0.1}, {"alpha": 10}),
        ({"penalty": "l1", "C": 0.05}, {"l1_ratio": 1, "alpha": 20}),
        ({"penalty": "l2", "l1_ratio": 0.5}, {}),
        ({"penalty": "elasticnet", "l1_ratio": 0.5}, {"l1_ratio": 0.5}),
        ({"penalty": None}, {"alpha": 0}),
    ],
)
def test_logistic_takes_c_and_penalty(params, meaning):
    train, common = sample("binary"), {"solver": "saga", "random_state": 0}
    expected = linear_model.LogisticRegression(**meaning, **common).fit(train.X, train.y)
    predicted = fit_predict(models.Logistic(params=params | common), train, context("binary"))
    assert_allclose(predicted, expected.predict_proba(train.X))


def test_a_search_over_c_or_alpha_replaces_the_other():
    for given, searched, alpha in (("alpha", "C", 0.25), ("C", "alpha", 4)):
        model = models.Logistic(params={given: 7}).with_params({searched: 4})
        assert model.build(context("binary")).alpha == alpha


@pytest.mark.parametrize(
    ("model", "library"),
    [
        (models.SVM(), svm.SVR()),
        (
            models.MLP(params={"max_iter": 9}),
            neural_network.MLPRegressor(max_iter=9, random_state=SEED),
        ),
    ],
)
def test_target_is_standardised_inside(model, library):
    train = sample("regression")
    X, y = train.X.astype(float), 1e6 + 1e4 * train.y
    expected = library.fit(X, (y - y.mean()) / y.std()).predict(X) * y.std() + y.mean()
    assert_allclose(fit_predict(model, Sample(X, y), context("regression")), expected, 1e-5)


@pytest.mark.parametrize(
    ("model", "library"),
    [
        (models.Ridge(), linear_model.RidgeClassifier()),
        (models.SVM(params={"probability": True}), svm.SVC()),
    ],
)
def test_probabilities_rank_rows_as_the_scores_do(model, library):
    train = sample("binary")
    train = Sample(train.X[:, :3].astype(float), train.y)
    scores = library.fit(train.X, train.y).decision_function(train.X)
    positive = fit_predict(model, train, context("binary"))[:, 1]
    assert_array_equal(np.argsort(positive), np.argsort(scores))


@pytest.mark.parametrize("setting", ["balanced", {1: 5}, {"0": 0.5, "1": 2}])
@pytest.mark.parametrize("model", CASES)
def test_class_weight_equals_row_weights(model, setting):
    _, library, params = CASES[model]
    train = sample("binary")
    by_int = setting if setting == "balanced" else {0: 1} | {int(k): v for k, v in setting.items()}
    if model in (models.RandomForest, models.ExtraTrees, models.DecisionTree):
        expected = direct(library, train, train.X, random_state=SEED, class_weight=by_int, **params)
    else:
        weighted = replace(train, weights=compute_sample_weight(by_int, train.y))
        expected = direct(library, weighted, train.X, random_state=SEED, **params)
    wrapper = model(params={**params, "class_weight": setting})
    assert_allclose(fit_predict(wrapper, train, context("binary")), expected, 1e-9)


def test_categories_reach_each_booster():
    train, with_levels = sample("regression", 1000), context("regression", categorical={3: LEVELS})
    X, y = train.X, train.y
    lightgbm = LGBMRegressor(**TREES, verbose=-1, n_jobs=1, random_state=SEED)
    xgboost = XGBRegressor(**TREES, feature_types=list("qqqc"), enable_categorical=True, n_jobs=1)
    catboost = CatBoostRegressor(**TREES, **CATBOOST_QUIET, random_state=SEED, cat_features=[3])
    mixed = [[*row[:3], int(row[3])] for row in X]
    for model, expected in [
        (models.LightGBM, lightgbm.fit(X, y, categorical_feature=[3]).predict(X)),
        (models.XGBoost, xgboost.fit(X, y).predict(X)),
        (models.CatBoost, catboost.fit(mixed, y).predict(mixed)),
    ]:
        assert_allclose(fit_predict(model(params=TREES), train, with_levels), expected, 1e-9)


def test_lightgbm_aliases_all_take_effect():
    train = sample("regression")
    aliases = {"num_round": 9, "eta": 0.3, "max_leaves": 4, "min_data": 5, "sub_row": 0.5}
    named = {"n_estimators": 9, "learning_rate": 0.3, "num_leaves": 4, "min_child_samples": 5}
    named |= {"subsample": 0.5, "subsample_freq": 1, "verbose": -1, "n_jobs": 1}
    expected = direct(LGBMRegressor, train, train.X, random_state=SEED, **named)
    model = models.LightGBM(params=aliases)
    assert_allclose(fit_predict(model, train, context("regression")), expected)


@pytest.mark.parametrize(
    ("model", "params"),
    [
        (models.LightGBM, {"boosting_type": "dart"}),
        (models.XGBoost, {"booster": "dart", "rate_drop": 0.3}),
        (models.XGBoost, {"booster": "gblinear"}),
        (models.XGBoost, {"tree_method": "exact", "missing": 3}),
        (models.XGBoost, {"monotone_constraints": (1, 0, 0, 0), "objective": "count:poisson"}),
        (models.CatBoost, {"loss_function": "Poisson"}),
    ],
)
def test_less_common_booster_settings(model, params):
    library, _, usual = CASES[model]
    train = sample("regression")
    train = Sample(train.X, np.abs(train.y))
    expected = direct(library, train, train.X, random_state=SEED, **usual, **params)
    as_in_yaml = {k: list(v) if isinstance(v, tuple) else v for k, v in params.items()}
    wrapper = model(params={**usual, **as_in_yaml})
    assert not list(wrapper.check(context("regression")))
    assert_allclose(fit_predict(wrapper, train, context("regression")), expected, 1e-6)
