"""The target column as numbers and named classes."""

import numpy as np
import pandas as pd

from foldstack.api.columns import as_number, as_text, kind_of
from foldstack.api.component import Array, Task
from foldstack.api.levels import distinct, positions
from foldstack.errors import InputError, did_you_mean

MAX_CLASSES = 1000


def regression_values(column: pd.Series, table: str) -> Array:
    if kind_of(column) != "numeric":
        words = (
            str(v) for v in distinct(column) if pd.isna(pd.to_numeric(str(v), errors="coerce"))
        )
        raise InputError(
            f'"{column.name}" in {table} holds "{next(words, column.iloc[0])}", which is not a '
            "number. Correct the file, or set task to binary or multiclass.",
            ("target",),
        )
    return as_number(column)


def class_codes(
    column: pd.Series, spelled: pd.Series | None, task: Task, positive: str | bool | None
) -> tuple[Array, tuple[str, ...]]:
    """Each row's class, and the classes as the file spells them."""
    levels = distinct(column)
    if len(levels) > (2 if task == "binary" else MAX_CLASSES):
        examples = ", ".join(map(str, levels[:5]))
        fix = "set task to multiclass" if task == "binary" else f"keep to {MAX_CLASSES} classes"
        raise InputError(
            f'"{column.name}" has {len(levels):,} values ({examples}, ...). Correct the labels, '
            f"{fix}, or use regression with a metric of numbers.",
            ("task",),
        )
    codes = positions(levels, column)
    if spelled is not None and task != "regression" and kind_of(column) == "numeric":
        _refuse_merged(column, spelled)
    first_rows = np.unique(codes, return_index=True)[1]
    spellings = as_text(column.iloc[first_rows]) if spelled is None else spelled.iloc[first_rows]
    classes = tuple(str(label).strip() for label in spellings)
    if positive is None:
        return codes, classes
    if task != "binary":
        raise InputError("Only a binary task has a positive class.", ("positive",))
    if (chosen := find_label(str(positive), classes)) is None:
        hint = did_you_mean(str(positive), classes)
        raise InputError(f'"{column.name}" has no class "{positive}".{hint}', ("positive",))
    return (codes, classes) if chosen == 1 else (1 - codes, classes[::-1])


def _refuse_merged(column: pd.Series, spelled: pd.Series) -> None:
    """`1.1` and `1.10` may be two classes, though `1` and `1.0` are one."""
    seen: dict[float, str] = {}
    for row, written in spelled.drop_duplicates().items():
        label = written.strip().replace(",", ".")
        if (other := seen.setdefault(value := column.iloc[row], label)) != label and value % 1:
            raise InputError(
                f'"{column.name}" has "{other}" and "{label}". Spell them alike if they are one '
                "class, or else give the column the type text under data.read.",
                ("target",),
            )


def find_label(label: str, classes: tuple[str, ...]) -> int | None:
    if label in classes:
        return classes.index(label)
    alike = [place for place, known in enumerate(classes) if _plain(known) == _plain(label)]
    return alike[0] if len(alike) == 1 else None


def _plain(label: str) -> str | float:
    try:
        return float(label)
    except ValueError:
        return " ".join(label.replace("_", " ").casefold().split())
