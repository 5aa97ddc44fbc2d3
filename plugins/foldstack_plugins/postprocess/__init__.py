"""Adjustments to the stack's predictions."""

from foldstack.api import Component, hookimpl
from foldstack_plugins.postprocess.balance import Balance
from foldstack_plugins.postprocess.calibrate import Calibrate
from foldstack_plugins.postprocess.clip import Clip
from foldstack_plugins.postprocess.cuts import CutPoints, Threshold


@hookimpl
def foldstack_components() -> list[type[Component]]:
    return [Clip, Calibrate, Threshold, CutPoints, Balance]
