"""Feature steps that clean, derive and remove columns."""

from foldstack.api import Component, hookimpl
from foldstack_plugins.steps.across import Pairwise, RowStats
from foldstack_plugins.steps.converting import ToNumber, ToText
from foldstack_plugins.steps.dates import DateParts
from foldstack_plugins.steps.dropping import Drop, DropRedundant
from foldstack_plugins.steps.formulas import Formulas
from foldstack_plugins.steps.geometry import Clusters, Pca
from foldstack_plugins.steps.groups import GroupStats, OutcomeStats, PeerStats
from foldstack_plugins.steps.lags import Lag, Rolling
from foldstack_plugins.steps.missing import FillMissing
from foldstack_plugins.steps.numbers import Bins, Bound, Digits, Scale
from foldstack_plugins.steps.predicting import ForestPrediction
from foldstack_plugins.steps.selecting import Select
from foldstack_plugins.steps.text import SplitText, Tfidf
from foldstack_plugins.steps.transformer import Transformer
from foldstack_plugins.steps.words import TextPrediction


@hookimpl
def foldstack_components() -> list[type[Component]]:
    return [
        *(Drop, DropRedundant, Select),
        *(FillMissing, ToNumber, ToText, DateParts, SplitText, Tfidf),
        *(Formulas, Pairwise, RowStats, Bins, Bound, Digits, Scale),
        *(GroupStats, PeerStats, OutcomeStats, Lag, Rolling, ForestPrediction, TextPrediction),
        *(Pca, Clusters, Transformer),
    ]
