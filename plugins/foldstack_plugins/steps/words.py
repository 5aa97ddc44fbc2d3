"""What the words of a text say about the target."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from foldstack.api import Array, NewColumns, SupervisedEncoder, Target, TextColumns
from foldstack_plugins.steps.making import gather
from foldstack_plugins.steps.text import TEXT_COLUMNS

WORD_OR_MARK = r"\w+|[^\w\s]"
HASHED_TERMS = 2**20


@dataclass(frozen=True)
class Learned:
    terms: Array
    weigher: Any
    ridge: Any


class TextPrediction(SupervisedEncoder):
    """Replace text with what a ridge regression on its TF-IDF predicts, as `COLUMN_prediction`.

    Its terms are words, punctuation marks and pairs of them. Many classes get a column each.
    """

    name = "text_prediction"

    columns: TextColumns = Field(description=TEXT_COLUMNS)
    alpha: float = Field(1.5, gt=0, description="The ridge penalty.")

    def fit(
        self, rows: pd.DataFrame, target: Target, seed: int
    ) -> tuple[list[str], dict[str, Learned]]:
        endings = [f"_{label}" for label in target.classes] if target.outputs > 1 else [""]
        return endings, {name: self._learn(rows[name], target) for name in self.columns}

    def _learn(self, column: pd.Series, target: Target) -> Learned:
        from sklearn.feature_extraction.text import TfidfTransformer
        from sklearn.linear_model import Ridge

        counts = _counts(column)
        is_shared = np.bincount(counts.indices, minlength=HASHED_TERMS) > 1
        is_shared[0] = True  # The library wants a column even where no term is in two rows.
        counts = counts[:, terms := np.flatnonzero(is_shared)]
        weigher = TfidfTransformer(sublinear_tf=True).fit(counts)
        ridge = Ridge(self.alpha, solver="sparse_cg", tol=1e-3)
        return Learned(
            terms, weigher, ridge.fit(weigher.transform(counts), target.matrix, target.weights)
        )

    def transform(
        self, state: tuple[list[str], dict[str, Learned]], rows: pd.DataFrame
    ) -> NewColumns:
        (endings, by_column), made = state, list[tuple[str, Array]]()
        for name, own in by_column.items():
            values = np.empty(0)
            if len(rows):
                values = own.ridge.predict(own.weigher.transform(_counts(rows[name])[:, own.terms]))
            names = (f"{name}_prediction{ending}" for ending in endings)
            made += zip(names, values.reshape(len(rows), len(endings)).T, strict=True)
        return gather(made)


def _counts(column: pd.Series) -> Any:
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
