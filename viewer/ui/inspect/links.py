"""Links to tasks and findings, as every page writes them."""

from functools import partial

from viewer.core.model.arrays import Ints
from viewer.core.study import PartStudy
from viewer.ui.state import ViewState
from viewer.ui.widgets.badges import SYMBOLS
from viewer.ui.widgets.page import Html, Page, coloured, join


class Links:
    """Holds on to one part, so that a page can be written while the state moves on."""

    def __init__(self, page: Page, state: ViewState) -> None:
        self.page, self.state = page, state
        self.study: PartStudy = state.current

    def task(self, task: int) -> Html:
        tasks = self.study.part.tasks
        return self.page.link(
            f"{shortened(tasks.name[task])} ({tasks.key(task)})", partial(self.state.select_task, task)
        )

    def some(self, tasks: Ints, title: str, most: int = 3) -> Html:
        """The first few, then a link that selects them all."""
        shown = [self.task(task) for task in tasks[:most].tolist()]
        rest = [self.all(tasks, f"all {len(tasks):,}", title)] if len(tasks) > most else []
        return join(*shown, *rest, separator=", ")

    def all(self, tasks: Ints, text: object, title: str) -> Html:
        return self.page.link(text, partial(self.state.select_tasks, tasks, title))

    def slice(self, row: int) -> Html:
        return self.page.link(shortened(self.study.part.slices.name[row]), partial(self.state.select_slice, row))

    def finding(self, place: int) -> Html:
        category = self.study.report.findings[place].category
        symbol = coloured(self.page.theme.of_category(category), SYMBOLS[category])
        return join(symbol, " ", self.page.link(category.label, partial(self.state.select_finding, place)))


def shortened(name: str, most: int = 48) -> str:
    return name if len(name) <= most else f"{name[: most // 2]}…{name[-most // 2 :]}"
