"""Base models: the boosters, and scikit-learn's learners."""

from foldstack.api import Component, hookimpl
from foldstack_plugins.models.adaboost import AdaBoost
from foldstack_plugins.models.catboost import CatBoost
from foldstack_plugins.models.estimator import Estimator
from foldstack_plugins.models.forests import ExtraTrees, RandomForest
from foldstack_plugins.models.gaussian_process import GaussianProcess
from foldstack_plugins.models.last_value import LastValue
from foldstack_plugins.models.lightgbm import LightGBM
from foldstack_plugins.models.linear import Logistic, Ridge
from foldstack_plugins.models.nonlinear import KNN, MLP, SVM
from foldstack_plugins.models.trees import DecisionTree, GradientBoosting
from foldstack_plugins.models.xgboost import XGBoost


@hookimpl
def foldstack_components() -> list[type[Component]]:
    return [
        LightGBM,
        XGBoost,
        CatBoost,
        RandomForest,
        ExtraTrees,
        GradientBoosting,
        AdaBoost,
        DecisionTree,
        Ridge,
        Logistic,
        SVM,
        KNN,
        MLP,
        GaussianProcess,
        LastValue,
        Estimator,
    ]
