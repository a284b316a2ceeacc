"""The iterations and layers that stand out from their peers, and why they do."""

from viewer.core import units
from viewer.core.analysis.structure.standouts import Standout, kernels_that_differ
from viewer.core.analysis.structure.titles import group_title, trail_title
from viewer.core.analysis.structure.tree import Structure
from viewer.core.messages import _
from viewer.core.pages.evidence import Evidence, and_more
from viewer.core.pages.page import Page
from viewer.core.pages.structure import group_link
from viewer.core.pages.text import RichText, faint, join, sentence, shortened

_MOST_IN_OVERVIEW, _NOTABLE_PART = 3, 0.1


def write_standouts(page: Page, evidence: Evidence) -> None:
    standouts = evidence.analyses.standouts
    if standouts:
        page.heading(_("Stands out"))
    for standout in standouts[:_MOST_IN_OVERVIEW]:
        write_standout(page, evidence, standout)
    if len(standouts) > _MOST_IN_OVERVIEW:
        page.paragraph(faint(and_more(len(standouts) - _MOST_IN_OVERVIEW)))


def write_standout(page: Page, evidence: Evidence, standout: Standout) -> None:
    structure, times = evidence.analyses.structure, evidence.analyses.group_times
    assert structure is not None
    assert times is not None
    if standout.is_by_kernel_time:
        message = _("The kernels of {group} take **{time}**, {ratio:.1f}× those of {peer}, a typical one.")
    else:
        message = _("{group} takes **{time}**, {ratio:.1f}× as long as {peer}, a typical one.")
    fact = sentence(
        message,
        group=group_link(evidence, trail_title(structure, standout.worst), standout.worst),
        time=units.duration(standout.time_ns),
        ratio=standout.ratio,
        peer=group_link(evidence, group_title(structure, standout.typical), standout.typical),
    )
    count = len(standout.groups)
    passes = group_link(evidence, _("{count:,} passes").format(count=count), standout.groups)
    page.sentences(fact, sentence(_("It stands out in {passes}."), passes=passes) if count > 1 else "")

    rows: list[tuple[RichText, RichText]] = []
    for kernel in kernels_that_differ(evidence.part, structure, standout):
        name, counts = kernel.name or _("unnamed"), {"count": len(kernel.tasks), "typical": kernel.typical_count}
        how = _("{count:,} against {typical:,}").format(**counts) if len(kernel.tasks) != kernel.typical_count else ""
        label = evidence.tasks(shortened(units.bare_name(name), 28), kernel.tasks, name)
        rows.append((label, join(units.difference(kernel.time_ns - kernel.typical_ns), faint(how and f" ({how})"))))
    idle_ns = int(times.idle_ns[standout.worst] - times.idle_ns[standout.typical])
    if not standout.is_by_kernel_time and idle_ns >= _NOTABLE_PART * (standout.time_ns - standout.typical_ns):
        rows.append((join(_("Device idle")), join(units.difference(idle_ns))))
    page.values(rows)
    if not rows:
        page.paragraph(faint(_("No one operator accounts for a tenth of the difference.")))


def standouts_line(structure: Structure, standouts: list[Standout]) -> str:
    """All of them in a line, or nothing if there are none."""
    names = [f"{group_title(structure, one.worst)} ({one.ratio:.1f}×)" for one in standouts[:_MOST_IN_OVERVIEW]]
    return _("Slower than its peers: {groups}.").format(groups=_(units.listed(names, len(standouts)))) if names else ""
