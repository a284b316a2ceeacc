import pytest

import viewer
from tests.builders import (
    TOPOLOGY_HEADER,
    analyses_of,
    chrome,
    coverage,
    found,
    key,
    span,
    write,
    write_cell_accesses,
    write_graph,
    write_json,
    write_memory_accesses,
)
from viewer.core.checks import race_search
from viewer.core.checks.registry import RULES, run_checks
from viewer.core.checks.rule import Rule
from viewer.core.demo.folders import temporary_demo
from viewer.core.demo.kinds import Demo
from viewer.core.demo.model import TICKS_PER_US
from viewer.core.messages import _


def test_the_demo_has_a_fault_of_each_category():
    report = viewer.check(viewer.load(temporary_demo(Demo.RACE), ticks_per_us=TICKS_PER_US))
    assert [(finding["category"], finding["rule"]) for finding in report["findings"]] == [
        ("ConcurrentWriteOverlap", "rule_cell_write_conflict"),
        ("MissingDependency", "rule_static_integrity"),
        ("MissingDependency", "rule_region_conflict"),
        ("MissingDependency", "rule_pipe_race"),
        ("IllegalReadWriteLinkage", "rule_stitch_legality"),
    ]
    assert [entry["rule"] for entry in report["coverage"]] == [rule.name for rule in RULES]


def test_a_crash_is_reported_and_is_no_pass(tmp_path):
    broken = Rule("rule_broken", "Broken", "task", lambda *_: 1 / 0)
    report = run_checks(analyses_of(write_graph(tmp_path, 2, [(0, 1)])), rules=(broken, *RULES))
    assert (report.status, report.caveat) == ("unchecked", "rule_broken crashed.")
    assert _(report.caveat) == "The check “Broken” crashed."
    assert "ZeroDivisionError" in report.coverage[0].reason
    assert {entry.rule: entry.checked for entry in report.coverage}["rule_graph_structure"] == 1


def test_no_graph_is_unchecked_but_a_graph_with_no_edges_is_checked(tmp_path):
    assert viewer.check(chrome(tmp_path, span("a", 0, 1)), require_races=False)["status"] == "unchecked"
    assert viewer.check(viewer.load(write_graph(tmp_path / "run", 2, [])), require_races=False)["status"] == "pass"


def test_ten_thousand_writers_of_one_cell_are_checked(tmp_path):
    count = 10_000
    chain = [(task + 1, task) for task in range(count - 1)]
    write_cell_accesses(write_graph(tmp_path, count, chain), [(task, "W", 0) for task in range(count)])
    assert (found(tmp_path, "rule_cell_write_conflict"), coverage(tmp_path, "rule_cell_write_conflict")["checked"]) == (
        [],
        1,
    )
    chain.remove((5001, 5000))
    write_graph(tmp_path, count, [*chain, (5002, 5000), (5001, 4999)])
    assert [finding["tasks"] for finding in found(tmp_path, "rule_cell_write_conflict")] == [[key(5000), key(5001)]]


def test_plain_writes_to_a_slot_of_one_root_are_skipped(tmp_path):
    write_cell_accesses(write_graph(tmp_path, 2, []), [(0, "W", 0), (1, "W", 0)])
    declared = tmp_path / "dep_verify_dump/static_topo.csv"
    write(declared, *declared.read_text().splitlines()[:-1])
    assert (found(tmp_path, "rule_cell_write_conflict"), coverage(tmp_path, "rule_cell_write_conflict")["skipped"]) == (
        [],
        1,
    )


def test_timing_looks_through_hubs_and_allows_the_tolerance(tmp_path):
    times = {0: (0, 0, 5000), 2: (1, 3999, 6000), 3: (2, 4000, 6000)}
    write_graph(tmp_path, 4, [(0, 1), (1, 2), (1, 3)], hubs=[1], times=times)
    assert [finding["tasks"] for finding in found(tmp_path, "rule_timing_order")] == [[key(0), key(2)]]


def test_tasks_launched_together_may_overlap(tmp_path):
    write_graph(tmp_path, 2, [(0, 1)], times={0: (0, 0, 5000), 1: (1, 0, 5000)})
    assert len(found(tmp_path, "rule_timing_order")) == 1
    topology = tmp_path / "dyn_topo.txt"
    topology.write_text(topology.read_text().replace(",-1,", ",3,"))
    assert found(tmp_path, "rule_timing_order") == []


def test_an_edge_to_nowhere_is_a_warning(tmp_path):
    topology = write(tmp_path / "dyn_topo.txt", TOPOLOGY_HEADER, "0,0,0,1,1,0,9,0,0,-1,0,999")
    report = viewer.check(viewer.load(topology), require_races=False)
    assert report["status"] == "pass"
    assert [(f["severity"], f["message"]) for f in report["findings"]] == [
        ("warning", "0-0-0 has an edge to 0-0-999, which does not exist")
    ]


def test_memory_rows_that_cannot_be_judged_are_counted(tmp_path):
    rows = [
        (0, "W", 8, 8, [0], [1], []),
        (0, "W", 0, 8, [0], [0], []),
        (1, "W", 0, 8, [0, 0], [1], []),
        (1, "W", 0, 8, [0], [1], []),
    ]
    write_memory_accesses(write_graph(tmp_path, 2, []), rows)
    entry = coverage(tmp_path, "rule_memory_overlap")
    assert (entry["checked"], entry["skipped"]) == (1, 3)


