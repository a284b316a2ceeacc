import json
import shutil

import pytest

import viewer
from tests.builders import coverage, found


def test_every_planted_fault_is_found_and_nothing_else(samples):
    expected = json.loads((samples / "verify/expected.json").read_text())
    assert len(expected) == 12
    for name, wanted in expected.items():
        report = viewer.check(viewer.load(samples / "verify" / name))
        findings = sorted(report["findings"], key=lambda finding: finding["rule"])
        assert len(findings) == len(wanted), name
        assert [{key: finding[key] for key in want} for finding, want in zip(findings, wanted, strict=True)] == wanted
        assert all(finding["tasks"] for finding in findings)
        is_undecided = name in ("unordered-read", "race-in-reused-slot", "race-not-concrete")
        assert report["status"] == ("unchecked" if is_undecided else "fail" if wanted else "pass"), name


@pytest.mark.parametrize(("name", "reason"), [("race-in-reused-slot", "reused"), ("race-not-concrete", "not concrete")])
def test_skipped_cells_show_in_the_coverage(samples, name, reason):
    entry = coverage(samples / "verify" / name, "rule_cell_write_conflict")
    assert entry["skipped"] > 0
    assert reason in entry["reason"]


def test_an_ordinary_run_shows_its_races(samples):
    findings = viewer.check(viewer.load(samples / "pypto/sim-overlap"))["findings"]
    assert [finding["tasks"] for finding in findings] == [[f"0:{i << 20}", f"0:{(i + 1 << 20) + 1}"] for i in range(3)]
    assert {(f["rule"], f["category"], f["tensor"]) for f in findings} == {
        ("rule_region_conflict", "ConcurrentWriteOverlap", "y")
    }
    assert "y[16:32, 0:256]" in findings[0]["message"]


@pytest.mark.parametrize(
    "name",
    [
        "sim-softmax",
        "sim-attention",
        "sim-pipeline",
        "sim-batches",
        "static-attention",
        "device-mla-prolog",
        "simpler-decode",
    ],
)
def test_correct_runs_have_no_findings(samples, name):
    report = viewer.check(viewer.load(samples / "pypto" / name), require_races=False)
    assert (report["status"], report["findings"]) == ("pass", [])


def test_the_device_run_starts_seven_tasks_early_within_the_tolerance(samples):
    assert len(viewer.check(viewer.load(samples / "pypto/device-mla-prolog"), tolerance_ns=0)["findings"]) == 7


def test_removing_any_one_edge_gives_a_missing_dependency(samples, tmp_path):
    source = samples / "pypto/static-attention"
    shutil.copy(source / "program.json", tmp_path)
    edges = [
        (task["taskId"], after)
        for task in json.loads((source / "topo.json").read_text())
        for after in task["successors"]
    ]
    assert len(edges) == 80
    for before, after in edges:
        tasks = json.loads((source / "topo.json").read_text())
        tasks[before]["successors"].remove(after)
        (tmp_path / "topo.json").write_text(json.dumps(tasks))
        findings = [(finding["category"], finding["tasks"]) for finding in found(tmp_path, "rule_region_conflict")]
        assert findings == [("MissingDependency", [f"0:{before}", f"0:{after}"])]
