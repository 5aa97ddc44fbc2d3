"""The one way in which a recipe gives keys: `columns`, and the sizes to `combine` them in."""

from itertools import combinations
from math import comb
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from foldstack.api import Columns, InputError, Settings, as_list
from foldstack_plugins.steps.making import gather, key_name, limit_columns


def _checked(sizes: Any) -> Any:
    if not sizes or not all(size == "all" or (type(size) is int and size > 0) for size in sizes):
        raise ValueError("Give sizes from 1 up, such as [1, 2, 3], or the word all.")
    return sizes


Sizes = Annotated[list[int | Literal["all"]], BeforeValidator(_checked), BeforeValidator(as_list)]


class Keyed(Settings):
    """Mix in first to give a step keys of one or more columns."""

    columns: Columns = Field(description="Names, globs, or `text`, `numeric` or `date`.")
    combine: Sizes = Field(
        [1], description="Key sizes: 1 for each column, 2 for each pair, and so on, or `all`."
    )

    def keys(self) -> list[list[str]]:
        limit_columns(self.key_count(), "combine")
        keys = (list(key) for size in self._sizes() for key in combinations(self.columns, size))
        return list(gather((key_name(key), key) for key in keys).values())

    def key_count(self) -> int:
        return sum(comb(len(self.columns), size) for size in self._sizes())

    def _sizes(self) -> list[int]:
        if not (width := len(self.columns)):
            return []
        asked = dict.fromkeys(width if size == "all" else size for size in self.combine)
        if min(asked) > width:
            message = f"Keys of {min(asked)} columns cannot be made from {width}."
            raise InputError(message, ("combine",))
        return [size for size in asked if size <= width]
