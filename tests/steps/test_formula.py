import pickle
import time
from datetime import date

import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

from foldstack.api import Formula, InputError, as_number
from foldstack.api.formula.syntax import MAX_DEPTH, MAX_LENGTH
from steps.direct import NAN, STEPS, dates, listed, replaced, run, table

ROWS = table(
    {"1st Flr": [1.0, 2.0, 3.0], "µ": [4, 5, 6], "a`b": [0, 0, 0]},
    small=np.int8([100, -100, 2]),
    single=np.float32([16_777_216, 1, NAN]),
    x=[1.0, NAN, -4.0],
    big=[9007199254740993, 9007199254740992, 1],
    game=["2011_1103_1106", "2012_07", None],
    city=["Oslo", "Bern", "Oslo"],
    home=["Oslo", "Rome", None],
    day=dates("2016-10-01", None, "2017-01-02 12:00"),
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("small * small", [10_000, 10_000, 4]),
        ("single + 1", [16_777_217, 2, None]),
        ("  `1st Flr` *\n µ", [4, 10, 18]),
        ("`1ST_FLR` + Small", [101, -98, 5]),
        ("-x ** 2", [-1, None, -16]),
        ("x ** 0", [1, None, 1]),
        ("clip(x, 0, None) + clip(x, None, 0)", [1, None, -4]),
        ("clip(1 / (x - 1), 0, 10)", [10, None, 0]),
        ("small // 3 + small % 3", [34, -32, 2]),
        ("1 / (x - 1)", [np.inf, None, -0.2]),
        ("9 ** 9 ** 9", [np.inf] * 3),
        ("0 < small < 50", [0, 0, 1]),
        ("x != 1", [0, None, 1]),
        ("not x > 0", [0, None, 1]),
        ("x > 0 or small < 0", [1, 1, 0]),
        ("x > 0 and small > 0", [1, 0, 0]),
        ("x > 0 and small < 0", [0, None, 0]),
        ("x > 5 or small == 2 or city == 'Bern'", [0, 1, 1]),
        ("weekday(day)", [5, None, 0]),
        ("(x > 0) + (small > 0)", [2, None, 1]),
        ("x in [1, -4.5]", [1, None, 0]),
        ("home not in ('Oslo', 'Lima')", [0, 1, None]),
        ("big == 9007199254740993", [1, 0, 0]),
        ("big", [9007199254740993, 9007199254740992, 1]),
        ("city == home", [1, 0, None]),
        ("city < 'C'", [0, 1, 0]),
        ("city == 'a `b` # c'", [0, 0, 0]),
        ("day >= '2017-01-01'", [0, None, 1]),
        ("day in ['2016-10-01']", [1, None, 0]),
        ("day - '2016-09-30'", [1, None, 94.5]),
        ("(day + 2) - (day - 1)", [3, None, 3]),
        ("year(day) * 100 + month(day)", [201610, None, 201701]),
        ("number(date('1970-01-03'))", [2, 2, 2]),
        ("day + 1e300", [None] * 3),
        ("small if x > 0 else 7", [100, None, 7]),
        ("city if small > 0 else 'far'", ["Oslo", "far", "Oslo"]),
        ("city if small > 0 else None", ["Oslo", None, "Oslo"]),
        ("is_missing(x) + is_missing(home) + is_missing(1 / 0)", [1, 2, 2]),
        ("fill(home, city)", ["Oslo", "Rome", "Oslo"]),
        ("clip(small, -1, 5) + max(x, 0, -9)", [6, None, 2]),
        ("round(x / 3, 1)", [0.3, None, -1.3]),
        ("sqrt(x)", [1, None, None]),
        ("part(game, '_', 1)", ["1103", "07", None]),
        ("part(game, '_', 2)", ["1106", None, None]),
        ("part(game, '_', -1)", ["1106", "07", None]),
        ("part(big, '_', 0)", ["9007199254740993", "9007199254740992", "1"]),
        ("number(part(game, '_', 1))", [1103, 7, None]),
        ("lower(home) + '-' + text(small)", ["oslo-100", "rome--100", None]),
        ("text(day)", ["2016-10-01", None, "2017-01-02 12:00:00"]),
        (
            "month_number('JULY 2021' if length(game) > 0 else 'x') + month_number('dec')",
            [19, 19, None],
        ),
        ("month_number(game)", [None, None, None]),
        ("length(game) * starts_with(game, '2011')", [14, 0, None]),
    ],
)
def test_values(text, expected):
    assert listed(Formula(text).evaluate(ROWS)) == expected
    assert len(Formula(text).evaluate(ROWS[:0])) == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("__import__('os')", "no function"),
        ("logg(x)", 'Did you mean "log"'),
        ("smal + 1", 'Did you mean "small"'),
        ("x.real", "not allowed"),
        ("x[0]", "not allowed"),
        ("[x for x in city]", "not allowed"),
        ("(lambda: 1)()", "not allowed"),
        ("f'{x}'", "not allowed"),
        ("(y := 1)", "not allowed"),
        ("log(*x)", "not allowed"),
        ("x in [small]", "plain values"),
        ("(x > 0) & (x < 1)", 'Write "and"'),
        ("x ^ 2", "for a power"),
        ("x # + 1", "not a formula"),
        ("1stFlr", "backticks"),
        ("x = 1", "compare with =="),
        ("", "not a formula"),
        ("log(x, 2)", r"log\(x\)"),
        ("`city` * 2 + 1", '"`city` . 2" needs a number, but got text'),
        ("city * 10 ** 9", "needs a number"),
        ("city == 1", "mixes a number and text"),
        ("day > 2016", "mixes a date and a number"),
        ("day > 'today'", "for a date"),
        ("x == None", "is_missing"),
        ("part(game, '', 0)", "text in quotes"),
        ("part(game, '_', x)", "whole number"),
        ("not city", "needs a condition"),
    ],
)
def test_mistakes(text, message):
    with pytest.raises(InputError, match=message):
        Formula(text).evaluate(ROWS)


