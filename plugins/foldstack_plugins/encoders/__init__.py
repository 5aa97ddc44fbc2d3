"""Feature steps that work on the levels of a column or of a key."""

from foldstack.api import Component, hookimpl
from foldstack_plugins.encoders.categories import OneHot, Ordinal
from foldstack_plugins.encoders.counts import Count, Frequency, RareLevels
from foldstack_plugins.encoders.crosses import Cross
from foldstack_plugins.encoders.target_factors import TargetFactors
from foldstack_plugins.encoders.target_near import TargetNear
from foldstack_plugins.encoders.target_quantile import TargetQuantile
from foldstack_plugins.encoders.target_sums import TargetMean, TargetSpread, WeightOfEvidence


@hookimpl
def foldstack_components() -> list[type[Component]]:
    return [
        *(Ordinal, OneHot, Count, Frequency, RareLevels, Cross),
        *(TargetMean, TargetSpread, TargetQuantile, WeightOfEvidence, TargetNear, TargetFactors),
    ]
