"""PyPTO 3's build folder: how it joins a run, and its memory report, hints and PMU counters."""

import numpy as np
import pytest

import viewer
from tests.builders import analyses_of, case, coverage, found, messages, opened_workspace, write, write_json
from tests.builds import SCALE, kernel, tile, write_code, write_memory_report
from tests.leaves import kernels_of
from viewer.core.graph.kernels import kernel_node, set_node
from viewer.core.model.kernel_code import CompiledKernels
from viewer.core.model.task_counters import TaskCounters
from viewer.core.pages.compiler_hints import hint_cards
from viewer.core.readers.scan import scan
from viewer.core.workspace import cache
from viewer.core.workspace.source_files import SourceLine

RULE = "rule_pipe_race"
RACY = (tile("a", 0), "TLOAD(a, gm);", "TSTORE(gm, a);")
MIXED = (1 << 32) + 0x10
PMU_HEADER = "thread_id,core_id,task_id,func_id,core_type,pmu_total_cycles,{},event_type"
BUSY = "vec_busy_cycles,cube_busy_cycles,mte2_busy_cycles,icache_miss"


@pytest.fixture
def build(tmp_path):
    """Task 0 calls `scale`, task 1 is a dummy, and a mixed task calls `both_aic` and `both_aiv`, which races."""
    kernel_ids = {0: [-1, 0, -1], 1: [-1, -1, -1], MIXED: [1, 2, 2]}
    tasks = [{"task_id": str(task), "kernel_ids": ids, "args": []} for task, ids in kernel_ids.items()]
    write_json(tmp_path / "dfx_outputs/deps.json", {"tasks": tasks, "tensors": [], "edges": []})
    names = dict(enumerate(["scale", "both_aic", "both_aiv"]))
    write_json(tmp_path / "dfx_outputs/name_map_a.json", {"callable_id_to_name": names})
    write_code(tmp_path, kernel("scale", *SCALE), file="scale")
    write_code(tmp_path, kernel("both_aic"), kernel("both_aiv", *RACY), file="both")
    return tmp_path


def called(path, part=None):
    compiled = analyses_of(path, part).part.tables.get(CompiledKernels)
    return [[compiled.kernels[place].key for place in compiled.of_task[task]] for task in range(len(compiled.of_task))]


def slots(code):
    columns = (getattr(code.allocations, name) for name in ("buffer", "begin", "end", "born", "freed"))
    return list(zip(*(column.tolist() for column in columns), strict=True))


def test_tasks_call_their_kernels_and_get_their_findings(build):
    assert called(build) == [["scale"], [], ["both_aic", "both_aiv"]]
    assert [finding["tasks"] for finding in found(build, RULE)] == [[analyses_of(build).part.tasks.key(2)]]


def test_kernel_config_names_the_kernels_where_there_is_no_name_map(build):
    (build / "dfx_outputs/name_map_a.json").unlink()
    write(build / "kernel_config.py", "raise SystemExit", 'KERNELS = [{"func_id": 0, "name": "scale", "source": 1}]')
    assert called(build) == [["scale"], [], []]


def test_every_rank_has_the_kernels_of_the_build_above_it(tmp_path):
    case("strict-two-ranks", tmp_path).rename(tmp_path / "dfx_outputs")
    write_code(tmp_path, kernel("k", *RACY))
    (run,) = scan(tmp_path).runs
    assert [plan.side_files for plan in run.parts] == [(tmp_path / "ptoas/k.cpp",)] * 2


def test_the_run_alone_opens_without_kernels(build):
    assert analyses_of(build / "dfx_outputs").part.tables.get(CompiledKernels) is None


def test_the_build_is_in_the_cache_key_but_in_no_digest(build, monkeypatch):
    monkeypatch.setattr(cache, "MIN_SOURCE_BYTES", 0)
    write_memory_report(build, scale=[("mem_vec_1", 0, 512, 1, 2)])
    write(build / "report/perf_hints.log", "[perf_hint PH001] Narrow: it is narrow at k.py:3:1")
    write(build / "dfx_outputs/pmu.csv", PMU_HEADER.format(BUSY), "0,0,0x0,0,1,100,90,0,10,1,2")

    assert {file.name for file in scan(build).runs[0].files} == {"deps.json", "name_map_a.json"}
    assert len(found(build, RULE)) == len(found(build, RULE)) == 1
    assert kernels_of(build)[2].capacity_bytes == {"UB": 184 * 1024}
    write_code(build, kernel("both_aic"), kernel("both_aiv"), file="both")
    assert found(build, RULE) == []


