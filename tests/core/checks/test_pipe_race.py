import copy
import csv
import json
import random
from collections import defaultdict, deque
from dataclasses import replace

import msgspec
import numpy as np
import pytest

import viewer
from tests.builders import analyses_of, coverage, found, write_json
from tests.leaves import KERNEL_SAMPLES, barrier, ddr, expected_leaves, flag, leaf, op, sync, tensor, ub, write_leaves
from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.pipes import conflicts
from viewer.core.analysis.pipes.flags import flag_partners
from viewer.core.checks.findings import Races, Status
from viewer.core.checks.pipe_search import unordered_pairs
from viewer.core.checks.registry import run_checks
from viewer.core.model.kernel_code import CorePipe, Does
from viewer.core.model.kernel_draft import ByteRange, KernelDraft
from viewer.core.readers.pypto.program_json import Function
from viewer.core.readers.pypto.program_kernels import kernel_of
from viewer.core.readers.pypto.program_leaves import read_leaf

RULE = "rule_pipe_race"
LOAD, EXP = op("COPY_IN", [ddr(1)], [ub(0, 64)]), op("EXP", [ub(32, 96)], [ub(128, 192)], file="k.py", line=18)
CLEAN = [LOAD, *flag("MTE2", "V"), EXP, barrier("V")]


def pairs_in(kernel):
    return list(unordered_pairs(kernel, flag_partners(kernel.statements)))


def operations(folder, *body):
    return [finding["operations"] for finding in found(write_leaves(folder, body, CLEAN), RULE)]


@pytest.mark.parametrize("folder", KERNEL_SAMPLES)
def test_every_sample_is_clean(samples, folder):
    assert found(samples / folder, RULE) == []
    wanted = {"rule": RULE, "checked": len(expected_leaves(samples, folder)), "skipped": 0, "reason": None}
    assert coverage(samples / folder, RULE) == wanted


@pytest.mark.parametrize("folder", KERNEL_SAMPLES)
def test_deleting_a_needed_flag_or_barrier_gives_a_race_and_a_redundant_one_none(samples, folder):
    functions = {str(f["hash"]): f for f in json.loads((samples / folder / "program.json").read_text())["functions"]}
    for key, expected in expected_leaves(samples, folder).items():
        whole = msgspec.json.decode(json.dumps(functions[key]), type=Function, strict=False)
        for mutant in expected["mutants"]:
            kept = [operation for operation in whole.operations if operation.opmagic not in mutant["delete"]]
            function = msgspec.structs.replace(whole, operations=kept)
            kernel = kernel_of(function, read_leaf(function))
            races = [kernel.statements.ident[list(pair)].tolist() for pair in pairs_in(kernel)]
            assert not kernel.not_understood
            assert races[:1] == ([mutant["first_race"][:2]] if mutant["needed"] else []), (key, mutant)
            assert len(races) <= 2


def test_the_only_barrier_of_a_cube_kernel_is_missed(samples, tmp_path):
    folder, leaves = "kernels/sim-history", expected_leaves(samples, "kernels/sim-history")
    [(key, mutant)] = [(k, m) for k, one in leaves.items() for m in one["mutants"] if len(m["delete"]) == 1]
    program = copy.deepcopy(json.loads((samples / folder / "program.json").read_text()))
    for function in program["functions"]:
        if str(function["hash"]) == key:
            function["operations"] = [o for o in function["operations"] if o["opmagic"] not in mutant["delete"]]
    write_json(tmp_path / "program.json", program)
    (tmp_path / "dyn_topo.txt").write_bytes((samples / folder / "dyn_topo.txt").read_bytes())
    [finding] = found(tmp_path, RULE)
    assert (finding["kernel"], finding["operations"]) == (key, mutant["first_race"][:2])


def test_a_finding_says_what_is_shared_and_what_is_missing(tmp_path, cli):
    run = write_leaves(tmp_path / "run", CLEAN, [*CLEAN, LOAD], calls=[1, 0, 1])
    status, printed, _errors = cli("check", run, "--csv", tmp_path / "out.csv")
    [finding] = found(run, RULE)
    assert finding == finding | {
        "category": "MissingDependency",
        "severity": "error",
        "tasks": ["0:0", "0:2"],
        "kernel": "101",
        "operations": [3, 5],
        "buffer": "UB",
        "bytes": [32, 64],
        "sources": ["k.py:18"],
        "needs": "set V → MTE2 after EXP, wait before COPY_IN",
    }
    assert "may race" in finding["message"]
    assert (status, "needs: set V → MTE2 after EXP, wait before COPY_IN" in printed) == (1, True)
    [row] = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert (row["operations"], row["bytes"]) == ("3 5", "32 64")


def test_one_missing_flag_is_one_finding(tmp_path):
    readers = [op("EXP", [ub(0, 64)], [ub(64 * n, 64 * n + 64)]) for n in range(1, 30)]
    assert operations(tmp_path, LOAD, *readers, *flag("V", "MTE3"), op("COPY_OUT", [ub(0, 64)], [ddr(2)])) == [[0, 1]]


