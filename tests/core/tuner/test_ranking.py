from collections import defaultdict

import numpy as np
import pytest

from tests.builders import load_sweep
from tests.core.tuner.synthetic import case, read_rows, write_sweep
from viewer.core.tuner.case_table import matching
from viewer.core.tuner.parameters import grid_of, measure_of, parameters_of, spread_of
from viewer.core.tuner.ranking import compromises, ranking_of

INT8 = "int8:column,int8:column,int32:row"


@pytest.fixture
def ranked(tmp_path):
    def rank(*cases, **options):
        sweep = load_sweep([write_sweep(tmp_path / "sweep.csv", *cases, **options)])
        return sweep, ranking_of(sweep)

    return rank


def test_rank_and_distance_are_within_a_problem(ranked):
    _, ranking = ranked(
        case(21), case(0), case(20), case(10, operands=INT8), case(90, size="8,8,8"), case(30, device=1)
    )
    assert ranking.rank.tolist() == [2, -1, 1, 1, 1, 1]
    np.testing.assert_allclose(ranking.behind, [0.05, np.nan, 0, 0, 0, 0])
    assert ranking.within(5).tolist() == [True, False, True, True, True, True]


def test_rate_ignores_groups_and_is_unknown_where_they_change_the_work(ranked):
    sweep, _ = ranked(
        case(2, size="100,100,200", kind="02_grouped_matmul_slice_m", extras=",128,"),
        case(2, size="100,100,200", kind="08_grouped_matmul", extras=",128,"),
        case(2, size="100,100,100", kind="08_grouped_matmul", extras=",128,"),
        case(2, size="100,100,100", extras=",,3"),
        case(2, size="0,0,0", extras=",,"),
        extras=",group_count,batch_count",
    )
    np.testing.assert_allclose(sweep.tflops, [2, np.nan, 1, 3, np.nan])


def test_compromise_has_the_least_worst_loss_and_runs_everywhere(ranked):
    times = {"16x16x16": (10, 150), "32x32x32": (12, 110), "48x48x48": (20, 100), "64x64x64": (10, 0)}
    sizes = ("8,8,8", "80,80,80")
    (found,) = compromises(*ranked(*(case(t[i], tile, sizes[i]) for tile, t in times.items() for i in (0, 1))))
    assert (found.cases, found.size_count) == ((2, 3), 2)
    assert (found.worst_behind, found.mean_behind) == pytest.approx((0.2, 0.15))


def test_no_compromise_without_a_shared_configuration(ranked):
    assert not compromises(*ranked(case(1), case(2, "32x32x32", "8,8,8")))


def test_compromise_of_the_cutlass_sample_matches_a_plain_search(samples):
    path, times = samples / "tuner/cutlass_www.gemm.csv", defaultdict(dict)
    for row in read_rows(path):
        if row["Disposition"] == "passed":
            times[row["Operation"]][row["m"]] = float(row["Runtime"])
    worst = {
        name: max(time / min(other[size] for other in times.values()) - 1 for size, time in by_size.items())
        for name, by_size in times.items()
    }
    sweep = load_sweep([path])
    (found,) = compromises(sweep, ranking_of(sweep))
    assert sweep.cells["description"][found.cases[0]] == min(worst, key=worst.get)
    assert found.worst_behind == pytest.approx(min(worst.values()), abs=1e-5)


def test_grid_and_spread_leave_out_what_was_not_measured(ranked):
    sweep, ranking = ranked(
        case(9, "128x16x16"), case(5, "128x16x32"), case(0, "128x16x48"), case(0, "32x16x16"), case(7, "32x64x16")
    )
    everything = np.ones(5, np.bool_)
    parameters, measure = parameters_of(sweep, ranking), measure_of(sweep, ranking, everything)
    assert [parameter.title for parameter in parameters] == ["L1 M", "L1 N", "L1 K"]  # L0 M and N only repeat them
    assert parameters[0].values == ("32", "128")
    grid = grid_of(parameters[1], parameters[0], measure, everything, everything)
    np.testing.assert_equal(grid.best, [[np.nan, 7], [5, np.nan]])
    assert (grid.case_count.tolist(), grid.best_case.tolist()) == ([[1, 1], [3, 0]], [[-1, 4], [1, -1]])
    assert spread_of(parameters[0], measure, everything).quartiles.tolist() == [[7] * 5, [5, 6, 7, 8, 9]]


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("", [0, 1, 2]),
        ("INT8", [2]),
        ("64x128", [0]),
        ("l1m >= 64", [0, 1]),
        ("time<11 L1_M=64", [0]),
        ("time!=10", [1]),
        ("behind<=10%", [0, 1]),
        ("nothing=1", []),
    ],
)
def test_filter(ranked, text, rows):
    sweep, ranking = ranked(case(10), case(11, "128x256x64"), case(0, "32x32x32", operands=INT8))
    assert np.flatnonzero(matching(sweep, ranking, text)).tolist() == rows
