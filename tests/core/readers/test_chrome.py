import gzip
import json
import math
import os
import zlib

import numpy as np
import pytest

import viewer
from tests.builders import chrome, messages, span, write, write_json
from viewer.core.model.notes import NoteLog
from viewer.core.readers.chrome.args import args_of
from viewer.core.readers.files import TextFile


def slices_of(trace):
    slices = trace.part().slices
    columns = slices.start_ns.tolist(), slices.end_ns.tolist(), slices.depth.tolist()
    return {name: row for name, *row in zip(slices.name.tolist(), *columns, strict=True)}


def edges_of(trace):
    part = trace.part()
    return {(part.tasks.name[a], part.tasks.name[b]) for a, b in zip(part.edges.source, part.edges.target, strict=True)}


def point(phase, ts, tid=1, **more):
    return {"ph": phase, "name": "e", "cat": "c", "id": 1, "pid": 1, "tid": tid, "ts": ts, **more}


def test_slices_nest_whatever_their_order(tmp_path):
    trace = chrome(tmp_path, span("inner", 2, 1), span("outer", 0, 10), span("middle", 2, 5), span("next", 10, 1))
    assert slices_of(trace) == {
        "outer": [0, 10_000, 0],
        "middle": [2000, 7000, 1],
        "inner": [2000, 3000, 2],
        "next": [10_000, 11_000, 0],
    }


def test_begin_and_end_make_a_slice_with_the_args_of_both(tmp_path):
    trace = chrome(tmp_path, point("E", 9, name="", args={"b": 2}), point("B", 1, args={"a": 1}))
    assert slices_of(trace) == {"e": [1000, 9000, 0]}
    assert args_of(trace.part(), 0) == {"category": "c", "a": 1, "b": 2}


def test_async_spans_pair_by_id_across_threads(tmp_path):
    events = point("b", 0, name="a"), point("b", 1, name="b", id=2), point("e", 5, tid=2), point("e", 9, id=2)
    assert slices_of(chrome(tmp_path, *events)) == {"a": [0, 5000, 0], "b": [1000, 9000, 1]}


def test_async_spans_that_share_an_id_pair_in_file_order(tmp_path):
    events = point("b", 0, name="a"), point("e", 5), point("b", 1, name="b"), point("e", 9)
    assert slices_of(chrome(tmp_path, *events)) == {"a": [0, 5000, 0], "b": [1000, 9000, 1]}


def test_instants_are_drawn_but_are_no_tasks(tmp_path):
    trace = chrome(tmp_path, span("a", 0, 5), point("i", 2), point("I", 3))
    assert len(trace.part().slices) == 3
    assert (viewer.summary(trace)["slices"], viewer.summary(trace)["tasks"]) == (1, 1)


def test_each_number_of_a_counter_is_a_series(tmp_path):
    trace = chrome(tmp_path, point("C", 2, id=None, args={"r": 1, "w": 2}), point("C", 1, id=None, args={"r": 5}))
    assert {c.name: c.value.tolist() for c in trace.part().counters} == {"e · r": [5, 1], "e · w": [2]}


def test_flows_bind_to_the_innermost_or_the_next_slice(tmp_path):
    slices = span("outer", 0, 10), span("inner", 2, 2), span("around", 18, 4, tid=2), span("next", 30, 1, tid=2)
    assert edges_of(chrome(tmp_path, *slices, point("s", 3), point("f", 20, 2, bp="e"))) == {("inner", "around")}
    assert edges_of(chrome(tmp_path, *slices, point("s", 3), point("f", 20, 2))) == {("inner", "next")}


def test_a_flow_id_may_be_used_again_and_may_finish_twice(tmp_path):
    slices = [span(name, 10 * place, 5) for place, name in enumerate("abcde")]
    ends = [point("f", ts, bp="e") for ts in (10, 20, 40)]
    assert edges_of(chrome(tmp_path, *slices, point("s", 0), point("s", 30), *ends)) == {
        ("a", "b"),
        ("a", "c"),
        ("d", "e"),
    }


def test_bind_id_links_each_out_to_the_next_in(tmp_path):
    first, second = span("a", 0, 1, bind_id="0x1", flow_out=True), span("b", 5, 1, bind_id="0x1", flow_in=True)
    assert edges_of(chrome(tmp_path, first, second)) == {("a", "b")}


