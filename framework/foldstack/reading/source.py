"""What goes into reading, and what comes out."""

import json
import re
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self

import pandas as pd
import pyarrow as pa
from pydantic import Field, field_validator, model_validator

from foldstack.api import Kind, Settings


class ReadOptions(Settings):
    """How to read a file, where the file itself leaves a doubt."""

    separator: str | None = Field(
        default=None, description="The character between the values of a row."
    )
    decimal: Literal[".", ","] | None = Field(default=None, description="The decimal mark.")
    thousands: Literal[",", ".", " ", "'"] | None = Field(
        default=None, description="The mark between groups of digits."
    )
    encoding: str | None = Field(default=None, description="The text encoding, such as `cp1251`.")
    date_format: str | None = Field(
        default=None, description="How dates are written, in `strptime` codes such as `%d/%m/%Y`."
    )
    names: list[str] | None = Field(
        default=None, min_length=1, description="The column names of a file that has no header."
    )
    sheet: str | None = Field(default=None, description="The name of the workbook's sheet to read.")
    types: dict[str, Kind] = Field(
        default_factory=dict, description="Columns to read as `numeric`, `text` or `date`."
    )

    @field_validator("separator")
    @classmethod
    def _one_character(cls, separator: str | None) -> str | None:
        if separator in ("\\t", "tab"):
            return "\t"
        if separator is not None and not re.fullmatch(r"[\x01-\t\x0e-!#-~]", separator):
            raise ValueError('give one ASCII character, such as ";", or the word tab')
        return separator

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str | None) -> str | None:
        try:
            "a".encode(encoding or "utf-8")
        except LookupError:
            raise ValueError(f'"{encoding}" is not an encoding that Python knows') from None
        return encoding

    @field_validator("date_format")
    @classmethod
    def _strptime_codes(cls, date_format: str | None) -> str | None:
        if date_format is not None:
            codes = re.findall("%.", date_format)
            if not codes or len(set(codes)) < len(codes):
                raise ValueError('use each strptime code once, as in "%d/%m/%Y"')
            pd.to_datetime(["?"], format=date_format, errors="coerce")  # raises on a bad code
        return date_format

    @model_validator(mode="after")
    def _two_marks(self) -> Self:
        if self.decimal and self.decimal == self.thousands:
            raise ValueError("decimal and thousands must differ")
        return self


@dataclass(frozen=True)
class Source:
    """A file or a DataFrame to read. `name` is what messages call it."""

    name: str
    data: Path | pd.DataFrame
    options: ReadOptions = field(default_factory=ReadOptions)
    expected: Container[str] = ()
    """Column names from the recipe or another file. A row that holds one is the header."""

    def key(self, setting: str) -> str:
        """The recipe text that applies a setting to this source, for messages."""
        return f"`data.read: {{{quoted(self.name)}: {{{setting}}}}}`"

    def type_key(self, column: str, kind: Kind) -> str:
        return self.key(f"types: {{{quoted(column)}: {kind}}}")


class StrayNote(str):
    """The warning that a few cells make a column text, which would otherwise be of this kind."""

    column: str
    kind: Kind


@dataclass
class Table:
    """A source once read: typed columns, the exact text of some of them, and warnings."""

    name: str
    frame: pd.DataFrame
    spelled: dict[str, pd.Series]
    notes: list[str]
    stands_alone: bool = True
    """False if it could have other values when read with further files."""


@dataclass
class Cells:
    """An open source of any format, whose rows can be gone through more than once."""

    names: list[str]
    batches: Callable[[Container[int]], Iterable[list[pa.Array]]]
    """Some rows at a time, as one array per name. A blank cell is null.

    The argument holds the columns whose text may be parsed as floats on the way, which is quicker.
    """
    separator: str | None = None
    localised: Container[int] = ()
    """The columns in which the marks in numbers may follow the writer's locale."""
    with_fractions: Container[int] = ()
    """The columns whose text has points that nobody typed, so that they are the decimal mark."""
    notes: list[str] = field(default_factory=list)
    periods: Mapping[int, str] = field(default_factory=dict)
    """The columns that count pandas periods from 1970, each with its frequency."""
    clocks: Mapping[int, str] = field(default_factory=dict)
    """The columns of durations or times of day, each with those words."""


def quoted(name: str) -> str:
    """A name as YAML needs it inside braces."""
    return name if re.fullmatch(r"[^\W\d][\w./-]*", name) else json.dumps(name, ensure_ascii=False)
