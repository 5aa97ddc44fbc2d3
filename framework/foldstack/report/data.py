"""What a report is made from."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from foldstack.api import Array, Target
from foldstack.stacking.stack import Stacked

Entry = Mapping[str, Any]
"""The results of one model, or those of the stack, which have the same keys for scores."""


def known(value: float | None) -> bool:
    return value is not None and math.isfinite(value)


@dataclass(frozen=True)
class ReportData:
    title: str
    results: Mapping[str, Any]
    """The content of results.json."""
    target: Target
    """All training rows."""
    out_of_fold: Stacked
    """NaN where a row has no prediction."""
    holdout_rows: Array
    """Positions in `target`."""
    holdout: Stacked | None
    """The predictions for `holdout_rows`."""

    @property
    def models(self) -> list[tuple[str, Entry]]:
        """Best first, so that whatever is cut short keeps those that matter."""
        sign = -1 if self.results["greater_is_better"] else 1
        return sorted(
            self.results["models"].items(),
            key=lambda named: sign * score if known(score := named[1]["score"]) else math.inf,
        )
