"""scikit-learn's network for classes, made to stop early by its loss. It is slow to import."""

import numpy as np
from sklearn import neural_network

from foldstack.api import Array, Probabilities


class MLPClassifier(neural_network.MLPClassifier):  # type: ignore[misc]
    def _score(self, X: Array, y: Array, sample_weight: Array | None = None) -> float:
        """The library's is accuracy, which with a rare class is at its best before any learning."""
        shares = Probabilities.per_class(self._forward_pass_fast(X, check_input=False))
        right = shares[np.arange(len(y)), np.searchsorted(self.classes_, y)]
        return float(np.average(np.log(right.clip(Probabilities.FLOOR)), weights=sample_weight))
