"""What the rules concluded, and how much they could look at."""

from viewer.core.checks.findings import Category, Coverage, Races, Report, Status
from viewer.core.checks.rule import OTHER_KIND
from viewer.core.messages import N_, _, ngettext
from viewer.core.model.kernel_code import CompiledKernels
from viewer.core.pages.page import Page
from viewer.core.pages.text import Hue, RichText, bold, coloured, faint, join, sentence
from viewer.core.workspace.analysed import AnalysedPart

_RACES = {
    Races.CHECKED: N_("Races checked"),
    Races.PARTLY: N_("Races only partly checked"),
    Races.UNCHECKED: N_("Races not checked"),
}


def can_have_races(analysed: AnalysedPart) -> bool:
    """Whether the input comes from a runtime that orders tasks by their data, as PyPTO does, or has findings."""
    part, capture = analysed.part, analysed.part.capture
    is_task_graph = capture.how_to_record_graph or (part.edges is not None and capture.how_to_record_accesses)
    return bool(is_task_graph or part.tables.get(CompiledKernels) or analysed.report.findings)


def race_status(analysed: AnalysedPart) -> tuple[str, Hue] | None:
    """The outcome of the checks in a few words. None for an input that cannot have races."""
    if not can_have_races(analysed):
        return None
    report = analysed.report
    if count := len(report.findings):
        if analysed.part.inside:
            text = ngettext("{count:,} finding in this kernel", "{count:,} findings in this kernel", count)
        elif all(finding.category is Category.OVERLAP for finding in report.findings):
            text = ngettext("{count:,} race", "{count:,} races", count)
        else:
            text = ngettext("{count:,} finding", "{count:,} findings", count)
        return text.format(count=count), Hue.BAD if report.status is Status.FAIL else Hue.DOUBTFUL
    if report.races is Races.UNCHECKED:
        return _("Races: not checked"), Hue.DOUBTFUL
    if report.status is Status.PASS and report.races is Races.CHECKED:
        return _("No races"), Hue.GOOD
    return _("Races: partly checked"), Hue.DOUBTFUL


def races_in_brief(report: Report) -> str:
    return _(_RACES[report.races])


def races_sentence(report: Report) -> RichText:
    """The sentence about races. It is green only if the run passed too."""
    lead = bold(_("{clause}.").format(clause=races_in_brief(report)))
    if report.races is not Races.CHECKED:
        return join(coloured(Hue.DOUBTFUL, lead), _(report.races_reason), separator=" ")
    return coloured(Hue.GOOD, lead) if report.status is Status.PASS else lead


def what_is_open(report: Report) -> str:
    """What the check could not settle, to follow its status. Empty if it settled everything, or failed anyway."""
    if report.caveat or report.status is Status.FAIL:
        return _(report.caveat)
    if report.suspects_a_missing_dependency:
        return _("A warning points at a missing dependency.")
    return "" if report.races is Races.CHECKED else _("{clause}.").format(clause=races_in_brief(report))


def _status(report: Report) -> RichText:
    if report.status is Status.FAIL:
        return coloured(Hue.BAD, bold(_("Failed")))
    if report.status is Status.UNCHECKED:
        return coloured(Hue.DOUBTFUL, bold(_("Neither passed nor failed")))
    return coloured(Hue.GOOD, bold(_("Passed")))


def coverage_page(report: Report) -> Page:
    page, status = Page(), _status(report)
    page.paragraph(races_sentence(report))
    ran = [entry for entry in report.coverage if entry.checked]
    if not ran and len({entry.reason for entry in report.coverage}) == 1:
        page.sentences(bold(_(report.caveat).removeprefix(_(report.races_reason)).strip()))
        return page
    applicable = [entry for entry in report.coverage if entry.reason != OTHER_KIND]
    unsettled = what_is_open(report) if report.races is Races.CHECKED else _(report.caveat)  # or it is said above
    unsettled = "" if unsettled in _(report.races_reason) else unsettled
    page.sentences(sentence(_("{status}: {tally}."), status=status, tally=_(report.tally)), bold(unsettled))
    page.heading(_("{ran} of {total} checks ran").format(ran=len(ran), total=len(applicable)))
    if report.races is Races.CHECKED and len(ran) < len(applicable):
        page.paragraph(_("That was enough to check for races."))
    for entry in ran:
        page.paragraph(_(entry.title), faint(" · ", " · ".join(filter(None, [_(entry.extent), _why(entry)]))))
    idle: dict[str, list[str]] = {}
    for entry in applicable:
        if not entry.checked:
            idle.setdefault(_why(entry) or _("nothing to check"), []).append(_(entry.title))
    if idle:
        page.heading(_("Did not run"))
    for reason, titles in idle.items():
        count = ngettext("{count:,} check", "{count:,} checks", len(titles)).format(count=len(titles))
        lead = sentence(_("{what}: {reason}."), what=count, reason=reason)
        page.paragraph(lead, *(faint("\n• ", title) for title in titles))
    return page


def _why(entry: Coverage) -> str:
    return _("skipped {items}").format(items=_(entry.reason)) if entry.skipped else _(entry.reason)
