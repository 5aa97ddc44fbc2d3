import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from foldstack.api import InputError
from steps.direct import NAN, dates, listed, replaced, run, seeded, table


def test_drop_redundant_compares_values_not_types_or_codes():
    rows = table(
        a=np.int8([1, 2, 1]),
        copy=[1.0, 2.0, 1.0],
        same_pattern=[3, 4, 3],
        constant=["k"] * 3,
        empty=[NAN] * 3,
        flag=[1, NAN, 1],
        text=["1", "2", "1"],
        recoded=pd.Categorical(["1", "2", "1"], ["2", "9", "1"]),
    )
    gone = replaced("drop_redundant", rows, columns=list(rows))
    assert gone == ["copy", "constant", "empty", "recoded"]
    assert replaced("drop", rows, columns="a") == ["a"]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, 2),
        ({"strategy": "mean"}, 3),
        ({"strategy": "mode"}, 1),
        ({"value": -1}, -1),
        ({"value": 16_777_217}, 16_777_217),
    ],
)
def test_fill_missing_uses_the_training_rows(fields, expected):
    train, test = table(x=np.float32([1, 1, 3, 7, NAN])), table(x=np.float32([NAN, 50]))
    assert run("fill_missing", train, test, columns="x", **fields).x.tolist() == [expected, 50]


def test_fill_missing_text_dates_and_indicators():
    train = table(t=["a", "b", "b"], d=dates("2020-01-01", "2020-01-03", None), e=[NAN] * 3)
    test = table(t=[None, "new"], d=dates(None, "2021-01-01"), e=[NAN, 1])
    made = run("fill_missing", train, test, columns=list(train), keep=True, indicator=True)
    assert listed(made.t_filled) == ["missing", "new"]
    assert made.d_filled.tolist() == dates("2020-01-02", "2021-01-01").tolist()
    assert listed(made.e_filled) == [None, 1]
    assert made.t_missing.tolist() == [1, 0]
    assert run("fill_missing", train, test, columns="t", strategy="mode").t[0] == "b"
    assert run("fill_missing", train, test, columns="t", value=-1).t[0] == "-1"
    assert run("fill_missing", train, test, columns="t", value="new").t.tolist() == ["new"] * 2
    for day in ("2000-02-03", datetime.date(2000, 2, 3)):
        filled = run("fill_missing", train, test, columns="d", value=day)
        assert filled.d[0] == pd.Timestamp(2000, 2, 3)


def test_fill_missing_mistakes():
    rows = table(t=["a", None], x=[1, NAN])
    with pytest.raises(InputError, match="has no mean"):
        run("fill_missing", rows, columns="t", strategy="mean")
    with pytest.raises(InputError, match="cannot fill the numeric column"):
        run("fill_missing", rows, columns="x", value="none")
    with pytest.raises(ValidationError, match="either"):
        run("fill_missing", rows, columns="x", value=0, strategy="mean")


def test_to_number():
    cases = {
        "10.65%": 10.65,
        "W01": 1,
        "$1,200": 1200,
        " 36 months": 36,
        "-$1,234,567.5": -1_234_567.5,
        "$-3": -3,
        "A-12": 12,
        "No.5": 5,
        ".5 kg": 0.5,
        "1e-3": 0.001,
        "1,20,000": 120_000,
        "1 200 €": 1200,
        "3-5 years": 3,
        "10,65": None,
        "n/a": None,
        None: None,
    }
    assert listed(run("to_number", table(x=list(cases)), columns="x").x) == list(cases.values())


def test_to_number_settles_the_decimal_mark_on_the_training_rows():
    train, test = table(x=["10,65%", "1.234,5"]), table(x=["1,250", "2.000"])
    assert run("to_number", train, columns="x").x.tolist() == [10.65, 1234.5]
    assert run("to_number", train, test, columns="x").x.tolist() == [1.25, 2000]
    assert run("to_number", test, columns="x").x.tolist() == [1250, 2]
    assert run("to_number", test, columns="x", decimal=",").x.tolist() == [1.25, 2000]


@seeded
@given(st.decimals(-(10**9), 10**9, places=2), st.sampled_from(["${:,}", "{}%", " {:,} m2"]))
def test_to_number_reads_what_was_written(number, form):
    assert run("to_number", table(x=[form.format(number)]), columns="x").x[0] == float(number)


def test_to_text_spells_alike_in_every_type():
    made = run("to_text", table(a=np.int8([1, 2, 2]), b=[1.0, 2.5, NAN]), columns=["a", "b"])
    assert (listed(made.a), listed(made.b)) == (["1", "2", "2"], ["1", "2.5", None])


def test_date_parts():
    made = run("date_parts", table(d=dates("2017-01-01 13:04:05", None)), columns="d", parts="all")
    expected = {"year": 2017, "quarter": 1, "month": 1, "week": 52, "day": 1, "weekday": 6}
    expected |= {"day_of_year": 1, "hour": 13, "minute": 4, "second": 5, "days_in_month": 31}
    expected |= {"is_weekend": 1, "is_month_start": 1, "is_month_end": 0, "days": 17_167}
    assert made.iloc[0].to_dict() == {f"d_{part}": value for part, value in expected.items()}
    assert made.iloc[1].isna().all()


def test_split_text_keeps_the_training_width():
    train, test = table(c=["B/12/S", "F/1"]), table(c=["A/2/P/x", "G", None])
    made = run("split_text", train, test, columns="c", separator="/")
    assert {name: listed(column) for name, column in made.items()} == {
        "c_0": ["A", "G", None],
        "c_1": ["2", None, None],
        "c_2": ["P", None, None],
    }
    named = run("split_text", table(c=["a'\\b"]), columns="c", separator="'\\", names=["x", "y"])
    assert named.iloc[0].to_dict() == {"c_x": "a", "c_y": "b"}


@seeded
@given(st.decimals(-(10**8), 10**8, places=4))
def test_digits_are_those_written(number):
    made = run("digits", table(x=[float(number)]), columns="x", places=list(range(-5, 9)))
    written = f"{abs(number):015.5f}".replace(".", "")
    assert made.iloc[0].tolist() == [int(digit) for digit in reversed(written)]


def test_digits_of_long_and_narrow_integers():
    rows = table(long=[9007199254740993], narrow=np.int8([-128]), blank=[NAN])
    made = run("digits", rows, columns=list(rows), places=[0, 2, -1])
    assert listed(made.iloc[0]) == [3, 9, 0, 8, 1, 0, None, None, None]
    assert list(made)[:3] == ["long_digit_0", "long_digit_2", "long_decimal_1"]
