"""Details of a finding, in plain words."""

from itertools import combinations

from viewer.core import units
from viewer.core.checks.findings import Category, Finding, box_text
from viewer.core.model.tasks import Tasks
from viewer.ui.inspect.conflict import ACCESS_FILLS
from viewer.ui.inspect.links import Links
from viewer.ui.widgets.badges import SYMBOLS
from viewer.ui.widgets.page import bold, coloured, join, swatch

_MOST_TASKS = 8


def write_finding(links: Links, finding: Finding) -> None:
    page, part = links.page, links.study.part
    colour = page.theme.of_category(finding.category)
    page.title(
        coloured(colour, SYMBOLS[finding.category], " ", finding.category.label), " ", page.faint(finding.severity)
    )
    page.paragraph(finding.message, ".")

    rows: list[tuple[object, object]] = []
    conflict = finding.conflict
    described = {access.task for access in (conflict.first, conflict.second)} if conflict else set()
    for access, fill in zip((conflict.first, conflict.second) if conflict else (), ACCESS_FILLS, strict=False):
        region = f"cell {finding.cell}" if finding.cell is not None else box_text(access.offset, access.shape)
        rows.append(
            (swatch(fill, "Writes" if access.writes else "Reads"), join(region, ": ", _task(links, access.task)))
        )
    others = [task for task in finding.tasks if task not in described]
    rows += [
        ("Writes too" if finding.cell is not None else "Task", _task(links, task)) for task in others[:_MOST_TASKS]
    ]
    if len(others) > _MOST_TASKS:
        rows.append(("", f"and {len(others) - _MOST_TASKS:,} more, all lit on the timeline"))
    for title, edges in (("Missing edge", finding.absent_edges), ("Edge at fault", finding.illegal_edges)):
        rows += [(title, join(links.task(source), " → ", links.task(target))) for source, target in edges[:3]]
    rows += [
        ("In this run", _what_happened(finding, part.tasks)),
        ("Tensor", finding.tensor),
        ("Slot", finding.slot),
        ("Function", finding.func),
        ("Rule", finding.rule),
    ]
    page.facts(rows)


def _task(links: Links, task: int) -> object:
    program = links.study.part.program
    call = program.call(task) if program else None
    return join(links.task(task), links.page.faint(" ", call.source) if call and call.source else "")


def _what_happened(finding: Finding, tasks: Tasks) -> object:
    """Whether the tasks that nothing orders did run at once."""
    if not finding.absent_edges:
        return None
    pairs = finding.absent_edges[:1000]
    if finding.category is Category.OVERLAP and len(finding.tasks) <= _MOST_TASKS:
        pairs = tuple(combinations(finding.tasks, 2))
    timed = [pair for pair in pairs if tasks.is_timed[list(pair)].all()]
    if not timed:
        return "no timings, so it is not known whether they overlapped"
    shared_ns, pair = max((tasks.time_together_ns(*pair), pair) for pair in timed)
    one, other = map(tasks.key, pair)
    if shared_ns > 0:
        return join(bold("they overlapped"), f": {one} and {other} ran together for {units.duration(shared_ns)}")
    if tasks.start_ns[pair[1]] < tasks.start_ns[pair[0]]:
        return f"they did not overlap: {other} ran first, and ended {units.duration(-shared_ns)} before {one} began"
    return f"they did not overlap: {one} happened to end {units.duration(-shared_ns)} before {other} began"