def test_a_rule_that_reaches_its_limit_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(race_search, "MAX_RACES", 2)
    write_memory_accesses(write_graph(tmp_path, 4, []), [(task, "W", 0, 8, [0], [1], []) for task in range(4)])
    report = viewer.check(viewer.load(tmp_path))
    assert (len(report["findings"]), report["caveat"]) == (2, "rule_memory_overlap stopped at its limit.")


@pytest.mark.parametrize(("lost_edge", "racing_pairs"), [(None, 0), ((297, 298), 298 * 2)])
def test_a_chain_on_one_buffer_costs_few_questions(tmp_path, monkeypatch, lost_edge, racing_pairs):
    monkeypatch.setattr(race_search, "MAX_PAIRS", 5000)  # of 300² pairs
    edges = [(task, task + 1) for task in range(299) if (task, task + 1) != lost_edge]
    rows = [(task, access, 0, 8, [0], [1], []) for task in range(300) for access in "RW"]
    write_memory_accesses(write_graph(tmp_path, 300, edges), rows)
    report = viewer.check(viewer.load(tmp_path))
    assert (report["races"], len({tuple(finding["tasks"]) for finding in report["findings"]})) == (
        "checked",
        racing_pairs,
    )


@pytest.fixture
def loop_program():
    """Iteration i writes rows 8i up to 8i + 12 of y, and so overlaps the next."""
    box = [5, [0, 0], [2, 5, 1, "i0", 0, 8], [0, 12], [0, 64], [0, 12]]
    tensors = {
        "tensors": [{"magic": 1, "rawtensor": 1}],
        "rawtensors": [{"rawmagic": 1, "symbol": "y", "rawshape": [64]}],
    }
    call = {"opmagic": 1, "calleehash": "9", "ooperands": [1], "attr": [9, 1, *box]}
    return [
        {"funcmagic": 1, "dynamic": {"itername": "i0", "begin": [0, 1], "end": [0, 4], "step": [0, 1]}},
        {"funcmagic": 2, "graphtype": 1, "parent_funcmagic": 1, "root_func_magic": 3},
        {"funcmagic": 3, "graphtype": 2, "functype": 4, "hash": "7", "operations": [call], **tensors},
        {
            "funcmagic": 4,
            "graphtype": 3,
            "hash": "9",
            "operations": [{"opcode": "COPY_OUT", "ooperands": [1]}],
            **tensors,
        },
    ]


def region_result(folder, functions):
    write_json(write_graph(folder, 3, [(0, 1)]) / "program.json", {"functions": functions})
    return [finding["message"] for finding in found(folder, "rule_region_conflict")], coverage(
        folder, "rule_region_conflict"
    )["skipped"]


def test_writes_across_iterations(tmp_path, loop_program):
    assert region_result(tmp_path, loop_program) == (
        ["0-1-0 and 0-2-0 both write y[24:28] in no fixed order"],
        0,
    )


@pytest.mark.parametrize("end", [[0, 5], [1, "n"]])
def test_a_loop_that_cannot_be_trusted_is_skipped(tmp_path, loop_program, end):
    loop_program[0]["dynamic"]["end"] = end
    assert region_result(tmp_path, loop_program) == ([], 3)


def test_an_atomic_add_is_no_race(tmp_path, loop_program):
    loop_program[3]["operations"][0]["op_attr"] = {"atomic_add": 1}
    assert region_result(tmp_path, loop_program) == ([], 3)


@pytest.mark.parametrize("name", ["dyn_slot_access.csv", "slot_cell_table.csv", "static_topo.csv"])
def test_a_dump_table_with_only_its_header_is_no_pass(tmp_path, name):
    write_cell_accesses(write_graph(tmp_path, 2, [(0, 1)]), [(0, "W", 0), (1, "W", 0)])
    assert viewer.check(viewer.load(tmp_path))["status"] == "pass"
    path = tmp_path / "dep_verify_dump" / name
    write(path, path.read_text().splitlines()[0])
    report = viewer.check(viewer.load(tmp_path))
    assert (report["status"], report["findings"]) == ("unchecked", [])


def test_a_renamed_dump_folder_is_still_checked(tmp_path):
    write_cell_accesses(write_graph(tmp_path, 2, []), [(0, "W", 0), (1, "W", 0)])
    (tmp_path / "dep_verify_dump").rename(tmp_path / "dump")
    assert len(found(tmp_path, "rule_cell_write_conflict")) == 1


def test_one_ranks_fault_does_not_hide_behind_anothers_pass(tmp_path):
    for rank, edges in enumerate([[(1, 2)], [(1, 2), (2, 1)]]):
        deps = {"tasks": [{"task_id": 1}, {"task_id": 2}], "edges": [{"pred": a, "succ": b} for a, b in edges]}
        write_json(tmp_path / f"rank{rank}/d0/deps.json", deps)
    trace = viewer.load(tmp_path)
    assert [viewer.check(trace, part=part, require_races=False)["status"] for part in (None, "rank0")] == [
        "fail",
        "pass",
    ]
    assert viewer.check(trace)["part"] == "rank1"
