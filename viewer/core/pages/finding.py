"""A finding, in plain words."""

import textwrap
from collections.abc import Sequence
from enum import Enum, auto
from pathlib import PureWindowsPath

from viewer.core import units
from viewer.core.checks.causes import Culprit, FindingGroup
from viewer.core.checks.findings import Category, Finding
from viewer.core.checks.observed import closest_pair
from viewer.core.checks.registry import RULE_TITLES
from viewer.core.messages import _, ngettext
from viewer.core.model.part import Part
from viewer.core.pages.evidence import CATEGORY_HUES, SYMBOLS, Evidence, and_more
from viewer.core.pages.kernel_fault import callers_sentence, fault_rows, fault_title, missing_sync
from viewer.core.pages.markdown import markdown
from viewer.core.pages.page import Card, Listing, Page
from viewer.core.pages.text import (
    Destination,
    Hue,
    RichText,
    bold,
    coloured,
    faint,
    join,
    link,
    sentence,
    shortened,
    swatch,
)
from viewer.core.workspace.inside import AnalysedKernel, target_of_fault
from viewer.core.workspace.pointing import target_of
from viewer.core.workspace.selection import Selection
from viewer.core.workspace.source_files import Excerpt, SourceLine
from viewer.core.workspace.target import Target

_MOST_TASKS, _MOST_EDGES = 8, 3
_LONGEST_NAME, _LONGEST_FILE_NAME = 32, 24


class FindingCommand(Enum):
    COPY = auto()
    SHOW_DETAILS = auto()
    NAME_SOURCE_FOLDER = auto()


def fault_in_brief(part: Part, finding: Finding) -> str:
    """What is wrong, in the names of the tasks and the tensor. It holds for every finding with the same cause."""

    def name(task: int) -> str:
        return shortened(part.tasks.name[task], _LONGEST_NAME)

    if finding.in_kernel:
        return fault_title(finding.in_kernel)
    tensor = shortened(finding.tensor or _("slot {slot}").format(slot=finding.slot), _LONGEST_NAME)
    if finding.category is Category.LINKAGE:
        return _illegal_linkage(finding, tensor)
    if finding.category is Category.OVERLAP:
        names = list(dict.fromkeys(map(name, finding.tasks[:_MOST_TASKS])))
        writers = _(units.listed(names[:2], len(names)))
        return _("{writers} tasks overwrite each other in {tensor}").format(writers=writers, tensor=tensor)
    if conflict := finding.conflict:
        writer, reader = sorted((conflict.first, conflict.second), key=lambda access: not access.writes)
        message = _("{reader} reads {tensor} while {writer} may be writing it")
        return message.format(reader=name(reader.task), writer=name(writer.task), tensor=tensor)
    if finding.absent_edges:
        before, after = map(name, finding.absent_edges[0])
        return _("{after} does not wait for {before}").format(before=before, after=after)
    if finding.rule == "rule_timing_order":
        before, after = map(name, finding.tasks)
        return _("{after} started too early for {before}").format(before=before, after=after)
    return _("{task} does not match the compiled graph").format(task=name(finding.tasks[0]))


def _illegal_linkage(finding: Finding, tensor: str) -> str:
    if finding.conflict:
        return _("Tasks use the memory of {tensor} in different ways").format(tensor=tensor)
    if finding.slot is not None:
        return _("An edge for {tensor} is not what the compiler declared").format(tensor=tensor)
    return _("Tasks wait for each other in a cycle") if finding.illegal_edges else _("An edge leads to no task")


def finding_card(evidence: Evidence, group: FindingGroup, number: int) -> Card:
    """The card of a cause, which shows its finding of this number."""
    part, report = evidence.part, evidence.analysed.report
    finding = report.findings[number]
    buttons: list[tuple[str, Destination]] = [(_("Show"), _where_it_shows(evidence, number))]
    if line := next(filter(None, map(SourceLine.of, group.sources)), None):
        place = f"{shortened(PureWindowsPath(line.file).name, _LONGEST_FILE_NAME)}:{line.number}"
        buttons.append((_("Open {place}").format(place=place), line))
    if finding.in_kernel:
        analysed = evidence.analysed
        extent = join(
            callers_sentence(len(analysed.callers if isinstance(analysed, AnalysedKernel) else finding.tasks))
        )
    elif finding.absent_edges:
        extent = sentence(_("In this run, {what}."), what=_what_happened(finding, part))
    else:
        extent = RichText()
    details = link(_("See it in Details."), FindingCommand.SHOW_DETAILS)
    return Card(
        title=fault_in_brief(part, finding),
        gain=_gravity(finding),
        cause=join(_("{clause}.").format(clause=_(finding.message))),
        code=missing_sync(finding.in_kernel) if finding.in_kernel else _missing_edges(part, finding),
        buttons=tuple(buttons),
        detail=join(*filter(None, [extent, culprit_sentence(group), details]), separator=" "),
    )


def _where_it_shows(evidence: Evidence, number: int) -> Target:
    """A fault of a kernel is seen inside it."""
    analysed = evidence.analysed
    if analysed.report.findings[number].in_kernel and not analysed.part.inside:
        return target_of_fault(analysed, number)
    return target_of(analysed, Selection.of_finding(analysed.report, number))


def _gravity(finding: Finding) -> RichText:
    category = coloured(CATEGORY_HUES[finding.category], SYMBOLS[finding.category], " ", finding.category.label)
    return join(bold(category), " ", faint(finding.severity.label))


