"""The inside of a kernel, as a part."""

import random

import pytest

from tests.builds import kernel, loop, set_flag, tile, wait_flag, write_code
from tests.leaves import KERNEL_SAMPLES, barrier, ddr, expected_leaves, flag, op, sync, ub, write_leaves
from viewer.core.model.kernel_code import CompiledKernels
from viewer.core.pages.headline import part_headline
from viewer.core.pages.kernel_overview import write_kernel
from viewer.core.pages.markdown import markdown
from viewer.core.pages.page import Page
from viewer.core.workspace.inside import AnalysedKernel, open_kernel, target_of_fault
from viewer.core.workspace.opening import open_sources
from viewer.core.workspace.source import Source
from viewer.core.workspace.target import KernelKey


def run_at(path):
    return open_sources([Source(path)]).part_groups[0][0]


def inside(path, place=0):
    return AnalysedKernel(run_at(path), place, None)


def pairs(edges):
    return list(zip(edges.source.tolist(), edges.target.tolist(), strict=True))


TWO_TILES = [
    op("COPY_IN", [ddr(1)], [ub(0, 32)], 100),
    *flag("MTE2", "V"),
    op("COPY_IN", [ddr(1)], [ub(32, 64)], 100),
    *flag("MTE2", "MTE3"),
    op("EXP", [ub(0, 32)], [ub(64, 96)], 30),
    barrier("V"),
    op("SQRT", [ub(64, 96)], [ub(64, 96)], 20),
    *flag("V", "MTE3"),
    op("COPY_OUT", [ub(32, 96)], [ddr(2)], 50),
]


def test_operations_stand_on_their_pipes_in_cycles(tmp_path):
    opened = inside(write_leaves(tmp_path, TWO_TILES))
    part = opened.part
    assert [lane.name for lane in part.lanes] == ["Load (MTE2)", "Vector (V)", "Store (MTE3)"]
    assert part.tasks.start_ns.tolist() == [0, 100, 100, 130, 200]
    assert opened.chain_tasks.tolist() == [0, 1, 4]
    assert opened.analyses.replay_slack_ns.tolist() == [0, 0, 50, 50, 0]
    assert (opened.waits.idle.tolist(), opened.waits.released_by.tolist()) == ([0, 0, 100, 0, 200], [-1, 0, 0, 2, 1])
    arrows = dict(zip(pairs(opened.flags), opened.flags.holds_up.tolist(), strict=True))
    assert arrows == {(0, 2): True, (1, 4): True, (3, 4): False}


@pytest.mark.parametrize(
    ("time_range", "figure", "amounts"),
    [
        (None, "250 cycles", ["200 cycles", "50 cycles"]),
        ((180, 400), "70 cycles", ["20 cycles", "50 cycles"]),
        ((300, 400), "0 cycles", []),
    ],
)
def test_the_headline_divides_the_critical_path_by_pipe(tmp_path, time_range, figure, amounts):
    headline = part_headline(inside(write_leaves(tmp_path, TWO_TILES)), time_range)
    assert (headline.figure, [share.amount for share in headline.shares]) == (figure, amounts)


@pytest.mark.parametrize("folder", [folder for folder in KERNEL_SAMPLES if folder != "kernels/sim-views"])
def test_every_sample_leaf_has_the_compilers_length(samples, folder):
    run, expected = run_at(samples / folder), expected_leaves(samples, folder)
    for place, code in enumerate(run.part.tables.get(CompiledKernels).kernels):
        headline = part_headline(AnalysedKernel(run, place, None))
        assert headline.figure == f"{expected[code.key]['last_life_end']:,} cycles"
        assert sum(share.fraction for share in headline.shares) == pytest.approx(1)


