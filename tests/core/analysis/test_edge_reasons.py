"""Why edges exist, who touches a tensor, and finding tasks by what people know them by."""

import json

import numpy as np
import pytest

import viewer
from tests.builders import analyses_of, argument, span, write, write_cell_accesses, write_deps, write_graph, write_json
from viewer.core.analysis.lookup.edge_reasons import EdgeCause, reasons_for
from viewer.core.analysis.lookup.search import search
from viewer.core.analysis.lookup.touches import TensorKey, touches_of, users_of
from viewer.core.demo.files import write_demo
from viewer.core.model.calls import MergeGroup

STITCH_HEADER = (
    "stitchKind,slotIdx,producerFuncKey,producerFuncIdx,producerOpIdx,producerTaskId,"
    "consumerFuncKey,consumerFuncIdx,consumerOpIdx,consumerTaskId"
)


def reasons(analyses, source, target):
    return [
        (reason.cause, reason.tensor and reason.tensor.name, reason.where, reason.is_inferred)
        for reason in reasons_for(analyses, source, target)
    ]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return analyses_of(write_demo(tmp_path_factory.mktemp("demo") / "run"))


def test_inside_a_root_the_tensor_and_the_region_are_named(demo):
    assert reasons(demo, 1, 4) == [(EdgeCause.DATA, "partial", "[0:64, 128:256]", False)]
    (partial,) = [touch.tensor for touch in touches_of(demo, 4) if not touch.writes]
    assert [tasks.tolist() for tasks in users_of(demo.part, partial)] == [[0, 1, 2, 3], [4]]  # this instance's alone


def test_the_dump_tells_a_stitch_from_memory_reuse(tmp_path):
    write_cell_accesses(write_graph(tmp_path, 3, [(0, 1), (0, 2)]), [(0, "W", 2), (0, "W", 3), (1, "R", 3)])
    assert reasons(analyses_of(tmp_path), 0, 1) == [(EdgeCause.STITCH, "slot 1", "cell 3", True)]
    assert reasons(analyses_of(tmp_path), 0, 2) == [(EdgeCause.UNTOLD_STITCH, None, "", False)]
    rows = "default,1,0,9,0,9,0,1,0,65536", "reuse,-1,0,0,0,0,0,2,0,131072"
    write(tmp_path / "dep_verify_dump/dyn_stitch_edges.csv", STITCH_HEADER, *rows)
    analyses = analyses_of(tmp_path)
    assert reasons(analyses, 0, 1) == [(EdgeCause.STITCH, "slot 1", "cell 3", False)]
    assert reasons(analyses, 0, 2) == [(EdgeCause.REUSE, None, "", False)]
    assert [tasks.tolist() for tasks in users_of(analyses.part, TensorKey("slot 1"))] == [[0], [1]]


def test_pypto_3_states_each_edges_origin(tmp_path):
    edges = [(0, 1, {"source": "tensormap", "arg": 0}), (0, 2), (1, 2, {"source": "creator", "arg": 0})]
    arguments = [[argument("INOUT", [8])], [argument("INPUT", [4], offset=2)], [argument("INPUT", [8], tensor=7)]]
    analyses = analyses_of(write_deps(tmp_path, arguments, edges))
    assert reasons(analyses, 0, 1) == [(EdgeCause.DATA, "tensor 55", "[4] from element 2, strides [1]", False)]
    assert reasons(analyses, 0, 2) == [(EdgeCause.EXPLICIT, None, "", False)]
    assert reasons(analyses, 1, 2)[0][:2] == (EdgeCause.ALLOCATION, "tensor 7")


def test_why_one_head_blocks_another(samples):
    analyses = analyses_of(samples / "pypto/sim-attention")
    assert reasons(analyses, 17, 190) == [(EdgeCause.REUSE, None, "", True)]
    assert reasons(analyses, 0, 1) == [(EdgeCause.HUB, None, "", False)]


def test_without_a_dump_a_stitch_is_inferred_from_the_regions(samples):
    analyses = analyses_of(samples / "pypto/sim-pipeline")
    edges, instance = analyses.part.edges, analyses.part.calls.instance
    across = [
        pair
        for pair in zip(edges.source.tolist(), edges.target.tolist(), strict=True)
        if len(set(instance[list(pair)])) == 2
    ]
    found = {(cause, name, inferred) for pair in across for cause, name, _, inferred in reasons(analyses, *pair)}
    assert found == {(EdgeCause.STITCH, "n", True), (EdgeCause.STITCH, "p", True)}


@pytest.mark.parametrize(
    "text", ["0-1-4", "0:65540", "0-1-4-7-1(rms_scale)", "norm #1, op 4", "Norm #0:1, op 4", "rms_scale (0-1-4)"]
)
def test_a_task_is_found_by_any_of_its_ids(demo, text):
    assert np.flatnonzero(search(demo.part, text).task_mask).tolist() == [9]


def test_search_takes_a_leaf_hash_a_tensor_and_a_source_line(demo):
    part = demo.part
    is_join = part.tasks.name.equals("rms_scale")
    assert search(part, "2001").task_mask.tolist() == is_join.tolist()
    assert search(part, part.program.call(4).source).task_mask.tolist() == is_join.tolist()
    assert not search(part, part.program.call(4).source[1:]).task_mask.any()
    found = search(part, "X_NORM").task_mask
    assert (found[is_join].all(), found[0]) == (True, False)


def test_merge_groups_and_args_come_from_the_swimlane_beside_raw_records(tmp_path):
    hint = "l1ReuseInfo hashOrder: func8_0, subGraphCount: 24\nvecMergeInfo hashOrder: func8_1, subGraphCount: 2"
    args = {"event-hint": "rootHash:7, callOpMagic:1, leafHash:9", "taskId": 0, "hashOrder-hint": hint}
    lane = {"ph": "M", "name": "thread_name", "pid": 1, "tid": 1, "args": {"name": "AIV_1"}}
    write_graph(tmp_path, 1, [], times={0: (0, 50, 100)})
    write_json(tmp_path / "merged_swimlane.json", {"traceEvents": [lane, span("0-0-0-0-0()", 1, 1, args=args)]})
    analysed = viewer.load(tmp_path).analysed()
    assert analysed.part.calls.merge_groups(0) == [
        MergeGroup("cube_l1_reuse_setting", "func8_0", 24),
        MergeGroup("vec_nbuffer_setting", "func8_1", 2),
    ]
    assert json.dumps(analysed.args_of(0)) == json.dumps(args)


@pytest.mark.parametrize(("text", "count"), [("prob #2:1", 6), ("prob #1:7", 6), ("prob #2:7", 0), ("norm (2-1-4)", 0)])
def test_an_instance_is_found_as_its_node_names_it_among_batches(samples, text, count):
    assert search(viewer.load(samples / "pypto/sim-batches").part(), text).task_mask.sum() == count


def test_select_takes_a_root_and_an_operation(tmp_path, cli):
    command = "screenshot", "--demo", "-o", tmp_path / "s.png", "--select"
    assert cli(*command, "norm #1, op 4")[0] == 0
    assert "stands for 5 tasks; name one, such as 0-1-0" in cli(*command, "norm #1")[2]
