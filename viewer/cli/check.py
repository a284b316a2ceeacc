"""`npuscope check`."""

from argparse import Namespace
from dataclasses import replace

from viewer.cli.inputs import Input
from viewer.cli.terminal import print_json, print_table, say, showing_progress
from viewer.core import units
from viewer.core.checks.findings import Report, Status
from viewer.core.checks.registry import worst_part
from viewer.core.export.report import report_document, write_report_csv
from viewer.core.export.writer import json_text

_EXIT_STATUS = {Status.PASS: 0, Status.FAIL: 1, Status.UNCHECKED: 3}
_MOST_PRINTED = 200


def run(arguments: Namespace) -> int:
    given = Input(arguments)
    trace = given.trace
    parts = trace.parts if arguments.part is None else [given.part()]
    with showing_progress():
        part, report = worst_part(parts, arguments.tolerance_ns)
    if arguments.part is None:
        given.print_notes()
    if arguments.strict and report.findings:
        report = replace(report, status=Status.FAIL)
    if arguments.csv:
        write_report_csv(arguments.csv, report, part, trace.files)
    if arguments.json:
        print_json(json_text(report_document(report, part)))
    else:
        if len(trace.part_names) > 1 and arguments.part is None:
            say(f"Checked {units.listed(trace.part_names)}. This is {part.name}; none is worse.\n")
        _print(report)
    return _EXIT_STATUS[report.status]


def _print(report: Report) -> None:
    for finding in report.findings[:_MOST_PRINTED]:
        say(f"{finding.severity}: {finding.category} [{finding.rule}]\n  {finding.message}")
    if len(report.findings) > _MOST_PRINTED:
        say(f"... and {len(report.findings) - _MOST_PRINTED:,} more; --csv and --json list them all")
    if report.findings:
        say()
    rows = [(c.rule, units.counted(c.checked, c.unit), f"{c.skipped:,}", c.reason) for c in report.coverage]
    print_table(("Rule", "Checked", "Skipped", "Why"), rows, right_aligned=(1, 2))
    say(f"\n{report.status.upper()}: {report.tally}. {report.caveat}".rstrip())
