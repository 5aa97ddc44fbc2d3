"""What a submission must look like: its header, its ids, and what each column holds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from foldstack.api.columns import find_column, loose
from foldstack.api.component import Array
from foldstack.api.metric import Metric
from foldstack.api.target import Target
from foldstack.errors import InputError
from foldstack.reading import Table
from foldstack.tables.labels import find_label

PEEK_ROWS = 100_000


@dataclass(frozen=True)
class Cell:
    """What one column of the submission holds."""

    scenario: str = ""
    label: int | None = None
    """The class whose probability it is; None for the one value, probability or label."""


@dataclass(frozen=True)
class Layout:
    header: list[str]
    id_column: str | None
    cells: dict[str, Cell]


@dataclass(frozen=True)
class Form:
    """The submission, but for its predictions."""

    layout: Layout
    rows: int
    ids: pd.Series | None
    decimals: int | None


def lay_out(
    header: Sequence[str] | None,
    id_column: str | None,
    scenarios: Sequence[str],
    target_name: str,
    target: Target,
    metric: Metric,
) -> Layout:
    """Match the sample's columns, by name, to scenarios or classes. Without a sample, make some."""
    per_class = target.task == "multiclass" and metric.submits == "numbers"
    if header is None:
        outputs = scenarios or (target.classes if per_class else [target_name])
        header = [*filter(None, [id_column]), *outputs]
    outputs = [name for name in header if name != id_column]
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
    return Layout(list(header), id_column, cells)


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
        if len(set(labels) - {None}) == len(outputs) == len(target.classes):
            return {name: Cell(label=label) for name, label in zip(outputs, labels, strict=True)}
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


def without_index(sample: Table) -> Table:
    """An unnamed first column is the id, unless the sample has another that could be."""
    first, *others = sample.frame
    columns = (sample.frame[name] for name in others)
    if first or len(others) < 2 or not any(c.dtype.kind != "f" and c.is_unique for c in columns):
        return sample
    return replace(sample, frame=sample.frame[others])


def sample_id_column(sample: Table, id_name: str | None, target: str) -> str | None:
    """The named column, or else the first that is neither the target nor a placeholder."""
    names: list[str] = list(sample.frame)
    if named := find_column(id_name, names) if id_name else None:
        return named
    if len(names) == 1:
        return None
    others = [name for name in names if name != find_column(target, names)]
    varying = (name for name in others if sample.frame[name].head(PEEK_ROWS).nunique() > 1)
    return next(varying, others[0])


def order_of_sample(
    sample: Table, sample_id: str | None, test: Table, test_id: str | None
) -> Array | None:
    """For each row of the sample, its test row. None if both are in one order."""
    place = ("submission", "sample")
    if sample_id is None or test_id is None:
        if len(sample.frame) != len(test.frame):
            raise InputError(
                f"{sample.name} has {len(sample.frame):,} rows and {test.name} has "
                f"{len(test.frame):,}, and they share no id column. Name it with `id`.",
                place,
            )
        return None
    wanted, given = sample.spelled[sample_id], test.spelled[test_id]
    if len(wanted) == len(given) and wanted.equals(given):
        return None
    # The same id may be spelled 1 and 1.0, or as a date in two ways.
    for ours, theirs in ((wanted, given), (sample.frame[sample_id], test.frame[test_id])):
        known = pd.Index(np.asarray(theirs))
        if len(ours) == len(known) and known.is_unique and ours.is_unique:
            order = np.asarray(known.get_indexer(np.asarray(ours)))
            if (order >= 0).all():
                return order
    raise InputError(_id_mismatch(wanted, sample.name, given, test.name), place)


def _id_mismatch(wanted: pd.Series, sample: str, given: pd.Series, test: str) -> str:
    for ids, table, others, other in ((wanted, sample, given, test), (given, test, wanted, sample)):
        if len(absent := ids[~ids.isin(others)]):
            return (
                f'{len(absent):,} ids of {table}, such as "{absent.iloc[0]}", are not in {other}. '
                "Are both files from the same competition, and is `id` the right column?"
            )
    repeated = pd.concat([wanted[wanted.duplicated()], given[given.duplicated()]]).iloc[0]
    return f'The id "{repeated}" repeats, so {sample} and {test} must list their rows in one order.'


def column_with_same_values(test: Table, ids: pd.Series) -> str | None:
    """The test column that holds the sample's ids under another name."""
    alike = [
        name
        for name, column in test.frame.items()
        if len(column) == len(ids) and column.head(100).isin(ids).all() and ids.isin(column).all()
    ]
    return min(alike, key=lambda name: "id" not in loose(name), default=None)
