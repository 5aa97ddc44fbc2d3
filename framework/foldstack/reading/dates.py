"""Dates and times, in the spellings that people and spreadsheets use."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from foldstack.api import Array
from foldstack.api.formula.text import MONTHS
from foldstack.reading.spelling import matches

DAY_FIRST, MONTH_FIRST, YEAR_FIRST = "%d/%m/%Y", "%m/%d/%Y", "%y/%m/%d"
NOT_A_DATE = np.datetime64("NaT", "us")

MONTH_NAME = (
    r"(?P<name>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
DAY, MONTH, YEAR = r"(?P<day>\d\d?)", r"(?P<month>\d\d?)", r"(?P<year>\d{4}|\d\d)"
TIME = (
    r"(?:(?:t|,? +)(?P<hour>\d\d?):?(?P<minute>\d\d)(?::?(?P<second>\d\d(?:\.\d+)?))?"
    r" ?(?P<half>[ap]m)? ?(?:z|utc|gmt)?(?:(?P<sign>[-+])(?P<hours>\d\d):?(?P<minutes>\d\d)?)?)?"
)
CERTAIN = (
    rf"(?P<year>\d{{4}})[-/.]{MONTH}[-/.]{DAY}",
    r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
    rf"{WEEKDAY}{DAY}(?:st|nd|rd|th|\.)?[-/ ]?{MONTH_NAME},?[-/ ]?{YEAR}",
    rf"{WEEKDAY}{MONTH_NAME}[-/ ]{DAY}(?:st|nd|rd|th)?,?[-/ ]{YEAR}",
)
BY_ORDER = {
    DAY_FIRST: rf"{DAY}[-/.]{MONTH}[-/.]{YEAR}",
    MONTH_FIRST: rf"{MONTH}[-/.]{DAY}[-/.]{YEAR}",
    YEAR_FIRST: r"(?P<year>\d\d)[-/.](?P<month>\d\d)[-/.](?P<day>\d\d)",
}
SERIAL, SERIAL_ZERO = r"[1-6]\d{4}(\.\d+)?", np.datetime64("1899-12-30", "us")
ANY_ORDER = r"\d\d?[-/.]\d\d?[-/.]\d\d.*"


def read_dates(text: pa.Array, date_format: str | None) -> dict[str, Array]:
    """The spellings as dates in UTC, for each order of day and month that may apply.

    A spelling that is no date gives NaT. Where order plays no part, the one key is "".
    """
    stated = np.full(len(text), NOT_A_DATE)
    if date_format:
        times = pd.to_datetime(text.to_pandas(), format=date_format, errors="coerce", utc=True)
        stated = times.dt.tz_localize(None).to_numpy().astype(NOT_A_DATE.dtype)
    else:
        with suppress(pa.ArrowInvalid):
            text[:8].cast(pa.timestamp("us"))  # Arrow is slow to fail on many cells.
            return {"": text.cast(pa.timestamp("us")).to_numpy(zero_copy_only=False)}
    stated = with_serials(stated, text)
    text = pc.utf8_lower(text)
    for pattern in CERTAIN:
        stated = filled_in(stated, text, pattern)
    if not matches(text.filter(pa.array(np.isnat(stated))), ANY_ORDER).any():
        return {"": stated}
    order = order_of(date_format or "")
    orders = [order] if order else [DAY_FIRST, MONTH_FIRST]
    if not order and may_start_with_year(text):
        orders.append(YEAR_FIRST)
    return {order: filled_in(stated, text, BY_ORDER[order]) for order in orders}


def with_serials(dates: Array, text: pa.Array) -> Array:
    """The dates, with those still missing read as a spreadsheet's count of days."""
    serial = matches(text, SERIAL) & np.isnat(dates)
    seconds = np.round(86_400 * text.filter(pa.array(serial)).cast(pa.float64()).to_numpy())
    dates = dates.copy()
    dates[serial] = SERIAL_ZERO + seconds.astype("timedelta64[s]")
    return dates


def order_of(date_format: str) -> str | None:
    """`%d-%b-%Y` and `%Y%m%d` say nothing of what `01/03/2016` means."""
    first_two = "".join(re.findall("%([dmyY])", date_format)[:2])
    return {"dm": DAY_FIRST, "md": MONTH_FIRST, "ym": YEAR_FIRST}.get(first_two)


def may_start_with_year(text: pa.Array) -> bool:
    """Whether, in dates like 16/01/31, the first pair varies less than the last, as years do."""
    first, last = (pc.utf8_slice_codeunits(text, at, at + 2) for at in (0, 6))
    return len(first.unique()) < len(last.unique())


def filled_in(dates: Array, text: pa.Array, pattern: str) -> Array:
    """The dates, with those still missing read by a pattern."""
    lacking = np.flatnonzero(np.isnat(dates))
    found = pc.extract_regex(text.take(lacking), f"^{pattern}{TIME}$")
    dates = dates.copy()
    if found.null_count < len(found):
        matched = found.is_valid().to_numpy(zero_copy_only=False)
        dates[lacking[matched]] = assembled(found.drop_null())
    return dates


def assembled(found: pa.StructArray) -> Array:
    """Dates from their matched parts. One that the calendar or the clock lacks is NaT."""

    def number(part: str) -> Array:
        digits = pc.utf8_lpad(found.field(part), 1, "0")
        return np.asarray(digits.cast(pa.float64()).to_numpy())

    def holds(part: str, value: str) -> Array:
        return np.asarray(pc.equal(found.field(part), value).to_numpy(zero_copy_only=False))

    if found.type.get_field_index("name") >= 0:
        short = pc.utf8_slice_codeunits(found.field("name"), 0, 3)
        month = pc.index_in(short, pa.array(MONTHS)).to_numpy() + 1
    else:
        month = number("month")
    year, day, hour, minute, second = map(number, ("year", "day", "hour", "minute", "second"))
    is_short = pc.utf8_length(found.field("year")).to_numpy() == 2
    year = year + is_short * np.where(year < 69, 2000, 1900)  # as strptime does
    hour = np.select([holds("half", "am"), holds("half", "pm")], [hour % 12, hour % 12 + 12], hour)
    offset = (60 * number("hours") + number("minutes")) * np.where(holds("sign", "-"), -1, 1)

    months = (12 * (year - 1970) + month - 1).astype(np.int64).astype("datetime64[M]")
    days = months + (day - 1).astype(np.int64).astype("timedelta64[D]")
    clock = np.round(1e6 * (60 * (60 * hour + minute - offset) + second)).astype(np.int64)
    real = (month >= 1) & (month <= 12) & (days.astype(months.dtype) == months)
    real &= (hour < 24) & (minute < 60) & (second < 61)
    return np.where(real, days + clock.astype("timedelta64[us]"), NOT_A_DATE)
