"""A Matérn covariance with a length for each column, fitted by marginal likelihood.

scikit-learn's own fit takes over ten times as long, as it keeps a matrix of gradients per column.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from foldstack.api import Array

# For each smoothness, the coefficients of the polynomial in the distance that multiplies its decay.
POLYNOMIALS = {0.5: [1.0], 1.5: [1.0, 1.0], 2.5: [1 / 3, 1.0, 1.0]}
MOST_STEPS = 20
# On logs, for a standardised target. Without noise, equal rows would make a matrix singular.
SCALE_BOUNDS, SIGNAL_BOUNDS, NOISE_BOUNDS = (-6, 6), (-6, 6), (-12, 1)
SAME_PLACE = 1e-6


@dataclass(frozen=True)
class Rows:
    X: Array
    y: Array
    weights: Array

    def take(self, rows: Array) -> Self:
        return type(self)(self.X[rows], self.y[rows], self.weights[rows])


@dataclass(frozen=True)
class Matern:
    nu: float
    scales: Array
    """One over each column's length."""
    signal: float
    noise: float
    """The variance of a row of weight 1."""

    @classmethod
    def learn(cls, blocks: list[Rows], nu: float, spread: float) -> Matern:
        """The blocks count as independent. The logs of the lengths differ by about `spread`."""
        from scipy.optimize import minimize

        def at(logs: Array) -> Matern:
            shared, signal, noise = np.exp(logs[-3:])
            return cls(nu, shared * np.exp(logs[:-3]), signal, noise)

        def cost(logs: Array) -> tuple[float, Array]:
            values, by_block = zip(*map(at(logs).surprise, blocks), strict=True)
            slopes = np.sum(by_block, axis=0)
            own, by_column = logs[:-3] / spread, slopes[:-2]
            gradient = np.r_[by_column + own / spread, by_column.sum(), slopes[-2:]]
            return float(sum(values) + own @ own / 2), gradient

        width = blocks[0].X.shape[1]
        start = np.r_[np.zeros(width), np.log([0.5 / np.sqrt(width), 1, 0.2])]
        bounds = [*[SCALE_BOUNDS] * (width + 1), SIGNAL_BOUNDS, NOISE_BOUNDS]
        options = {"maxfun": MOST_STEPS, "ftol": 1e-4}
        return at(minimize(cost, start, jac=True, bounds=bounds, options=options).x)

    def between(self, A: Array, B: Array) -> Array:
        return self._covariance(self._distances(A, B))

    def solve(self, rows: Rows) -> Array:
        """What to multiply the covariances with these rows by, for a prediction."""
        from scipy.linalg import cho_solve

        factor = self._factor(self.between(rows.X, rows.X), rows.weights)
        return np.asarray(cho_solve((factor, True), rows.y, check_finite=False))

    def surprise(self, rows: Rows) -> tuple[float, Array]:
        """The negative log likelihood, and its slopes in the logs of scales, signal and noise."""
        from scipy.linalg.lapack import dpotri

        distances = self._distances(rows.X, rows.X)
        covariance = self._covariance(distances)
        factor = self._factor(covariance.copy(), rows.weights)
        half, _ = dpotri(factor, lower=True)
        inverse = half + np.tril(half, -1).T
        duals = inverse @ rows.y
        pull = inverse - np.outer(duals, duals)
        pairs, places = pull * self._fall(distances), rows.X * self.scales
        scales = (places * (pairs @ places)).sum(axis=0) - pairs.sum(axis=1) @ places**2
        signal, noise = np.vdot(pull, covariance), pull.diagonal() @ (self.noise / rows.weights)
        value = rows.y @ duals / 2 + np.log(factor.diagonal()).sum()
        return float(value), np.r_[scales, signal / 2, noise / 2]

    def _distances(self, A: Array, B: Array) -> Array:
        from scipy.spatial.distance import cdist

        return np.asarray(cdist(A * self.scales, B * self.scales))

    def _covariance(self, distances: Array) -> Array:
        return self._decayed(POLYNOMIALS[self.nu], distances)

    def _fall(self, distances: Array) -> Array:
        """How fast the covariance falls with half the squared distance."""
        own = np.array(POLYNOMIALS[self.nu])
        slope = self._decayed(list(np.polysub(own, np.polyder(own))), distances)
        return np.asarray(slope / np.where(distances > SAME_PLACE, distances, np.inf))

    def _decayed(self, polynomial: list[float], distances: Array) -> Array:
        decay = np.exp(-distances)
        decay *= np.polyval(self.signal * np.array(polynomial), distances)
        return np.asarray(decay)

    def _factor(self, covariance: Array, weights: Array) -> Array:
        """Overwrites `covariance`."""
        from scipy.linalg import cholesky

        covariance[np.diag_indices_from(covariance)] += self.noise / weights
        return np.asarray(cholesky(covariance.T, lower=True, overwrite_a=True, check_finite=False))
