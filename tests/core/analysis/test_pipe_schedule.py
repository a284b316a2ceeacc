import numpy as np
import pytest

import viewer
from tests.builders import analyses_of
from tests.leaves import KERNEL_SAMPLES, barrier, ddr, expected_leaves, flag, kernels_of, op, sync, ub, write_leaves
from viewer.core.analysis.pipes.flags import flag_partners
from viewer.core.analysis.pipes.length import estimated_cycles, length_with_fewer_loads
from viewer.core.analysis.pipes.schedule import OrderedBy, ordering_edges, schedule_of
from viewer.core.model.kernel_code import CorePipe


@pytest.mark.parametrize("folder", KERNEL_SAMPLES)
def test_the_samples_have_their_schedules(samples, folder):
    expected = expected_leaves(samples, folder)
    for kernel in kernels_of(samples / folder):
        code, schedule, edges = kernel.statements, schedule_of(kernel.statements), ordering_edges(kernel.statements)
        rows = np.flatnonzero(code.is_operation).tolist()
        timeline = [
            [code.ident[row], code.opcode[row], CorePipe(code.pipe[row]).name, schedule.start[row], schedule.end[row]]
            for row in rows
        ]
        assert timeline == expected[kernel.key]["timeline"]
        assert schedule.length == expected[kernel.key]["replay_cycles"]
        for row in rows:
            assert schedule.start[row] == schedule.end[edges.source[edges.target == row]].max(initial=0)


def test_the_nth_wait_belongs_to_the_nth_set(tmp_path):
    set_, wait = flag("MTE2", "V")
    body = [set_, set_, sync("SYNC_DST", "MTE2", "V", 1), wait, wait, wait]
    [kernel] = kernels_of(write_leaves(tmp_path, body))
    assert flag_partners(kernel.statements).tolist() == [3, 4, -1, 0, 1, -1]


def test_edges_say_what_orders_them(tmp_path):
    load, exp = op("COPY_IN", [ddr(1)], [ub(0, 8)], 30), op("EXP", [ub(0, 8)], [ub(0, 8)])
    body = [load, *flag("MTE2", "V"), exp, barrier("V"), exp, load, barrier("ALL"), exp]
    [kernel] = kernels_of(write_leaves(tmp_path, body))
    edges = ordering_edges(kernel.statements)
    assert set(zip(edges.source, edges.target, edges.kind, edges.through, strict=True)) == {
        (0, 3, OrderedBy.FLAG, 2),
        (3, 5, OrderedBy.BARRIER, 4),
        (0, 6, OrderedBy.PROGRAM, -1),
        (5, 8, OrderedBy.BARRIER, 7),
        (6, 8, OrderedBy.BARRIER, 7),
    }
    assert schedule_of(kernel.statements).length == 30 + 30 + 10


def test_the_table_of_operations_is_the_schedule(samples):
    rows = viewer.table(viewer.load(samples / "kernels/sim-views"), "operations").to_pylist()
    keys = ("kernel", "operation", "opcode", "pipe", "start_cycle", "end_cycle")
    leaves = expected_leaves(samples, "kernels/sim-views")
    expected = [[key, *entry] for key, leaf in leaves.items() for entry in leaf["timeline"]]
    assert sorted([row[key] for key in keys] for row in rows) == sorted(expected)
    assert any(row["source"].startswith("kernels.py:") for row in rows if row["source"])


def test_a_load_that_other_work_hides_adds_nothing_to_the_length(tmp_path):
    load, exp = op("COPY_IN", [ddr(1)], [ub(0, 8)], 40), op("EXP", [ub(0, 8)], [ub(0, 8)], 60)
    body = [load, *flag("MTE2", "V"), exp, op("COPY_IN", [ddr(1)], [ub(8, 16)], 40)]
    part = analyses_of(write_leaves(tmp_path, body, [*body, op("CV_SYNC_DST")])).part
    assert (estimated_cycles(part, 0), length_with_fewer_loads(part, 0, 0.5)) == (100, 0.8)
    assert estimated_cycles(part, 1) is None
    assert viewer.table(viewer.load(tmp_path), "operations")["end_cycle"].to_pylist() == [40, 100, 80, None, None, None]