def _missing_edges(part: Part, finding: Finding) -> str:
    edges = finding.absent_edges
    line = _("missing order: {edge}") if finding.category is Category.OVERLAP else _("needs: {edge}")
    lines = [line.format(edge=" → ".join(map(part.label, edge))) for edge in edges[:_MOST_EDGES]]
    return "\n".join([*lines, and_more(len(edges) - len(lines))] if len(edges) > len(lines) else lines)


def culprit_sentence(group: FindingGroup) -> RichText:
    """The sentence about the likely culprit, which is inferred from the kind of finding alone."""
    if group.culprit is None:
        return RichText()
    if group.first.in_kernel:
        return sentence(_("It points at **the compiler**, which inserts the flags and barriers. Report it there."))
    if group.culprit is Culprit.FRAMEWORK:
        return sentence(
            _("The likely fault is in **the framework**, which draws and keeps the edges. Report it there.")
        )
    if group.first.category is Category.OVERLAP:
        return sentence(
            _("The likely fault is in **the kernel's offsets or shapes**. Separate the regions, or order the tasks.")
        )
    return sentence(_("The likely fault is in **the kernel's orchestration**, which must ask for this order itself."))


def finding_markdown(evidence: Evidence, number: int, excerpts: Sequence[Excerpt]) -> str:
    """A finding as Markdown. Its reader has no window, so it names the run and findings with the same cause."""
    page, analysed = Page(), evidence.analysed
    write_finding(page, evidence, number)
    part = analysed.part.name if len(analysed.run.part_names) > 1 else None
    others = [place for place in _group_of(evidence, number).places if place != number]
    rows: list[tuple[object, object]] = [(_("Run"), analysed.run.plan.path.name), (_("Part"), part)]
    rows += [(_("Same cause"), _(analysed.report.findings[place].message)) for place in others[:_MOST_TASKS]]
    if len(others) > _MOST_TASKS:
        rows.append(("", and_more(len(others) - _MOST_TASKS)))
    page.values(rows)
    write_excerpts(page, excerpts)
    return markdown(page)


def _group_of(evidence: Evidence, number: int) -> FindingGroup:
    return next(group for group in evidence.analysed.finding_groups if number in group.places)


def write_excerpts(page: Page, excerpts: Sequence[Excerpt]) -> None:
    for excerpt in excerpts:
        page.heading(link(f"{excerpt.path.name}:{excerpt.line.number}", excerpt.line))
        if excerpt.lines:
            text = textwrap.dedent("\n".join(excerpt.lines.values())).split("\n")
            page.blocks.append(Listing(dict(zip(excerpt.lines, text, strict=True)), excerpt.line.number))
        else:
            page.paragraph(
                faint(_("{path} has no such line, so it has changed since the run.").format(path=excerpt.path))
            )


def write_finding(page: Page, evidence: Evidence, number: int) -> None:
    finding = evidence.analysed.report.findings[number]
    group = _group_of(evidence, number)
    page.title(fault_in_brief(evidence.part, finding))
    page.paragraph(_gravity(finding))
    others = len(group.places) - 1
    alike = ngettext(
        "{count:,} other finding has the same cause.", "{count:,} other findings have the same cause.", others
    )
    page.paragraph(_("{clause}.").format(clause=_(finding.message)))
    page.sentences(culprit_sentence(group), alike.format(count=others) if others else "")
    if fault := finding.in_kernel:
        rows = fault_rows(evidence, fault, () if evidence.part.inside else finding.tasks)
        if not evidence.part.inside:
            page.paragraph(link(_("Show it inside the kernel"), _where_it_shows(evidence, number)))
    else:
        rows = _task_rows(evidence, finding)
    for label, edges in ((_("Missing edge"), finding.absent_edges), (_("Edge at fault"), finding.illegal_edges)):
        rows += [(label, join(*map(evidence.task, edge), separator=" → ")) for edge in edges[:_MOST_EDGES]]
    is_between_tasks = finding.absent_edges and not finding.in_kernel
    rows += [
        (_("In this run"), _what_happened(finding, evidence.part) if is_between_tasks else None),
        (_("Tensor"), finding.tensor),
        (_("Slot"), finding.slot),
        (_("Function"), finding.func),
        (_("Found by"), _(RULE_TITLES[finding.rule])),
    ]
    page.values(rows)


def _task_rows(evidence: Evidence, finding: Finding) -> list[tuple[object, object]]:
    rows: list[tuple[object, object]] = []
    accesses = (finding.conflict.first, finding.conflict.second) if finding.conflict else ()
    for access, hue in zip(accesses, (Hue.FIRST_ACCESS, Hue.SECOND_ACCESS), strict=False):
        region = (
            units.box_text(access.offset, access.shape)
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
    return join(evidence.task(task), *((" ", evidence.source(call.source)) if call and call.source else ()))


def _what_happened(finding: Finding, part: Part) -> RichText:
    pair = closest_pair(finding, part.tasks)
    if pair is None:
        return join(_("nothing was timed, so it is not known whether they overlapped"))
    if pair.together_ns > 0:
        message = _("**they overlapped**: {one} and {other} ran together for {time}")
    elif pair.other_ran_first:
        message = _("they did not overlap: {other} ran first, and ended {time} before {one} began")
    else:
        message = _("they did not overlap: {one} happened to end {time} before {other} began")
    time = units.duration(abs(pair.together_ns))
    return sentence(message, one=part.label(pair.one), other=part.label(pair.other), time=time)
