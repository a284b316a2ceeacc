import shutil

import numpy as np
import pytest

import viewer
from tests.builders import analyses_of, coverage, found, messages, write_json
from tests.leaves import (
    KERNEL_SAMPLES,
    barrier,
    ddr,
    expected_leaves,
    flag,
    kernels_of,
    leaf,
    op,
    sync,
    tensor,
    ub,
    write_leaves,
)
from viewer.core.checks.registry import run_checks
from viewer.core.model.kernel_code import CompiledKernels, CorePipe, Does
from viewer.core.workspace import cache
from viewer.core.workspace.kernel_part import kernel_part

RULE = "rule_pipe_race"

LOAD = [op("COPY_IN", [ddr(1)], [ub(0, 64)]), *flag("MTE2", "V"), op("EXP", [ub(0, 64)], [ub(0, 64)])]
UNFLAGGED = [LOAD[0], LOAD[-1]]
OLD = {"mem_type": {"asis": 0}, "mem_range": {"19": [0, 64]}}


def rows(*columns):
    return list(zip(*(column.tolist() for column in columns), strict=True))


@pytest.mark.parametrize("folder", KERNEL_SAMPLES)
def test_the_samples_have_their_statements_and_allocations(samples, folder):
    expected, kernels = expected_leaves(samples, folder), kernels_of(samples / folder)
    assert {kernel.key for kernel in kernels} == expected.keys()
    for kernel in kernels:
        wanted, held = expected[kernel.key], kernel.allocations
        counts = [wanted["operations"], wanted["flag_pairs"], wanted["flag_pairs"], wanted["barriers"]]
        assert np.bincount(kernel.statements.does, minlength=len(Does)).tolist() == counts
        assert not kernel.not_understood
        boxes = [(box["buffer"], *box["bytes"], *box["cycles"]) for box in wanted["boxes"]]
        assert sorted(rows(held.buffer, held.begin, held.end, held.born, held.freed)) == sorted(boxes)


def test_a_spill_is_charged_to_the_allocation_that_it_leaves(samples):
    [kernel] = kernels_of(samples / "kernels/sim-spill")
    assert [size for size in kernel.allocations.spilled_bytes.tolist() if size] == [32768] * 6
    assert kernel.statements.is_spill.sum() == 12


@pytest.mark.parametrize(
    ("opcode", "read", "written", "pipes"),
    [
        ("GATHER", "DDR", "UB", ("S", "MTE2")),
        ("GATHER_ELEMENT", "UB", "UB", ("V", "V")),
        ("CONCAT_C", "L1", "L0C", ("MTE1", "FIX")),
        ("S_ADD", "UB", "UB", ("S", "S")),
        ("At_MUL_B", "L0C", "L0C", ("M", "M")),
        ("COPY_OUT", "L0C", "DDR", ("FIX", "FIX")),
        ("L1_COPY_OUT", "L1", "DDR", ("FIX", "FIX")),
        ("UB_COPY_L1", "UB", "L1", ("MTE3", "MTE3")),
    ],
)
def test_the_pipe_follows_from_the_opcode_and_the_memories(tmp_path, opcode, read, written, pipes):
    [kernel] = kernels_of(write_leaves(tmp_path, [op(opcode, [tensor(read, 0, 8)], [tensor(written, 0, 8)])]))
    assert rows(kernel.statements.from_pipe, kernel.statements.to_pipe) == [tuple(CorePipe[name] for name in pipes)]