@pytest.mark.parametrize(
    "text",
    [
        "x" + " " * MAX_LENGTH,
        "x" + "+x" * MAX_DEPTH,
        "x" + "+x" * 9000,
        "-" * 19_000 + "x",
        "(" * 9000 + "x" + ")" * 9000,
        "9" * 400,
        "9" * 5000,
    ],
    ids=len,
)
def test_limits_refuse_quickly(text):
    started = time.process_time()
    with pytest.raises(InputError):
        Formula(text)
    assert time.process_time() - started < 1


@pytest.mark.parametrize(
    ("slip", "meant", "message"),
    [
        ("day - 2020-10-15", "day - '2020-10-15' + 1000-10-20", "Write '2020-10-15'"),
        ("city in ['Oslo' 'Bern']", "city in ['Oslo', 'Bern']", "two texts in a row"),
        ("city == 'it''s'", 'city == "it\'s" or city == ""', "two texts in a row"),
        ("x == 1 or 2", "x == 1 or `1st Flr` or True", "joins a plain number"),
        ("min(x, None)", "min(x, 0)", "Leave out the None"),
    ],
)
def test_a_recipe_refuses_slips_that_a_stored_formula_may_have(slip, meant, message):
    with pytest.raises(ValidationError, match=message):
        STEPS["formula"](define={"a": slip})
    assert len(run("formula", ROWS, define={"a": meant})) == len(Formula(slip).evaluate(ROWS))


def test_a_sum_at_the_depth_limit_runs():
    assert Formula("x" + "+x" * (MAX_DEPTH - 1)).evaluate(ROWS)[0] == MAX_DEPTH


def test_names_are_as_written_and_survive_pickling():
    formula = pickle.loads(pickle.dumps(Formula("log(`1st Flr`) + X * µ - X + length('y')")))
    assert formula.names == ("1st Flr", "X", "µ")


def test_holds_is_false_for_missing_and_keeps_the_index():
    held = Formula("not x > 0").holds(ROWS.set_axis([7, 5, 3]))
    pd.testing.assert_series_equal(held, pd.Series([False, False, True], [7, 5, 3]))
    with pytest.raises(InputError, match="no condition"):
        Formula("x + 1").holds(ROWS)


def test_step_chains_and_redefines():
    define = {"x": "x * 2", "flag": "x > 0", "y": "small if flag else 1 / (x + 8)", "z": "1 / y"}
    made = run("formula", ROWS, define=define)
    assert listed(made.x) == [2, None, -8]
    assert listed(made.y) == [100, None, np.inf]
    assert listed(made.z) == [0.01, None, None]
    assert replaced("formula", ROWS, define=define) == ["x"]
    assert replaced("formula", ROWS, define=define, prefix="new_") == []
    assert STEPS["formula"](define=define).reads() == ["x", "small"]


def test_step_places_its_mistakes():
    with pytest.raises(ValidationError) as invalid:
        STEPS["formula"](define={"a": "1 +", "b": "1", "c": "open('f')"})
    assert [error["loc"] for error in invalid.value.errors()] == [("define", "a"), ("define", "c")]
    with pytest.raises(InputError) as wrong:
        run("formula", ROWS, define={"a": "city / 2"})
    assert wrong.value.place == ("define", "a")


def test_text_cannot_double_without_end():
    define = {f"t{n + 1}": f"t{n} + t{n}" for n in range(60)}
    with pytest.raises(InputError, match="characters"):
        run("formula", table(t0=["ab"]), define=define)


def test_a_column_is_placed_at_the_first_formula_that_reads_it():
    step = STEPS["formula"](define={"a": "x + 1", "b": "a * y", "c": "y - x"})
    places = {name: step.place_of(name) for name in step.reads()}
    assert places == {"x": ("define", "a"), "y": ("define", "b")}


def test_a_date_that_stands_for_never_counts_its_days():
    dates = pd.Series(np.array(["1970-01-02T12", "9999-12-31", "NaT"], "datetime64[us]"))
    days = date(9999, 12, 31).toordinal() - date(1970, 1, 1).toordinal()
    np.testing.assert_array_equal(as_number(dates), [1.5, days, np.nan])