@pytest.mark.parametrize("opened", ["", "b", "b/ptoas", "b/ptoas/k.cpp"])
def test_a_build_that_never_ran_has_a_task_for_each_kernel(tmp_path, opened):
    write_code(tmp_path / "b", kernel("scale", *SCALE), kernel("racy", *RACY))
    assert called(tmp_path / opened) == [["scale"], ["racy"]]
    assert viewer.check(viewer.load(tmp_path / opened))["status"] == "fail"
    assert "each kernel is listed as one task" in messages(viewer.load(tmp_path / opened))


def test_a_build_that_never_ran_does_not_displace_a_run_beside_it(build):
    write_code(build / "next_levels/other", kernel("other"))
    assert called(build)[0] == ["scale"]
    assert len(opened_workspace(build).runs) == 2


@pytest.mark.parametrize("content", [b"", b"\0\1\2" * 9, b"int main() {}", None])
def test_a_damaged_or_absent_file_costs_only_its_kernel(build, content):
    path = build / "ptoas/scale.cpp"
    path.unlink() if content is None else path.write_bytes(content)
    entry = coverage(build, RULE)
    assert (entry["checked"], entry["skipped"], "(scale" in entry["reason"]) == (2, 1, True)
    assert ("scale.cpp: skipped" in messages(viewer.load(build))) == (content is not None)


def test_the_memory_report_gives_limits_and_slots(build):
    write_memory_report(build, scale=[("mem_vec_2", 256, 1024, 8, 9), ("mem_vec_1", 0, 256, 7, 8)])
    code = kernels_of(build)[2]
    assert slots(code) == [("UB", 256, 1024, 8, 10), ("UB", 0, 256, 7, 9)]
    assert code.capacity_bytes == {"UB": 188_416}
    assert code.allocations.tensor.take(code.accesses.allocation[:3]).tolist() == ["mem_vec_1"] * 2 + ["mem_vec_2"]


def test_without_a_report_the_limit_is_assumed_to_be_the_compilers(build):
    rows = viewer.table(viewer.load(build), "buffers").to_pylist()
    limits = {(row["capacity_bytes"], row["assumed_chip"]) for row in rows if row["buffer"] == "UB"}
    assert limits == {(184 * 1024, "Ascend A2/A3")}


def test_without_a_report_tiles_that_overlap_share_a_slot(tmp_path):
    tiles = tile("a", 0), tile("b", 128), tile("c", 384), tile("m", 0, "Mat")
    write_code(tmp_path, kernel("k", *tiles, *(f"TLOAD({name}, gm);" for name in "acbm")))
    assert slots(kernels_of(tmp_path)[0]) == [("UB", 0, 384, 0, 3), ("UB", 384, 640, 1, 2), ("L1", 0, 256, 3, 4)]


@pytest.mark.parametrize(
    ("second", "note"), [(("b", 256, "x", 1, 1), "a line of it is not understood"), (("b", 900, 999, 1, 1), "it lacks")]
)
def test_a_kernel_whose_report_is_damaged_or_stale_takes_its_memory_from_its_code(build, second, note):
    write_memory_report(build, scale=[("a", 0, 256, 1, 1), second], both_aiv=[("a", 0, 4096, 1, 1)])
    assert [code.allocations.end.tolist() for code in kernels_of(build)] == [[], [4096], [256, 512]]
    assert note in messages(viewer.load(build))


