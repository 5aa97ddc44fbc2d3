"""How a broken promise is reported, and the promises of everything that is fitted and applied."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

import numpy as np
import pandas as pd

from foldstack.api.columns import as_number, kind_of
from foldstack.store.pickling import copied
from foldstack.testing.examples import Example


class ContractError(AssertionError):
    """A component breaks a promise that the core relies on."""


@contextmanager
def promise(what: str) -> Iterator[None]:
    """Report any failure in the block under these words."""
    try:
        yield
    except ContractError as error:
        raise ContractError(f"{what}: {error}") from error.__cause__
    except Exception as error:
        raise ContractError(f"{what}: {type(error).__name__}: {error}") from error


def require(holds: Any, otherwise: str = "That does not hold.") -> None:
    if not holds:
        raise ContractError(otherwise)


def alike(first: Any, second: Any, tolerance: float = 0) -> bool:
    """Whether two tables or arrays hold the same values, in whatever types and codes."""
    first, second = pd.DataFrame(first), pd.DataFrame(second)
    if first.shape != second.shape or list(first) != list(second):
        return False
    for name, one in first.items():
        other = second[name]
        if kind_of(one) != kind_of(other):
            return False
        if kind_of(one) == "text":
            same = np.array_equal(*(each.astype(object).fillna("\0") for each in (one, other)))
        else:
            same = np.allclose(as_number(one), as_number(other), tolerance, tolerance, True)
        if not same:
            return False
    return True


@contextmanager
def lent(example: Example) -> Iterator[Example]:
    """A copy of the example, which must come back as it was."""
    copy = deepcopy(example)
    yield copy
    kept = alike(copy.rows, example.rows) and alike(copy.target.values, example.target.values)
    kept &= example.target.weights is None or alike(copy.target.weights, example.target.weights)
    require(
        kept and np.array_equal(copy.predictions, example.predictions),
        "It changed what it was given, which other components share. Work on a copy.",
    )


def check_fit_and_apply(
    fit: Callable[[Example], Any],
    apply: Callable[[Any, Example], Any],
    train: Example,
    test: Example,
    row_by_row: bool = True,
) -> None:
    with promise("fits"), lent(train) as given:
        learned = fit(given)
    with promise("copes with unseen levels and blanks"), lent(test) as given:
        expected = pd.DataFrame(apply(learned, given))
    with promise("is deterministic"):
        require(
            alike(apply(fit(train), test), expected),
            "A second fit gave other results. Draw random numbers from the seed, and keep "
            "nothing between fits.",
        )
    with promise("keeps all that it learns in the state"):
        fit(train.take(np.arange(len(train) // 2)).with_other_answers())
        require(
            alike(apply(learned, test), expected),
            "Another fit changed this one's results. Return what is learned from `fit`.",
        )
    with promise("pickles"):
        restored = copied(learned)
        require(alike(apply(restored, test), expected), "The copy gives other results.")
    with promise("treats each row by itself"):
        for rows in (test, train) if row_by_row else ():
            everyone, together = np.arange(len(rows)), pd.DataFrame(apply(learned, rows))
            for chunk in (everyone[:1], everyone[-1:], everyone[::-2]):
                require(
                    alike(apply(learned, rows.take(chunk)), together.iloc[chunk], 1e-5),
                    "A row's result depends on the rows that come with it. Learn figures in "
                    "`fit`, and match levels by value, not by code.",
                )
