"""Each half of a mixed kernel is an operator of its own."""

import html
import re

import pytest

import viewer
from tests.builders import write_json
from viewer.core.analysis.scope import scope_of
from viewer.core.tables.operators import OPERATORS
from viewer.core.tables.spec import Request


@pytest.fixture
def mixed(tmp_path):
    """One task runs for 100 ns on a cube core, and for 300 and 500 ns on two vector cores. All start together."""
    metadata = {"clock_freq_hz": 10**9, "num_cores": 3, "core_types": ["aic", "aiv", "aiv"]}
    executions = [[core, 7, 0, 1000, 1000 + time_ns, 0] for core, time_ns in enumerate((100, 300, 500))]
    write_json(
        tmp_path / "chip_swimlane_records.json",
        {"chip_swimlane_level": 1, "metadata": metadata, "aicore_tasks": executions},
    )
    write_json(tmp_path / "deps.json", {"tasks": [{"task_id": "7", "kernel_ids": [0, 1, 1]}], "edges": []})
    write_json(tmp_path / "name_map.json", {"callable_id_to_name": {"0": "gemm_aic", "1": "gemm_aiv"}})
    return viewer.load(tmp_path)


def test_each_half_has_its_name_kind_and_time(mixed):
    table = viewer.table(mixed, "operators").select(
        ["name", "kind", "count", "executions", "total_ns", "execution_mean_ns"]
    )
    assert [tuple(row.values()) for row in table.to_pylist()] == [
        ("gemm_aiv", "AIV", 1, 2, 800, 400),
        ("gemm_aic", "AIC", 1, 1, 100, 100),
    ]


def test_a_comparison_has_the_same_halves(mixed):
    rows = viewer.compare(mixed, mixed)["comparisons"][0]["operators"]
    assert [(row["name"], row["base_ns"], row["base_executions"]) for row in rows] == [
        ("gemm_aiv", 800, 2),
        ("gemm_aic", 100, 1),
    ]


def test_its_family_has_both_halves(mixed):
    rows = viewer.compare(mixed, mixed, by="family")["comparisons"][0]["operators"]
    assert [(row["name"], row["base_ns"]) for row in rows] == [("matmul", 900)]


@pytest.mark.parametrize("half", ["gemm_aic", "gemm_aiv"])
def test_either_half_names_the_whole_in_a_what_if(mixed, half):
    assert viewer.whatif(mixed, scale={half: 0.5})["predicted_ns"] == 250


def test_a_table_is_named_as_in_an_export_or_in_sql(mixed):
    assert viewer.table(mixed, "critical_path") == viewer.table(mixed, "critical-path")
    with pytest.raises(viewer.NpuscopeError, match=r"no table is named 'task'; choose from .*tasks"):
        viewer.table(mixed, "task")
    with pytest.raises(viewer.NpuscopeError, match="it has no steps"):
        viewer.table(mixed, "steps")


def test_a_range_cuts_each_half(mixed):
    start_ns = mixed.part().tasks.span_ns[0]
    rows = OPERATORS.rows(
        Request(mixed.analysed().analyses, within=scope_of(mixed.part(), (start_ns + 60, start_ns + 400)))
    )
    assert (rows.table["total_ns"].to_pylist(), rows.having(0)) == ([240 + 340, 40], [0, 1])


def test_each_half_of_a_real_mixed_kernel_has_its_own_name(samples, tmp_path, cli):
    rows = {
        row["name"]: row for row in viewer.table(viewer.load(samples / "pypto/simpler-decode"), "operators").to_pylist()
    }
    halves = [
        (rows[name]["kind"], rows[name]["executions"], round(rows[name]["total_ns"] / 1e6, 2))
        for name in ("fa_fused_aic", "fa_fused_aiv")
    ]
    assert halves == [("AIC", 24, 3.78), ("AIV", 48, 7.54)]
    cli("report", samples / "pypto/simpler-decode", "-o", tmp_path / "report.html")
    report = html.unescape(re.sub(r"\s*<[^>]*>\s*", " ", (tmp_path / "report.html").read_text()))
    assert re.search(r"fa_fused_aiv +7\.54\sms +28\.5% +48 +1( +7\.54\sms){2} +AIV", report)
    assert re.search(r"Sum over cores +Share +Executions +Tasks", report)
    assert "11.32" not in report
