"""Details inside a kernel: an operation, an edge, a gap, the critical path, or a set of operations."""

from dataclasses import replace

import numpy as np

from viewer.core import units
from viewer.core.analysis.lookup.touches import key_of
from viewer.core.analysis.pipes.conflicts import ByteTouch, touches_of
from viewer.core.analysis.pipes.waits import sync_between, sync_name
from viewer.core.analysis.scope import TimeRange
from viewer.core.analysis.tiling.settings import tiles_of_operator
from viewer.core.messages import _
from viewer.core.model.arrays import NONE, Ints, largest
from viewer.core.model.inside import PIPE_TITLES, KernelInside
from viewer.core.model.kernel_code import CorePipe, Does
from viewer.core.model.part import Part
from viewer.core.model.program import Tensor
from viewer.core.pages.evidence import PIPE_HUES, Evidence, and_more
from viewer.core.pages.page import Page
from viewer.core.pages.tensors import tile_row
from viewer.core.pages.text import RichText, bold, faint, join, link, sentence, shortened, swatch
from viewer.core.workspace.inside import AnalysedKernel
from viewer.core.workspace.kernel_part import operands_of
from viewer.core.workspace.pass_places import place_of_task
from viewer.core.workspace.target import BufferKey

_MOST_OPERANDS, _MOST_LISTED, _MOST_FINDINGS, _MOST_ON_PATH, _MOST_FOLLOWED_BACK = 16, 6, 5, 40, 6

_Rows = list[tuple[object, object]]


def pipe_title(pipe: int) -> str:
    return _(PIPE_TITLES[CorePipe(pipe)])


def pipe_swatch(pipe: int) -> RichText:
    return swatch(PIPE_HUES[CorePipe(pipe)], pipe_title(pipe))


def write_operation(page: Page, kernel: AnalysedKernel, task: int) -> None:
    evidence, inside, tasks = Evidence(kernel), kernel.inside, kernel.part.tasks
    code, row, operator = inside.kernel.statements, int(inside.statement[task]), kernel.operator(task)
    number = _("opmagic {number}") if operator else _("line {number} of the generated code")
    page.title(shortened(tasks.name[task]), " ", faint(number.format(number=kernel.part.label(task))))
    for finding in kernel.marks.findings_of_task[task][:_MOST_FINDINGS].tolist():
        page.paragraph(evidence.finding(finding))
    pipes = dict.fromkeys([int(code.from_pipe[row]), int(code.to_pipe[row])])
    cycles = join(bold(units.cycles(int(code.cycles[row]))), " ", faint(_("estimated by the compiler")))
    tiles = tiles_of_operator(kernel.outer.analyses.tile_settings, kernel.place, operator) if operator else []
    page.values(
        [
            (_("Duration"), cycles if code.cycles[row] >= 0 else faint(_("the compiler gives no estimate"))),
            (_("Pipe"), join(*map(pipe_swatch, pipes), separator=" → ")),
            *(_timing(kernel, task) if inside.is_scheduled else []),
            (_("Source"), evidence.source(code.source[row])),
            (_("Spill"), _("It copies a tensor out to make room, or back in.") if code.is_spill[row] else None),
            *map(tile_row, tiles),
        ]
    )
    if place := place_of_task(kernel.part, task):
        target = replace(evidence.whole_part, task=tasks.key(task), passes=place)
        page.paragraph(link(_("Which pass made it?"), target))
    _write_operands(page, kernel, task)
    _write_syncs(page, kernel, task)


def _timing(kernel: AnalysedKernel, task: int) -> _Rows:
    tasks, slack, idle = kernel.part.tasks, kernel.analyses.replay_slack_ns, int(kernel.waits.idle[task])
    assert slack is not None
    start = int(tasks.start_ns[task])
    if kernel.on_chain[task]:
        on_path = _("On it: any delay here lengthens the kernel")
    elif slack[task] > 0:
        on_path = _("Off it: it could take {time} longer at no cost").format(time=units.cycles(int(slack[task])))
    else:
        on_path = _("Level with it: any delay here lengthens the kernel")
    gap = Evidence(kernel).gap(units.cycles(idle), (start - idle, start), int(tasks.first_slice[task]))
    return [
        (_("Scheduled"), _("from cycle {start:,} to {end:,}").format(start=start, end=int(tasks.end_ns[task]))),
        (_("Critical path"), on_path),
        (_("Pipe idle before"), gap if idle else None),
    ]