def test_metadata_names_and_orders_lanes(tmp_path):
    names = [{"ph": "M", "name": "thread_name", "pid": 1, "tid": tid, "args": {"name": f"T{tid} "}} for tid in (1, 2)]
    order = {"ph": "M", "name": "thread_sort_index", "pid": 1, "tid": 2, "args": {"sort_index": -1}}
    trace = chrome(tmp_path, span("a", 0, 1), span("b", 0, 1, tid=2), *names, order)
    assert [lane.name for lane in trace.part().lanes] == ["T2", "T1"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_any_encoding_plain_or_gzip_under_any_name(tmp_path, encoding, pack):
    document = {
        "before": [{"traceEvents": []}],
        "traceEvents": [span("矩阵乘法算子", 1, 2, args={"输入": 1})],
        "after": 1,
    }
    path = tmp_path / "trace.log"
    path.write_bytes(pack(json.dumps(document, ensure_ascii=False, indent=1).replace("\n", "\r\n").encode(encoding)))
    trace = viewer.load(path)
    assert slices_of(trace) == {"矩阵乘法算子": [1000, 3000, 0]}
    assert args_of(trace.part(), 0) == {"输入": 1}


def test_a_damaged_event_costs_only_itself(tmp_path):
    path = write(
        tmp_path / "t.json", f'[{json.dumps(span("a", 0, 1))},{{"ph":"X","ts":,}},{json.dumps(span("b", 2, 1))}]'
    )
    trace = viewer.load(path)
    assert set(slices_of(trace)) == {"a", "b"}
    assert "not valid JSON" in messages(trace)
    assert args_of(trace.part(), 1) == {}


@pytest.mark.parametrize("kept_share", [0.01, 0.5, 0.999])
def test_a_cut_gzip_file_gives_every_byte_that_zlib_can(tmp_path, kept_share):
    packed = gzip.compress(json.dumps([span(f"s{n}", n, 1) for n in range(50_000)]).encode())
    packed = packed[: int(len(packed) * kept_share)]
    (tmp_path / "t.gz").write_bytes(packed)
    blocks = TextFile(tmp_path / "t.gz", NoteLog()).blocks(1 << 18)
    assert b"".join(blocks) == zlib.decompressobj(wbits=31).decompress(packed)


def test_a_gzip_bomb_is_refused_early(tmp_path):
    """At 1,000 times, it outruns the grace of 32 MiB and 500 times by 64 MiB, plus what zlib has read ahead."""
    (tmp_path / "t.gz").write_bytes(gzip.compress(b" " * (400 << 20)))
    sizes = []
    with pytest.raises(viewer.NpuscopeError, match="expands over 500 times"):
        sizes.extend(map(len, TextFile(tmp_path / "t.gz", NoteLog()).blocks()))
    assert sum(sizes) <= 2 * ((32 << 20) + 500 * getattr(gzip, "READ_BUFFER_SIZE", 8192))


def test_a_cut_gzip_file_keeps_its_whole_events(tmp_path):
    packed = gzip.compress(json.dumps([span(f"s{n}", n, 1) for n in range(5000)]).encode())
    (tmp_path / "t.gz").write_bytes(packed[: len(packed) // 2])
    trace = viewer.load(tmp_path / "t.gz")
    assert 1500 < len(trace.part().tasks) < 3500
    assert "gzip stream breaks off" in messages(trace)


def test_args_are_refused_once_the_file_has_changed(tmp_path):
    trace = chrome(tmp_path, span("a", 0, 1, args={"x": 1}))
    write_json(tmp_path / "trace.json", [])
    os.utime(tmp_path / "trace.json", ns=(1, 1))
    with pytest.raises(viewer.NpuscopeError, match="has changed"):
        args_of(trace.part(), 0)


@pytest.mark.parametrize(
    ("name", "complete_events", "total_ns", "first_ns", "kernels", "kernel_ns"),
    [
        ("kineto-a100-alexnet.json.gz", 868, 307784449000, 1695835542481129000, 79, 10692000),
        ("kineto-a100-nccl.json.gz", 26933, 4383359174, 4458676388068751, 2700, 162532340),
        ("kineto-mi250.json.gz", 113, 52276266, 4203669603018756, 14, 110881),
        ("tensorflow-timeline.json", 201, 44563000, 1496956793224680000, 0, 0),
    ],
)
def test_samples_of_complete_events(samples, name, complete_events, total_ns, first_ns, kernels, kernel_ns):
    part = viewer.load(samples / "chrome" / name).part()
    slices, is_kernel = part.slices, part.tasks.kind.equals("kernel")
    assert slices.is_span.sum() == complete_events
    assert (slices.end_ns - slices.start_ns).sum() == total_ns
    assert slices.start_ns[slices.is_span].min() == first_ns
    assert (is_kernel.sum(), part.tasks.busy_ns[is_kernel].sum()) == (kernels, kernel_ns)


@pytest.mark.parametrize(
    ("name", "slices", "edges"),
    [("clang19-time-trace", 531 + 107, 0), ("chrome70-devtools", 1988 + 190 + 8, 0), ("tensorflow-timeline", 201, 110)],
)
def test_samples_with_pairs_and_flows(samples, name, slices, edges):
    summary = viewer.summary(viewer.load(samples / "chrome" / f"{name}.json"))
    assert (summary["slices"], summary["edges"]) == (slices, edges)


def test_kineto_flows_are_launches_and_never_dependencies(samples):
    trace = viewer.load(samples / "chrome" / "kineto-a100-nccl.json.gz")
    assert len(trace.part().links.source) >= 4317
    assert viewer.check(trace, require_races=False)["status"] == "unchecked"
    assert set(viewer.summary(trace)["bounds"]) == {"communication_bound", "unknown_bound"}


def test_kineto_without_flows_links_by_correlation_and_parts_by_gpu(tmp_path):
    launches = [span(f"launch{gpu}", gpu, 1, pid=9, cat="cuda_runtime", args={"correlation": gpu}) for gpu in (0, 1)]
    kernels = [span("void k<int>(x)", 5, 1, pid=gpu, cat="kernel", args={"correlation": gpu}) for gpu in (0, 1)]
    trace = chrome(tmp_path, *launches, *kernels)
    part = trace.part("device1")
    assert trace.part_names == ["device0", "device1"]
    assert (part.slices.name.take(part.links.source).tolist(), part.tasks.op_type.tolist()) == (["launch1"], ["k"])


class TestEdgeCases:
    @pytest.fixture
    def case(self, samples):
        return lambda name: viewer.load(samples / "edge-cases" / f"{name}.json")

    def test_epoch_text(self, case):
        a, b = slices_of(case("epoch-text")).values()
        assert (b[0] - a[1], a[2], b[2]) == (20, 0, 0)

    def test_big_flow_ids(self, case):
        assert edges_of(case("big-flow-ids")) == {("h1", "k1"), ("h2", "k2")}

    def test_partial_overlap(self, case):
        part = case("partial-overlap").part()
        assert (np.ptp(part.tasks.span_ns), part.tasks.busy_ns.sum()) == (16_000, 20_000)
        assert part.slices.depth.tolist() == [0, 1]

    def test_cut_short(self, case):
        assert list(slices_of(case("cut-short"))) == ["a"]
        assert "byte 55" in messages(case("cut-short"))

    def test_nan_counter(self, case):
        trace = case("nan-counter")
        assert len(slices_of(trace)) == 2
        assert math.isnan(trace.part().counters[0].value[0])
        assert "not a finite number" in messages(trace)

    def test_stray_end(self, case):
        trace = case("stray-end")
        slices = trace.part().slices
        assert (slices_of(trace)["a"], slices_of(trace)["open"]) == ([2000, 5000, 0], [6000, 10_000, 0])
        assert slices.name.take(np.flatnonzero(slices.flags)).tolist() == ["open"]
        assert "stray end" in messages(trace)

    def test_backward_flow(self, case):
        (finding,) = viewer.check(case("backward-flow"))["findings"]
        assert (finding["rule"], finding["severity"]) == ("rule_timing_order", "warning")
        assert "1.9 µs backwards" in finding["message"]

    def test_zero_timestamp(self, case):
        trace = case("zero-timestamp")
        assert len(slices_of(trace)) == 3
        assert trace.part().capture.focus_ns == (1790000000000000000, 1790000000000015000)
        assert "'stray' is an outlier" in messages(trace)


def test_an_id_used_again_at_the_instant_of_its_finish(tmp_path):
    slices = span("a", 0, 5), span("b", 10, 5, tid=2), span("c", 10, 5), span("d", 20, 5, tid=2)
    points = point("s", 1), point("f", 10, 2, bp="e"), point("s", 10), point("f", 20, 2, bp="e")
    assert edges_of(chrome(tmp_path, *slices, *points)) == {("a", "b"), ("c", "d")}


def test_a_named_async_end_closes_its_own_begin(tmp_path):
    events = (point(phase, ts, name=name) for phase, ts, name in zip("bbee", (0, 1, 2, 9), "abab", strict=True))
    assert slices_of(chrome(tmp_path, *events)) == {"a": [0, 2000, 0], "b": [1000, 9000, 1]}


def test_a_request_and_its_reply_are_no_cycle_unless_one_runs_backwards(tmp_path):
    def status(reply_arrives):
        request = point("s", 10), point("f", 20, 2, bp="e")
        reply = point("s", 45, 2, id=2), point("f", reply_arrives, bp="e", id=2)
        trace = chrome(tmp_path, span("client", 0, 100), span("server", 20, 30, tid=2), *request, *reply)
        return viewer.check(trace, require_races=False)["status"]

    assert (status(60), status(5)) == ("pass", "fail")


def test_a_host_only_pytorch_trace_has_no_recorded_edges(tmp_path):
    ops = span("forward", 0, 5, cat="cpu_op"), span("backward", 10, 5, cat="cpu_op")
    assert (
        viewer.check(chrome(tmp_path, *ops, point("s", 0), point("f", 10, bp="e")), require_races=False)["status"]
        == "unchecked"
    )
