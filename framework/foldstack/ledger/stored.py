"""A stored run's rows and predictions, read back from its Parquet files."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from foldstack.api.component import Array
from foldstack.api.metric import Metric
from foldstack.api.splitter import Split
from foldstack.api.target import Target
from foldstack.errors import InputError
from foldstack.ledger.records import StoredRun
from foldstack.outputs import names
from foldstack.recipe.components import Reading, build
from foldstack.registry import Registry
from foldstack.scoring.problem import Problem
from foldstack.stacking.stack import STACK
from foldstack.tables.layout import Cell, Form, Layout


@dataclass(frozen=True)
class StoredPredictions:
    run: StoredRun

    @cached_property
    def rows(self) -> pd.DataFrame:
        rows = self._read(names.ROWS)
        return rows.assign(fold=rows["fold"].fillna(-1).astype(int))

    @cached_property
    def target(self) -> Target:
        rows, results = self.rows, self.run.results
        weights = rows["weight"].to_numpy() if "weight" in rows else None
        return Target(
            rows["target"].to_numpy(), results["task"], tuple(results["classes"]), weights
        )

    @property
    def base_models(self) -> list[str]:
        return [name for name, model in self.run.results["models"].items() if model["level"] == 1]

    @cached_property
    def form(self) -> Form | None:
        if not (stored := self.run.results["submission"]):
            return None
        cells = {column: Cell(**cell) for column, cell in stored["cells"].items()}
        further = stored.get("further_keys", [])
        layout, ids = Layout(stored["header"], stored["id_column"], cells, further), None
        if layout.id_column is not None:
            ids = self._read(names.TEST, ["id"], next(iter(cells.values())).scenario)["id"]
        return Form(layout, self.run.results["rows"]["test"], ids, stored["decimals"])

    @cached_property
    def splits(self) -> list[Split]:
        return [
            (own["line"][~own["validates"]].to_numpy(), own["line"][own["validates"]].to_numpy())
            for _, own in self._read(names.SPLITS).groupby("split")
        ]

    def problem(self, registry: Registry) -> Problem:
        rows, results = self.rows, self.run.results
        for name in (written["use"] for written in results["metrics"]):
            if not registry.has("metric", name):
                raise InputError(
                    f'The run {self.run.label} is scored by "{name}", which is not installed. '
                    "Name its plugin file with --plugins."
                )
        built = [build(written, Reading(registry), "metric") for written in results["metrics"]]
        metric, *others = (each for each in built if isinstance(each, Metric))
        return Problem(
            results["target"],
            self.target,
            metric,
            others,
            results["seed"],
            rows["row"].to_numpy(),
            rows.get("id"),
            rows["fold"].to_numpy(),
            np.flatnonzero(rows["holdout"]),
            rows["group"].to_numpy() if "group" in rows else None,
            self.splits,
            self.form,
        )

    def of(self, model: str, file: str = names.OUT_OF_FOLD, scenario: str = "") -> Array:
        columns = names.column_names(model, self.target)
        return np.asarray(self._read(file, columns, scenario).to_numpy(float))

    def holdout(self, model: str) -> Array | None:
        """With a row for every training row."""
        if self.run.results["holdout"] is None:
            return None
        placed = np.full((len(self.rows), self.target.outputs), np.nan)
        placed[self.rows["holdout"].to_numpy()] = self.of(model, names.HOLDOUT)
        return placed

    def final(self) -> Array:
        """The out-of-fold predictions that the headline is the score of."""
        decided = names.column_names(names.DECIDED, self.target)[0] in self.rows
        return self.of(names.DECIDED, names.ROWS) if decided else self.of(STACK)

    def _read(
        self, file: str, columns: Sequence[str] | None = None, scenario: str = ""
    ) -> pd.DataFrame:
        path, only = self.run.file(file), [("scenario", "=", scenario)] if scenario else None
        try:
            # A dataset would take the dot in a name such as `forest.2` for a nested field.
            table = pq.ParquetFile(path, page_checksum_verification=True).read(
                [*columns, *["scenario"] * bool(only)] if columns else None
            )
            table = table.filter(pq.filters_to_expression(only)) if only else table
            return (table.select(columns) if columns else table).to_pandas()
        except (OSError, ValueError, KeyError) as error:
            raise InputError(f"{path} is damaged: {error}. Run its recipe again.") from None
