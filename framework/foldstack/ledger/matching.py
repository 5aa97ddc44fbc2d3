"""Lines up predictions from elsewhere with a run's rows, or says why they do not match."""

import numpy as np
import pandas as pd

from foldstack.api.component import Array
from foldstack.api.splitter import Split
from foldstack.errors import InputError
from foldstack.ledger.stored import StoredPredictions
from foldstack.scoring.problem import goes_forward


def lines_of(ours: pd.Series, theirs: pd.Series, name: str, needed: Array | None = None) -> Array:
    """For each of our keys its line in theirs, or -1 if it is not `needed`. Repeats go in order."""
    if ours.equals(theirs):
        return np.arange(len(ours))
    own, other = (pd.MultiIndex.from_arrays([k, k.groupby(k).cumcount()]) for k in (ours, theirs))
    found = np.asarray(other.get_indexer(own))
    lacking = (found < 0) if needed is None else (found < 0) & needed
    if lacking.any():
        raise InputError(
            f"{name} has other rows: it lacks {lacking.sum():,} of the run's, such as the "
            f'{ours.name} "{ours[lacking].iloc[0]}".'
        )
    if len(extra := theirs[~other.isin(own)]):
        raise InputError(
            f"{name} has other rows: {len(extra):,} repeat or are not in the run, such as the "
            f'{ours.name} "{extra.iloc[0]}".'
        )
    return found


def check_folds(ours: Array, theirs: Array, name: str) -> None:
    """Folds may be numbered differently, but must hold the same rows."""
    first, second = (pd.factorize(pd.Series(each).where(each >= 0))[0] for each in (ours, theirs))
    if differing := np.count_nonzero(first != second):
        raise InputError(
            f"{name} has other folds: {differing:,} rows differ. A blend across folds that differ "
            "would leak. Refit on the same folds; `foldstack export` writes them."
        )


def match_runs(ours: StoredPredictions, theirs: StoredPredictions) -> Array:
    """For each of our training rows, its line in theirs."""
    name, own, other = f"The run {theirs.run.label}", ours.target, theirs.target
    if own.task != other.task or (own.task != "regression" and own.classes != other.classes):
        shown = [", ".join(t.classes) if t.task != "regression" else "none" for t in (other, own)]
        raise InputError(
            f"{name} has other classes ({shown[0]}) than {ours.run.label} ({shown[1]})."
        )
    if goes_forward(ours.splits) != goes_forward(theirs.splits):
        raise InputError(
            f"{name} has other folds than {ours.run.label}: only one of them goes forward in time, "
            "and the other learns from later rows too. Give both the same `cv`."
        )
    by_id = all("id" in each.rows and each.rows["id"].is_unique for each in (ours, theirs))
    key = "id" if by_id else "row"
    lines = lines_of(ours.rows[key], theirs.rows[key], name)
    if differing := np.count_nonzero(~np.isclose(own.values, other.values[lines], 1e-6, 0)):
        raise InputError(f"{name} has another target than {ours.run.label} in {differing:,} rows.")
    if goes_forward(ours.splits) and _sizes(ours.splits) != _sizes(theirs.splits):
        raise InputError(
            f"{name} has other folds than {ours.run.label}: they learn from other periods, as with "
            "another `gap`. Give both the same `cv`."
        )
    return lines


def _sizes(splits: list[Split]) -> list[int]:
    return [len(train) for train, _ in splits]
