"""What the rules concluded, and how much they could look at."""

from viewer.core import units
from viewer.core.checks.findings import Coverage, Report, Status
from viewer.core.messages import N_, _, ngettext
from viewer.core.pages.page import Page
from viewer.core.pages.text import Hue, RichText, bold, coloured, faint, join

_STATUSES = {
    Status.PASS: (N_("Passed"), Hue.GOOD),
    Status.FAIL: (N_("Failed"), Hue.BAD),
    Status.UNCHECKED: (N_("Not checked"), Hue.DOUBTFUL),
}


def coverage_page(report: Report) -> Page:
    page, (word, hue) = Page(), _STATUSES[report.status]
    status = coloured(hue, bold(_(word)))
    ran = [entry for entry in report.coverage if entry.checked]
    if not ran and len({entry.reason for entry in report.coverage}) == 1:
        page.paragraph(status, ". ", report.caveat)
        return page
    if skipped := sum(entry.skipped for entry in report.coverage):
        extent = ngettext(
            "{ran} of {total} rules ran, skipping {skipped:,} item.",
            "{ran} of {total} rules ran, skipping {skipped:,} items.",
            skipped,
        )
    else:
        extent = _("{ran} of {total} rules ran.")
    extent = extent.format(ran=len(ran), total=len(report.coverage), skipped=skipped)
    page.sentences(join(status, f": {report.tally}."), extent, bold(report.caveat))
    page.values((entry.title, _extent(entry)) for entry in ran)
    idle: dict[str, list[str]] = {}
    for entry in report.coverage:
        if not entry.checked:
            idle.setdefault(_why(entry) or _("nothing to check"), []).append(entry.title.lower())
    for reason, titles in idle.items():
        page.paragraph(faint(_("Not run: {rules} ({reason}).").format(rules=units.listed(titles), reason=reason)))
    return page


def check_in_brief(report: Report) -> str:
    count = len(report.findings)
    if report.status is not Status.UNCHECKED:
        return ngettext("{count:,} finding", "{count:,} findings", count).format(count=count)
    if not count:
        return _("not checked")
    return ngettext("{count:,} finding, not checked", "{count:,} findings, not checked", count).format(count=count)


def _extent(entry: Coverage) -> RichText:
    return join(units.counted(entry.checked, entry.unit), faint(" · ", _why(entry)) if entry.reason else "")


def _why(entry: Coverage) -> str:
    return _("skipped {items}").format(items=entry.reason) if entry.skipped else entry.reason
