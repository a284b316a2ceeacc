"""A wait for dispatch is split by what the runtime was doing. A tick is 1 µs."""

import shutil

import pytest

import viewer
from tests.builders import write_deps, write_json
from viewer.core.analysis.diagnosis.gaps import explain_gap
from viewer.core.analysis.waiting.idle_cores import IdleFor


def gap_before(analyses, key, lane):
    part, waits = analyses.part, analyses.waits
    row = next(row for row in part.executions[part.find_task(key)] if part.lanes[part.slices.lane[row]].name == lane)
    gap = explain_gap(analyses, (int(waits.free_ns[waits.place_of(row)]), int(part.slices.start_ns[row])), int(row))
    return [time_ns / 1000 for time_ns in (gap.producer_ns, gap.unsubmitted_ns, gap.scheduler_busy_ns, gap.dispatch_ns)]


def phase(start, end, **more):
    return {"start_cycles": start, "end_cycles": end, **more}


@pytest.mark.parametrize(("threads", "busy_us"), [([0], 25), ([1], 10), ([], 5)])
def test_not_yet_submitted_then_a_busy_scheduler_then_the_rest(tmp_path, threads, busy_us):
    """Task 0 ends at 110. Task 1 is submitted by 150, and starts at 200. With no thread named, both must be busy."""
    write_deps(tmp_path, [[], []], [(0, 1)])
    records = {
        "metadata": {"clock_freq_hz": 10**6, "core_types": ["aiv"], "core_to_thread": threads},
        "aicore_tasks": [[0, 0, 0, 100, 110], [0, 1, 1, 200, 210]],
        "aicpu_orchestrator_phases": [[phase(90, 95, task_id=0), phase(145, 150, task_id=1)]],
        "aicpu_scheduler_phases": [
            [phase(140, 175, kind="complete"), phase(175, 199, kind="idle")],
            [phase(170, 180, kind="dispatch")],
        ],
    }
    write_json(tmp_path / "chip_swimlane_records.json", records)
    analyses = viewer.load(tmp_path).analysed().analyses
    assert gap_before(analyses, "r0t1", "AIV_0") == [0, 40, busy_us, 50 - busy_us]
    assert {cause.what: cause.idle_ns / 1000 for cause in analyses.idle_causes["AIV"]} == {
        IdleFor.SUBMISSION: 40,
        IdleFor.SCHEDULER: busy_us,
        IdleFor.DISPATCH: 50 - busy_us,
    }


def test_a_real_task_that_was_not_yet_submitted(samples, tmp_path):
    folder = samples / "pypto/simpler-decode"
    (swimlane,) = folder.rglob("merged_swimlane*")
    whole, alone = (viewer.load(path).analysed().analyses for path in (folder, shutil.copy(swimlane, tmp_path)))
    assert gap_before(whole, "r2t92", "AIV_30")[1] == pytest.approx(48, abs=0.5)
    assert gap_before(alone, "r2t92", "AIV_30") == gap_before(whole, "r2t92", "AIV_30")
