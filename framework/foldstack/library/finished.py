"""A finished run, as DataFrames."""

import html
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.parquet as pq

from foldstack.errors import InputError, did_you_mean
from foldstack.ledger.records import read_json
from foldstack.outputs import names
from foldstack.outputs.summary import headline, score_table, summary
from foldstack.running.options import Options
from foldstack.running.predicting import predict_rows
from foldstack.stacking.stack import STACK


class Run:
    """Opens the folder that a run has written."""

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = Path(folder).absolute()
        self.results: dict[str, Any] = read_json(self._file(names.RESULTS))

    @property
    def score(self) -> float:
        """The headline: the estimate of what the submission scores on unseen rows."""
        return float("nan") if self.results["score"] is None else float(self.results["score"])

    @property
    def scores(self) -> pd.DataFrame:
        """Each model beside the stack."""
        header, rows = score_table(self.results)
        return pd.DataFrame(rows, columns=header).set_index("model").dropna(axis=1, how="all")

    @property
    def oof(self) -> pd.DataFrame:
        return self._table(names.OUT_OF_FOLD)

    @property
    def test(self) -> pd.DataFrame:
        """Every model's predictions for the test rows."""
        return self._table(names.TEST)

    @property
    def holdout(self) -> pd.DataFrame:
        return self._table(names.HOLDOUT)

    @property
    def submission(self) -> pd.DataFrame:
        """With ids as text, exactly as they are written."""
        path = self._file(names.SUBMISSION)
        layout = self.results["submission"]
        ids = dict.fromkeys([layout["id_column"], *layout.get("further_keys", [])], str)
        return pd.read_csv(path, dtype=ids, keep_default_na=False)

    def trials(self, model: str) -> pd.DataFrame:
        """A search's trials, best first. The meta-learner's are under `stack`."""
        known = {**self.results["models"], STACK: self.results["meta"] or {}}
        if model not in known:
            raise InputError(f'This run has no model "{model}".{did_you_mean(model, known)}')
        return pd.json_normalize(known[model].get("trials", []))

    def predict(
        self,
        rows: pd.DataFrame | str | PathLike[str],
        tables: Mapping[str, pd.DataFrame] | None = None,
        *,
        jobs: int | None = None,
    ) -> pd.DataFrame:
        """The submission for new rows. `tables` stand in for the files that the recipe joins."""
        given = rows if isinstance(rows, pd.DataFrame) else Path(rows)
        submission, _ = predict_rows(self.folder, given, Options(jobs=jobs, tables=tables or {}))
        return submission.to_pandas()

    def __repr__(self) -> str:
        return summary(self.results, self.folder)

    def _repr_html_(self) -> str:
        title, report = html.escape(headline(self.results)), self.folder / names.REPORT
        scores = self.scores.to_html(na_rep="")
        return f"<p><b>{title}</b></p>{scores}<p>Report: {html.escape(str(report))}</p>"

    def _table(self, name: str) -> pd.DataFrame:
        return pq.ParquetFile(self._file(name)).read().to_pandas()

    def _file(self, name: str) -> Path:
        if not (self.folder / name).is_file():
            raise InputError(f"There is no {name} in {self.folder}.")
        return self.folder / name