def test_a_kernel_full_of_races_lists_only_some_and_says_so(tmp_path):
    assert len(operations(tmp_path, *[op("EXP", [ub(0, 8)], [ub(0, 8)])] * 80)) == 50
    assert "only the first 50" in coverage(tmp_path, RULE)["reason"]


def test_a_wait_that_nothing_sets_may_hang(tmp_path):
    write_leaves(tmp_path, [sync("SYNC_DST", "MTE2", "V"), *CLEAN, *flag("MTE2", "V"), sync("SYNC_SRC", "V", "S")])
    [finding] = found(tmp_path, RULE)
    assert (finding["operations"], "may hang" in finding["message"]) == ([0], True)


def test_device_memory_without_addresses_conflicts_by_its_id(tmp_path):
    store = op("COPY_OUT", [ub(512, 576)], [ddr(1)])
    assert operations(tmp_path / "same", store, LOAD) == [[0, 1]]
    assert operations(tmp_path / "other", op("COPY_OUT", [ub(512, 576)], [ddr(2)]), LOAD) == []
    assert operations(tmp_path / "writes", store, op("COPY_OUT", [tensor("L0C", 0, 8)], [ddr(1)])) == []


def test_without_any_vector_barrier_the_pairs_on_one_pipe_stay_unchecked(tmp_path):
    in_place = op("EXP", [ub(0, 64)], [ub(0, 64)])
    write_leaves(tmp_path, [LOAD, *flag("MTE2", "V"), in_place, in_place], [LOAD, in_place])
    assert [finding["kernel"] for finding in found(tmp_path, RULE)] == ["101"]
    assert "leaf0 100" in coverage(tmp_path, RULE)["reason"]


def test_a_leaf_that_cannot_be_read_is_named_and_costs_only_itself(tmp_path):
    write_leaves(tmp_path, [op("EXP", [ub("zero", 8)], [ub(0, 8)])], [*CLEAN, LOAD])
    assert [finding["kernel"] for finding in found(tmp_path, RULE)] == ["101"]
    assert "100: its code could not be read" in coverage(tmp_path, RULE)["reason"]


def edited_softmax(samples, folder, edit):
    program = json.loads((samples / "pypto/sim-softmax/program.json").read_text())
    edit(next(function for function in program["functions"] if function.get("graphtype") == 3))
    write_json(folder / "program.json", program)
    (folder / "dyn_topo.txt").write_bytes((samples / "pypto/sim-softmax/dyn_topo.txt").read_bytes())
    return viewer.check(viewer.load(folder))


def test_a_kernel_that_is_not_understood_is_named_and_keeps_the_run_from_passing(samples, tmp_path):
    report = edited_softmax(samples, tmp_path, lambda leaf: leaf["operations"].append(op("CV_SYNC_SRC")))
    [key] = expected_leaves(samples, "pypto/sim-softmax")
    assert (report["status"], report["races"], report["findings"]) == ("unchecked", "partly", [])
    assert key in report["races_reason"]


def test_a_program_without_addresses_keeps_its_status(samples, tmp_path):
    report = edited_softmax(samples, tmp_path, lambda leaf: [tensor.pop("mem_range") for tensor in leaf["tensors"]])
    assert (report["status"], report["coverage"][-1]["skipped"]) == ("pass", 1)


def test_kernels_are_checked_without_a_graph_but_clean_ones_pass_nothing(tmp_path):
    for name, body, status in (("clean", CLEAN, Status.UNCHECKED), ("racy", [*CLEAN, LOAD], Status.FAIL)):
        part = analyses_of(write_leaves(tmp_path / name, leaf(0, body))).part
        for checked in (part, replace(part, edges=None)):
            report = run_checks(Analyses(checked))
            assert (report.status, report.races, report.coverage[-1].checked) == (status, Races.UNCHECKED, 1)


V, S = CorePipe.V, CorePipe.S


def random_program(noise):
    """Few pipes and few bytes, so that most operations conflict and most flags matter."""
    pipes = noise.sample([V, S, CorePipe.MTE2, CorePipe.MTE3], noise.randint(1, 4))
    usual = [ByteRange("UB", 0, 4), ByteRange("UB", 4, 8), ByteRange("L1", 0, 4), ByteRange("DDR", 0, 4)]
    usual += [ByteRange("DDR", 0, 0, storage=storage) for storage in (0, 1)]

    def operands():
        begin = noise.randint(0, 5)
        return noise.sample(
            [*usual, *usual[:2], ByteRange("UB", begin, begin + noise.randint(0, 4))], noise.randint(0, 2)
        )

    program = []
    for _ in range(noise.randint(4, 30)):
        one, other, event = noise.choice(pipes), noise.choice(pipes), noise.randint(0, 1)
        set_, wait = ((does, (one, other), event) for does in (Does.SET_FLAG, Does.WAIT_FLAG))
        choices = [
            [(Does.OPERATE, (one, one), operands(), operands())],
            [(Does.OPERATE, (one, other), operands(), operands())],
            [set_, wait],
            [set_],
            [wait],
            [(Does.BARRIER, one)],
            [(Does.BARRIER, -1)],
        ]
        program += noise.choices(choices, [12, 3, 8, 2, 2, 4, 1])[0]
    return program


