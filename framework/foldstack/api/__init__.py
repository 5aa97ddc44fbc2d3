"""Everything that a plugin needs. The built-in plugins use nothing else."""

from foldstack.api.columns import (
    MAX_COLUMNS,
    Column,
    Columns,
    DateColumns,
    Kind,
    Names,
    NumericColumns,
    Outcomes,
    Picks,
    TextColumns,
    as_list,
    as_number,
    as_text,
    find_column,
    kind_of,
)
from foldstack.api.component import (
    ALL_TASKS,
    CLASS_TASKS,
    Array,
    Component,
    Settings,
    Task,
    hookimpl,
)
from foldstack.api.formula import Formula, FormulaText
from foldstack.api.inputs import Inputs
from foldstack.api.levels import Levels, distinct, positions
from foldstack.api.metric import Metric, TargetTransform
from foldstack.api.model import Booster, FitContext, InputForm, Model, Sample, TreeEnsemble
from foldstack.api.splitter import Split, Splitter
from foldstack.api.stack import MetaLearner, PostProcessor, StackContext
from foldstack.api.statistic import Sums, SumStatistic
from foldstack.api.step import (
    Encoder,
    NewColumns,
    Replacing,
    Selector,
    Step,
    SupervisedEncoder,
    SupervisedStep,
)
from foldstack.api.target import Probabilities, Target
from foldstack.api.tree_limit import TreeLimit
from foldstack.errors import InputError, did_you_mean

__all__ = [
    "ALL_TASKS",
    "CLASS_TASKS",
    "MAX_COLUMNS",
    "Array",
    "Booster",
    "Column",
    "Columns",
    "Component",
    "DateColumns",
    "Encoder",
    "FitContext",
    "Formula",
    "FormulaText",
    "InputError",
    "InputForm",
    "Inputs",
    "Kind",
    "Levels",
    "MetaLearner",
    "Metric",
    "Model",
    "Names",
    "NewColumns",
    "NumericColumns",
    "Outcomes",
    "Picks",
    "PostProcessor",
    "Probabilities",
    "Replacing",
    "Sample",
    "Selector",
    "Settings",
    "Split",
    "Splitter",
    "StackContext",
    "Step",
    "SumStatistic",
    "Sums",
    "SupervisedEncoder",
    "SupervisedStep",
    "Target",
    "TargetTransform",
    "Task",
    "TextColumns",
    "TreeEnsemble",
    "TreeLimit",
    "as_list",
    "as_number",
    "as_text",
    "did_you_mean",
    "distinct",
    "find_column",
    "hookimpl",
    "kind_of",
    "positions",
]
