"""The sweep's headline and card."""

from itertools import product

import pytest

from tests.builders import load_sweep
from tests.core.tuner.synthetic import case, write_sweep
from viewer.core.pages.sweep_answer import sweep_answer
from viewer.core.tuner.ranked import RankedCases


@pytest.fixture
def answer_to(tmp_path):
    def answer(cases, mine=-1):
        ranked = RankedCases.of(load_sweep([write_sweep(tmp_path / "sweep.csv", *cases)]))
        return sweep_answer(ranked.sweep, ranked.ranking, ranked.parameters, 0, mine)

    return answer


def grid(time_us):
    return [case(f"{time_us(m, n):.3f}", f"{m}x{n}x128") for m, n in product((32, 64, 96), (128, 256))]


GRID = grid(lambda m, n: n / 128 * 10 + m / 32)
"""11, 12 and 13 µs where N is 128, and 21, 22 and 23 where it is 256. Their median is 17."""


def test_the_best_stands_against_the_median(answer_to):
    answer = answer_to(GRID)
    assert (answer.headline.figure, answer.headline.caption) == ("11 µs", "best of 6 cases")
    assert str(answer.cards[0].gain) == "Saves 6 µs (35%) against the median case"
    assert "using L1TileShape = GemmShape<32, 128, 128>;" in answer.cards[0].code


def test_the_best_stands_against_the_users_own(answer_to):
    assert str(answer_to(GRID, mine=3).cards[0].gain) == "Saves 11 µs (50%) against yours"
    assert answer_to(GRID, mine=0).cards[0].title == "Keep your configuration"


def test_the_parameter_that_moves_the_time_most_is_named(answer_to):
    assert str(answer_to(GRID).headline.why).startswith(
        "L1 N matters most: the median is 12 µs at 128, and 22 µs at 256."
    )


@pytest.mark.parametrize("cases", [grid(lambda _m, _n: 5), [case("5.000", "32x128x128"), case("9.000", "64x128x128")]])
def test_no_parameter_is_named_without_evidence(answer_to, cases):
    assert "matters" not in str(answer_to(cases).headline.why)


def test_a_sweep_with_no_times_has_no_card(answer_to):
    answer = answer_to([case("0.000", "32x128x128")])
    assert (answer.headline.figure, answer.cards) == ("Nothing measured", ())
