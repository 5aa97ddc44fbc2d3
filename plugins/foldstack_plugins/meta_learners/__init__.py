"""Meta-learners, which combine the models' predictions."""

from foldstack.api import Component, hookimpl
from foldstack_plugins.meta_learners.averages import GeometricMean, Median, RankMean
from foldstack_plugins.meta_learners.blend import FixedWeights, Mean
from foldstack_plugins.meta_learners.hill_climb import HillClimb
from foldstack_plugins.meta_learners.linear import Linear, Nnls, Ridge


@hookimpl
def foldstack_components() -> list[type[Component]]:
    return [HillClimb, Linear, Ridge, Nnls, Mean, FixedWeights, Median, GeometricMean, RankMean]