def test_the_compiler_s_hints_are_shown_with_their_lines(build):
    hint = "[perf_hint PH001] Narrow: a load of {} B; widen it at once.{} at /my work/k.py:{}:8"
    lines = hint.format(4, "", 12), hint.format(64, " (8 occurrences at this source location)", 30)
    write(build / "report/perf_hints.log", *lines, "noise", *lines, "[perf_hint PH002] Other: no place")
    assert [tuple(hint.values()) for hint in viewer.advise(viewer.load(build))["compiler_hints"]] == [
        ("PH001", "Narrow", "a load of 4 B; widen it at once.", "/my work/k.py:12", 1),
        ("PH001", "Narrow", "a load of 64 B; widen it at once.", "/my work/k.py:30", 8),
        ("PH002", "Other", "no place", "", 1),
    ]
    assert "line 3: a line that is no hint" in messages(viewer.load(build))
    narrow, other = hint_cards(analyses_of(build).part)
    assert str(narrow.gain).startswith("The compiler's hint PH001, at 2 places")
    assert (str(narrow.detail), str(other.cause)) == ("k.py:30 a load of 64 B ×8", "no place")
    assert narrow.cause.spans[0].leads_to == SourceLine("/my work/k.py", 12)


def write_pmu(folder, *rows, counters=BUSY, more=""):
    write(folder / "dfx_outputs/pmu.csv", PMU_HEADER.format(counters) + more, *rows)


def test_pipe_ratios_add_up_a_task_s_rows_on_each_type_of_core(build):
    write_pmu(
        build,
        "0,24,0x0000000000000000,0,1,100,90,0,10,1,2",
        "0,24,0x0000000000000000,0,1,300,270,0,70,2,2",
        "0,0,0x0000000100000010,1,0,200,0,40,180,0,2",
        "0,24,0x0000000100000010,2,1,1000,100,0,50,0,2",
        "0,24,0x0000000000000000,7,1,100,0,0,0,0,2",
        "0,24,0x0000000000000099,0,1,100,0,0,0,0,2",
        "0,24,16,0,1,100,0,0,0,0,2",
    )
    part = analyses_of(build).part
    ratios = [part.components.pipes.of_row(task) for task in range(3)]
    assert ratios[0] == pytest.approx({"aiv vec": 0.9, "aiv mte2": 0.2})
    assert ratios[1] == {}
    assert ratios[2] == pytest.approx({"aic mac": 0.2, "aic mte2": 0.9, "aiv vec": 0.1, "aiv mte2": 0.05})
    assert part.components.busiest_pipe.tolist() == ["aiv vec", "", "aic mte2"]
    assert part.tables.get(TaskCounters).counts.of_row(0) == {"icache_miss": 3}
    notes = messages(viewer.load(build))
    assert ("does not have was skipped (2 times)" in notes, "line 8: a row with no hexadecimal" in notes) == (
        True,
        True,
    )


def test_busy_cycles_far_above_the_total_are_skipped(build):
    write_pmu(build, "0,24,0x0,0,1,100,90,0,10,1,2", "0,25,0x0,0,1,1,900,0,0,1,2")
    assert analyses_of(build).part.components.pipes.of_row(0)["aiv vec"] == pytest.approx(0.9)
    assert "far above the row's total" in messages(viewer.load(build))


def test_memory_requests_are_kept_and_give_no_bound(build):
    rows = "0,24,0x0,0,1,100,5,4,1", "0,24,0x0,0,1,100,30,4,2", "0,25,0x0,0,1,100,40,4,2"
    write_pmu(build, *rows, counters="ub_read_req", more=",run_epoch")
    part = analyses_of(build).part
    assert (part.components, part.tables.get(TaskCounters).counts.of_row(0)) == (None, {"ub_read_req": 70})
    assert "no pipe counters" in messages(viewer.load(build))


def test_counters_alone_give_the_tasks_their_kernels_and_bounds(build):
    (build / "dfx_outputs/deps.json").unlink()
    write_pmu(
        build, "0,0,0x100000010,1,0,200,0,190,20,0,2", "0,24,0x100000010,2,1,9,1,0,1,0,2", "0,24,0x0,0,1,10,1,0,9,0,2"
    )
    assert called(build) == [["scale"], ["both_aic", "both_aiv"]]
    assert np.argmax(analyses_of(build).part.components.shares, axis=1).tolist() == [0, 2]  # memory, then the cube


def test_a_kernel_that_never_ran_is_drawn_without_a_time(tmp_path):
    write_code(tmp_path, kernel("scale", *SCALE))
    part = analyses_of(tmp_path).part
    assert kernel_node(part, 0).lines == set_node(part, 0, "", np.array([0])).lines == ("scale",)
