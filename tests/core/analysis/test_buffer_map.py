"""Where a kernel's allocations lie on the axis of its pipes, and which of them a pixel shows."""

import numpy as np
import pytest

from tests.builders import analyses_of
from tests.leaves import KERNEL_SAMPLES, ddr, expected_leaves, flag, op, ub, write_leaves
from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.timeline.boxes import boxes_by_pixel
from viewer.core.model.kernel_code import CompiledKernels
from viewer.core.workspace.kernel_part import kernel_part


def insides(path):
    part = analyses_of(path).part
    return [Analyses(kernel_part(part, place, None)) for place in range(len(part.tables.get(CompiledKernels).kernels))]


def boxes_of(analyses):
    allocations, boxes = analyses.part.inside.kernel.allocations, analyses.buffer_map
    columns = (allocations.buffer, allocations.begin, allocations.end, boxes.start, boxes.end)
    return sorted(zip(*(column.tolist() for column in columns), strict=True))


@pytest.mark.parametrize("folder", KERNEL_SAMPLES)
def test_boxes_are_the_compilers_wherever_the_schedule_is_and_never_overlap(samples, folder):
    for analyses in insides(samples / folder):
        leaf, boxes = expected_leaves(samples, folder)[analyses.part.inside.kernel.key], boxes_of(analyses)
        if leaf["replay_cycles"] == leaf["last_life_end"]:
            assert boxes == sorted((box["buffer"], *box["bytes"], *box["cycles"]) for box in leaf["boxes"])
        assert max(box[4] for box in boxes) == leaf["replay_cycles"]
        for place, (buffer, begin, end, start, stop) in enumerate(boxes):
            others = (box[1:] for box in boxes[:place] if box[0] == buffer)
            assert not any(b < end and begin < e and s < stop and start < t for b, e, s, t in others)


def test_each_spill_has_its_copy_and_its_reload(samples):
    [analyses] = insides(samples / "kernels/sim-spill")
    boxes = analyses.buffer_map
    assert analyses.part.tasks.op_type.take(boxes.spill[boxes.spill >= 0]).tolist() == ["COPY_OUT"] * 6
    assert boxes.is_reloaded.sum() == 6


def test_a_box_without_a_lifetime_runs_from_its_first_operation_to_its_last(tmp_path):
    x, y = ub(0, 64, mem_id=1), ub(64, 128, mem_id=2)
    body = [op("COPY_IN", [ddr(0)], [x], 10), *flag("MTE2", "V"), op("EXP", [x], [y], 5)]
    assert boxes_of(insides(write_leaves(tmp_path, body))[0]) == [("UB", 0, 64, 0, 15), ("UB", 64, 128, 10, 15)]


@pytest.mark.parametrize("seed", range(30))
def test_pixels_against_painting_each_rectangle(seed):
    rng, width, height = np.random.default_rng(seed), 23, 1 + seed
    left, top = rng.integers(width, size=seed), rng.integers(height, size=seed)
    right, bottom = rng.integers(left, width) + 1, rng.integers(top, height) + 1
    expected = np.full((height, width), -1)
    for place in np.argsort(right, kind="stable"):
        expected[top[place] : bottom[place], left[place] : right[place]] = place
    assert (boxes_by_pixel(left, right, top, bottom, width, height) == expected).all()
