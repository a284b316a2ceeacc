"""The findings and the coverage, as `npuscope check` prints them."""

from collections.abc import Sequence

from viewer.core import units
from viewer.core.checks.causes import groups_of
from viewer.core.checks.findings import Report
from viewer.core.checks.registry import RULE_TITLES
from viewer.core.checks.rule import OTHER_KIND
from viewer.core.messages import _
from viewer.core.model.part import Part
from viewer.core.pages.coverage import races_sentence, what_is_open
from viewer.core.pages.finding import culprit_sentence, fault_in_brief
from viewer.core.pages.page import Page

_MOST_PRINTED = 200


def check_page(report: Report, part: Part, checked_parts: Sequence[str]) -> Page:
    page = Page()
    say = page.paragraph
    say(f"{races_sentence(report)}\n")
    if len(checked_parts) > 1:
        message = _("Checked {parts}. This is {part}; none is worse.")
        say(message.format(parts=_(units.listed(checked_parts)), part=part.name) + "\n")
    room = _MOST_PRINTED
    for group in groups_of(part, report.findings):
        if not room:
            break
        first = group.first
        say(f"{first.severity.label}: {fault_in_brief(part, first)}")
        say("  " + " · ".join([first.category.label, _(RULE_TITLES[first.rule]), *group.sources]))
        for place in group.places[:room]:
            say(f"  {_(report.findings[place].message)}")
        if first.in_kernel:
            say("  " + _("needs: {edge}").format(edge=_(first.in_kernel.needs)))
        count, room = len(group.places), max(0, room - len(group.places))
        shared = _("These {count:,} have one cause.").format(count=count) if count > 1 else ""
        if remark := f"{shared} {culprit_sentence(group)}".strip():
            say(f"  {remark}")
    if (more := len(report.findings) - _MOST_PRINTED) > 0:
        say(_("... and {count:,} more; --csv and --json list them all").format(count=more))
    if report.findings:
        say()
    rows = [
        (_(entry.title), _(entry.extent), f"{entry.skipped:,}", _(entry.reason))
        for entry in report.coverage
        if entry.reason != OTHER_KIND
    ]
    page.grid((_("Rule"), _("Checked"), _("Skipped"), _("Why")), rows, numbers=(1, 2))
    say(f"\n{report.status.upper()}: {_(report.tally)}. {what_is_open(report)}".rstrip())
    return page
