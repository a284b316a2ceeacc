"""What is said of a capture while it loads: what the file records, and that every conclusion waits."""

from viewer.core import units
from viewer.core.messages import _, in_a_row
from viewer.core.pages.evidence import Evidence
from viewer.core.pages.page import Headline, Page
from viewer.core.pages.task import write_as_recorded
from viewer.core.pages.text import faint, join
from viewer.core.workspace.previewed import PreviewedRank
from viewer.core.workspace.selection import Selection
from viewer.core.workspace.shown_parts import ShownPart


def preview_headline(preview: PreviewedRank) -> Headline:
    count = sum(len(analysed.part.slices) for analysed in preview.parts)
    if preview.loading is None:
        why = _("The lanes are whole. The verdict, the critical path and the checks are being worked out.")
        return Headline(_("Analysing…"), _("Slices: {count:,}").format(count=count), why=join(why))
    why = in_a_row(_(preview.loading.missing), _("What looks empty may not be idle, so the verdict waits."))
    return Headline(_("Loading…"), _("Slices so far: {count:,}").format(count=count), why=join(why))


def preview_details(shown: ShownPart, selection: Selection) -> Page:
    page = Page()
    if selection.gap:
        length = units.duration(selection.gap[1] - selection.gap[0])
        page.title(_("No task so far for {time}").format(time=length))
        page.paragraph(faint(_("Whether it was idle, and why, waits for the whole capture.")))
    elif selection.slice is not None:
        write_as_recorded(page, Evidence(shown.analysed), selection.slice, shown.origin_ns)
        page.paragraph(faint(_("Its launch and its place on the critical path wait for the whole capture.")))
    elif selection.task is not None:
        page.title(shown.analysed.part.title(selection.task))
    elif selection:
        page.title(selection.title)
        page.values([(_("Tasks so far"), f"{len(selection.tasks):,}")])
    else:
        page.paragraph(_("Advice and findings wait for the whole capture."))
        page.paragraph(faint(_("Meanwhile you can pan, zoom and select. You will keep your place.")))
    return page
