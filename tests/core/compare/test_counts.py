"""A change in the number of tasks or batches is stated."""

import json

from tests.builders import write_batches, write_graph, write_kernels
from tests.core.compare.test_steps import write_steps


def test_more_tasks_are_stated(tmp_path, cli):
    runs = (
        write_kernels(tmp_path / "a.csv", ("Add", 1, 5)),
        write_kernels(tmp_path / "b.csv", ("Add", 1, 5), ("Mul", 6, 9)),
    )
    assert "Tasks: 1 → 2." in cli("compare", *runs)[1]
    assert [run["tasks"] for run in json.loads(cli("compare", *runs, "--json")[1])["runs"]] == [1, 2]


def test_more_steps_are_not_more_tasks(tmp_path, cli):
    runs = write_steps(tmp_path / "a.csv", [90] * 2), write_steps(tmp_path / "b.csv", [80] * 4)
    assert "Tasks" not in cli("compare", *runs)[1]


def test_more_batches_are_stated(tmp_path, cli):
    one = write_graph(tmp_path / "one", 2, [], times={0: (0, 10, 110), 1: (1, 10, 110)})
    printed = cli("compare", one, write_batches(tmp_path / "two", 130), "--ticks-per-us", 1000)[1]
    assert "Batches: 1 → 2." in printed
    assert "Tasks:" not in printed
