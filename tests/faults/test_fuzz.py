import pytest

from faults import fuzz


@pytest.mark.parametrize(("target", "cases"), [("recipe", 300), ("formula", 2000)])
def test_mangled_input_is_accepted_or_refused(target, cases):
    answers = {fuzz.feed(target, fuzz.case(target, 0, number)) for number in range(cases)}
    assert answers == {True, False}
