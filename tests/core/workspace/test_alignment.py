import pytest

from tests.builders import opened_workspace, span, write_job, write_json, write_kernels, write_rank
from viewer.core.workspace.alignment import FirstTask, Occurrence, Start, Step
from viewer.core.workspace.opening import read_part_group


@pytest.fixture
def workspace(tmp_path):
    """Two ranks from 1,000 µs with steps 5 and 6; and a run from 7,000,000 µs with steps 1 and 2."""
    write_rank(tmp_path / "control/r0", 0, ("Add", 1000, 5, 5), ("Mul", 1020, 5, 6), ("Add", 1030, 5, 6))
    write_rank(tmp_path / "control/r1", 1, ("Add", 1003, 5, 5), ("Mul", 1018, 5, 6), ("Add", 1040, 5, 6))
    write_kernels(tmp_path / "test/kernels.csv", ("Add", 7_000_000, 5, 1), ("Add", 7_000_100, 5, 2))
    return opened_workspace(tmp_path / "control", tmp_path / "test")


def starts_us(workspace):
    return [shown.on_axis(shown.analysed.captured_ns)[0] // 1000 for shown in workspace.shown_parts()]


def occurrence(workspace, task):
    part = workspace.shown_parts()[0].analysed.part
    return Occurrence.of(part, int(part.tasks.first_slice[task]))


def test_each_run_starts_at_zero_and_its_ranks_share_a_clock(workspace):
    assert [shown.title for shown in workspace.shown_parts()] == [
        "control · rank0",
        "control · rank1",
        "test · device0",
    ]
    assert starts_us(workspace) == [0, 3, 0]


def test_a_step_is_matched_by_its_number_or_else_its_position(workspace):
    assert workspace.align(Step(number=6, position=1)) == []
    assert starts_us(workspace) == [-18, -15, -100]


def test_the_first_task_may_come_long_after_the_first_slice(tmp_path):
    events = [span("setup", 100, 5, cat="cpu_op"), span("k", 900, 5, pid=0, cat="kernel")]
    workspace = opened_workspace(write_json(tmp_path / "t.json", events))
    workspace.align(FirstTask())
    assert starts_us(workspace) == [-800]


def test_a_slice_is_matched_by_its_name_and_turn(workspace):
    assert workspace.align(occurrence(workspace, 2)) == []
    assert starts_us(workspace) == [-30, -27, -100]


def test_a_run_without_the_slice_stays_and_is_named(workspace):
    workspace.align(Step(6, 1))
    assert workspace.align(occurrence(workspace, 1)) == ["test"]
    assert starts_us(workspace) == [-20, -17, -100]


def test_ranks_can_each_be_aligned_by_themselves(workspace):
    workspace.align(occurrence(workspace, 2), moves_parts_apart=True)
    assert starts_us(workspace) == [-30, -37, -100]


def test_undo_goes_back_one_alignment_at_a_time(workspace):
    workspace.align(Step(6, 1))
    workspace.align(Start())
    assert starts_us(workspace) == [0, 3, 0]
    workspace.undo_alignment()
    assert starts_us(workspace) == [-18, -15, -100]
    workspace.undo_alignment()
    assert (starts_us(workspace), workspace.can_undo_alignment) == ([0, 3, 0], False)


def test_a_rank_that_is_read_later_keeps_the_runs_clock(tmp_path):
    write_rank(write_job(tmp_path, 10) / "w9_ascend_pt", 9, ("Add", 4, 1))
    workspace = opened_workspace(tmp_path)
    workspace.show(read_part_group(workspace.runs[0], "rank9"))
    assert starts_us(workspace) == [4 - 10]


def test_real_runs_hours_apart_both_start_at_zero(samples):
    shown_parts = opened_workspace(samples / "msprof/prof-matmul", samples / "msprof/pt-level2").shown_parts()
    for label in ("prof-matmul", "pt-level2"):
        assert (
            min(
                shown.on_axis(shown.analysed.part.tasks.span_ns)[0] for shown in shown_parts if shown.run_label == label
            )
            == 0
        )
    assert max(shown.on_axis(shown.analysed.captured_ns)[1] for shown in shown_parts) < 60 * 10**9
