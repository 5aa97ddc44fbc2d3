"""What the words of a text say about the target."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from foldstack.api import Array, NewColumns, SupervisedEncoder, Target, TextColumns
from foldstack_plugins.steps.making import by_output, gather, output_names
from foldstack_plugins.steps.text import TEXT_COLUMNS

WORD_OR_MARK = r"\w+|[^\w\s]"
HASHED_TERMS = 2**20


@dataclass(frozen=True)
class Learned:
    terms: Array
    weigher: Any
    ridge: Any
    names: list[str]

    def predict(self, column: pd.Series) -> Array:
        if column.empty:
            return np.empty(0)
        return np.asarray(
            self.ridge.predict(self.weigher.transform(_counts(column)[:, self.terms]))
        )


class TextPrediction(SupervisedEncoder):
    """Replace text with what a ridge regression on its TF-IDF predicts, as `COLUMN_prediction`.

    Its terms are words, punctuation marks and pairs of them. Many classes get a column each.
    """

    name = "text_prediction"

    columns: TextColumns = Field(description=TEXT_COLUMNS)
    alpha: float = Field(1.5, gt=0, description="The ridge penalty.")

    def fit(self, rows: pd.DataFrame, target: Target, seed: int) -> dict[str, Learned]:
        return {name: self._learn(rows[name], target) for name in self.columns}

    def _learn(self, column: pd.Series, target: Target) -> Learned:
        from sklearn.feature_extraction.text import TfidfTransformer
        from sklearn.linear_model import Ridge

        counts = _counts(column)
        is_shared = np.bincount(counts.indices, minlength=HASHED_TERMS) > 1
        is_shared[0] = True  # The library wants a column even where no term is in two rows.
        counts = counts[:, terms := np.flatnonzero(is_shared)]
        weigher = TfidfTransformer(sublinear_tf=True).fit(counts)
        ridge = Ridge(self.alpha, solver="sparse_cg", tol=1e-3)
        ridge.fit(weigher.transform(counts), target.matrix, target.weights)
        return Learned(terms, weigher, ridge, output_names(f"{column.name}_prediction", target))

    def transform(self, state: dict[str, Learned], rows: pd.DataFrame) -> NewColumns:
        made: list[tuple[str, Array]] = []
        for name, learned in state.items():
            made += by_output(learned.names, learned.predict(rows[name]))
        return gather(made)


def _counts(column: pd.Series) -> Any:
    # All of the column's levels, also those of other rows, so that every fold asks for the same.
    texts = column.astype("category").cat
    return _hashed((*texts.categories.tolist(), ""))[texts.codes.to_numpy()]


@lru_cache(maxsize=4)
def _hashed(texts: tuple[str, ...]) -> Any:
    """Hashing learns nothing, so all the folds of a column can share it."""
    from sklearn.feature_extraction.text import HashingVectorizer

    return HashingVectorizer(
        token_pattern=WORD_OR_MARK,
        ngram_range=(1, 2),
        n_features=HASHED_TERMS,
        alternate_sign=False,
        norm=None,
    ).transform(texts)
