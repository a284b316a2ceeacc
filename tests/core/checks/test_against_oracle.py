"""Each reachability rule, on random graphs, against brute force."""

from collections import defaultdict
from itertools import combinations, product
from operator import mul

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import viewer
from tests.builders import (
    TOPOLOGY_HEADER,
    argument,
    coverage,
    found,
    key,
    task_id,
    write,
    write_cell_accesses,
    write_deps,
    write_graph,
    write_json,
    write_memory_accesses,
)
from tests.oracles import descendants, graphs, unordered
from viewer.core.analysis.task_graph import reach
from viewer.core.analysis.task_graph.dag import Dag
from viewer.core.checks import boxes, cell_write_conflict
from viewer.core.model.tasks import Edges

any_graph = graphs() | graphs(cyclic=True)


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    """So that small graphs cross every boundary that large ones do."""
    monkeypatch.setattr(reach, "_SOURCES_PER_SWEEP", 3)
    monkeypatch.setattr(cell_write_conflict, "_MOST_CHAINS_IN_PAIRS", 3)
    monkeypatch.setattr(boxes, "_PAIRS_AT_ONCE", 4)


def findings_by_rule(folder):
    findings = defaultdict(list)
    for finding in viewer.check(viewer.load(folder, ticks_per_us=1000))["findings"]:
        findings[finding["rule"]].append(finding)
    return findings


def tasks_of(count):
    return st.integers(0, count - 1)


@given(graphs(most=25) | graphs(most=25, cyclic=True))
def test_reach(graph):
    count, edges = graph
    reached = descendants(count, edges)
    answers = reach.Reach(Dag.of(Edges.between(*np.array(edges, np.int64).reshape(-1, 2).T, count)))
    pairs = [(a, b) for a in range(count) for b in range(count) if a != b]
    assert answers.reaches(*np.array(pairs).T).tolist() == [b in reached[a] for a, b in pairs]
    some = range(0, count, 2)
    assert answers.unordered_within(np.array(some)).tolist() == [
        any(unordered(reached, a, b) for b in some) for a in some
    ]


@given(any_graph, st.data())
def test_cell_rules(tmp_path, graph, data):
    count, edges = graph
    accesses = data.draw(st.lists(st.tuples(tasks_of(count), st.sampled_from("RWW"), st.integers(0, 2)), max_size=20))
    write_cell_accesses(write_graph(tmp_path, count, edges), accesses)
    reached = descendants(count, edges)
    races, early_reads = [], []
    for cell in range(3):
        writers, readers = (sorted({t for t, a, c in accesses if (a, c) == (access, cell)}) for access in "WR")
        if racing := [key(a) for a in writers if any(unordered(reached, a, b) for b in writers)]:
            races.append((cell, racing))
        for reader in readers:
            earlier = [writer for writer in writers if writer < reader]
            if reader not in writers and earlier and reader not in reached[earlier[-1]]:
                early_reads.append((cell, [key(earlier[-1]), key(reader)]))
    findings = findings_by_rule(tmp_path)
    assert [(f["cell"], f["tasks"]) for f in findings["rule_cell_write_conflict"]] == races
    assert [(f["cell"], f["tasks"]) for f in findings["rule_unordered_read"]] == early_reads


def boxes_of(rank):
    return st.tuples(*(st.lists(st.integers(low, 3), min_size=rank, max_size=rank) for low in (0, 1)))


def meet(one, other):
    return all(a < b + size_b and b < a + size_a for a, size_a, b, size_b in zip(*one, *other, strict=True))


