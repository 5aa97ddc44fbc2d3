"""Generated rows, targets and predictions."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from foldstack.api.columns import as_number, kind_of
from foldstack.api.component import Array, Task
from foldstack.api.target import Probabilities, Target
from foldstack.tables.frames import as_column, blank_like, stacked, table_of, take, trimmed

FEWEST_ROWS = 60
MODELS = ("first", "second", "third")
SEED = 7


def example_rows(count: int = 180, seed: int = 0) -> pd.DataFrame:
    """Numbers `price` and `rooms`, texts `city`, `shop` and `note`, and the date `day`.

    `price`, `city` and `note` have blanks. Many levels of `shop` occur only once.
    """
    random = np.random.default_rng(seed)
    words = random.choice(["red", "old", "large", "quiet", "flat", "house"], (count, 2))
    columns = {
        "price": random.lognormal(3, 0.5, count).round(2),
        "rooms": random.integers(1, 7, count),
        "city": random.choice(["Lima", "Oslo", "Pune", "Rome"], count),
        "shop": [f"shop {number}" for number in random.integers(count // 2 + 1, size=count)],
        "note": [" ".join(pair) for pair in words],
        "day": np.datetime64("2020-01-01", "us") + random.integers(90, size=count).astype("m8[D]"),
    }
    rows = pd.DataFrame(columns)
    for name in ("price", "city", "note"):
        rows[name] = rows[name].mask(random.random(count) < 0.06)
    return _typed(rows)


@dataclass(frozen=True)
class Example:
    """Rows, their target, and three models' predictions for them."""

    rows: pd.DataFrame
    target: Target
    predictions: Array

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, positions: Array) -> Self:
        """Texts get codes of their own, as in a chunk of test rows."""
        rows = trimmed(take(self.rows, positions))
        return type(self)(rows, self.target.take(positions), self.predictions[:, positions])

    def weighted(self) -> Self:
        return replace(self, target=replace(self.target, weights=np.arange(len(self)) % 3 + 1.0))

    def with_labels(self) -> Self:
        """Under a metric of labels, a regression target's values are its classes."""
        labels = self.target.classes or tuple(map(str, np.unique(self.target.values)))
        return replace(self, target=replace(self.target, classes=labels))

    def with_other_answers(self, positions: Array | list[int] | slice = slice(None)) -> Self:
        """These rows get another target, and other outcomes."""
        target, changed = self.target, np.zeros(len(self), dtype=bool)
        changed[positions] = True
        others = 2 * target.values + 50 if target.task == "regression" else target.values + 1
        if target.task != "regression":
            others %= len(target.classes)
        values = np.where(changed, others, target.values)
        return replace(self, target=replace(target, values=values, outcomes=_outcomes(values)))


def examples_for(rows: pd.DataFrame, task: Task) -> tuple[Example, Example]:
    """Training rows, and test rows that end in one of unseen levels and one of blanks."""
    if len(rows) < FEWEST_ROWS:
        raise ValueError(f"The checks need {FEWEST_ROWS} rows or more, not {len(rows)}.")
    rows, random = _typed(rows), np.random.default_rng(SEED)
    rows = stacked([rows, _odd_rows(rows)])
    numbers = [as_number(column) for _, column in rows.items() if kind_of(column) != "text"]
    ranks = pd.Series(numbers[0] if numbers else random.random(len(rows))).rank(pct=True)
    signal = 4 * ranks.fillna(0.5).to_numpy() - 2
    noisy = signal + random.normal(0, 0.6, (1 + len(MODELS), len(rows)))
    truth, guesses = noisy[0], noisy[1:, :, None]
    if task == "regression":
        # Positive, and of few distinct values, to suit every scale and metrics of labels.
        target, predictions = Target((2 * truth).round() / 2 + 10, task), guesses + 10
    elif task == "binary":
        target = Target((truth > 0).astype(float), task, ("no", "yes"))
        predictions = Probabilities.from_logits(2 * guesses)
    else:
        target = Target(np.digitize(truth, [-0.7, 0.7]).astype(float), task, ("a", "b", "c"))
        predictions = Probabilities.from_logits(-((guesses - np.array([-1.4, 0, 1.4])) ** 2))
    whole = Example(rows, replace(target, outcomes=_outcomes(target.values)), predictions)
    train, test = np.split(np.arange(len(rows)), [2 * len(rows) // 3])
    return whole.take(train), whole.take(test)


def _typed(rows: pd.DataFrame) -> pd.DataFrame:
    columns = {str(name): as_column(column, len(rows))[0] for name, column in rows.items()}
    return table_of(columns, len(rows))


def _odd_rows(rows: pd.DataFrame) -> pd.DataFrame:
    # It sorts first, and so shifts the code of every other level.
    unseen = pd.Categorical(["! unseen"])
    first = {n: unseen if kind_of(column) == "text" else column[:1] for n, column in rows.items()}
    blank = {name: blank_like(column, 1) for name, column in rows.items()}
    return stacked([table_of(first, 1), table_of(blank, 1)])


def _outcomes(values: Array) -> pd.DataFrame:
    return pd.DataFrame({"target": values, "margin": 3 * values + np.arange(len(values)) % 5})
