"""The sections of the report, in order. Each is a function of the report's data."""

from foldstack.report.sections.blend import blend
from foldstack.report.sections.columns import drift, importance
from foldstack.report.sections.predictions import predictions
from foldstack.report.sections.scores import folds, models
from foldstack.report.sections.search import search
from foldstack.report.sections.timing import timing

SECTIONS = (models, folds, blend, predictions, importance, search, drift, timing)
