"""Other views of a number: its bin, its digits, its place on a common scale or in a range."""

from itertools import pairwise
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field, model_validator

from foldstack.api import Array, NewColumns, NumericColumns, Step, as_list, as_number
from foldstack_plugins.steps.making import (
    NUMERIC_COLUMNS,
    MaySeeTest,
    Rewriting,
    gather,
    limit_columns,
)

MAX_BINS = 100_000
QUANTILES = 1000
EXACT_DIGITS = 15
ROWS_PER_STRAY = 200


class Bins(Rewriting, MaySeeTest):
    """Replace numbers with their bin, counted from 0. A value on an edge goes in the upper bin."""

    name = "bins"
    suffix = "bin"

    columns: NumericColumns = Field(description=NUMERIC_COLUMNS)
    count: int = Field(10, ge=2, le=MAX_BINS, description="How many bins; ties can merge some.")
    strategy: Literal["quantile", "uniform"] = Field(
        "quantile", description="Bins of equally many training rows, or of equal width."
    )
    edges: list[float] | None = Field(None, description="Your own edges between bins, ascending.")

    @model_validator(mode="after")
    def _ascending(self) -> Self:
        if any(low >= high for low, high in pairwise(self.edges or [])):
            raise ValueError("Each edge must be above the one before it.")
        return self

    def learn(self, column: pd.Series) -> Array:
        if self.edges is not None:
            return np.array(self.edges)
        values = as_number(column.dropna())
        if not len(values):
            return values
        if self.strategy == "uniform":
            return np.linspace(values.min(), values.max(), self.count + 1)[1:-1]
        edges = np.unique(np.quantile(values, np.arange(1, self.count) / self.count))
        # A lowest value that fills whole bins would otherwise share one with what lies above it.
        above = values[values > values.min()]
        return np.unique(np.maximum(edges, above.min())) if len(above) else above

    def rewrite(self, learned: Array, column: pd.Series) -> Array:
        values = as_number(column)
        bins = np.searchsorted(learned, values, side="right").astype(np.float32)
        bins[np.isnan(values)] = np.nan
        return bins


class Digits(Step):
    """Add single decimal digits of numbers, as `COLUMN_digit_N` or `COLUMN_decimal_N`."""

    name = "digits"

    columns: NumericColumns = Field(description=NUMERIC_COLUMNS)
    places: Annotated[
        list[Annotated[int, Field(ge=-EXACT_DIGITS, le=18)]], BeforeValidator(as_list)
    ] = Field([0], min_length=1, description="Powers of ten: 0 is units, 1 tens, -1 tenths.")

    def transform(self, state: None, rows: pd.DataFrame) -> NewColumns:
        limit_columns(len(self.columns) * len(self.places))
        return gather(
            (
                f"{name}_{'digit' if place >= 0 else 'decimal'}_{abs(place)}",
                _digit(rows[name], place),
            )
            for name in self.columns
            for place in self.places
        )


def _digit(column: pd.Series, place: int) -> Array:
    if column.dtype.kind in "iu":
        values = column.to_numpy()
        size = np.abs(values.astype(np.int64) if column.dtype.kind == "i" else values)
        whole = size.astype(np.uint64) // np.uint64(10 ** max(place, 0))
        return np.asarray(whole % np.uint64(10) * (place >= 0), np.float32)
    size = np.abs(as_number(column))
    with np.errstate(invalid="ignore", over="ignore"):
        if place >= 0:
            return np.asarray(size // 10.0**place % 10, np.float32)
        # 0.29 is held as 0.28999...: step up to the next float, past the written value.
        fraction = np.where(size % 1 == 0, 0, np.nextafter(size, np.inf) % 1)
        return np.asarray(np.floor(fraction * 10.0**-place) % 10, np.float32)


class Scale(Rewriting, MaySeeTest):
    """Put numbers on a common scale, as scikit-learn's scalers do. Blanks stay blank."""

    name = "scale"
    suffix = "scaled"

    columns: NumericColumns = Field(description=NUMERIC_COLUMNS)
    method: Literal["standard", "minmax", "robust", "power", "quantile", "normal"] = Field(
        "standard",
        description="`power` takes out skew (Yeo-Johnson), `quantile` gives ranks from 0 to 1, "
        "and `normal` their z-scores.",
    )

    def learn(self, column: pd.Series) -> Any:
        from sklearn import preprocessing

        if not len(values := as_number(column.dropna())):
            return None
        scalers = {
            "standard": preprocessing.StandardScaler,
            "minmax": preprocessing.MinMaxScaler,
            "robust": preprocessing.RobustScaler,
        }
        if self.method == "power":
            return _unskewing(values)
        if self.method in scalers:
            return scalers[self.method]().fit(values[:, None])
        return preprocessing.QuantileTransformer(
            n_quantiles=min(QUANTILES, len(values)),
            output_distribution="normal" if self.method == "normal" else "uniform",
            subsample=None,
        ).fit(values[:, None])

    def rewrite(self, learned: Any, column: pd.Series) -> Array:
        if learned is None or column.empty:
            return np.full(len(column), np.nan)
        return np.asarray(learned.transform(as_number(column)[:, None])[:, 0])


def _unskewing(values: Array) -> Any:
    """Quantiles give nearly the same power as all rows, whose search takes ten times as long."""
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import PowerTransformer, StandardScaler

    # The extremes are among them, so that no row is beyond what the power was chosen for.
    places = np.linspace(0, len(values) - 1, min(QUANTILES, len(values))).round().astype(int)
    power = PowerTransformer().fit(np.sort(values)[places, None])
    if len(places) == len(values):
        return power
    return make_pipeline(power, StandardScaler().fit(power.transform(values[:, None])))


class Bound(Rewriting):
    """Pull in numbers that lie far outside the range of the training rows. Blanks stay blank."""

    name = "bound"
    suffix = "bounded"

    columns: NumericColumns = Field(description=NUMERIC_COLUMNS)
    margin: float = Field(0.25, ge=0, description="How far out they may lie, as a share of it.")
    strays: int = Field(
        0, ge=0, description="So many rows at each end, up to 1 in 200, do not count for the range."
    )

    def learn(self, column: pd.Series) -> tuple[float, float]:
        if not len(values := as_number(column.dropna())):
            return -np.inf, np.inf
        strays = min(self.strays, len(values) // ROWS_PER_STRAY)
        low, high = np.partition(values, [strays, -1 - strays])[[strays, -1 - strays]]
        if low == high:  # The strays are all that this column has to say.
            low, high = values.min(), values.max()
        return low - self.margin * (high - low), high + self.margin * (high - low)

    def rewrite(self, learned: tuple[float, float], column: pd.Series) -> Array:
        return as_number(column).clip(*learned)
