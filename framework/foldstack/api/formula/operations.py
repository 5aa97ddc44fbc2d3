"""Everything that a formula may do. A missing operand gives a missing result."""

import ast
import operator
from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce
from itertools import pairwise
from typing import Any

import numpy as np

from foldstack.api.columns import as_number
from foldstack.api.component import Array
from foldstack.api.formula import text
from foldstack.api.formula.values import DAY, Value, alike, condition, expect, numbers, to_date
from foldstack.errors import InputError

Operation = Callable[..., Value]


def _unary(function: Callable[[Array], Array]) -> Operation:
    return lambda x: Value("number", function(numbers(x)))


def _binary(function: Callable[[Array, Array], Array]) -> Operation:
    return lambda x, y: Value("number", function(numbers(x), numbers(y)))


def _add(left: Value, right: Value) -> Value:
    if left.kind == right.kind == "text":
        return text.join(left, right)
    if right.kind == "date":
        left, right = right, left
    if left.kind == "date":
        return Value("date", left.data + numbers(right) * DAY)
    return Value("number", numbers(left) + numbers(right))


def _subtract(left: Value, right: Value) -> Value:
    if left.kind == "date" and right.kind == "number":
        return Value("date", left.data - right.floats * DAY)
    if "date" in (left.kind, right.kind):
        left, right = alike(left, right)
        return Value("number", (left.data - right.data) / DAY)
    return Value("number", numbers(left) - numbers(right))


def _power(base: Array, exponent: Array) -> Array:
    # NumPy has NaN ** 0 and 1 ** NaN as 1.
    return np.where(np.isnan(base) | np.isnan(exponent), np.nan, base**exponent)


def _truth(value: Value) -> Array:
    return np.asarray(np.sign(np.abs(expect(value, "condition", "number").floats)))


def _not(value: Value) -> Value:
    return Value("condition", 1 - _truth(value))


def _connect(decisive: int, left: Value, right: Value) -> Value:
    """`and` is settled by a false operand and `or` by a true one, even if the other is blank."""
    first, second = _truth(left), _truth(right)
    settled = (first == decisive) | (second == decisive)
    return condition(settled == decisive, ~settled & np.isnan(first + second))


def compare(tests: list[Callable[[Any, Any], Any]], *values: Value) -> Value:
    _refuse_none(values)
    result = Value.of_literal(True)
    for test, pair in zip(tests, pairwise(values), strict=True):
        left, right = alike(*pair)
        link = condition(test(left.data, right.data), left.missing | right.missing)
        result = _connect(0, result, link)
    return result


def among(wanted: bool, value: Value, *options: Value) -> Value:
    _refuse_none(options)
    value, *listed = alike(value, *options)
    found = np.isin(value.data, [option.data[0] for option in listed])
    return condition(found == wanted, value.missing)


def _refuse_none(values: tuple[Value, ...]) -> None:
    if any(value.kind == "None" for value in values):
        raise InputError("compares with None. Use is_missing(...).")


def choose(test: Value, yes: Value, no: Value) -> Value:
    truth, (yes, no) = _truth(test), alike(yes, no)
    return replace(yes, data=np.where(truth == 1, yes.data, np.where(truth == 0, no.data, np.nan)))


def _fill(value: Value, fallback: Value) -> Value:
    value, fallback = alike(value, fallback)
    return replace(value, data=np.where(value.missing, fallback.data, value.data))


def _extreme(pick: Callable[[Array, Array], Array], x: Value, y: Value, *more: Value) -> Value:
    values = alike(x, y, *more)
    return replace(values[0], data=reduce(pick, (value.floats for value in values)))


def _clip(x: Value, low: Value, high: Value) -> Value:
    """None is no bound, as in NumPy."""
    for pick, bound in ((np.maximum, low), (np.minimum, high)):
        x = x if bound.kind == "None" else _extreme(pick, x, bound)
    return x


def _round(x: Value, decimals: Value | None = None) -> Value:
    scale = 1.0 if decimals is None else 10.0 ** numbers(decimals)
    return Value("number", np.round(numbers(x) * scale) / scale)


def _calendar(field: str) -> Operation:
    return lambda x: Value("number", as_number(getattr(expect(x, "date").column().dt, field)))


OPERATORS: dict[type[ast.AST], Operation] = {
    ast.Add: _add,
    ast.Sub: _subtract,
    ast.Mult: _binary(np.multiply),
    ast.Div: _binary(np.divide),
    ast.FloorDiv: _binary(np.floor_divide),
    ast.Mod: _binary(np.mod),
    ast.Pow: _binary(_power),
    ast.USub: _unary(np.negative),
    ast.UAdd: _unary(np.positive),
    ast.Not: _not,
    ast.And: partial(_connect, 0),
    ast.Or: partial(_connect, 1),
}

COMPARISONS: dict[type[ast.AST], Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}

_MATH = (
    *("abs", "sign", "floor", "ceil", "sqrt", "cbrt", "exp", "expm1"),
    *("log", "log1p", "log2", "log10", "sin", "cos", "tan", "tanh"),
    *("arcsin", "arccos", "arctan", "radians", "degrees"),
)

FUNCTIONS: dict[str, Operation] = {
    **{name: _unary(getattr(np, name)) for name in _MATH},
    **{name: _calendar(name) for name in ("year", "month", "day", "hour")},
    "weekday": _calendar("day_of_week"),
    "arctan2": _binary(np.arctan2),
    "hypot": _binary(np.hypot),
    "round": _round,
    "min": partial(_extreme, np.minimum),
    "max": partial(_extreme, np.maximum),
    "clip": _clip,
    "is_missing": lambda x: Value("condition", x.missing.astype(np.float64)),
    "fill": _fill,
    "number": text.number,
    "month_number": text.month_number,
    "text": text.text,
    "date": to_date,
    "part": text.part,
    "length": text.length,
    "lower": text.rewriting(str.lower),
    "upper": text.rewriting(str.upper),
    "contains": text.searching(operator.contains),
    "starts_with": text.searching(str.startswith),
    "ends_with": text.searching(str.endswith),
}