@given(any_graph, st.data())
def test_memory_overlap(tmp_path, graph, data):
    count, edges = graph
    ranges = st.sampled_from([(64, 128)] * 4 + [(96, 160), (128, 192)])
    raw_shapes = st.sampled_from([[8, 8]] * 4 + [[4, 16], []])
    row = st.tuples(
        tasks_of(count), st.sampled_from("RW"), ranges, st.one_of(*[boxes_of(2)] * 4, boxes_of(1)), raw_shapes
    )
    rows = data.draw(st.lists(row, max_size=12))
    write_memory_accesses(
        write_graph(tmp_path, count, edges), [(t, a, *span, *box, raw) for t, a, span, box, raw in rows]
    )
    reached, expected = descendants(count, edges), []
    for (a, access_a, span_a, box_a, raw_a), (b, access_b, span_b, box_b, raw_b) in combinations(rows, 2):
        if "W" in access_a + access_b and unordered(reached, a, b) and span_a[0] < span_b[1] and span_b[0] < span_a[1]:
            tasks = [key(min(a, b)), key(max(a, b))]
            if span_a != span_b or (raw_a and raw_b and raw_a != raw_b) or len(box_a[0]) != len(box_b[0]):
                expected.append(("IllegalReadWriteLinkage", tasks))
            elif meet(box_a, box_b):
                expected.append(("ConcurrentWriteOverlap" if access_a == access_b else "MissingDependency", tasks))
    assert sorted((f["category"], f["tasks"]) for f in found(tmp_path, "rule_memory_overlap")) == sorted(expected)


@given(st.sets(tasks_of(19), max_size=3), st.sets(st.tuples(tasks_of(20), tasks_of(20)), max_size=4), st.data())
def test_long_chains_of_writers(tmp_path, lost, shortcuts, data):
    edges = sorted({(a, a + 1) for a in range(19) if a not in lost} | {(a, b) for a, b in shortcuts if a < b})
    uses = data.draw(
        st.lists(st.tuples(st.sampled_from("RWWW"), st.sampled_from([0, 0, 1, 2])), min_size=20, max_size=20)
    )
    write_graph(tmp_path, 20, edges)
    write_memory_accesses(tmp_path, [(task, access, 0, 8, [at], [2], [8]) for task, (access, at) in enumerate(uses)])
    write_cell_accesses(tmp_path, [(task, access, 0) for task, (access, _) in enumerate(uses)])
    reached = descendants(20, edges)
    apart = [(a, b) for a, b in combinations(range(20), 2) if unordered(reached, a, b)]
    conflicts = [(a, b) for a, b in apart if "W" in uses[a][0] + uses[b][0] and abs(uses[a][1] - uses[b][1]) < 2]
    findings = findings_by_rule(tmp_path)
    assert sorted(f["tasks"] for f in findings["rule_memory_overlap"]) == sorted([key(a), key(b)] for a, b in conflicts)
    racing = sorted({task for a, b in apart if uses[a][0] == uses[b][0] == "W" for task in (a, b)})
    assert [task for f in findings["rule_cell_write_conflict"] for task in f["tasks"]] == list(map(key, racing))


@given(any_graph, st.data())
def test_region_conflict(tmp_path, graph, data):
    count, edges = graph
    operand = st.tuples(st.integers(1, 2), boxes_of(2))
    calls = data.draw(st.lists(st.tuples(operand, operand), min_size=count, max_size=count))

    def attr(offset, shape):
        return [9, *([0, value] for value in (0, *offset, *shape, 8, 8, *shape))]

    operations = [
        {
            "opmagic": n,
            "ioperands": [read[0]],
            "ooperands": [written[0]],
            "attr": [0, 2, *attr(*read[1]), *attr(*written[1])],
        }
        for n, (read, written) in enumerate(calls)
    ]
    tensors = {
        "tensors": [{"magic": n, "rawtensor": n} for n in (1, 2)],
        "rawtensors": [{"rawmagic": n, "symbol": f"t{n}"} for n in (1, 2)],
    }
    write_json(
        tmp_path / "program.json", {"functions": [{"graphtype": 2, "functype": 1, "operations": operations, **tensors}]}
    )
    write_json(
        tmp_path / "topo.json", [{"taskId": t, "successors": [b for a, b in edges if a == t]} for t in range(count)]
    )

    reached, expected = descendants(count, edges), {}
    for a, b in combinations(range(count), 2):
        for side_a, side_b, category in (
            (0, 1, "MissingDependency"),
            (1, 0, "MissingDependency"),
            (1, 1, "ConcurrentWriteOverlap"),
        ):
            (tensor_a, box_a), (tensor_b, box_b) = calls[a][side_a], calls[b][side_b]
            if unordered(reached, a, b) and tensor_a == tensor_b and meet(box_a, box_b):
                expected[f"0:{a}", f"0:{b}", f"t{tensor_a}"] = category
    findings = found(tmp_path, "rule_region_conflict")
    assert sorted(((*f["tasks"], f["tensor"]), f["category"]) for f in findings) == sorted(expected.items())


