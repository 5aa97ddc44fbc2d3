"""Text that holds numbers, with units or magnitudes."""

import pandas as pd

from foldstack.starting.sides import quoted

NUMBER_WITH_UNIT = (
    r"^(?:[\s<>~$€£¥₹]|USD|EUR|GBP|INR|Rs\.?)*(?P<number>[-+]?\d[\d,.]*)\s*\+?\s*"
    r"(?P<unit>(?:[^\W\d]|[%°])\D{0,12}[23]?|)\.?\s*$"
)
MAGNITUDES = {
    "k": 10**3, "lakh": 10**5, "m": 10**6, "mn": 10**6, "million": 10**6, "cr": 10**7,
    "crore": 10**7, "b": 10**9, "bn": 10**9, "billion": 10**9,
}  # fmt: skip
JUDGED_VALUES = 2000


def numbers_in(column: pd.Series) -> pd.DataFrame:
    """The number and the unit of each distinct value, or two blanks."""
    values = column.dropna().drop_duplicates().head(JUDGED_VALUES).astype(str)
    return values.str.extract(NUMBER_WITH_UNIT)


def share_a_unit(numbers: pd.DataFrame) -> bool:
    """`5 kg` beside `5 g`, or the seats `1A` and `1B`, are more than their numbers."""
    return _are_numbers(numbers) and len(_units(numbers) - {""}) <= 1


def are_bare(numbers: pd.DataFrame) -> bool:
    return _units(numbers) == {""}


def with_magnitudes(name: str, numbers: pd.DataFrame) -> str | None:
    """A formula for a column such as `950`, `1.2k`, `3M`."""
    units = {unit.lower() for unit in _units(numbers)}
    # `3m` may be metres and `12B` a flat, but `1.2B` is neither.
    capitals = numbers["number"][numbers["unit"].isin(["M", "B"])]
    is_certain = len(units) > 1 and (units - {"", "m", "b"} or any("." in n for n in capitals))
    if not (is_certain and units <= {"", *MAGNITUDES} and _are_numbers(numbers) and quoted(name)):
        return None
    own = quoted(name)
    # `lakh` holds a `k`, and `GBP` a `b`.
    tests = {unit: "ends_with" if len(unit) == 1 else "contains" for unit in sorted(units - {""})}
    factors = (f"{MAGNITUDES[u]} if {test}(lower({own}), '{u}') else " for u, test in tests.items())
    return f"number({own}) * ({''.join(factors)}1)"


def _units(numbers: pd.DataFrame) -> set[str]:
    return set(numbers["unit"].dropna().str.rstrip("s. "))


def _are_numbers(numbers: pd.DataFrame) -> bool:
    """Judged by distinct values: `unknown` may be frequent, and so may the `0` of `0, a, b, c`."""
    count = int(numbers["unit"].count())
    return count > 2 and len(numbers) - count <= max(1, len(numbers) // 10)
