"""Any scikit-learn transformer, by the name of its class."""

import inspect
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from foldstack.api import Encoder, InputError, NewColumns, as_number, did_you_mean, kind_of
from foldstack_plugins.by_class import load_class, modules_of, outside_params
from foldstack_plugins.steps.making import MaySeeTest, gather, limit_columns


class Transformer(Encoder, MaySeeTest):
    """Replace columns with the output of a scikit-learn transformer, which never gets the target.

    It gets a frame of float64 and text columns, or a list of texts if it is a vectoriser. The
    new columns are `CLASS_NAME`, from the class's name in lower case and its own output names.
    """

    name = "transformer"

    class_name: str = Field(
        alias="class", description="The full name, such as sklearn.decomposition.FastICA."
    )
    params: dict[str, Any] = Field({}, description="Passed to the class, over its defaults.")

    def imports(self) -> Iterable[str]:
        return modules_of(self.class_name)

    def fit(self, rows: pd.DataFrame, seed: int) -> tuple[Any, list[str]] | None:
        transformer = self._build(seed)
        if not self.columns:
            return None
        inputs = self._inputs(transformer, rows)
        with self._blamed():
            transformer.fit(inputs)
            # Polynomial features know their number before they build even one row.
            limit_columns(getattr(transformer, "n_output_features_", 0), "params")
            width = _table(transformer.transform(inputs[:1])).shape[1]
        limit_columns(width, "params")
        try:
            outputs = list(transformer.get_feature_names_out())
        except AttributeError:
            outputs = list(range(width))
        stem = type(transformer).__name__.lower()
        return transformer, [f"{stem}_{str(name).removeprefix(stem)}" for name in outputs]

    def transform(self, state: tuple[Any, list[str]] | None, rows: pd.DataFrame) -> NewColumns:
        if state is None:
            return {}
        transformer, names = state
        if rows.empty:
            return {name: np.empty(0) for name in names}
        inputs = self._inputs(transformer, rows)
        with self._blamed():
            table = _table(transformer.transform(inputs))
        if hasattr(table, "tocsc"):
            table = table.astype(np.float32).toarray(order="F")
        columns = (column for _, column in pd.DataFrame(table).infer_objects().items())
        return gather(zip(names, columns, strict=True))

    def _build(self, seed: int) -> Any:
        try:
            found = load_class(self.class_name, ("fit", "transform"))
        except InputError as error:
            raise error.under("class") from None
        for outside in outside_params(self.params):
            raise outside
        known = inspect.signature(found).parameters
        if not any(param.kind is param.VAR_KEYWORD for param in known.values()):
            for name in self.params:
                if name not in known:
                    message = f'{found.__name__} has no parameter "{name}".'
                    raise InputError(message + did_you_mean(name, known), ("params", name))
        params: dict[str, Any] = {"random_state": seed} if "random_state" in known else {}
        # YAML has only lists, and scikit-learn insists on a tuple for a range.
        for name, value in self.params.items():
            is_range = isinstance(value, list) and name.endswith("_range")
            params[name] = tuple(value) if is_range else value
        with self._blamed():
            return found(**params)

    def _inputs(self, transformer: Any, rows: pd.DataFrame) -> Any:
        if not hasattr(transformer, "build_analyzer"):
            return pd.DataFrame({name: _plain(rows[name]) for name in self.columns})
        if len(self.columns) > 1 or kind_of(column := rows[self.columns[0]]) != "text":
            raise InputError(f"{self.class_name} takes exactly one text column.", ("columns",))
        return column.astype(object).where(column.notna(), "").tolist()

    @contextmanager
    def _blamed(self) -> Iterator[None]:
        """scikit-learn reports unfit parameters and data, and a missing target, in these ways."""
        try:
            yield
        except (ValueError, TypeError) as error:
            raise InputError(
                f"{self.class_name} failed here (it is never given the target): {error}",
                ("class",),
            ) from None


def _plain(column: pd.Series) -> Any:
    return column.astype(object) if kind_of(column) == "text" else as_number(column)


def _table(output: Any) -> Any:
    return np.reshape(output, (-1, 1)) if np.ndim(output) == 1 else output
