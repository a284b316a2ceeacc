from dataclasses import replace

import numpy as np
import pytest

import viewer
from tests.builders import write_graph
from viewer.core.model.builder import finished
from viewer.core.model.columns import take_rows
from viewer.core.model.extra_tables import ExtraTables
from viewer.core.model.kernels import Kernels
from viewer.core.model.timeline import Links


@pytest.fixture
def part(tmp_path):
    return viewer.load(write_graph(tmp_path, 2, [(0, 1)], times={0: (0, 1, 2), 1: (0, 3, 4)})).part()


def test_a_part_that_was_read_cannot_be_written_to(part):
    for column in (part.slices.start_ns, part.tasks.name.ids, part.edges.target):
        with pytest.raises(ValueError, match="read-only"):
            column[0] = 0


@pytest.mark.parametrize(
    ("change", "flaw"),
    [
        (lambda part: {"slices": take_rows(part.slices, np.array([1, 0]))}, "slices are out of order"),
        (lambda part: {"slices": replace(part.slices, end_ns=part.slices.start_ns - 1)}, "ends before it starts"),
        (lambda part: {"slices": replace(part.slices, task=np.array([0, 2]))}, "names no task"),
        (lambda part: {"slices": replace(part.slices, flags=np.zeros(1))}, "differ in length"),
        (lambda part: {"tasks": take_rows(part.tasks, np.array([1, 0]))}, "tasks are out of order"),
        (lambda part: {"lanes": ()}, "on no lane"),
        (lambda part: {"links": Links(np.array([0]), np.array([2]))}, "link ends on no slice"),
        (lambda part: {"kernels": Kernels.unknown(3)}, "Kernels lacks a row per task"),
    ],
)
def test_a_flaw_is_refused(part, change, flaw):
    with pytest.raises(ValueError, match=flaw):
        finished(replace(part, **change(part)))


def test_a_table_that_the_cache_could_not_read_back_is_refused():
    with pytest.raises(TypeError, match="Links is not listed"):
        ExtraTables(Links.none())
