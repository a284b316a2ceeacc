"""`npuscope check`."""

from argparse import Namespace

from viewer.cli.inputs import Input
from viewer.cli.terminal import print_json, print_table, say, showing_progress
from viewer.core import units
from viewer.core.checks.causes import groups_of
from viewer.core.checks.findings import Report, Status
from viewer.core.export.report import report_document, write_report_csv
from viewer.core.export.writer import json_text
from viewer.core.messages import ENGLISH, _, speaking
from viewer.core.model.part import Part
from viewer.core.pages.coverage import races_sentence, what_is_open
from viewer.core.pages.finding import culprit_sentence
from viewer.core.workspace.checking import worst_part

_EXIT_STATUS = {Status.PASS: 0, Status.FAIL: 1, Status.UNCHECKED: 3}
_MOST_PRINTED = 200


def run(arguments: Namespace) -> int:
    given = Input(arguments)
    trace = given.trace
    name = None if arguments.part is None else given.part().name
    with showing_progress():
        part, report = worst_part(
            trace, name, arguments.tolerance_ns, strict=arguments.strict, require_races=arguments.require_races
        )
    if arguments.part is None:
        given.print_notes()
    if arguments.csv:
        with speaking(ENGLISH):
            write_report_csv(arguments.csv, report, part, trace.files)
    if arguments.json:
        print_json(json_text(report_document(report, part)))
    else:
        say(f"{races_sentence(report)}\n")
        if len(trace.part_names) > 1 and arguments.part is None:
            message = _("Checked {parts}. This is {part}; none is worse.")
            say(message.format(parts=_(units.listed(trace.part_names)), part=part.name) + "\n")
        _print(report, part)
    return _EXIT_STATUS[report.status]


def _print(report: Report, part: Part) -> None:
    room = _MOST_PRINTED
    for group in groups_of(part, report.findings):
        if not room:
            break
        say(f"{group.first.severity}: {group.first.category} [{group.first.rule}] {', '.join(group.sources)}".rstrip())
        for place in group.places[:room]:
            say(f"  {_(report.findings[place].message)}")
        count, room = len(group.places), max(0, room - len(group.places))
        shared = _("These {count:,} have one cause.").format(count=count) if count > 1 else ""
        if remark := f"{shared} {culprit_sentence(group)}".strip():
            say(f"  {remark}")
    if (more := len(report.findings) - _MOST_PRINTED) > 0:
        say(_("... and {count:,} more; --csv and --json list them all").format(count=more))
    if report.findings:
        say()
    rows = [(c.rule, _(c.extent), f"{c.skipped:,}", _(c.reason)) for c in report.coverage]
    print_table((_("Rule"), _("Checked"), _("Skipped"), _("Why")), rows, right_aligned=(1, 2))
    say(f"\n{report.status.upper()}: {_(report.tally)}. {what_is_open(report)}".rstrip())
