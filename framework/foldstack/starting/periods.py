"""Times that a table spreads over several columns, or writes as text that is no date."""

import re
from dataclasses import dataclass

import pandas as pd

from foldstack.api.columns import kind_of
from foldstack.api.formula.text import MONTHS
from foldstack.api.levels import distinct
from foldstack.starting.profile import words_of
from foldstack.starting.sides import quoted

YEAR, MONTH = r"(?:19|20)\d\d", rf"(?i:{'|'.join(MONTHS)})[a-zA-Z]{{0,6}}"
# Each has the places of the year and the season, which its one group stands between.
NUMBERED_PERIODS = {
    re.compile(rf"{YEAR}([-/_ QMW])[QMW]?\d\d?"): (0, 1),
    re.compile(rf"(?:\d\d?|[QMW]\d\d?)([-/_ ]){YEAR}"): (1, 0),
}
FEWEST_BESIDE_A_STRAY = 3
WEEKS = 53
MONTH_AND_YEAR, MONTH_ALONE = re.compile(rf"{MONTH}[- ]{YEAR}"), re.compile(MONTH)
# What each part is multiplied by, so that the sum reads like the date.
PLACES = (
    {"year": 10_000, "month": 100, "day": 1},
    {"year": 1000, "yearday": 1},
    {"year": 100, "month": 1},
    {"year": 100, "week": 1},
    {"year": 100, "quarter": 1},
)
SPELLINGS = {
    "year": "yr",
    "month": "mo|mnth|month of year",
    "week": "wk|week ?of ?year",
    "quarter": "qtr",
    "day": "day ?of ?month",
    "yearday": "day ?of ?year|doy|yday",
    "": "no|num|number|name",
}


@dataclass(frozen=True)
class Period:
    """Formulas for the two numbers in a text such as `2021-03`."""

    year: str
    season: str

    @property
    def number(self) -> str:
        return f"100 * {self.year} + {self.season}"


def period_in(column: pd.Series) -> Period | None:
    if not (name := quoted(column.name)) or kind_of(column) != "text":
        return None
    if _matches(MONTH_AND_YEAR, values := _some(column)):
        return Period(f"number({name})", f"month_number({name})")
    for pattern, places in NUMBERED_PERIODS.items():
        if len(marks := {found[1] for found in _matches(pattern, values)}) == 1:
            mark = marks.pop()
            return Period(*(f"number(part({name}, '{mark}', {place}))" for place in places))
    return None


def evenly(numbers: pd.Series) -> str | None:
    """For times such as 201912 or 20191231, a formula that takes no leap at the end of a year."""
    name, known = quoted(numbers.name), numbers.dropna()
    if not name or kind_of(numbers) != "numeric" or (known % 1 != 0).any():
        return None
    if known.between(1900_01_01, 2099_12_31).all() and (known // 100 % 100).between(1, 12).all():
        return f"365 * floor({name} / 10000) + 30.4 * (floor({name} / 100) % 100) + {name} % 100"
    if known.between(1900_00, 2099_53).all() and (last := (known % 100).max()) <= WEEKS:
        seasons = int(last) if last in (2, 4) else 12 if last <= 12 else WEEKS
        return f"{seasons} * floor({name} / 100) + {name} % 100"
    return None


def period_formulas(frame: pd.DataFrame) -> list[str]:
    """Each gives a number that rises with time, such as 202103 for `2021-03`."""
    periods = filter(None, (period_in(column) for _, column in frame.items()))
    return [*(each.number for each in periods), *_from_parts(frame)]


def _from_parts(frame: pd.DataFrame) -> list[str]:
    """Columns belong together if their names differ in one word, as `YrSold` and `MoSold` do."""
    families: dict[frozenset[str], dict[str, str]] = {}
    for name, column in frame.items():
        if formula := _number_in(column):
            words = _plain_words(str(name))
            for part in words:
                families.setdefault(frozenset(words - {part}), {})[part] = formula
    formulas = []
    for family in families.values():
        if places := next((own for own in PLACES if family.keys() >= own.keys()), None):
            terms = (f"{n} * {family[part]}".removeprefix("1 * ") for part, n in places.items())
            formulas.append(" + ".join(terms))
    return formulas


def _number_in(column: pd.Series) -> str | None:
    if (name := quoted(column.name)) and kind_of(column) == "text":
        return f"month_number({name})" if _matches(MONTH_ALONE, _some(column)) else None
    return name if kind_of(column) == "numeric" else None


def _plain_words(name: str) -> set[str]:
    words = " ".join(words_of(name))
    for plain, others in SPELLINGS.items():
        words = re.sub(rf"\b(?:{others})\b", plain, words)
    return set(words.split())


def _some(column: pd.Series) -> list[str]:
    return list(distinct(column)[:1000])


def _matches(pattern: re.Pattern[str], values: list[str]) -> list[re.Match[str]]:
    """Of all values or none, apart from one word such as `unknown`."""
    found, has_stray = [], False
    for value in values:
        if match := pattern.fullmatch(value):
            found.append(match)
        elif has_stray or re.search(r"\d", value):
            return []
        else:
            has_stray = True
    return [] if has_stray and len(found) < FEWEST_BESIDE_A_STRAY else found
