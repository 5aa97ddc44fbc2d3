"""What ends a booster's fit before its loss has stalled."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

# Time cuts a fit only at these counts, so that a later run knows under which keys to look for it.
CUTS = tuple(round(20 * 1.25**step) for step in range(28))
# A loss is steep if the last quarter of the trees lowered it by this share.
STEEP = 0.02


@dataclass(frozen=True)
class Allowance:
    """Seconds for a fit. While its loss is steep, no other model could do more with them."""

    usual: float
    while_steep: float

    def seconds(self, losses: Sequence[float]) -> float:
        gain = losses[len(losses) * 3 // 4] - losses[-1]
        return self.while_steep if gain > STEEP * abs(losses[-1]) else self.usual


@dataclass
class TreeLimit:
    most: int | None = None
    allowance: Allowance | None = None
    began: float = 0
    """By `time.perf_counter`."""
    cut: int | None = None
    """The count at which time ran out, if it did."""

    def reached(self, losses: Sequence[float]) -> bool:
        """Ask after each tree, unless the loss has stalled, and stop if so."""
        if self.most is not None and len(losses) >= self.most:
            return True
        allowance = self.allowance if len(losses) in CUTS else None
        if allowance and time.perf_counter() - self.began > allowance.seconds(losses):
            self.cut = len(losses)
        return self.cut is not None
