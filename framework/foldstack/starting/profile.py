"""What is known of a table's columns, and the steps that have been chosen for them."""

import re
from dataclasses import dataclass, field
from typing import Any

from foldstack.api.component import Task

Explained = tuple[str, dict[str, Any]]
"""A part of a recipe, with the reason for it."""

MANY_LEVELS, PROFILED_ROWS = 50, 100_000
PEER_PREFIX = "peer_"
WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+")
# What these steps add to the name of each column that they read.
SUFFIXES = {
    "count": "count",
    "target_factors": "factors",
    "target_mean": "target_mean",
    "target_near": "near",
    "text_prediction": "prediction",
    "tfidf": "svd_",
}


@dataclass(frozen=True)
class Panel:
    by: list[str]
    time: str
    seasons: list[str]
    """Numbers such as the month, with no steady effect."""


@dataclass
class Profile:
    """The columns as the cleaning steps leave them."""

    rows: int
    given: frozenset[str]
    """The table's own columns, whose names no step may make again."""
    steps: list[Explained] = field(default_factory=list)
    numbers: list[str] = field(default_factory=list)
    cycles: list[str] = field(default_factory=list)
    """Numbers such as the hour, with no steady effect."""
    categories: dict[str, int] = field(default_factory=dict)
    codes: dict[str, int] = field(default_factory=dict)
    """Whole numbers that name things instead of measuring them."""
    quantities: dict[str, int] = field(default_factory=dict)
    """The table's own numeric columns that are no codes, each with its count of values."""
    prose: list[str] = field(default_factory=list)
    """Text of several words. Where it repeats, it is among the categories too."""
    has_peers: bool = False
    """Whether columns that start with `PEER_PREFIX` compare a row with its group."""
    skewed_target: bool = False
    can_log_target: bool = False
    in_time: bool = False
    recurring: dict[str, int] = field(default_factory=dict)
    """Columns whose values come back in the test rows, each with its count of them."""
    panel: Panel | None = None
    matrix: list[str] = field(default_factory=list)
    """Two keys, such as person and film, each pair of which has about one row at most."""

    @property
    def width(self) -> int:
        return max(1, len(self.numbers) + len(self.categories))

    @property
    def many_levelled(self) -> list[str]:
        return [name for name, levels in self.categories.items() if levels > MANY_LEVELS]

    def carries_forward(self, task: Task) -> bool:
        """Whether a panel calls for `last_value`, and not for `target_near`."""
        return self.in_time and task == "regression"

    def named_apart(self, steps: list[Explained]) -> list[Explained]:
        """With a prefix for each step that would make a column that the table has."""

        def clashes(step: dict[str, Any]) -> bool:
            if not (suffix := SUFFIXES.get(step["use"])):
                return False
            stems = step.get("columns") or ["__".join(step["by"])]
            made = tuple(f"{stem}_{suffix}" for stem in stems)
            return any(name.startswith(made) for name in self.given)

        return [(why, step | {"prefix": "new_"} if clashes(step) else step) for why, step in steps]


def words_of(name: str) -> list[str]:
    return [word.lower() for word in WORD.findall(name)]
