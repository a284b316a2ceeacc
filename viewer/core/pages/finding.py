"""A finding, in plain words."""

from viewer.core import units
from viewer.core.checks.findings import Finding, box_text
from viewer.core.checks.observed import closest_pair
from viewer.core.messages import _
from viewer.core.model.tasks import Tasks
from viewer.core.pages.evidence import CATEGORY_HUES, SYMBOLS, Evidence
from viewer.core.pages.page import Page
from viewer.core.pages.text import Hue, RichText, coloured, faint, join, sentence, swatch

_MOST_TASKS, _MOST_EDGES = 8, 3


def write_finding(page: Page, evidence: Evidence, finding: Finding) -> None:
    category = finding.category
    page.title(coloured(CATEGORY_HUES[category], SYMBOLS[category], " ", category.label), " ", faint(finding.severity))
    page.paragraph(finding.message, ".")
    rows = _task_rows(evidence, finding)
    for label, edges in ((_("Missing edge"), finding.absent_edges), (_("Edge at fault"), finding.illegal_edges)):
        rows += [(label, join(*map(evidence.task, edge), separator=" → ")) for edge in edges[:_MOST_EDGES]]
    rows += [
        (_("In this run"), _what_happened(finding, evidence.part.tasks) if finding.absent_edges else None),
        (_("Tensor"), finding.tensor),
        (_("Slot"), finding.slot),
        (_("Function"), finding.func),
        (_("Rule"), finding.rule),
    ]
    page.values(rows)


def _task_rows(evidence: Evidence, finding: Finding) -> list[tuple[object, object]]:
    rows: list[tuple[object, object]] = []
    accesses = (finding.conflict.first, finding.conflict.second) if finding.conflict else ()
    for access, hue in zip(accesses, (Hue.FIRST_ACCESS, Hue.SECOND_ACCESS), strict=False):
        region = (
            box_text(access.offset, access.shape)
            if finding.cell is None
            else _("cell {number}").format(number=finding.cell)
        )
        label = swatch(hue, _("Writes") if access.writes else _("Reads"))
        rows.append((label, join(region, ": ", _task_with_source(evidence, access.task))))
    others = [task for task in finding.tasks if all(task != access.task for access in accesses)]
    role = _("Task") if finding.cell is None else _("Writes too")
    rows += [(role, _task_with_source(evidence, task)) for task in others[:_MOST_TASKS]]
    if len(others) > _MOST_TASKS:
        rows.append(("", _("and {count:,} more, all lit on the timeline").format(count=len(others) - _MOST_TASKS)))
    return rows


def _task_with_source(evidence: Evidence, task: int) -> RichText:
    program = evidence.part.program
    call = program.call(task) if program else None
    return join(evidence.task(task), faint(" ", call.source) if call and call.source else "")


def _what_happened(finding: Finding, tasks: Tasks) -> RichText:
    pair = closest_pair(finding, tasks)
    if pair is None:
        return join(_("no timings, so it is not known whether they overlapped"))
    if pair.together_ns > 0:
        message = _("**they overlapped**: {one} and {other} ran together for {time}")
    elif pair.other_ran_first:
        message = _("they did not overlap: {other} ran first, and ended {time} before {one} began")
    else:
        message = _("they did not overlap: {one} happened to end {time} before {other} began")
    time = units.duration(abs(pair.together_ns))
    return sentence(message, one=tasks.key(pair.one), other=tasks.key(pair.other), time=time)