def _write_operands(page: Page, kernel: AnalysedKernel, task: int) -> None:
    touches, operator = touches_of(kernel.inside.kernel, int(kernel.inside.statement[task])), kernel.operator(task)
    tensors = (*operator.inputs, *operator.outputs) if operator else ()
    accesses = kernel.inside.kernel.accesses
    boxes = accesses.allocation[accesses.statement == kernel.inside.statement[task]].tolist()
    rows: _Rows = []
    for place, touch in enumerate(touches[:_MOST_OPERANDS]):
        what = _tensor(kernel, tensors[place]) if len(tensors) == len(touches) else join(touch.tensor)
        box = replace(kernel.whole, item=BufferKey(touch.buffer, boxes[place]))
        lines = filter(None, [what, faint(_place_of(touch)) if boxes[place] == NONE else link(_place_of(touch), box)])
        rows.append((_("Writes") if touch.writes else _("Reads"), join(*lines, separator="\n")))
    if len(touches) > _MOST_OPERANDS:
        rows.append(("", faint(and_more(len(touches) - _MOST_OPERANDS))))
    flow, evidence, title = kernel.inside.data_flow, Evidence(kernel), kernel.part.title(task)
    rows += [
        (_("Data from"), evidence.first_tasks(flow.predecessors[task], _("Predecessors of {key}").format(key=title))),
        (_("Data to"), evidence.first_tasks(flow.successors[task], _("Successors of {key}").format(key=title))),
    ]
    if touches:
        page.heading(_("Operands"))
        page.values(rows)


def _tensor(kernel: AnalysedKernel, tensor: Tensor) -> RichText:
    """One of the task's own operands leads back to the run, and to the tasks that write and read it."""
    outer, task = kernel.outer.part, kernel.task
    operand, name = operands_of(outer, task).get(tensor.magic), join(tensor.name)
    if operand and task is not None and outer.program and outer.calls and (call := outer.program.call(task)):
        key = key_of(outer.program, call, operand, int(outer.calls.instance[task]))
        tensor, name = operand, Evidence(kernel.outer).tensor(key)
    return join(*filter(None, [name, "×".join(map(str, tensor.shape)) or _("scalar"), tensor.dtype]), separator=" ")


def _place_of(touch: ByteTouch) -> str:
    if touch.begin == touch.end:
        return touch.buffer
    return f"{touch.buffer} [{touch.begin}:{touch.end}] · {units.byte_size(touch.end - touch.begin)}"


def _write_syncs(page: Page, kernel: AnalysedKernel, task: int) -> None:
    part, evidence = kernel.part, Evidence(kernel)
    assert part.edges is not None
    rows: _Rows = []
    for label, pairs in (
        (_("Waits for"), [(other, task) for other in part.edges.predecessors[task].tolist()]),
        (_("Awaited by"), [(task, other) for other in part.edges.successors[task].tolist()]),
    ):
        for source, target in pairs[:_MOST_LISTED]:
            other = evidence.task(source if target == task else target)
            rows.append((label, join(other, "\n", faint(_why_ordered(part, kernel.inside, source, target)))))
    if rows:
        page.heading(_("Flags and order"))
        page.values(rows)


def _why_ordered(part: Part, inside: KernelInside, source: int, target: int) -> str:
    row = sync_between(part, source, target)
    if row == NONE:
        return _("the pipe's own order")
    is_barrier = inside.kernel.statements.does[row] == Does.BARRIER
    return (_("barrier {name}") if is_barrier else _("flag {name}")).format(name=sync_name(inside, row))