@pytest.mark.parametrize("seed", range(30))
def test_in_any_program_the_path_has_no_gap_and_a_gap_ends_with_its_cause(tmp_path, seed):
    noise, pipes, body = random.Random(seed), ["MTE2", "V", "MTE3", "S"], [op("EXP", [ub(0, 32)], [ub(0, 32)])]
    for _ in range(60):
        place, (setter, waiter), cycles = 32 * noise.randrange(3), noise.sample(pipes, 2), noise.choice([0, 7, 50])
        here, opcode = ub(place, place + 32), noise.choice(["EXP", "BITSORT"])
        choices = [
            op("COPY_IN", [ddr(1)], [here], cycles),
            op(opcode, [here], [here], cycles),
            op("COPY_OUT", [here], [ddr(2)], cycles),
            sync("SYNC_SRC", setter, waiter),
            sync("SYNC_DST", setter, waiter),
            barrier(noise.choice([setter, setter, "ALL"])),
        ]
        body.append(noise.choice(choices))
    opened = inside(write_leaves(tmp_path, body))
    tasks, is_held = opened.part.tasks, opened.waits.idle > 0
    assert tasks.busy_ns[opened.chain_tasks].sum() == tasks.end_ns.max() == opened.inside.length
    assert tasks.end_ns[opened.waits.released_by[is_held]].tolist() == tasks.start_ns[is_held].tolist()


def test_a_leaf_with_views_gives_the_compilers_longer_total_too(samples):
    run = run_at(samples / "kernels/sim-views")
    pages = [Page() for _kernel in run.part.tables.get(CompiledKernels).kernels]
    for place, page in enumerate(pages):
        write_kernel(page, AnalysedKernel(run, place, None))
    assert sorted("389 cycles" in markdown(page) for page in pages) == [False, False, True]


def test_data_flows_through_a_view(tmp_path):
    body = [op("COPY_IN", [ddr(1)], [ub(0, 32)]), op("VIEW", [1], [ub(0, 32)]), op("EXP", [2], [ub(32, 64)])]
    assert pairs(inside(write_leaves(tmp_path, body)).inside.data_flow) == [(0, 1)]


def test_a_kernel_that_is_not_understood_gets_no_schedule(tmp_path):
    opened = inside(write_leaves(tmp_path, [*TWO_TILES, op("CV_SYNC_SRC")]))
    headline = part_headline(opened)
    assert (opened.part.tasks.start_ns.tolist(), opened.analyses.chain) == ([0, 1, 2, 3, 4], None)
    assert (headline.figure, "mixes cube and vector" in str(headline.why)) == ("5 operations", True)


def test_generated_code_is_drawn_in_order_and_its_data_flows_by_bytes(tmp_path):
    turn = ["TLOAD(a, gm);", set_flag("MTE2", "V"), wait_flag("MTE2", "V"), "TEXP(b, a);", "pipe_barrier(PIPE_ALL);"]
    write_code(tmp_path, kernel("k", tile("a", 0), tile("b", 1024), loop("i", 8, *turn)))
    opened = inside(tmp_path)
    assert opened.part.tasks.name.tolist() == ["TLOAD", "TEXP"] * 2
    assert (opened.part.tasks.end_ns.tolist(), pairs(opened.inside.data_flow)) == ([1, 2, 3, 4], [(0, 1), (2, 3)])
    assert "cycle" not in str(part_headline(opened))


def test_each_finding_of_the_run_leads_to_its_operations(tmp_path):
    load, add = op("COPY_IN", [ddr(1)], [ub(0, 32)]), op("ADD", [ub(0, 32)], [ub(32, 64)])
    hangs = [load, *flag("MTE2", "V"), add, sync("SYNC_DST", "V", "MTE3"), op("COPY_OUT", [ub(64, 96)], [ddr(2)])]
    overwrites = [load, add, op("COPY_IN", [ddr(1)], [ub(32, 64)])]
    run, found = run_at(write_leaves(tmp_path, hangs, overwrites, calls=[0, 1, 1])), {}
    for number, finding in enumerate(run.report.findings):
        target = target_of_fault(run, number)
        within = open_kernel(run, target.kernel).report.findings[target.finding]
        assert (within.message, list(within.tasks)) == (finding.message, target.tasks.numbers.tolist())
        found[target.kernel.kernel, within.tasks] = within.absent_edges
    assert found == {("100", (2,)): (), ("101", (0, 1)): ((0, 1),), ("101", (1, 2)): ((1, 2),)}


def test_a_task_that_was_compiled_anew_leads_to_its_new_kernel(tmp_path):
    run = run_at(write_leaves(tmp_path, TWO_TILES, TWO_TILES))
    assert open_kernel(run, KernelKey("7", run.part.tasks.key(1))).inside.kernel.key == "101"
    assert open_kernel(run, KernelKey("7", "9:9")) is None
