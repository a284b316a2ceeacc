"""The API compares what the command line does."""

import viewer
from tests.core.compare.test_gate import write_ranks


def test_the_api_covers_every_rank(tmp_path):
    runs = write_ranks(tmp_path / "base", 100, 100), write_ranks(tmp_path / "new", 100, 200)
    for given in (runs, map(viewer.load, runs)):
        assert viewer.compare(*given)["comparisons"][0]["verdict"].startswith("rank1: 100 µs slower")
