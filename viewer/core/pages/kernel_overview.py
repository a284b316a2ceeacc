"""A kernel as a whole: its headline, and what each of its pipes waits for."""

import numpy as np

from viewer.core import units
from viewer.core.analysis.scope import TimeRange
from viewer.core.messages import _
from viewer.core.model.arrays import NONE, Ints, groups, sum_by
from viewer.core.model.kernel_code import CorePipe, Does, KernelCode
from viewer.core.pages.evidence import PIPE_HUES, Evidence, task_count
from viewer.core.pages.operation import pipe_swatch, pipe_title
from viewer.core.pages.page import Headline, Page, Share, adding_up, whole_percent
from viewer.core.pages.text import Hue, RichText, bold, faint, join, link, sentence
from viewer.core.workspace.inside import AnalysedKernel


def kernel_headline(kernel: AnalysedKernel, time_range: TimeRange | None = None) -> Headline:
    """Its bar is the critical path by pipe. That has no gaps, so it adds up to the kernel's length."""
    inside, chain, tasks = kernel.inside, kernel.analyses.chain, kernel.part.tasks
    if chain is None:
        return _without_cycles(kernel)
    begin, end = (min(max(cycle, 0), inside.length) for cycle in time_range or (0, inside.length))
    if begin == end:
        return Headline(units.cycles(0), _("the range lies outside the kernel"))
    within = tasks.end_ns.clip(begin, end) - tasks.start_ns.clip(begin, end)
    path = chain.tasks[within[chain.tasks] > 0]
    shares = _shares(kernel, path, within, units.CYCLES, _("{pipe} on the critical path"))
    busy = sum_by(inside.pipe, within, len(CorePipe))
    why = sentence(
        _("The bar is the critical path. The busiest pipe, **{pipe}**, works {share} of the time."),
        pipe=pipe_title(int(busy.argmax())),
        share=whole_percent(busy.max() / (end - begin)),
    )
    caption = _("of the range, estimated") if time_range else _("estimated by the compiler")
    return Headline(units.cycles(end - begin), caption, shares, why)


def _without_cycles(kernel: AnalysedKernel) -> Headline:
    count, code = len(kernel.part.tasks), kernel.inside.kernel
    if not count:
        return Headline(_("No operations"), why=join(why_not_understood(code)))
    shares = _shares(kernel, np.arange(count), np.ones(count, np.int64), units.OPERATIONS, "{pipe}")
    why = why_not_understood(code) or _("The compiler gives no latencies, so the bar counts operations.")
    return Headline(units.operations(count), _("in the order of the code, untimed"), shares, join(why))


def why_not_understood(code: KernelCode) -> str:
    if not code.not_understood:
        return ""
    reason = f"{_(code.not_understood)} ({code.culprit})" if code.culprit else _(code.not_understood)
    return _("It is neither checked nor timed, because {reason}.").format(reason=reason)


def _shares(kernel: AnalysedKernel, tasks: Ints, amounts: Ints, unit: units.TimeUnit, title: str) -> tuple[Share, ...]:
    shares, total = [], int(amounts[tasks].sum())
    for pipe, places in groups(kernel.inside.pipe[tasks]):
        label, amount = pipe_title(pipe), int(amounts[tasks[places]].sum())
        target = Evidence(kernel).target_of_tasks(tasks[places], title.format(pipe=label))
        shares.append(Share(label, PIPE_HUES[CorePipe(pipe)], amount / total, unit.duration(amount), target))
    return adding_up(shares)


def write_kernel(page: Page, kernel: AnalysedKernel) -> None:
    if kernel.inside.is_scheduled:
        _write_pipes(page, kernel)
    outer, code, callers = Evidence(kernel.outer), kernel.inside.kernel, np.array(kernel.callers, np.int64)
    does, tasks = np.bincount(code.statements.does, minlength=len(Does)), kernel.part.tasks
    work = units.cycles(int(tasks.busy_ns.sum())) if kernel.inside.is_scheduled else None
    page.heading(_("The kernel"))
    page.values(
        [
            (_("Task"), None if kernel.task is None else _its_task(outer, kernel.task)),
            (_("Run by"), outer.tasks(task_count(len(callers)), callers, kernel.name) if len(callers) > 1 else None),
            (_("Operations"), f"{len(tasks):,}"),
            (_("Flags"), f"{does[Does.WAIT_FLAG]:,}"),
            (_("Barriers"), f"{does[Does.BARRIER]:,}"),
            (_("Summed latency"), work),
            (_("Compiler's total"), _stated_length(kernel)),
            (_("Hash"), code.key if code.key.isdecimal() else None),
        ]
    )
    if len(np.unique(code.statements.ident[kernel.inside.statement])) < len(tasks):
        page.paragraph(faint(_("A loop is drawn for two turns at most, however many it makes.")))
    if code.else_path:
        words = _("Where only a run can decide a condition, the first branch is drawn. The others are in {path}.")
        page.paragraph(sentence(words, path=link(code.else_path.key, kernel.siblings[code.else_path.key])))


def _stated_length(kernel: AnalysedKernel) -> RichText | None:
    """The end of the last tensor's life, where that is later than the end of what is drawn."""
    stated = int(kernel.inside.kernel.allocations.freed.max(initial=0))
    if not kernel.inside.is_scheduled or stated <= kernel.inside.length:
        return None
    why = _("a flag or a barrier is missing here") if kernel.report.findings else _("it also charges for views")
    return join(units.cycles(stated), " ", faint(why))


def _its_task(outer: Evidence, task: int) -> RichText:
    tasks = outer.part.tasks
    took = f"{units.duration(int(tasks.duration_ns[task]))}, {_(outer.part.capture.timing.value)}"
    return join(outer.task(task), " ", faint(took)) if tasks.is_work[task] else outer.task(task)


def _write_pipes(page: Page, kernel: AnalysedKernel) -> None:
    inside, waits, tasks, evidence = kernel.inside, kernel.waits, kernel.part.tasks, Evidence(kernel)
    page.heading(_("What each pipe waits for"))
    for pipe, rows in groups(inside.pipe):
        busy, idle = int(tasks.busy_ns[rows].sum()), int(waits.idle[rows].sum())
        page.sentences(bold(pipe_swatch(pipe)), faint(_("works {time}").format(time=units.cycles(busy))))
        held = rows[(waits.idle[rows] > 0) & (waits.released_by[rows] != NONE)]
        for other, places in groups(inside.pipe[waits.released_by[held]]):
            longest = int(held[places][waits.idle[held[places]].argmax()])
            gap = int(tasks.start_ns[longest] - waits.idle[longest]), int(tasks.start_ns[longest])
            time = evidence.gap(units.cycles(int(waits.idle[held[places]].sum())), gap, int(tasks.first_slice[longest]))
            page.paragraph(sentence(_("Waits {time} for {pipe}."), time=time, pipe=pipe_title(other)))
        page.wide_bar([(PIPE_HUES[CorePipe(pipe)], busy / inside.length), (Hue.WAITING, idle / inside.length)])
