"""One part as the terminal prints it: the headline, then the detail."""

from viewer.core.analysis.lookup.task_filter import TaskFilter
from viewer.core.analysis.prose import translated
from viewer.core.messages import _
from viewer.core.pages.diagnosis import Diagnosis
from viewer.core.pages.headline import headline_of
from viewer.core.pages.overview import write_detail
from viewer.core.pages.page import Page
from viewer.core.workspace.run import listed_names


def summary_page(diagnosis: Diagnosis, source: str) -> Page:
    page = Page([headline_of(diagnosis)])
    write_detail(page, diagnosis, TaskFilter(), diagnosis.scope)
    part, names = diagnosis.part, diagnosis.analysed.run.part_names
    among = _("{part} (of {parts})").format(part=part.name, parts=translated(listed_names(names)))
    page.heading(_("Input"))
    page.values(
        [
            (_("Path"), source),
            (_("Part"), among if len(names) > 1 else part.name),
            (_("Slices"), f"{int(part.slices.is_span.sum()):,}"),
        ]
    )
    return page
