"""Typed values as a person would write them: `1` and `2016-01-31`, not `1.0` and a midnight."""

from decimal import Decimal
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc


def is_text(values: pa.Array) -> bool:
    return bool(pa.types.is_string(values.type) or pa.types.is_large_string(values.type))


def spell_value(value: Any) -> str:
    if not (isinstance(value, float) and value.is_integer() and abs(value) < 2**63):
        return str(value)
    # By its shortest digits: in binary, a workbook's 123456789012345000 ends in 4992.
    return str(int(value if abs(value) <= 2**53 else Decimal(str(value))))


def spell_periods(values: pa.Array, frequency: str | None) -> pa.Array:
    """Counts of periods as pandas writes them: `2021-03`. Without a frequency, the values."""
    if frequency is None:
        return values
    counts = values.dictionary_encode()
    periods = pd.PeriodIndex.from_ordinals(counts.dictionary.to_numpy(), freq=frequency)
    return pa.array(list(map(str, periods)), pa.large_string()).take(counts.indices)


def spell_values(values: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Values of any flat type as text."""
    if pa.types.is_dictionary(values.type):
        values = values.cast(values.type.value_type)
    if pa.types.is_boolean(values.type):
        values = pc.if_else(values, "True", "False")
    elif pa.types.is_floating(values.type):
        whole = pc.and_(pc.equal(pc.floor(values), values), pc.less(pc.abs(values), 2.0**63))
        digits = pc.if_else(whole, values, None).cast(pa.int64()).cast(pa.string())
        values = pc.if_else(pc.is_nan(values), None, pc.coalesce(digits, values.cast(pa.string())))
    elif pa.types.is_timestamp(values.type):
        values = coarsest(values.cast(pa.timestamp("us"), safe=False))
    return values.cast(pa.large_string())


def spell_exactly(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """For ids, in which a time keeps its zone."""
    if pa.types.is_timestamp(values.type) and values.type.tz:
        values = pa.chunked_array(pa.array(values.to_pandas().astype("str")))
    return blank_as_null(spell_values(values))


def coarsest(times: pa.Array) -> pa.Array:
    """Timestamps as days or seconds, where that loses nothing."""
    for unit in (pa.date32(), pa.timestamp("s")):
        rounded = times.cast(unit, safe=False)
        if rounded.cast(times.type).equals(times):
            return rounded
    return times


def canonical(text: pa.Array) -> pa.Array:
    """Text with composed accents and plain spaces, so that what looks the same is the same."""
    if pc.all(pc.string_is_ascii(text), min_count=0).as_py():
        return text
    return pc.replace_substring(pc.utf8_normalize(text, "NFC"), "\u00a0", " ")


def blank_as_null(text: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    blank = pc.or_(pc.utf8_is_space(text), pc.equal(text, ""))
    return pc.if_else(blank, None, text) if pc.any(blank).as_py() else text


def matches(text: pa.Array, pattern: str) -> Any:
    """A NumPy mask of the values that the pattern matches in full."""
    found = pc.match_substring_regex(text, f"^(?:{pattern})$")
    return found.fill_null(False).to_numpy(zero_copy_only=False)
