"""Features from the inside of a text."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from foldstack.api import (
    MAX_COLUMNS,
    Array,
    Encoder,
    Formula,
    InputError,
    NewColumns,
    TextColumns,
    distinct,
    positions,
)
from foldstack_plugins.steps.making import MaySeeTest, gather, limit_columns

TEXT_COLUMNS = "Names or globs of text columns, or `text`."
MAX_TERMS = 1_000_000


class SplitText(Encoder):
    """Split text such as `B/12/S` into the text columns `COLUMN_0`, `COLUMN_1` and so on."""

    name = "split_text"

    columns: TextColumns = Field(description=TEXT_COLUMNS)
    separator: str = Field(min_length=1, max_length=100, description="The text between pieces.")
    names: list[str] | None = Field(
        None,
        min_length=1,
        description="Suffixes for the first pieces. By default, as many numbers as training needs.",
    )

    def fit(self, rows: pd.DataFrame, seed: int) -> dict[str, list[str]]:
        counts = {name: len(self.names or ()) or self._pieces(rows[name]) for name in self.columns}
        limit_columns(sum(counts.values()))
        return {name: self.names or list(map(str, range(count))) for name, count in counts.items()}

    def _pieces(self, column: pd.Series) -> int:
        return 1 + max((int(x.count(self.separator)) for x in distinct(column).tolist()), default=0)

    def transform(self, state: dict[str, list[str]], rows: pd.DataFrame) -> NewColumns:
        return gather(
            (f"{name}_{suffix}", self._piece(rows[name], place))
            for name, suffixes in state.items()
            for place, suffix in enumerate(suffixes)
        )

    def _piece(self, column: pd.Series, place: int) -> pd.Series:
        return Formula(f"part(x, {self.separator!r}, {place})").evaluate(column.to_frame("x"))


class Tfidf(Encoder, MaySeeTest):
    """Replace free text with the leading SVD components of its TF-IDF, as `COLUMN_svd_N`."""

    name = "tfidf"

    columns: TextColumns = Field(description=TEXT_COLUMNS)
    components: int = Field(16, ge=1, le=MAX_COLUMNS, description="At most this many per column.")
    analyzer: Literal["word", "char"] = Field(
        "word", description="Count words, or runs of characters within words."
    )
    ngrams: int | None = Field(
        None, ge=1, le=8, description="The longest run: by default 1 word, or 4 characters."
    )
    max_terms: int = Field(50_000, ge=2, le=MAX_TERMS, description="Keep the commonest terms.")

    def fit(self, rows: pd.DataFrame, seed: int) -> dict[str, tuple[Any, Any, Array]]:
        limit_columns(len(self.columns) * self.components, "components")
        return {name: self._learn(rows[name], seed) for name in self.columns}

    def _learn(self, column: pd.Series, seed: int) -> tuple[Any, Any, Array]:
        from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
        from sklearn.utils.extmath import randomized_svd

        words = self.analyzer == "word"
        counter = CountVectorizer(
            analyzer="word" if words else "char_wb",
            ngram_range=(1, self.ngrams or (1 if words else 4)),
            max_features=self.max_terms,
        )
        documents, codes = _documents(column)
        try:
            counts = counter.fit_transform(documents)[codes]
        except ValueError:
            raise InputError(
                f'"{column.name}" has no words of two or more characters in the training rows. '
                "Try analyzer: char, or leave it out.",
                ("columns",),
            ) from None
        weigher = TfidfTransformer().fit(counts)
        size = min(self.components, *counts.shape)
        _, _, axes = randomized_svd(weigher.transform(counts), size, random_state=seed)
        return counter, weigher, axes

    def transform(self, state: dict[str, tuple[Any, Any, Array]], rows: pd.DataFrame) -> NewColumns:
        made: list[tuple[str, Array]] = []
        for name, (counter, weigher, axes) in state.items():
            documents, codes = _documents(rows[name])
            scores = (weigher.transform(counter.transform(documents)) @ axes.T).astype(np.float32)
            made += [(f"{name}_svd_{n}", score[codes]) for n, score in enumerate(scores.T)]
        return gather(made)


def _documents(column: pd.Series) -> tuple[list[str], Array]:
    """The distinct texts, with an empty one for blanks, and each row's position among them."""
    levels = distinct(column)
    return [*levels.tolist(), ""], positions(levels, column, len(levels))
