"""Each reachability rule, on random graphs, against brute force."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.builders import found, key, write_cell_accesses, write_graph, write_json, write_memory_accesses
from tests.oracles import descendants, graphs, unordered
from viewer.core.analysis import reach
from viewer.core.analysis.dag import Dag
from viewer.core.checks import boxes, cell_write_conflict
from viewer.core.model.tasks import Edges

any_graph = graphs() | graphs(cyclic=True)


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    """So that small graphs cross every boundary that large ones do."""
    monkeypatch.setattr(reach, "_SOURCES_PER_SWEEP", 3)
    monkeypatch.setattr(cell_write_conflict, "_MOST_WRITERS_IN_PAIRS", 3)
    monkeypatch.setattr(boxes, "_PAIRS_AT_ONCE", 4)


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
    assert [(f["cell"], f["tasks"]) for f in found(tmp_path, "rule_cell_write_conflict")] == races
    assert [(f["cell"], f["tasks"]) for f in found(tmp_path, "rule_unordered_read")] == early_reads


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