@given(graphs(cyclic=True))
def test_each_knot_of_cycles_is_named_once_by_a_real_cycle(tmp_path, graph):
    count, edges = graph
    reached = descendants(count, edges)
    knots = {frozenset(b for b in reached[a] if a in reached[b]) for a in range(count) if a in reached[a]}
    cycles = [
        [int(task[2:]) >> 16 for task in f["tasks"]]
        for f in found(write_graph(tmp_path, count, edges), "rule_graph_structure")
    ]
    assert len(cycles) == len(knots)
    assert all(edge in edges for cycle in cycles for edge in zip(cycle, cycle[1:] + cycle[:1], strict=True))


ELEMENT_BYTES = {"INT8": 1, "FLOAT16": 2, "FLOAT32": 4}


@st.composite
def views(draw):
    rank = draw(st.integers(1, 3))
    shape = draw(st.lists(st.integers(1, 4), min_size=rank, max_size=rank))
    strides = draw(st.lists(st.sampled_from([0, 1, 1, 2, 3, 4, 8, 8, 16]), min_size=rank, max_size=rank))
    direction = draw(st.sampled_from(["INPUT", "INOUT", "OUTPUT_EXISTING"]))
    dtype = draw(st.sampled_from(["FLOAT32"] * 3 + list(ELEMENT_BYTES)))
    return argument(direction, shape, strides, draw(st.integers(0, 20)), draw(st.integers(1, 4)), dtype)


ADDRESSES = {"1": 0x1000, "2": 0x1000, "3": 0x9000, "4": 0x100A}


def bytes_of(view):
    size, indexes = ELEMENT_BYTES[view["dtype"]], product(*map(range, view["shape"]))
    elements = (int(view["start_offset"]) + sum(map(mul, index, view["strides"])) for index in indexes)
    return {ADDRESSES[view["tensor_id"]] + element * size + byte for element in elements for byte in range(size)}


@settings(max_examples=300)
@given(graphs(most=6) | graphs(most=6, cyclic=True), st.data())
def test_argument_overlap(tmp_path, graph, data):
    count, edges = graph
    arguments = data.draw(st.lists(st.lists(views(), max_size=3), min_size=count, max_size=count))
    manual = data.draw(st.sets(tasks_of(count), max_size=2))
    write_deps(tmp_path, arguments, edges, manual=manual, addresses=ADDRESSES)

    reached = descendants(count, edges)
    conflicts = [
        (a, b, one, other, ADDRESSES[one["tensor_id"]] if len(bases) == 1 else None)
        for a, b in combinations(range(count), 2)
        for one, other in product(arguments[a], arguments[b])
        if unordered(reached, a, b) and {one["type"], other["type"]} != {"INPUT"} and bytes_of(one) & bytes_of(other)
        for bases in [{ADDRESSES[one["tensor_id"]], ADDRESSES[other["tensor_id"]]}]
    ]
    opted_out = {
        base
        for a, b, one, other, base in conflicts
        if base and not manual & {a, b} and one["type"] != "INPUT" and other["type"] != "OUTPUT_EXISTING"
    }
    expected, in_manual_scope, untracked = {}, set(), set()
    for a, b, one, other, base in conflicts:
        if manual & {a, b}:
            in_manual_scope.add((a, b))
        elif base in opted_out:
            untracked.add((a, b))
        elif expected.get(pair := (f"r0t{a}", f"r0t{b}", one["tensor_id"] == "3")) != "ConcurrentWriteOverlap":
            expected[pair] = (
                "MissingDependency" if "INPUT" in (one["type"], other["type"]) else "ConcurrentWriteOverlap"
            )
    findings = found(tmp_path, "rule_argument_overlap")
    listed = [((*f["tasks"], f["tensor"] == "buffer 0x9000"), f["category"]) for f in findings]
    assert sorted(listed) == sorted(expected.items())
    assert coverage(tmp_path, "rule_argument_overlap")["skipped"] == len(in_manual_scope) + len(untracked)


