"""Metrics. They use NumPy alone, because blends and bootstraps call them thousands of times."""

from foldstack.api import Component, hookimpl
from foldstack_plugins.metrics.labels import (
    F1,
    Accuracy,
    BalancedAccuracy,
    MacroF1,
    MapAtK,
    Mcc,
    Qwk,
)
from foldstack_plugins.metrics.probability import Brier, LogLoss
from foldstack_plugins.metrics.ranking import Auc, AveragePrecision, Gini
from foldstack_plugins.metrics.regression import (
    R2,
    Mae,
    Mape,
    MedianError,
    Pinball,
    Rmse,
    Rmsle,
    Smape,
)


@hookimpl
def foldstack_components() -> list[type[Component]]:
    return [
        Rmse,
        Rmsle,
        Mae,
        R2,
        Mape,
        Smape,
        MedianError,
        Pinball,
        LogLoss,
        Brier,
        Auc,
        AveragePrecision,
        Gini,
        Accuracy,
        BalancedAccuracy,
        F1,
        MacroF1,
        Mcc,
        Qwk,
        MapAtK,
    ]
