"""Folds and predictions as plain tables, to send to a teammate."""

from pathlib import Path

import pandas as pd

from foldstack.api.component import Array
from foldstack.files import replacing
from foldstack.ledger.stored import StoredPredictions
from foldstack.outputs import names
from foldstack.scoring.problem import goes_forward


def cautions(stored: StoredPredictions) -> list[str]:
    """What a column of folds cannot say about the rows that each fold may learn from."""
    found = []
    if goes_forward(stored.splits):
        found.append(
            "Warning: these folds go forward in time. Predictions for them are honest only if each "
            "fold learned from earlier rows alone. `cv: given` does not: use the same time_series."
        )
    if stored.rows["holdout"].any():
        found.append(
            "Warning: the holdout's rows have no fold. A model that learns from them has no "
            "holdout score, and neither has a blend with it."
        )
    return found


def _copies(keys: pd.Series) -> dict[str, pd.Series]:
    """Tells apart the rows that share a key, as the two sides of a mirrored one do."""
    return {} if keys.is_unique else {names.COPY: keys.groupby(keys, dropna=False).cumcount()}


def export_run(stored: StoredPredictions, folder: Path) -> list[Path]:
    def predictions(file: str, scenario: str = "") -> dict[str, Array]:
        return {
            column: values
            for model in stored.base_models
            for column, values in zip(
                names.column_names(model, stored.target),
                stored.of(model, file, scenario).T,
                strict=True,
            )
        }

    folds = stored.rows[[name for name in ("id", "row", "fold") if name in stored.rows]]
    folds = folds.assign(fold=folds["fold"].astype("Int64").mask(folds["fold"] < 0))
    tables = {
        "folds.csv": folds,
        "oof.csv": folds.assign(**_copies(folds["row"])).join(
            pd.DataFrame(predictions(names.OUT_OF_FOLD))
        ),
    }
    if form := stored.form:
        ids = {} if form.ids is None else {"id": form.ids, **_copies(form.ids)}
        scenarios = {
            cell.scenario and name: cell.scenario for name, cell in form.layout.cells.items()
        }
        tables["test_predictions.csv"] = pd.concat(
            pd.DataFrame(
                ids | ({"scenario": column} if column else {}) | predictions(names.TEST, scenario)
            )
            for column, scenario in scenarios.items()
        )
    for name, table in tables.items():
        with replacing(folder / name) as draft:
            table.to_csv(draft, index=False)
    return [folder / name for name in tables]
