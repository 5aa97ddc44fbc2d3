"""Fixed increasing functions: they learn nothing from the target, so they cannot leak it."""

from typing import ClassVar

import numpy as np
from pydantic import Field

from foldstack.api import Array, TargetTransform

# Stored predictions may be float32, where the exponential of anything larger is infinite.
LARGEST_EXPONENT = 87.0


def _where(in_range: Array, values: Array) -> Array:
    return np.where(in_range, values, np.nan)


def _bounded(exponents: Array) -> Array:
    return np.clip(exponents, -LARGEST_EXPONENT, LARGEST_EXPONENT)


class Identity(TargetTransform):
    """The target as it is, also under a metric that would choose another scale."""

    name: ClassVar[str] = "none"

    def forward(self, values: Array) -> Array:
        return values

    def inverse(self, values: Array) -> Array:
        return values


class Log1p(TargetTransform):
    """log(1 + y), for targets of 0 or more. No prediction falls below 0."""

    name: ClassVar[str] = "log1p"

    def forward(self, values: Array) -> Array:
        return np.asarray(np.log1p(_where(values >= 0, values)))

    def inverse(self, values: Array) -> Array:
        return np.asarray(np.expm1(np.clip(values, 0, LARGEST_EXPONENT)))


class Log(TargetTransform):
    """log(y), for targets above 0."""

    name: ClassVar[str] = "log"

    def forward(self, values: Array) -> Array:
        return np.asarray(np.log(_where(values > 0, values)))

    def inverse(self, values: Array) -> Array:
        return np.asarray(np.exp(_bounded(values)))


class Sqrt(TargetTransform):
    """The square root, for targets of 0 or more. No prediction falls below 0."""

    name: ClassVar[str] = "sqrt"

    def forward(self, values: Array) -> Array:
        return np.asarray(np.sqrt(_where(values >= 0, values)))

    def inverse(self, values: Array) -> Array:
        return np.asarray(np.square(np.maximum(values, 0)))


class Asinh(TargetTransform):
    """asinh(y): like a logarithm far from 0, and defined for targets of either sign."""

    name: ClassVar[str] = "asinh"

    def forward(self, values: Array) -> Array:
        return np.asarray(np.arcsinh(values))

    def inverse(self, values: Array) -> Array:
        return np.asarray(np.sinh(_bounded(values)))


class Power(TargetTransform):
    """The size of y raised to `exponent`, with the sign of y."""

    name: ClassVar[str] = "power"

    exponent: float = Field(0.25, gt=0, description="Below 1 draws long tails in.")

    def forward(self, values: Array) -> Array:
        return np.asarray(np.sign(values) * np.abs(values) ** self.exponent)

    def inverse(self, values: Array) -> Array:
        return np.asarray(np.sign(values) * np.abs(values) ** (1 / self.exponent))
