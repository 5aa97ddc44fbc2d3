"""Writes a run's predictions as Parquet, with all that it takes to blend them later."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from foldstack.api.component import Array
from foldstack.api.target import Target
from foldstack.outputs import names
from foldstack.outputs.submission import submission_table, write_submission
from foldstack.scoring.problem import Problem
from foldstack.stacking.combination import Batch
from foldstack.stacking.stack import STACK, FittedStack, Stacked
from foldstack.store.entries import FORMAT
from foldstack.store.shelf import Shelf
from foldstack.tables.layout import Form

PARQUET = {"use_dictionary": ["scenario", "fold", "split"], "write_page_checksum": True}
METADATA = {"foldstack_format": str(FORMAT)}


@dataclass(frozen=True)
class TestPredictions:
    """The base models' predictions for the test rows, to be read in batches."""

    key: str
    form: Form
    """Its columns share a scenario wherever their predictions are the same."""
    batches: Callable[[str], Iterator[Batch]]
    order: Array | None = None

    @property
    def scenarios(self) -> list[str]:
        return list(dict.fromkeys(cell.scenario for cell in self.form.layout.cells.values()))

    def stacked(self, scenario: str, stack: FittedStack) -> Stacked:
        """In the submission's order."""
        parts = [stack.predict(batch) for batch in self.batches(scenario)]
        order = slice(None) if self.order is None else self.order
        columns = {
            n: np.concatenate([p.columns[n] for p in parts])[order] for n in parts[0].columns
        }
        return Stacked(columns, np.concatenate([part.final for part in parts])[order])


def write_training_files(
    problem: Problem, out_of_fold: Stacked, holdout: Stacked | None, shelf: Shelf
) -> dict[str, str]:
    target, row = problem.target, problem.positions
    fold = pa.array(problem.fold_of_row, mask=problem.fold_of_row < 0)
    about = {"id": problem.ids, "target": target.values, "weight": target.weights}
    about |= {"group": problem.groups, "holdout": np.isin(np.arange(len(row)), problem.holdout)}
    if out_of_fold.final is not out_of_fold.columns[STACK]:
        about |= _columns({names.DECIDED: out_of_fold.final}, target)
    tables = {
        names.OUT_OF_FOLD: {"row": row, "fold": fold, **_columns(out_of_fold.columns, target)},
        names.ROWS: {"row": row, "fold": fold, **{k: v for k, v in about.items() if v is not None}},
        names.SPLITS: _splits(problem),
    }
    if holdout:
        by_row = np.argsort(problem.holdout)
        columns = {name: values[by_row] for name, values in holdout.columns.items()}
        tables[names.HOLDOUT] = {"row": row[problem.holdout[by_row]], **_columns(columns, target)}
    return {name: shelf.add(".parquet", partial(_write, table)) for name, table in tables.items()}


def write_test_files(
    problem: Problem, test: TestPredictions, stack: FittedStack, shelf: Shelf
) -> dict[str, str]:
    finals: dict[str, Array] = {}

    def tables() -> Iterator[pa.Table]:
        for scenario in test.scenarios:
            stacked = test.stacked(scenario, stack)
            finals[scenario] = stacked.final
            own = (
                {} if test.form.ids is None else {"id": pa.array(test.form.ids, pa.large_string())}
            )
            own |= {"scenario": pa.repeat(scenario, len(stacked.final))} if scenario else {}
            yield pa.table(own | _columns(stacked.columns, problem.target), metadata=METADATA)

    def write(path: Path) -> None:
        each = tables()
        table = next(each)
        with pq.ParquetWriter(path, table.schema, **PARQUET) as writer:
            while table is not None:
                writer.write_table(table)
                del table  # Before the next is made, so that only one is in memory.
                table = next(each, None)

    files = {names.TEST: shelf.add(".parquet", write)}
    submission = submission_table(test.form, finals, problem.target, problem.metric)
    return files | {names.SUBMISSION: shelf.add(".csv", partial(write_submission, submission))}


def _columns(predictions: Mapping[str, Array], target: Target) -> dict[str, Any]:
    return {
        name: pa.array(values, from_pandas=True)
        for model, own in predictions.items()
        for name, values in zip(names.column_names(model, target), own.T, strict=True)
    }


def _splits(problem: Problem) -> dict[str, Any]:
    sides = [rows for split in problem.level_two for rows in split]
    side = np.repeat(np.arange(len(sides), dtype=np.int16), [len(rows) for rows in sides])
    lines = np.concatenate(sides).astype(np.int32)
    return {"split": side // 2, "validates": side % 2 == 1, "line": lines}


def _write(columns: Mapping[str, Any], path: Path) -> None:
    pq.write_table(pa.table(dict(columns), metadata=METADATA), path, **PARQUET)
