"""Links to the tasks, slices and findings of one part, as every page writes them."""

import re
from dataclasses import replace

from viewer.core.analysis.kernels.bounds import Bound
from viewer.core.analysis.lookup.touches import TensorKey
from viewer.core.analysis.scope import TimeRange
from viewer.core.checks.findings import Category
from viewer.core.graph.diagram import Viewpoint
from viewer.core.messages import _, ngettext
from viewer.core.model.arrays import Ints
from viewer.core.model.kernel_code import CorePipe
from viewer.core.pages.text import Hue, RichText, coloured, join, link, shortened
from viewer.core.workspace.analysed import AnalysedPart
from viewer.core.workspace.pointing import graph_key, target_of
from viewer.core.workspace.selection import Selection
from viewer.core.workspace.source_files import SourceLine
from viewer.core.workspace.target import Target, TaskKeys

BOUND_HUES = {
    Bound.MEMORY: Hue.MEMORY,
    Bound.COMMUNICATION: Hue.COMMUNICATION,
    Bound.MMA: Hue.CUBE,
    Bound.GP: Hue.VECTOR,
    Bound.UNKNOWN: Hue.NEUTRAL,
}
CATEGORY_HUES = {
    Category.OVERLAP: Hue.RACE,
    Category.MISSING: Hue.MISSING_DEPENDENCY,
    Category.LINKAGE: Hue.ILLEGAL_LINKAGE,
}
PIPE_HUES = {pipe: Hue[f"PIPE_{pipe.name}"] for pipe in CorePipe}
SYMBOLS = {Category.OVERLAP: "◆", Category.MISSING: "▲", Category.LINKAGE: "●"}


def task_count(count: int) -> str:
    return ngettext("{count:,} task", "{count:,} tasks", count).format(count=count)


def and_more(count: int) -> str:
    return _("and {count:,} more").format(count=count)


class Evidence:
    def __init__(self, analysed: AnalysedPart) -> None:
        self.analysed, self.part, self.analyses = analysed, analysed.part, analysed.analyses
        self.whole_part = analysed.whole

    def task(self, task: int) -> RichText:
        tasks = self.part.tasks
        text = f"{shortened(tasks.name[task])} ({self.part.label(task)})"
        return link(text, replace(self.whole_part, task=tasks.key(task)))

    def tensor(self, tensor: TensorKey) -> RichText:
        return link(shortened(tensor.name), replace(self.whole_part, item=tensor))

    @staticmethod
    def source(reference: str) -> RichText:
        """`file:line`, as a link that opens it."""
        line = SourceLine.of(reference)
        return join(reference) if line is None else link(shortened(reference), line)

    def tasks(self, text: object, tasks: Ints, title: str) -> RichText:
        """A link that selects tasks. `title` names the set once it is selected."""
        return link(text, self.target_of_tasks(tasks, title))

    def target_of_tasks(self, tasks: Ints, title: str) -> Target:
        if len(tasks) == 1:
            return replace(self.whole_part, task=self.part.tasks.key(int(tasks[0])))
        return replace(self.whole_part, tasks=TaskKeys(self.part.tasks.key_numbers(tasks)), title=title)

    def first_tasks(self, tasks: Ints, title: str, most: int = 3) -> RichText:
        """The first few, then a link to them all."""
        links = [self.task(task) for task in tasks[:most].tolist()]
        if len(tasks) > most:
            links.append(self.tasks(_("all {count:,}").format(count=len(tasks)), tasks, title))
        return join(*links, separator=", ")

    def slice(self, row: int) -> RichText:
        name = re.sub(self.part.capture.runtime.module, "", self.part.slices.name[row])
        return link(shortened(name), target_of(self.analysed, Selection.of_slice(self.part, row)))

    def gap(self, text: object, gap: TimeRange | None, next_slice: int) -> RichText:
        return link(text, target_of(self.analysed, Selection.of_slice(self.part, next_slice, gap)))

    def finding(self, number: int) -> RichText:
        """A finding's sign, its category as a link, and its message."""
        report = self.analysed.report
        category, target = (
            report.findings[number].category,
            target_of(self.analysed, Selection.of_finding(report, number)),
        )
        symbol = coloured(CATEGORY_HUES[category], SYMBOLS[category])
        return join(symbol, " ", link(category.label, target), ": ", _(report.findings[number].message))

    def in_graph(self, text: object, viewpoint: Viewpoint) -> RichText:
        return link(text, replace(self.whole_part, graph=graph_key(self.part, viewpoint)))
