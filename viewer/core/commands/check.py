"""`check`: the rules on a whole run, so that no rank's fault or loss hides behind another's pass."""

from dataclasses import dataclass, replace
from functools import partial

from viewer.core.analysis.analyses import Analyses
from viewer.core.checks.findings import Races, Report, Status
from viewer.core.checks.registry import run_checks
from viewer.core.commands.result import Result
from viewer.core.errors import as_message
from viewer.core.export.report import report_document
from viewer.core.messages import Message
from viewer.core.model.part import Part
from viewer.core.pages.check import check_page
from viewer.core.workspace.trace import Trace

_GRAVITY = (Status.PASS, Status.UNCHECKED, Status.FAIL)


@dataclass(frozen=True)
class Checked(Result):
    part: Part
    report: Report


def run_check(
    trace: Trace, part_name: str | None, tolerance_ns: int, *, strict: bool = False, require_races: bool = True
) -> Checked:
    """The part of that name, or else the worst, with `races` of the one whose races were checked least.

    Only the worst so far is kept in memory.
    """
    races: list[tuple[str, Races, str]] = []

    def checked(part: Part) -> tuple[Part, Report]:
        report = replace(run_checks(Analyses(part), tolerance_ns), is_strict=strict, requires_races=require_races)
        races.append((part.name, report.races, report.races_reason))
        return part, report

    parts = trace.parts if part_name is None else [trace.part(part_name)]
    part, report = max(map(checked, parts), key=lambda entry: _gravity(entry[1]))
    name, least, reason = max(races, key=lambda entry: list(Races).index(entry[1]))
    if least is not report.races:
        report = replace(
            report, races=least, races_reason=Message("{place}: {what}", place=name, what=as_message(reason))
        )
    report = report.with_losses(trace.run.losses(None if part_name is None else part.name))
    page = partial(check_page, report, part, trace.part_names if part_name is None else ())
    return Checked(partial(report_document, report, part), page, part, report)


def _gravity(report: Report) -> tuple[int, bool, int]:
    return _GRAVITY.index(report.status), bool(report.findings), list(Races).index(report.races)
