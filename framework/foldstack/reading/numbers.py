"""Numbers: the ways in which they are written, and the smallest type that holds them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foldstack.api import Array
from foldstack.reading.spelling import matches

EXACT = 2.0**53
"""From here on, a float64 no longer holds every integer."""
LARGEST = float(np.finfo(np.float32).max)
MISSING = frozenset(
    {"", "?", "-", "--", ".", "\\N", "<NA>", "NaN", "NaT", "#N/A", "#NA", "#DIV/0!", "#VALUE!"}
    | {"#NUM!", "#REF!", "#NAME?", "#NULL!"}
    | {
        case(word)
        for word in ("na", "n/a", "nan", "null", "none")
        for case in (str.upper, str.title, str)
    }
)
"""Cells that are missing values among numbers or dates. Among text they are levels."""
MISSING_CELLS = pa.array(sorted(MISSING))
SPACES = " '\u00a0\u202f\u2009\u2019"
CURRENCIES = "$€£¥₹"
GROUPING = {".": ",", ",": "."}


def read_numbers(text: pa.Array, decimal: str) -> Array:
    """Each spelling as a float64 under one decimal mark, or NaN if it is no number."""
    marks = f"[{GROUPING[decimal]}{SPACES}]"
    lakhs = r"|[1-9]\d?(,\d\d)+,\d{3}" if decimal == "." else ""
    whole = rf"(\d+|[1-9]\d{{0,2}}({marks}\d{{3}})+{lakhs})"
    number = rf"({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][-+]?\d+)?"
    text = with_leading_minus(without_currency(text))
    text = pc.if_else(matches(text, rf"[-+]?({number}|(?i:inf(inity)?))"), text, None)
    plain = pc.replace_substring(pc.replace_substring_regex(text, marks, ""), ",", ".")
    return np.asarray(pc.utf8_ltrim(plain, "+").cast(pa.float64()).to_numpy(zero_copy_only=False))


def without_currency(text: pa.Array) -> pa.Array:
    """Amounts without their one currency sign. Amounts in a second currency stay no numbers."""
    if not matches(text, f".*[{CURRENCIES}].*").any():
        return text
    sign = max(CURRENCIES, key=lambda sign: matches(text, f".*[{sign}].*").sum())
    return pc.replace_substring_regex(
        text, f"^([-+(]?)[{sign}][{SPACES}]?|[{SPACES}]?[{sign}]$", r"\1"
    )


def with_leading_minus(text: pa.Array) -> pa.Array:
    """Negative numbers as typesetters and accountants write them, made plain."""
    text = pc.replace_substring(text, "\u2212", "-")
    marked = matches(text, r"\(.+\)|.+-")
    # A whole column like (1), (2) holds labels.
    if marked.any() and not (marked.all() and matches(text, "[^.,]*").all()):
        return pc.replace_substring_regex(text, r"^(?:\((.+)\)|(.+)-)$", r"-\1\2")
    return text


def exact_integers(text: pa.Array, numbers: Array) -> Array | None:
    """The numbers as they are, or as int64 if a float rounds them. None if neither holds them."""
    large = np.abs(numbers) >= EXACT
    finite = numbers[np.isfinite(numbers)]
    if not large.any() or (finite != np.floor(finite)).any():
        return numbers
    if not matches(text.filter(pa.array(large)), r"[-+]?\d+").any():
        return numbers
    try:
        return np.asarray(pc.utf8_ltrim(text, "+").cast(pa.int64()).to_numpy())
    except pa.ArrowInvalid:
        return None


def padding_matters(text: pa.Array, numbers: Array) -> bool:
    """Whether one number is written both with leading zeros and without, like `007` and `7`."""
    padded = matches(text, r"0\d+")
    if not padded.any():
        return False
    digits = numbers[matches(text, r"\d+")]
    return len(np.unique(digits)) < len(digits)


def within_range(numbers: Array) -> tuple[Array, int]:
    """The numbers with NaN for those that no model can take, and how many those were."""
    beyond = np.abs(numbers) > LARGEST
    count = int(beyond.sum())
    return (np.where(beyond, np.nan, numbers) if count else numbers), count


def compact(numbers: Array) -> Array:
    """The same values in the smallest signed integer or float type that holds them all."""
    low, high = numbers.min().item(), numbers.max().item()
    if numbers.dtype.kind == "i" or (low > -EXACT and high < EXACT):
        whole = numbers.astype(np.min_scalar_type(min(int(low), -int(high) - 1, -1)), copy=False)
        if numbers.dtype.kind == "i" or (whole == numbers).all():
            return whole
    single = numbers.astype(np.float32, copy=False)
    return single if ((single == numbers) | np.isnan(numbers)).all() else numbers
