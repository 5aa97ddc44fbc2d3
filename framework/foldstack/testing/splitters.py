"""The promises of splitters."""

import numpy as np

from foldstack.api.columns import as_number
from foldstack.api.splitter import Splitter
from foldstack.store.pickling import copied
from foldstack.tables.binding import Offer, bind
from foldstack.testing.examples import SEED, Example
from foldstack.testing.promises import lent, promise, require


def check_splitter(splitter: Splitter, train: Example, test: Example) -> None:
    rows = train.rows
    with promise("splits"), lent(train) as given:
        splitter = bind(splitter, Offer.of(rows))
        repeats = splitter.split(given.rows, given.target, SEED)
        folds = [(fit, valid) for repeat in repeats for fit, valid in repeat]
        require(folds, "It gave no folds.")
    with promise("gives each fold training and validation positions"):
        for side in (np.asarray(side) for fold in folds for side in fold):
            is_positions = side.dtype.kind in "iu" and np.isin(side, range(len(rows))).all()
            require(len(side) and is_positions, f"It gave {side[:5]} of {len(rows)} rows.")
    with promise("is deterministic, and pickles"):
        again = copied(splitter).split(rows, train.target, SEED)
        sides = [side for repeat in again for fold in repeat for side in fold]
        first = (side for fold in folds for side in fold)
        same = all(map(np.array_equal, sides, first, strict=False))
        require(same and len(sides) == 2 * len(folds), "Draw random numbers from the seed.")
    with promise("validates a row at most once in a repeat"):
        for repeat in repeats:
            require(np.bincount(np.concatenate([valid for _, valid in repeat])).max() == 1)
    with promise("does not leak"):
        for fit, valid in folds:
            require(not np.isin(valid, fit).any(), "A row is on both sides of a fold.")
            if group := splitter.group_column():
                shared = rows[group].iloc[valid].dropna().isin(rows[group].iloc[fit])
                require(not shared.any(), f'A group of "{group}" is on both sides of a fold.')
            if time := splitter.time_column():
                times = as_number(rows[time])
                in_order = times[fit].max() < times[valid].min()
                require(in_order, f'A fold learns from rows that are not earlier in "{time}".')
