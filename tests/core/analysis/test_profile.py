import csv
import json
from decimal import Decimal

import numpy as np
import pytest

import viewer
from tests.builders import KERNEL_HEADER, analyses_of, chrome, span, write
from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.breakdown.operators import Grouping, operators_of
from viewer.core.analysis.device.overlap import overlap_by_step, overlap_of
from viewer.core.analysis.device.records import computed_wait_ns
from viewer.core.analysis.host.launches import GapCause, device_gaps
from viewer.core.analysis.lookup.search import search
from viewer.core.analysis.scope import scope_of
from viewer.core.tables.spec import Request
from viewer.core.tables.tasks import COMPONENT_COLUMNS, TASKS


def rows_of(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def ns(microseconds):
    return float(Decimal(microseconds) * 1000)


def test_the_bound_rule_on_every_case(samples):
    cases = json.loads((samples / "tensorcast/bound_cases.json").read_text())
    assert len(cases) == 36
    for case in cases:
        assert viewer.bound_of(case["statistics"]) == {"bound": case["bound"], **case["components"]}, case["name"]


@pytest.mark.parametrize("name", ["dense_prefill_tp2_two_models", "moe_prefill_ep16_two_streams"])
def test_tensorcast_bounds_event_for_event(samples, name):
    ours = {}
    for part in viewer.load(samples / "tensorcast" / f"{name}.trace.json").parts:
        rows = TASKS.rows(Request(Analyses(part)))
        ours |= dict(
            zip(part.slices.event[part.tasks.first_slice[rows.task]].tolist(), rows.table.to_pylist(), strict=True)
        )
    expected = rows_of(samples / "tensorcast" / f"{name}.expected.csv")
    assert len(ours) == len(expected)
    for row in expected:
        task = ours[int(row["event_index"])]
        assert task["bound"] == row["bound"]
        assert [task[column] or 0 for column in COMPONENT_COLUMNS] == [
            float(row[column]) for column in COMPONENT_COLUMNS
        ]


def test_statistics_as_python_text_are_parsed_and_never_run(tmp_path):
    args = {
        "child": "{<StatsKey.GP: 'gp_ops_time_s'>: 2e-06, 'z': None}",
        "x": "{__import__('os')}",
        "a.comm_time_s": "1e-6",
    }
    bounds = viewer.bounds(chrome(tmp_path, span("op", 0, 1, args=args)))
    assert (bounds["bound"], bounds["communication_time_s"]) == (["compute_bound_gp"], [1e-6])


def test_components_from_pipe_counters(tmp_path):
    header = "Name,Accelerator Core,Start Time(us),Duration(us),aicore_time(us),aic_mac_ratio,aic_mte2_ratio"
    header += ",aiv_time(us),aiv_vec_ratio,aiv_scalar_ratio"
    rows = [
        "a,MIX_AIC,0,10,8,0.5,0.6,9000,0.4,0.9",
        "b,AI_CORE,20,10,0,0.7,0.2,0,0,0",
        "c,HCCL,40,10" + ",N/A" * 6,
        "d,AI_CPU,60,1" + ",N/A" * 6,
    ]
    analyses = analyses_of(write(tmp_path / "t.csv", header, *rows))
    table = TASKS.rows(Request(analyses)).table.to_pydict()
    assert table["bound"] == ["memory_bound", "compute_bound_mma", "communication_bound", "unknown_bound"]
    assert [table[column][0] for column in COMPONENT_COLUMNS] == pytest.approx([4.8e-6, 0, 4e-6, 4e-6])
    assert (table["mma_ops_time_s"][1], table["busiest_pipe"][0]) == (pytest.approx(7e-6), "aiv scalar")


def test_bounds_estimated_from_the_program(samples):
    """The qk leaf copies for 73 + 137 + 137 cycles and multiplies for 137."""
    bounds = viewer.bounds(viewer.load(samples / "pypto/sim-attention"))
    place = bounds["name"].index("qk")
    assert bounds["memory_time_s"][place] / bounds["mma_ops_time_s"][place] == pytest.approx(347 / 137)


@pytest.fixture
def worked_example(tmp_path):
    rows = [
        "1,1,2,A,Add,AI_CORE,0,10,N/A",
        "1,N/A,N/A,B,hcom,HCCL,12,100,N/A",
        "1,2,2,C,Add,AI_CORE,20,5,N/A",
        "2,3,2,D,Mul,AI_CORE,40,5,N/A",
    ]
    return analyses_of(write(tmp_path / "t.csv", KERNEL_HEADER, *rows))


def times_us(overlap):
    times = overlap.computing_ns, overlap.communication_ns, overlap.communication_not_overlapped_ns, overlap.free_ns
    return [time / 1000 for time in times]


def test_wait_stream_gap_and_overlap(worked_example):
    part, records = worked_example.part, worked_example.records
    assert (records.wait_ns // 1000).tolist() == [0, 2, 0, 15]
    assert (records.stream_gap_ns // 1000).tolist() == [0, 0, 10, 15]
    assert times_us(overlap_of(part)) == [20, 100, 90, 2]
    assert times_us(overlap_of(part, (5000, 22_000))) == [7, 10, 8, 2]
    assert [times_us(step) for step in overlap_by_step(part)] == [[15, 28, 23, 2], [5, 5, 0, 0]]


def test_operators_follow_the_range_and_the_filter(worked_example):
    def table(*scope):
        rows = operators_of(worked_example, scope_of(worked_example.part, *scope)).table.to_pylist()
        return [(row["name"], row["count"], row["total_ns"], row["max_ns"], row["share"]) for row in rows]

    assert table() == [("hcom", 1, 100_000, 100_000, 1), ("Add", 2, 15_000, 10_000, 0.75), ("Mul", 1, 5000, 5000, 0.25)]
    assert table((8000, 11_000)) == [("Add", 1, 2000, 10_000, 1)]
    assert table(None, search(worked_example.part, "^mu", as_regex=True).task_mask) == [("Mul", 1, 5000, 5000, 1)]


def test_self_time_and_percentiles(tmp_path):
    children = [span("child", 200 * n, n + 1) for n in range(100)]
    analyses = Analyses(chrome(tmp_path, span("parent", 0, 30_000), *children).part())
    parent, child = operators_of(analyses, scope_of(analyses.part), Grouping.NAME).table.to_pylist()
    assert parent["self_ns"] == (30_000 - 5050) * 1000
    assert (child["p50_ns"], child["p99_ns"], child["mean_ns"]) == (50_000, 99_000, 50_500)


def test_batch_ids_count_wraps_but_not_sub_tasks(tmp_path):
    ids = [
        (2, 65534, "N/A"),
        (3, 10, 0),
        (3, 10, 1),
        (2, 65535, "N/A"),
        (2, 0, "N/A"),
        (3, 11, 0),
        (2, 1, "N/A"),
        (2, 1, "N/A"),
    ]
    rows = (f"1,{task},{stream},k,k,AI_CORE,{start},1,{context}" for start, (stream, task, context) in enumerate(ids))
    assert analyses_of(write(tmp_path / "t.csv", KERNEL_HEADER, *rows)).records.batch_id.tolist() == [
        0,
        0,
        0,
        0,
        1,
        0,
        1,
        2,
    ]


def test_no_false_wrap_in_the_sample_with_sub_tasks(samples):
    assert analyses_of(samples / "msprof/pt-2023-arith").records.batch_id.max() == 0


def kernel_tables(samples):
    return [*samples.glob("msprof/**/kernel_details.csv"), *samples.glob("msprof/**/op_summary*.csv")]


def test_computed_wait_agrees_with_the_exported_column(samples):
    for path in kernel_tables(samples):
        part = analyses_of(path).part
        tolerance_ns = 1 if "pt-level" in str(path) else 250
        assert (
            np.abs(computed_wait_ns(part, np.arange(len(part.tasks))) - part.kernels.wait_ns).max() <= tolerance_ns
        ), path


def test_overlap_agrees_with_step_trace_time(samples):
    tables = [path for path in kernel_tables(samples) if path.with_name("step_trace_time.csv").exists()]
    assert len(tables) == 7
    for path in tables:
        part, expected = analyses_of(path).part, rows_of(path.with_name("step_trace_time.csv"))
        for step, row in zip(overlap_by_step(part), expected, strict=True):
            wanted = [
                float(row[key]) for key in ("Computing", "Communication", "Communication(Not Overlapped)", "Free")
            ]
            assert (step.step, times_us(step)) == (int(row["Step"]), pytest.approx(wanted, abs=len(part.tasks) / 1000))


def test_operators_agree_with_op_statistic(samples):
    pairs = [(path, other) for path in kernel_tables(samples) for other in path.parent.glob("op_statistic*.csv")]
    assert len(pairs) == 7
    for path, statistic in pairs:
        analyses = analyses_of(path)
        ours = {
            (row["name"], row["kind"]): row for row in operators_of(analyses, scope_of(analyses.part)).table.to_pylist()
        }
        for row in rows_of(statistic):
            row_of_ours = ours[row["OP Type"], row["Core Type"]]
            assert row_of_ours["count"] == int(row["Count"])
            assert row_of_ours["total_ns"] == pytest.approx(ns(row["Total Time(us)"]), abs=row_of_ours["count"])
            assert row_of_ours["max_ns"] == pytest.approx(ns(row["Max Time(us)"]), abs=1)
            assert 100 * row_of_ours["share"] == pytest.approx(float(row["Ratio(%)"]), abs=0.001)


def test_idle_gaps_name_their_cause(tmp_path):
    def kernel(start, correlation):
        return span("k", start, 10, cat="kernel", args={"correlation": correlation})

    def launch(name, start, correlation):
        return span(name, start, 1, pid=2, cat="cuda_runtime", args={"correlation": correlation})

    events = kernel(10, 1), kernel(50, 2), kernel(80, 3), kernel(100, 4), launch("late", 45, 2), launch("early", 47, 3)
    analyses = Analyses(chrome(tmp_path, *events).part())
    gaps = device_gaps(analyses.part, analyses.launching_calls, scope_of(analyses.part))
    assert (gaps.end_ns - gaps.start_ns).tolist() == [30_000, 20_000, 10_000]
    assert gaps.cause.tolist() == [GapCause.HOST_BOUND, GapCause.QUEUED, GapCause.UNATTRIBUTED]
    assert analyses.part.slices.name[gaps.call[0]] == "late"
