"""Validation schemes."""

from foldstack.api import Component, hookimpl
from foldstack_plugins.splitters.given import Given
from foldstack_plugins.splitters.groups import GroupKFold, StratifiedGroupKFold
from foldstack_plugins.splitters.holdout import Holdout
from foldstack_plugins.splitters.kfold import KFold, StratifiedKFold
from foldstack_plugins.splitters.time_series import TimeSeries


@hookimpl
def foldstack_components() -> list[type[Component]]:
    return [KFold, StratifiedKFold, GroupKFold, StratifiedGroupKFold, TimeSeries, Holdout, Given]
