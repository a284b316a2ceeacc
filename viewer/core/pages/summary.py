"""One part as the terminal prints it: the headline, then the detail."""

from viewer.core.analysis.lookup.task_filter import TaskFilter
from viewer.core.pages.diagnosis import Diagnosis
from viewer.core.pages.headline import headline_of
from viewer.core.pages.overview import write_detail
from viewer.core.pages.page import Page


def summary_page(diagnosis: Diagnosis) -> Page:
    page = Page([headline_of(diagnosis)])
    write_detail(page, diagnosis, TaskFilter(), diagnosis.scope)
    return page