def compiled(program, threshold):
    draft = KernelDraft()
    for row, (does, *rest) in enumerate(program):
        if does is Does.OPERATE:
            draft.operate(row, "OP", *rest)
        elif does is Does.BARRIER:
            draft.barrier(row, "BAR", *rest)
        else:
            draft.flag(does, row, "FLAG", *rest)
    return draft.finished("k", "k", longest_short_chain_bytes=threshold)


def must_be_ordered(a, b, threshold):
    def bytes_of(item):
        return (
            {(item.buffer, "id", item.storage)} if item.storage >= 0 else {(item.buffer, n) for n in range(*item[1:3])}
        )

    def meeting(ones, others):
        return [(one, other) for one in ones for other in others if bytes_of(one) & bytes_of(other)]

    (_, a_pipes, a_reads, a_writes), (_, b_pipes, b_reads, b_writes) = a, b
    read_after, written_after = meeting(a_writes, b_reads), meeting(a_reads, b_writes)
    if a_pipes == b_pipes == (S, S):
        return False
    if threshold and a_pipes == b_pipes == (V, V) and read_after:
        return not all(x == y and x.end - x.begin > threshold for x, y in read_after + written_after)
    both_write = a_pipes[0] != b_pipes[0] and any(one.storage < 0 for one, _ in meeting(a_writes, b_writes))
    return bool(read_after or written_after or both_write)


def races_by_brute_force(program, threshold):
    issued, known, pending = defaultdict(set), defaultdict(set), defaultdict(deque)
    earlier, races = [], set()
    for row, (does, *rest) in enumerate(program):
        if does is Does.OPERATE:
            first, last = rest[0]
            unknown = set(earlier) - known[first]
            races |= {(other, row) for other in unknown if must_be_ordered(program[other], program[row], threshold)}
            issued[last] |= {row} | known[first]
            earlier.append(row)
        elif does is Does.SET_FLAG:
            pending[tuple(rest)].append(issued[rest[0][0]] | known[rest[0][0]])
        elif does is Does.WAIT_FLAG:
            known[rest[0][1]] |= pending[tuple(rest)].popleft() if pending[tuple(rest)] else set()
        else:
            for pipe in CorePipe if rest[0] < 0 else rest:
                known[pipe] |= set(earlier) if rest[0] < 0 else issued[pipe]
    return races


def mended(program, pairs):
    """The program with the flags and barriers that the findings ask for."""
    before, after = defaultdict(list), defaultdict(list)
    for event, (a, b) in enumerate(pairs, 10):
        setter, waiter = program[a][1][1], program[b][1][0]
        if setter == waiter:
            before[b].append((Does.BARRIER, waiter))
        else:
            after[a].append((Does.SET_FLAG, (setter, waiter), event))
            before[b].append((Does.WAIT_FLAG, (setter, waiter), event))
    return [statement for row, own in enumerate(program) for statement in (*before[row], own, *after[row])]


@pytest.mark.parametrize("most_segments", [0, 1000])
def test_every_finding_is_a_race_and_mending_them_leaves_none(monkeypatch, most_segments):
    monkeypatch.setattr(conflicts, "_MOST_SEGMENTS_PER_ACCESS", most_segments)
    noise = random.Random(most_segments)
    for _ in range(1000):
        program, threshold = random_program(noise), noise.choice([None, 3])
        pairs = pairs_in(compiled(program, threshold))
        assert set(pairs) <= races_by_brute_force(program, threshold), program
        assert races_by_brute_force(mended(program, pairs), threshold) == set(), program


def test_an_excused_chain_does_not_hide_an_earlier_race():
    whole, half = ByteRange("UB", 0, 8), ByteRange("UB", 0, 4)
    program = [(Does.OPERATE, (V, V), *sides) for sides in (([], [half]), ([], [whole]), ([whole], []))]
    assert np.array_equal(pairs_in(compiled(program, 3)), [(0, 2)])
    assert pairs_in(compiled(program[1:], 7)) == []
    assert pairs_in(compiled(program[1:], 8)) == [(0, 1)]


def test_an_operation_on_two_pipes_passes_on_what_its_first_pipe_knew(tmp_path):
    sort = op("BITSORT", [ub(256, 320)], [ub(320, 384)])
    store = [*flag("V", "MTE3"), op("COPY_OUT", [ub(0, 64)], [ddr(2)])]
    assert operations(tmp_path / "through", LOAD, *flag("MTE2", "S"), sort, *store) == []
    assert operations(tmp_path / "too late", LOAD, sort, *flag("MTE2", "S"), *store) == [[0, 6]]
