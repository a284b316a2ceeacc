"""The groups that labels make of a part's tasks."""

from dataclasses import replace

import numpy as np
import pytest

import viewer
from tests.builders import write_kernels
from viewer.core.analysis.structure.labels import Labels, Phase, Tier
from viewer.core.analysis.structure.tree import Structure
from viewer.core.model.arrays import NONE, mask_of
from viewer.core.model.columns import Text

ROWS = [  # iteration, phase, microbatch, layer, module. Task n runs from 10 n µs for 5 µs.
    (NONE, NONE, 0, NONE, ""),
    (0, Phase.FORWARD, 0, NONE, "embedding"),
    (0, Phase.FORWARD, 0, 1, "attention/rope"),
    (0, Phase.FORWARD, 0, 0, "attention"),
    (0, Phase.BACKWARD, 0, 1, ""),
    (0, Phase.FORWARD, 0, 1, "attention"),
    (0, Phase.FORWARD, 1, 1, ""),
    (1, NONE, 0, 1, ""),
]


@pytest.fixture
def tree(tmp_path):
    path = write_kernels(tmp_path / "kernel_details.csv", *(("K", 10 * task, 5) for task in range(len(ROWS))))
    *numbers, module = zip(*ROWS, strict=True)
    columns = dict(zip(("iteration", "phase", "microbatch", "layer"), map(np.array, numbers), strict=True))
    return Structure.of(
        viewer.load(path).part().tasks, replace(Labels.none(len(ROWS)), module=Text.of(module), **columns)
    )


def trail_of(tree, task):
    return tree.trail(int(tree.innermost[task]))


def test_a_tier_that_is_unknown_is_skipped(tree):
    tiers = [tree.tier[trail_of(tree, task)].tolist() for task in (0, 1, 2, 7)]
    iteration, phase, layer, module = Tier
    assert tiers == [[], [iteration, phase, module], [iteration, phase, layer, module, module], [iteration, layer]]
    assert [tree.module[group] for group in trail_of(tree, 2)] == ["", "", "", "attention", "rope"]


def test_each_group_comes_after_its_parent(tree):
    assert len(tree) == 2 + 3 + 5 + 3 + 1
    assert (tree.parent < np.arange(len(tree))).all()


def test_a_group_holds_its_tasks_at_any_depth_although_others_lie_between(tree):
    layer = trail_of(tree, 2)[2]
    assert np.flatnonzero(tree.holds(mask_of(np.array([layer]), len(tree)))).tolist() == [2, 5]
    assert (tree.first_task[layer], tree.start_ns[layer], tree.end_ns[layer]) == (2, 20_000, 55_000)


def test_children_are_in_time_order_and_each_microbatch_is_its_own(tree):
    iteration, phase = trail_of(tree, 1)[:2]
    assert tree.first_task[tree.children(NONE)].tolist() == [1, 7]
    assert tree.first_task[tree.children(iteration)].tolist() == [1, 4, 6]
    assert tree.first_task[tree.children(phase)].tolist() == [1, 2, 3]
