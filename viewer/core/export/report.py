"""The result of the rules, as JSON and as the CSV that PyPTO's own checker writes."""

from pathlib import Path
from typing import Any

from viewer.core.checks.findings import Finding, Report
from viewer.core.export.writer import Inputs, write_csv
from viewer.core.model.part import Part

_CSV_COLUMNS = ("category", "rule", "slot", "tensor", "func", "cell", "message", "severity", "tasks")


def finding_document(finding: Finding, part: Part) -> dict[str, Any]:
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
    }


def write_report_csv(path: Path, report: Report, part: Part, inputs: Inputs) -> None:
    findings = (
        finding | {"tasks": " ".join(finding["tasks"])} for finding in report_document(report, part)["findings"]
    )
    write_csv(
        path, [_CSV_COLUMNS, *([finding[column] for column in _CSV_COLUMNS] for finding in findings)], inputs, bom=True
    )
