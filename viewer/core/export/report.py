"""The result of the rules, as JSON and as the CSV that PyPTO's own checker writes."""

from pathlib import Path
from typing import Any

from viewer.core.checks.causes import groups_of, sources_of
from viewer.core.checks.findings import Finding, Report
from viewer.core.checks.observed import closest_pair
from viewer.core.export.writer import Inputs, write_csv
from viewer.core.model.part import Part

_CSV_COLUMNS = (
    "category",
    "rule",
    "slot",
    "tensor",
    "func",
    "cell",
    "message",
    "severity",
    "tasks",
    "sources",
    "missing_edges",
    "overlap_ns",
    "kernel",
    "operations",
    "buffer",
    "bytes",
    "needs",
)


def finding_document(finding: Finding, part: Part) -> dict[str, Any]:
    pair, fault = closest_pair(finding, part.tasks), finding.in_kernel
    return {
        "category": str(finding.category),
        "rule": finding.rule,
        "severity": str(finding.severity),
        "slot": finding.slot,
        "tensor": finding.tensor,
        "func": finding.func,
        "cell": finding.cell,
        "tasks": [part.tasks.key(task) for task in finding.tasks],
        "message": finding.message,
        "sources": list(sources_of(part, finding)),
        "missing_edges": [[part.tasks.key(source), part.tasks.key(target)] for source, target in finding.absent_edges],
        "overlap_ns": None if pair is None else max(0, pair.together_ns),
        "kernel": fault and fault.key,
        "operations": list(fault.operations) if fault else [],
        "buffer": (fault and fault.buffer) or None,
        "bytes": [fault.begin, fault.end] if fault and fault.begin < fault.end else None,
        "needs": fault and fault.needs,
    }


def report_document(report: Report, part: Part) -> dict[str, Any]:
    coverage = [
        {"rule": entry.rule, "checked": entry.checked, "skipped": entry.skipped, "reason": entry.reason or None}
        for entry in report.coverage
    ]
    return {
        "status": str(report.status),
        "part": part.name,
        "caveat": report.caveat or None,
        "findings": [finding_document(finding, part) for finding in report.findings],
        "coverage": coverage,
        "races": str(report.races),
        "races_reason": report.races_reason or None,
        "groups": [
            {
                "findings": group.places,
                "sources": list(group.sources),
                "points_at": group.culprit and str(group.culprit),
            }
            for group in groups_of(part, report.findings)
        ],
    }


def write_report_csv(path: Path, report: Report, part: Part, inputs: Inputs) -> None:
    rows = (_csv_row(finding_document(finding, part)) for finding in report.findings)
    write_csv(path, [_CSV_COLUMNS, *rows], inputs, bom=True)


def _csv_row(finding: dict[str, Any]) -> list[object]:
    cells = finding | {
        "tasks": " ".join(finding["tasks"]),
        "sources": "; ".join(finding["sources"]),
        "missing_edges": " ".join(map("->".join, finding["missing_edges"])),
        "operations": " ".join(map(str, finding["operations"])),
        "bytes": " ".join(map(str, finding["bytes"] or ())),
    }
    return [cells[column] for column in _CSV_COLUMNS]
