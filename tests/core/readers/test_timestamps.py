from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from viewer.core.model.arrays import NO_TIME
from viewer.core.readers.timestamps import parse_all_ns

decimals = st.from_regex(r"[0-9]{1,15}(\.[0-9]{0,24})?|[0-9]{1,6}\.[0-9]{3}50*", fullmatch=True)


@given(st.lists(decimals, max_size=8))
def test_equals_exact_arithmetic_rounded_half_to_even(texts):
    assert parse_all_ns([text.encode() for text in texts]).tolist() == [round(Fraction(text) * 1000) for text in texts]


@pytest.mark.parametrize(
    ("text", "ns"),
    [("1736412474730135.222", 1736412474730135222), ("1e-3", 1), ("-2.5", -2500), (" 7 ", 7000), (".5", 500)],
)
def test_other_spellings(text, ns):
    assert parse_all_ns([text.encode()]).tolist() == [ns]


@pytest.mark.parametrize("text", ["", "nan", "inf", "N/A", "1.2.3", "1e400", "9999999999999999", "9" * 40, "."])
def test_what_is_no_time_is_never_zero(text):
    assert parse_all_ns([text.encode()]).tolist() == [NO_TIME]
