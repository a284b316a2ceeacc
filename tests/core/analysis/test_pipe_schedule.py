import numpy as np
import pytest

from tests.leaves import KERNEL_SAMPLES, barrier, ddr, expected_leaves, flag, kernels_of, op, sync, ub, write_leaves
from viewer.core.analysis.pipes.flags import flag_partners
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
