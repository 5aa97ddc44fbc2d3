"""The parts of a recipe that describe tables: `data` and `submission`."""

from datetime import date, datetime
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from foldstack.api.columns import Names, as_list
from foldstack.api.component import Settings
from foldstack.api.formula import FormulaText
from foldstack.reading import ReadOptions

Aggregate = Literal[
    "mean", "sum", "min", "max", "median", "std", "count", "nunique", "first", "last"
]


def _same_names(keys: Any) -> Any:
    if isinstance(keys, dict) or not all(isinstance(key, str | int) for key in as_list(keys)):
        return keys
    return {key: key for key in as_list(keys)}


class Mirror(Settings):
    """Takes each winner/loser row twice, as sides `a` and `b`, once each way round."""

    winner: str = Field(description="The winner's columns, as a pattern with one star: `w*`.")
    loser: str = Field(description="The loser's: `l*`. `wteam`, `lteam` become `a_team`, `b_team`.")


class Shaping(Settings):
    mirror: Mirror | None = Field(None, description="Take winner/loser rows both ways round.")
    derive: dict[str, FormulaText] = Field(
        {}, description="Columns, such as keys, to work out in each table that lacks them."
    )
    where: FormulaText | None = Field(None, description="Keep only rows for which this holds.")


class Join(Shaping):
    """A left join. It keeps the rows and their order."""

    file: str = Field(description="The table to join.")
    on: Annotated[
        dict[str, str],
        BeforeValidator(_same_names, json_schema_input_type=Any),
        Field(min_length=1),
    ] = Field(description="Key columns, or a mapping from ours to the file's.")
    columns: Names | None = Field(None, description="Which columns to take; by default all.")
    aggregate: dict[Aggregate, Names] = Field(
        {}, description="For many rows per key: the columns to reduce, as in `{mean: [score]}`."
    )
    prefix: str = Field("", description="Put before the joined columns' names.")


class Data(Shaping):
    """The tables. Rows are deduplicated, mirrored, derived, joined and filtered, in that order."""

    folder: str = Field(".", description="Where the files lie, relative to the recipe.")
    train: Names = Field(min_length=1, description="One or more training files.")
    test: str | None = Field(None, description="The rows to predict; by default the sample's ids.")
    extra: Names = Field([], description="Outside data: always trained on, never validated on.")
    read: dict[str, ReadOptions] = Field({}, description="How to read files, by name or glob.")
    join: list[Join] = Field([], description="Tables to join to training and test rows.")
    drop_duplicates: bool = Field(False, description="Keep the first of identical training rows.")
    fit_where: FormulaText | None = Field(
        None, description="Learn only from rows for which this holds. All are still scored."
    )
    weight: str | None = Field(None, description="A column of row weights, for fits and scores.")
    outcomes: Names | None = Field(
        None, description="Columns known only after the event, which are never features."
    )


class Submission(Settings):
    """The file to hand in."""

    sample: str | None = Field(
        default=None, description="Gives the header, the ids and their order."
    )
    decimals: int | None = Field(
        default=None, ge=0, le=15, description="Round numbers to this many."
    )
    columns: dict[str, dict[str, bool | int | float | str | datetime | date]] = Field(
        default={}, description="Predict each row once per output column, with these values set."
    )
