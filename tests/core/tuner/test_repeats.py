import json

import pytest

from tests.builders import load_sweep
from tests.core.tuner.synthetic import case, read_rows, write_sweep
from viewer.core.tuner.ranking import ranking_of, usual_spread_percent

SAMPLES = {"32x128x128": (9, 14, 15), "64x128x128": (10, 11, 12), "96x128x128": (0, 20, 22)}
"""The first has the luckiest sample, and the second the best median."""


@pytest.fixture
def folder(tmp_path):
    for run in range(3):
        write_sweep(tmp_path / f"run{run}.csv", *(case(times[run], tile) for tile, times in SAMPLES.items()))
    return tmp_path


def test_the_median_wins_and_ties_follow_from_the_spread(folder):
    sweep = load_sweep([folder]).by_case
    ranking = ranking_of(sweep)
    assert (sweep.duration_us.tolist(), sweep.repeats.count.tolist()) == ([14, 11, 21], [3, 3, 2])
    assert (ranking.rank.tolist(), ranking.is_tied.tolist()) == ([2, 1, 3], [True, False, False])
    assert usual_spread_percent(sweep) == pytest.approx(100 * 2 / 11)


def test_runs_that_were_pasted_into_one_file(folder):
    texts = [path.read_text() for path in sorted(folder.iterdir())]
    (folder / "all.csv").write_text("".join([texts[0], *(text.partition("\n")[2] for text in texts[1:])]))
    assert load_sweep([folder / "all.csv"]).by_case.duration_us.tolist() == [14, 11, 21]


def test_the_command_line_gives_medians_and_keeps_every_sample(folder, cli, tmp_path_factory):
    summary, out = json.loads(cli("summary", folder, "--json")[1]), tmp_path_factory.mktemp("out") / "out.csv"
    assert (summary["cases"], [best["duration_us"] for best in summary["top"]]) == (9, [11, 14, 21])
    cli("export", "tuner", folder, "-o", out, "--top", 1)
    assert [row["task_duration(us)"] for row in read_rows(out)] == ["11.000"]
    cli("export", "tuner", folder, "-o", out)
    assert len(read_rows(out)) == 9
