"""How much of a budget is left, once time is set aside for the last stack."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from foldstack.search.points import BATCH
from foldstack.search.trials import most_trials
from foldstack.stacking.fitting import StackDesign

EXIT_SECONDS = 0.5
SAFETY = 1.25
# The most that the searches of `meta` and `layers` get of the budget.
UPPER_SEARCH_SHARE = 0.25
# Their trials differ in cost, and more models will have joined by the end.
SEARCH_MARGIN = 3


@dataclass
class Clock:
    began: float
    seconds: float
    design: StackDesign
    models: Callable[[], int]
    seconds_per_model: float = 0
    """What each model adds to the time of a stack."""
    stacking_seconds: float = 0
    """For the latest early stack."""
    filing_seconds: float = 0
    """For that stack and its files, less `seconds_per_model` for each model."""

    def spent(self) -> float:
        return time.monotonic() - self.began

    def left(self) -> float:
        """For the base models."""
        return self._spare() - min(UPPER_SEARCH_SHARE * self.seconds, self._search_seconds())

    def search_limit(self) -> float | None:
        """For the searches of `meta` and `layers`, if they may not fit into what is left."""
        if not self.design.searches or self._spare() > self._search_seconds():
            return None
        # A search looks at the clock only between its batches.
        return max(0, self._spare() - BATCH * len(self.design.searches) * self._trial_seconds())

    def _spare(self) -> float:
        finishing = self.filing_seconds + self.seconds_per_model * self.models()
        return self.seconds - EXIT_SECONDS - SAFETY * finishing - self.spent()

    def _trial_seconds(self) -> float:
        return self.stacking_seconds + self.seconds_per_model * self.models()

    def _search_seconds(self) -> float:
        return SEARCH_MARGIN * sum(map(most_trials, self.design.searches)) * self._trial_seconds()
