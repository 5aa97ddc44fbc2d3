"""Set FOLDSTACK_FUZZ_EXAMPLES for a longer search, from a fresh seed."""

import contextlib
import operator
import os

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foldstack.api import Formula, InputError
from foldstack.api.formula.operations import FUNCTIONS
from steps.direct import NAN, dates, seeded, table

EXAMPLES = os.environ.get("FOLDSTACK_FUZZ_EXAMPLES")
fuzzed = settings(seeded, max_examples=int(EXAMPLES or 200), derandomize=not EXAMPLES)
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::SyntaxWarning")

ROWS = table(
    i=np.int8([-128, 0, 127]),
    u=np.uint64([2**64 - 1, 0, 1]),
    x=[1e308, NAN, -0.5],
    b=[True, False, True],
    t=["a_1", None, "2016-01-01"],
    d=dates("1700-01-01", None, "2200-01-02 03:04"),
    blank=[None] * 3,
)
ATOMS = [*ROWS, "`t`", "0", "-1", "2.5", "1e308", "9" * 30, "True", "None"]
ATOMS += ["''", "'_'", "','", "'\\ud800'", "'\\0'", "'2016-10-01'", "'0001-01-01'", "'9999-12-31'"]
SIGNS = ["+", "-", "*", "/", "//", "%", "**", "<", "==", ">=", " and ", " or "]


def grow(inner):
    arguments = st.lists(inner, min_size=1, max_size=3).map(", ".join)
    return st.one_of(
        st.builds("({}{}{})".format, inner, st.sampled_from(SIGNS), inner),
        st.builds("{}({})".format, st.sampled_from(sorted(FUNCTIONS)), arguments),
        st.builds("({}{})".format, st.sampled_from(["-", "not "]), inner),
        st.builds("({} if {} else {})".format, inner, inner, inner),
        st.builds("({} in [{}])".format, inner, st.sampled_from(["", *ATOMS])),
    )


grammatical = st.recursive(st.sampled_from(ATOMS), grow, max_leaves=5)
pieces = st.sampled_from([*ATOMS, *SIGNS, *"()[]`'\"\\#,. \n\0é"]) | st.text(max_size=2)


@fuzzed
@given(grammatical | st.lists(pieces, max_size=12).map("".join))
def test_any_text_gives_a_column_or_an_input_error(text):
    for rows in (ROWS, ROWS[:0]):
        with contextlib.suppress(InputError):
            assert Formula(text).evaluate(rows).index.equals(rows.index)
            assert Formula(text).holds(rows).dtype == bool


ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}


def combine(left, sign, right):
    with np.errstate(all="ignore"):
        return f"({left[0]} {sign} {right[0]})", ARITHMETIC[sign](left[1], right[1])


@seeded
@given(
    st.recursive(
        st.sampled_from([(name, ROWS[name].to_numpy(float)) for name in "iuxb"]),
        lambda inner: st.builds(combine, inner, st.sampled_from(sorted(ARITHMETIC)), inner),
    )
)
def test_arithmetic_is_that_of_float64(case):
    text, expected = case
    np.testing.assert_array_equal(Formula(text).evaluate(ROWS).astype(float), expected)