@pytest.mark.parametrize("dot", ["_", "."])
def test_old_spellings(tmp_path, dot):
    old = {f"mem{dot}type": {"asis": 0}, f"mem{dot}range": {"3": [0, 8], "19": [32, 64]}}
    [kernel] = kernels_of(write_leaves(tmp_path, [op("EXP", [old], [old], subgraphid=19, semantic_label=[""])]))
    assert rows(kernel.accesses.buffer, kernel.accesses.begin, kernel.accesses.end) == [("UB", 32, 64)] * 2
    assert set(kernel.allocations.born.tolist()) == {-1}


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ([*LOAD, sync("CV_SYNC_SRC", "V", "M")], "mixes"),
        ([*LOAD, op("EXP", [ub(0, 8)], [ub(0, 8)], mixSubgraphCore=1)], "mixes"),
        ([*LOAD, sync("BAR.X", "V", "V")], "unknown way"),
        ([*LOAD, op("SYNC_SRC")], "unknown way"),
        ([*LOAD, op("EXP", [ub(0, 0)], [ub(0, 8)])], "no addresses"),
        ([*LOAD, op("EXP", [ub(0, 2**64 - 1, life_range=[0, 2**64 - 1])], [ub(0, 8)])], "no addresses"),
        ([*LOAD, op("EXP", [ub(8, 4)], [ub(0, 8)])], "damaged"),
        ([*LOAD, op("COPY_IN", [], [ub(0, 8)])], "damaged"),
        ([*LOAD, op("COPY_OUT", [ub(0, 8)])], "damaged"),
        ([*LOAD, op("", [ub(0, 8)], [ub(0, 8)])], "damaged"),
        (leaf(0, [op("EXP", [OLD], [OLD])] * 2, phase=False), "before its flags"),
    ],
)
def test_what_is_not_understood_is_said(tmp_path, body, reason):
    odd, sound = kernels_of(write_leaves(tmp_path, body, LOAD))
    assert reason in odd.not_understood
    assert not sound.not_understood


def test_a_damaged_leaf_has_a_note(tmp_path):
    write_leaves(tmp_path, LOAD, [op("EXP", [77], [ub(0, 8)])])
    assert "leaf 101: a leaf's code is damaged" in messages(viewer.load(tmp_path))


def test_one_vector_barrier_anywhere_shows_that_the_chip_needs_them(tmp_path):
    without = kernels_of(write_leaves(tmp_path / "a", LOAD, [*LOAD, barrier("M", "BAR.M")]))
    with_one = kernels_of(write_leaves(tmp_path / "b", LOAD, [*LOAD, barrier("V")]))
    assert [kernel.needs_vector_barriers for kernel in without + with_one] == [False, False, True, True]


def test_kernels_survive_the_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "MIN_SOURCE_BYTES", 0)
    write_leaves(tmp_path, LOAD, [*LOAD, op("WAIT_FLAG_DEV")], [], calls=[1, 0, 1, 2])
    analyses_of(tmp_path)
    monkeypatch.setattr("viewer.core.readers.pypto.run.compiled_kernels", None)
    compiled = analyses_of(tmp_path).part.tables.get(CompiledKernels)
    assert compiled.of_task.values.tolist() == [1, 0, 1, 2]
    assert compiled.kernels[0].statements.opcode.tolist() == ["COPY_IN", "SYNC_SRC", "SYNC_DST", "EXP"]
    assert compiled.kernels[1].culprit == "WAIT_FLAG_DEV"


def test_a_called_leaf_with_no_flag_at_all_races(tmp_path):
    write_leaves(tmp_path, leaf(0, UNFLAGGED, phase=False))
    assert [race["operations"] for race in found(tmp_path, RULE)] == [[0, 1]]


def test_leaves_with_no_root_are_checked_unless_they_have_no_flags_yet(tmp_path):
    write_json(tmp_path / "program.json", {"functions": [leaf(0, UNFLAGGED), leaf(1, UNFLAGGED, phase=False)]})
    assert [race["kernel"] for race in found(tmp_path, RULE)] == ["100"]
    assert "101: it was written before its flags" in coverage(tmp_path, RULE)["reason"]


def test_a_leaf_that_is_called_but_absent_is_named_and_can_be_entered(tmp_path):
    write_leaves(tmp_path, LOAD, calls=[0, 1])
    assert "101: the file does not hold its code" in coverage(tmp_path, RULE)["reason"]
    assert len(kernel_part(analyses_of(tmp_path).part, 1, None).tasks) == 0


def test_a_dynamic_program_opens_without_its_run(samples, tmp_path):
    shutil.copy(samples / "pypto/sim-attention/program.json", tmp_path)
    report, part = viewer.check(viewer.load(tmp_path)), analyses_of(tmp_path).part
    assert (report["races"], report["findings"], coverage(tmp_path, RULE)["checked"]) == ("unchecked", [], 11)
    place = [kernel.key for kernel in kernels_of(tmp_path)].index("7585357632298743562")
    assert kernel_part(part, place, place).inside.length == 1251


def test_operators_are_made_only_when_asked_for(samples):
    analyses = analyses_of(samples / "pypto/sim-softmax")
    run_checks(analyses)
    [only] = analyses.part.program.leaves
    assert "operators" not in vars(only)
    assert [operator.opcode for operator in only.operators].count("BAR.V") == 6
