"""Feature steps that turn levels and keys into numbers."""

from foldstack.api import Component, hookimpl
from foldstack_plugins.encoders.categories import OneHot, Ordinal
from foldstack_plugins.encoders.target_sums import TargetMean, TargetSpread, WeightOfEvidence


@hookimpl
def foldstack_components() -> list[type[Component]]:
    return [Ordinal, OneHot, TargetMean, TargetSpread, WeightOfEvidence]
