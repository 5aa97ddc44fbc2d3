"""Times that a table spreads over several columns, or writes as text that is no date."""

import re

import pandas as pd

from foldstack.api.columns import kind_of
from foldstack.api.levels import distinct
from foldstack.starting.profile import words_of

YEAR = r"(?:19|20)\d\d"
NUMBERED_PERIOD = re.compile(rf"{YEAR}([-/_ QMW])[QMW]?\d\d?")
NAMED_MONTH = re.compile(rf"[^\W\d]{{3,9}}[- ]{YEAR}")
PARTS = (("year", "month", "day"), ("year", "month"), ("year", "week"), ("year", "quarter"))
SHORT = {"yr": "year", "mo": "month", "mnth": "month", "wk": "week", "qtr": "quarter"}


def period_formulas(frame: pd.DataFrame) -> list[str]:
    """Each gives a number that rises with time, such as 202103 for `2021-03`."""
    quotable = {f"`{name}`": column for name, column in frame.items() if "`" not in str(name)}
    from_text = (_from_text(*each) for each in quotable.items() if kind_of(each[1]) == "text")
    numeric = [name for name, column in quotable.items() if kind_of(column) == "numeric"]
    return [*filter(None, from_text), *_from_parts(numeric)]


def _from_text(name: str, column: pd.Series) -> str | None:
    values = distinct(column)[:1000].tolist()
    marks = {found[1] if (found := NUMBERED_PERIOD.fullmatch(each)) else None for each in values}
    if len(marks) == 1 and (mark := marks.pop()):
        return f"100 * number(part({name}, '{mark}', 0)) + number(part({name}, '{mark}', 1))"
    return f"number({name})" if values and all(map(NAMED_MONTH.fullmatch, values)) else None


def _from_parts(names: list[str]) -> list[str]:
    """Columns belong together if their names differ in one word, as `YrSold` and `MoSold` do."""
    families: dict[frozenset[str], dict[str, str]] = {}
    for name in names:
        words = {SHORT.get(word, word) for word in words_of(name)}
        for part in words:
            families.setdefault(frozenset(words - {part}), {})[part] = name
    formulas = []
    for family in families.values():
        if parts := next((own for own in PARTS if family.keys() >= set(own)), None):
            *larger, least = (family[part] for part in parts)
            terms = (f"{100 ** (len(larger) - n)} * {name}" for n, name in enumerate(larger))
            formulas.append(" + ".join([*terms, least]))
    return formulas
