"""`npuscope check`."""

from argparse import Namespace

from viewer.cli.inputs import Input
from viewer.cli.pages import print_result
from viewer.cli.terminal import showing_progress
from viewer.core.checks.findings import Status
from viewer.core.commands.check import run_check
from viewer.core.export.report import write_report_csv
from viewer.core.messages import ENGLISH, speaking

_EXIT_STATUS = {Status.PASS: 0, Status.FAIL: 1, Status.UNCHECKED: 3}


def run(arguments: Namespace) -> int:
    given = Input(arguments)
    trace = given.trace if arguments.part is None else given.trace_with_part()
    with showing_progress():
        result = run_check(
            trace,
            arguments.part,
            arguments.tolerance_ns,
            strict=arguments.strict,
            require_races=arguments.require_races,
        )
    if arguments.part is None:
        given.print_notes()
    if arguments.csv:
        with speaking(ENGLISH):
            write_report_csv(arguments.csv, result.report, result.part, trace.files)
    print_result(result, arguments.json)
    return _EXIT_STATUS[result.report.status]
