"""What a submission must look like: its header, its ids, and what each column holds."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from foldstack.api.columns import find_column
from foldstack.api.metric import Metric
from foldstack.api.target import Target
from foldstack.errors import InputError
from foldstack.tables.labels import find_label

# Where several columns name a row, its id is their values with this between them.
KEY_JOINT = " | "


@dataclass(frozen=True)
class Cell:
    """What one column of the submission holds."""

    scenario: str = ""
    label: int | None = None
    """The class whose probability it is; None for the one value, probability or label."""
    unseen: bool = False
    """Whether it is for a class that no training row has."""


@dataclass(frozen=True)
class Layout:
    header: list[str]
    id_column: str | None
    cells: dict[str, Cell]
    further_keys: Sequence[str] = ()
    """Columns that name a row together with `id_column`."""

    @property
    def keys(self) -> list[str]:
        return [] if self.id_column is None else [self.id_column, *self.further_keys]


@dataclass(frozen=True)
class Form:
    """The submission, but for its predictions."""

    layout: Layout
    rows: int
    ids: pd.Series | None
    decimals: int | None


def lay_out(
    header: Sequence[str] | None,
    keys: Sequence[str],
    scenarios: Sequence[str],
    target_name: str,
    target: Target,
    metric: Metric,
) -> Layout:
    """Match the sample's columns, by name, to scenarios or classes. Without a sample, make some."""
    per_class = target.task == "multiclass" and metric.submits == "numbers"
    if header is None:
        outputs = scenarios or (target.classes if per_class else [target_name])
        header = [*filter(None, keys), *outputs]
    outputs = [name for name in header if name not in keys]
    if not outputs:
        raise InputError(
            "The sample has only ids, and no column to fill.", ("submission", "sample")
        )
    if scenarios:
        cells = _scenario_cells(outputs, scenarios, per_class)
    elif len(outputs) == 1 and not per_class:
        cells = {outputs[0]: _only_cell(outputs[0], target_name, target, metric)}
    else:
        cells = _class_cells(outputs, target, metric)
    return Layout(list(header), next(iter(keys), None), cells, list(keys[1:]))


def _only_cell(name: str, target_name: str, target: Target, metric: Metric) -> Cell:
    """A lone column that is named after a class holds that class's probability."""
    # A number is no name: pandas calls an unnamed column 0.
    named = metric.submits == "numbers" and not name.isdigit() and name != target_name
    is_negative = named and target.task == "binary" and find_label(name, target.classes) == 0
    return Cell(label=0 if is_negative else None)


def _scenario_cells(
    outputs: list[str], scenarios: Sequence[str], per_class: bool
) -> dict[str, Cell]:
    place = ("submission", "columns")
    if per_class:
        raise InputError("A column cannot hold the probabilities of several classes.", place)
    found = {name: find_column(name, scenarios) for name in outputs}
    if sorted(map(str, found.values())) != sorted(scenarios):
        raise InputError(
            f"The sample's columns are {_listed(outputs)}, but these are {_listed(scenarios)}.",
            place,
        )
    return {name: Cell(str(scenario)) for name, scenario in found.items()}


def _class_cells(outputs: list[str], target: Target, metric: Metric) -> dict[str, Cell]:
    place = ("submission", "sample")
    if target.task == "regression":
        raise InputError(
            f"The sample has {len(outputs)} columns to fill ({_listed(outputs)}). "
            "Say what each stands for under submission.columns.",
            place,
        )
    # Whatever all the names start or end with may be an affix, as in Status_C, Status_CL.
    affixes = (
        (start, end)
        for end in range(_shared([name[::-1] for name in outputs]) + 1)
        for start in range(_shared(outputs) + 1)
    )
    for start, end in affixes:
        labels = [find_label(name[start : len(name) - end], target.classes) for name in outputs]
        known = sorted(label for label in labels if label is not None)
        # Beside two classes, further columns are likelier to be further targets.
        is_whole = len(known) == len(outputs) or target.task == "multiclass"
        if is_whole and known == [*range(len(target.classes))]:
            cells = (Cell(label=label, unseen=label is None) for label in labels)
            return dict(zip(outputs, cells, strict=True))
    raise InputError(
        f"The sample's columns ({_listed(outputs)}) are not one for each class "
        f"({_listed(target.classes)}). Is {metric.name} the competition's metric?",
        place,
    )


def _shared(names: list[str]) -> int:
    letters = zip(*(name.casefold() for name in names), strict=False)
    return next(
        (n for n, each in enumerate(letters) if len(set(each)) > 1), min(map(len, names), default=0)
    )


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:12]) + (", ..." if len(names) > 12 else "")
