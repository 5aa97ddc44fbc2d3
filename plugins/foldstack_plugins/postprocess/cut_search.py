"""The search for cuts that turn a score into ordered labels.

The single best cut of a jagged metric is mostly luck. So every choice here is the median of the
candidates, each weighted by how close to the best it scores.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from foldstack.api import Array, Metric, Target
from foldstack_plugins.metrics import weighted

BINS = 200
# A candidate's weight falls by e for this share of the metric's range, over the root of the rows.
LENIENCY = 0.4


@dataclass(frozen=True)
class CutSearch:
    """Rows pooled by label and bin of score, so that a cut is cheap to try for any number."""

    metric: Metric
    target: Target
    scores: Array
    answers: Array
    """The prediction that stands for each label, as `(labels, outputs)`."""
    edges: Array
    tolerance: float

    @classmethod
    def over(
        cls, scores: Array, codes: Array, answers: Array, target: Target, metric: Metric
    ) -> Self:
        kept = np.flatnonzero(weighted.row_weights(target))
        scores, codes, target = scores[kept].astype(float), codes[kept], target.take(kept)
        weights = weighted.row_weights(target)
        edges = _edges(scores, weights / np.bincount(codes, weights)[codes])
        cell_of_row = np.searchsorted(edges, scores) * len(answers) + codes
        _, first, cells = np.unique(cell_of_row, return_index=True, return_inverse=True)
        pooled = replace(target.take(first), weights=np.bincount(cells, weights))
        one_label = [metric.loss(pooled, answers[np.full(len(first), c)]) for c in np.unique(codes)]
        span = min(one_label) - metric.loss(pooled, answers[codes[first]])
        tolerance = LENIENCY * span / math.sqrt(weighted.effective_rows(target))
        return cls(metric, pooled, scores[first], answers, edges, tolerance)

    def choose(self, candidates: Array, otherwise: Array) -> Array:
        """Rising cuts from `(candidates, cuts)`, or `otherwise` if the metric cannot tell."""
        decided = (self.answers[np.searchsorted(cuts, self.scores)] for cuts in candidates)
        losses = np.array([self.metric.loss(self.target, answers) for answers in decided])
        known = np.isfinite(losses)
        if not (self.tolerance > 0 and known.any()):
            return otherwise
        weights = np.exp((losses[known].min() - losses[known]) / self.tolerance)
        return np.array([weighted.median(cut, weights) for cut in candidates[known].T])

    def stretch(self, cuts: Array) -> Array:
        """Squeezes and shifts all cuts together: predictions huddle around the target's mean."""
        centre = weighted.mean(self.scores, self.target.weights)
        spread = math.sqrt(weighted.variance(self.scores, self.target.weights))
        shifts = np.linspace(-0.5, 0.5, 11) * spread
        factors = 1.125 ** np.arange(-12, 3)
        moved = [
            centre + (cuts - centre) * factor + shift for factor in factors for shift in shifts
        ]
        return self.choose(np.array(moved), cuts)

    def refine(self, cuts: Array) -> Array:
        """Moves each cut in turn, between its neighbours."""
        for place in range(len(cuts)):
            below, own, above = np.r_[-np.inf, cuts, np.inf][place : place + 3]
            options = np.append(self.edges[(below <= self.edges) & (self.edges <= above)], own)
            candidates = np.tile(cuts, (len(options), 1))
            candidates[:, place] = options
            cuts = self.choose(candidates, cuts)
        return cuts


def _edges(scores: Array, weights: Array) -> Array:
    """Places to cut: at both ends, and halfway between scores at even steps of weight."""
    values, counts = weighted.sums_by_value(scores, weights)
    gaps = np.r_[np.nextafter(values[0], -np.inf), (values[:-1] + values[1:]) / 2, values[-1]]
    steps = np.floor(np.r_[0, np.cumsum(counts)] / counts.sum() * BINS + 0.5)
    changes = np.diff(steps) > 0
    return np.asarray(gaps[np.r_[True, changes] | np.r_[changes, True]])