def edge_rows(kernel: AnalysedKernel, source: int, target: int) -> _Rows:
    """What one operation hands to another, and what orders the two."""
    part, inside = kernel.part, kernel.inside
    assert part.edges is not None
    written, read = (touches_of(inside.kernel, int(inside.statement[task])) for task in (source, target))
    pairs = [(one, other) for one in written for other in read if one.writes and not other.writes and one.meets(other)]
    shared = (one._replace(begin=max(one.begin, other.begin), end=min(one.end, other.end)) for one, other in pairs)
    carries_data, is_direct = target in inside.data_flow.successors[source], target in part.edges.successors[source]
    rows: _Rows = [(_("Data"), place) for place in dict.fromkeys(map(_place_of, shared)) if carries_data]
    return [*rows, (_("Ordered by"), _why_ordered(part, inside, source, target))] if is_direct else rows


def write_operation_edge(page: Page, kernel: AnalysedKernel, source: int, target: int) -> None:
    evidence = Evidence(kernel)
    page.title(evidence.task(source), " → ", evidence.task(target))
    page.values(edge_rows(kernel, source, target))


def write_pipe_gap(page: Page, kernel: AnalysedKernel, gap: TimeRange, task: int) -> None:
    """Why a pipe stood idle before an operation."""
    evidence, inside, waits = Evidence(kernel), kernel.inside, kernel.waits
    pipe, cause = pipe_title(inside.pipe[task]), int(waits.released_by[task])
    if inside.is_scheduled:
        page.title(_("{lane} idle for {time}").format(lane=pipe, time=units.cycles(gap[1] - gap[0])))
        page.paragraph(sentence(_("It then ran {task}."), task=evidence.task(task)))
    else:
        page.title(_("{lane} has no operation here").format(lane=pipe))
        page.paragraph(sentence(_("Its next is {task}."), task=evidence.task(task)))
    if cause == NONE or inside.pipe[cause] == inside.pipe[task]:
        page.paragraph(_("No flag makes that wait for another pipe."))
        return
    why = _why_ordered(kernel.part, inside, cause, task)
    message = _("It waits for {task} on **{pipe}**, through {sync}.")
    page.paragraph(sentence(message, task=evidence.task(cause), pipe=pipe_title(inside.pipe[cause]), sync=why))
    if inside.is_scheduled:
        _write_followed_back(page, kernel, cause, gap)


def _write_followed_back(page: Page, kernel: AnalysedKernel, task: int, gap: TimeRange) -> None:
    """The operations that filled the gap, each of which waited for the next. They add up to it."""
    tasks, evidence, (begin, end) = kernel.part.tasks, Evidence(kernel), gap
    rows: _Rows = []
    while task != NONE and end > begin and len(rows) < _MOST_FOLLOWED_BACK:
        start = max(begin, int(tasks.start_ns[task]))
        rows.append((units.cycles(end - start), swatch(PIPE_HUES[kernel.inside.pipe[task]], evidence.task(task))))
        task, end = int(kernel.waits.released_by[task]), start
    page.heading(_("What held it up, followed back"))
    page.values([*rows, (units.cycles(end - begin), _("earlier operations") if end > begin else None)])


def write_operations(page: Page, kernel: AnalysedKernel, tasks: Ints, title: str) -> None:
    """A set of operations. Of many, it lists the longest."""
    evidence, inside, cycles = Evidence(kernel), kernel.inside, kernel.part.tasks.busy_ns[tasks]
    page.title(title)
    total = bold(units.cycles(int(cycles.sum()))) if inside.is_scheduled else None
    page.values([(_("Operations"), f"{len(tasks):,}"), (_("Total"), total)])
    places = np.sort(largest(cycles, _MOST_ON_PATH))
    if len(places) < len(tasks) and inside.is_scheduled:
        page.paragraph(faint(_("The {count} costliest of {total:,}:").format(count=len(places), total=len(tasks))))
    for task, length in zip(tasks[places].tolist(), cycles[places].tolist(), strict=True):
        line = swatch(PIPE_HUES[inside.pipe[task]], evidence.task(task))
        page.sentences(line, faint(units.cycles(length)) if inside.is_scheduled else "")