ROOTS, OPERATIONS, SLOTS = st.integers(0, 2), st.integers(0, 2), st.integers(0, 3)
declarations = st.dictionaries(
    st.tuples(ROOTS, OPERATIONS), st.tuples(st.sets(SLOTS), st.sets(SLOTS), st.sets(OPERATIONS)), min_size=1
)


def write_declarations(folder, declared):
    """By root and operation: input slots, output slots and successors."""

    def row(root, operation, inputs, outputs, successors):
        slots = (f"[{';'.join(map(str, side))}]" for side in (inputs, outputs))
        return ",".join(map(str, [root, 7, '"f"', operation, *slots, *successors]))

    header = "funcKey,rootHash,rawName,opIdx,incastSlots,outcastSlots,staticSuccessors"
    write(folder / "dep_verify_dump/static_topo.csv", header, *(row(*key, *sides) for key, sides in declared.items()))


@given(declarations, st.lists(ROOTS, min_size=1, max_size=3), st.data())
def test_static_integrity(tmp_path, declared, root_of_instance, data):
    rows, expected = [], []
    for batch, (instance, root), operation in product((0, 1), enumerate(root_of_instance), range(3)):
        wanted = declared[root, operation][2] if (root, operation) in declared else None
        listed = data.draw(st.just(sorted(wanted or ())) | st.lists(OPERATIONS, max_size=3))
        stitched = data.draw(st.lists(st.integers(0, len(root_of_instance) - 1).map(task_id), max_size=1))
        successors = [task_id(instance) | successor for successor in listed] + stitched
        rows.append([batch, task_id(instance) | operation, root, 7, 1, 0, 9, 0, 0, -1, len(listed), *successors])
        if set(listed) != wanted:
            expected.append([f"{batch}:{task_id(instance) | operation}"])
    write(tmp_path / "dyn_topo.txt", TOPOLOGY_HEADER, *(",".join(map(str, row)) for row in rows))
    write_declarations(tmp_path, declared)
    assert [f["tasks"] for f in found(tmp_path, "rule_static_integrity")] == expected


stitch = st.tuples(st.sampled_from(["default", "fullCover", "reuse"]), SLOTS, ROOTS, OPERATIONS, ROOTS, OPERATIONS)


@given(declarations, st.lists(stitch, min_size=1, max_size=8))
def test_stitch_legality(tmp_path, declared, stitches):
    write_declarations(write_graph(tmp_path, 2, [(0, 1)]), declared)
    header = "stitchKind,slotIdx,producerFuncKey,producerOpIdx,consumerFuncKey,consumerOpIdx"
    write(tmp_path / "dep_verify_dump/dyn_stitch_edges.csv", header, *(",".join(map(str, row)) for row in stitches))
    expected = []
    for line, (kind, slot, *ends) in enumerate(stitches, 2):
        producer, consumer = declared.get(tuple(ends[:2])), declared.get(tuple(ends[2:]))
        if not (producer and consumer and (kind == "reuse" or (slot in producer[1] and slot in consumer[0]))):
            expected.append((slot, f"{line})"))
    assert [(f["slot"], f["message"].split()[-1]) for f in found(tmp_path, "rule_stitch_legality")] == expected
