"""A task, or a slice that is none."""

from itertools import zip_longest

import numpy as np

from viewer.core import units
from viewer.core.analysis.efficiency.rates import Efficiency
from viewer.core.analysis.host.launches import launch_chain
from viewer.core.analysis.pipes.length import estimated_cycles
from viewer.core.analysis.structure.titles import group_title
from viewer.core.cluster.cluster import Cluster
from viewer.core.cluster.records import collective_tasks
from viewer.core.graph.diagram import Level, Viewpoint
from viewer.core.messages import Term, _
from viewer.core.model.arrays import NO_TIME, NONE, Ints
from viewer.core.model.kernel_code import CompiledKernels
from viewer.core.model.kernels import Kernels
from viewer.core.model.task_counters import TaskCounters
from viewer.core.model.timeline import SliceFlag
from viewer.core.pages.buffers import write_buffers
from viewer.core.pages.collectives import row_of_task, write_collective
from viewer.core.pages.efficiency import limit_of_task, write_efficiency, write_limit
from viewer.core.pages.evidence import Evidence, and_more
from viewer.core.pages.host import write_origin
from viewer.core.pages.kernel_insides import insides_of_task
from viewer.core.pages.page import Page
from viewer.core.pages.tensors import write_operands, write_settings
from viewer.core.pages.text import RichText, bold, faint, join, link, shortened
from viewer.core.workspace.inside import kernels_of_task, target_inside
from viewer.core.workspace.pointing import target_of_groups

_LONGEST_TITLE, _MOST_FINDINGS, _MOST_LAUNCHES, _MOST_TENSORS = 300, 5, 4, 8

_Rows = list[tuple[str, object]]


def write_slice(page: Page, evidence: Evidence, row: int, origin_ns: int) -> None:
    page.title(shortened(evidence.part.slices.name[row], _LONGEST_TITLE))
    page.values([*_timing(evidence, row, origin_ns), *_launches(evidence, row)])
    write_origin(page, evidence, row)


def write_as_recorded(page: Page, evidence: Evidence, row: int, origin_ns: int) -> None:
    """Only what a slice says of itself, which holds whatever else the capture has."""
    part, task = evidence.part, int(evidence.part.slices.task[row])
    page.title(shortened(part.slices.name[row], _LONGEST_TITLE))
    rows = _timing(evidence, row, origin_ns)
    if task >= 0:
        rows.append((_("Type"), " · ".join(filter(None, [shortened(part.tasks.op_type[task]), part.tasks.kind[task]]))))
        rows += _operands(part.kernels, task) if part.kernels else []
    page.values(rows)


def _place(evidence: Evidence, task: int) -> RichText | None:
    """A link to each group around a kernel."""
    structure = evidence.analyses.structure
    if structure is None or not (trail := structure.trail(int(structure.innermost[task]))):
        return None
    links = [
        link(shortened(group_title(structure, group)), target_of_groups(evidence.analysed, np.array([group])))
        for group in trail
    ]
    is_inferred = not structure.labels.inferred.isdisjoint(structure.tier[trail].tolist())
    return join(join(*links, separator=" › "), faint(" ", _("inferred")) if is_inferred else "")


def write_task(
    page: Page,
    evidence: Evidence,
    task: int,
    row: int | None,
    origin_ns: int,
    cluster: Cluster | None,
    efficiency: Efficiency,
) -> None:
    """Write a task's details. `row` is the execution that was chosen, if the task has any."""
    part, tasks = evidence.part, evidence.part.tasks
    page.title(shortened(tasks.name[task], _LONGEST_TITLE), " ", faint(part.label(task)))
    timing = _undrawn(evidence, task) if row is None else _timing(evidence, row, origin_ns)
    rows: _Rows = [
        timing[0],
        (_("Limited by"), bold(limit_of_task(evidence, task))),
        (_("Critical path"), _slack(evidence, task)),
        *timing[1:],
        (_("In the model"), _place(evidence, task)),
    ]
    if (count := len(part.executions[task])) > 1:
        busy = units.duration(int(tasks.busy_ns[task]))
        rows.append((_("Executions"), _("{count:,}, {time} in all").format(count=count, time=busy)))
    same_type = evidence.in_graph(shortened(tasks.op_type[task]), Viewpoint(Level.TYPE, int(tasks.op_type.ids[task])))
    rows.append((_("Type"), join(*filter(None, [same_type, tasks.kind[task]]), separator=" · ")))
    rows += _origin(evidence, task) + insides_of_task(evidence, task) + _dependencies(evidence, task)
    for number in evidence.analysed.marks.findings_of_task[task][:_MOST_FINDINGS].tolist():
        page.paragraph(evidence.finding(number))
    page.values(rows if row is None else rows + _launches(evidence, row))
    if compiled := part.tables.get(CompiledKernels):
        places = kernels_of_task(part, task)
        for place in places:
            words = _("Go inside {kernel}") if len(places) > 1 else _("Go inside: its pipes and on-chip memory")
            target = target_inside(evidence.analysed, place, task)
            page.paragraph(link(words.format(kernel=shortened(compiled.kernels[place].name)), target))
    if cluster and task in collective_tasks(part) and (collective := row_of_task(cluster, part, task)) is not None:
        page.heading(_("Across its group"))
        write_collective(page, cluster, collective, evidence.analysed.run)
    write_limit(page, evidence, task)
    write_efficiency(page, evidence, efficiency, task)
    if row is not None:
        write_origin(page, evidence, row)
    write_buffers(page, evidence, task)
    write_settings(page, evidence, task)
    write_operands(page, evidence, task)
    _write_record(page, evidence, task)
    _write_counters(page, evidence, task)
    if part.calls:
        leaf_hash = int(part.calls.leaf_hash[task]) % (1 << 64)
        page.heading(_("Ids"))
        page.values([(_("Key"), tasks.key(task)), (_("Leaf hash"), leaf_hash or None)])


def _timing(evidence: Evidence, row: int, origin_ns: int) -> _Rows:
    slices = evidence.part.slices
    start_ns, end_ns, flags = int(slices.start_ns[row]), int(slices.end_ns[row]), int(slices.flags[row])
    lane = evidence.part.lanes[slices.lane[row]]
    length = bold(_("an instant") if flags & SliceFlag.INSTANT else units.instant(end_ns - start_ns))
    return [
        (_("Duration"), join(length, " ", _("(unfinished)")) if flags & SliceFlag.UNFINISHED else length),
        (_("Start"), units.instant(start_ns - origin_ns)),
        (_("Lane"), lane.name if lane.core_type else f"{lane.name}, {lane.group}"),
    ]


def _undrawn(evidence: Evidence, task: int) -> _Rows:
    if busy_ns := int(evidence.part.tasks.busy_ns[task]):
        return [(_("Duration"), bold(units.instant(busy_ns))), (_("Start"), _("unknown"))]
    return [(_("Time"), _("never timed"))]


def _slack(evidence: Evidence, task: int) -> RichText | None:
    slack_ns = evidence.analyses.replay_slack_ns
    if slack_ns is None or slack_ns[task] == NO_TIME:
        return None
    if evidence.analysed.on_chain[task]:
        answer = _("On it: any delay here delays the run")
    elif slack_ns[task] > 0:
        answer = _("Off it: it could take {time} longer at no cost").format(time=units.duration(int(slack_ns[task])))
    else:
        answer = _("Level with it: any delay here delays the run")
    return join(answer, faint(" · ", _("inferred")) if evidence.analyses.is_path_inferred else "")


def _launches(evidence: Evidence, row: int) -> _Rows:
    links = evidence.part.links
    if not len(links.touching(row)):
        return []
    callers = launch_chain(evidence.part, row)[-_MOST_LAUNCHES:]
    launched = links.target[links.source == row][:_MOST_LAUNCHES].tolist()
    return [
        (_("Launched by"), join(*map(evidence.slice, callers), separator=" → ")),
        (_("Launches"), join(*map(evidence.slice, launched), separator=", ")),
    ]


def _origin(evidence: Evidence, task: int) -> _Rows:
    calls, program = evidence.part.calls, evidence.part.program
    rows: _Rows = []
    if calls and not calls.is_static:
        instance, operation = divmod(int(evidence.part.tasks.ident[task]), 1 << calls.op_bits)
        message = _("{root} #{instance}, op {operation}")
        rows.append((_("Root"), message.format(root=calls.root_name[task], instance=instance, operation=operation)))
    if program and (call := program.call(task)):
        rows.append((_("Source"), evidence.source(call.source)))
        if cycles := estimated_cycles(evidence.part, task):
            rows.append((_("Estimate"), _("{count:,} cycles").format(count=cycles)))
        elif call.cycles:
            rows.append((_("Summed latency"), _("{count:,} cycles").format(count=call.cycles)))
    return rows


def _dependencies(evidence: Evidence, task: int) -> _Rows:
    edges, waits = evidence.part.edges, evidence.analyses.waits
    if edges is None:
        return []
    key, producer = evidence.part.label(task), int(waits.producer[task]) if waits else NONE
    last = _("Batch before") if waits and waits.is_held_by_batch[task] else _("Last to finish")
    before, after = edges.predecessors[task], edges.successors[task]
    return [
        (_("Predecessors"), evidence.first_tasks(before, _("Predecessors of {key}").format(key=key)) or _("none")),
        (last, evidence.task(producer) if producer >= 0 and before.tolist() != [producer] else None),
        (_("Successors"), evidence.first_tasks(after, _("Successors of {key}").format(key=key)) or _("none")),
    ]


def _write_record(page: Page, evidence: Evidence, task: int) -> None:
    tasks, kernels, records = evidence.part.tasks, evidence.part.kernels, evidence.analyses.records
    if kernels is None:
        return
    ids = {
        _("stream"): kernels.stream,
        _("task"): kernels.task_id,
        _("batch"): records.batch_id,
        _("sub-task"): kernels.subtask,
        _("model"): kernels.model,
        _("step"): kernels.step,
        _("device"): kernels.device,
    }

    def time(column: Ints, meaning: str) -> RichText | None:
        return None if column[task] == NO_TIME else join(units.duration(int(column[task])), " ", faint(meaning))

    page.heading(_("As the profile records it"))
    page.values(
        [
            (_("Ids"), ", ".join(f"{name} {column[task]}" for name, column in ids.items() if column[task] >= 0)),
            (_(Term("Blocks", "how many")), int(kernels.block_count[task]) if kernels.block_count[task] > 0 else None),
            (_("Wait"), time(records.wait_ns, _("since the device's previous task"))),
            (_("Stream gap"), time(records.stream_gap_ns, _("since its lane's previous task"))),
            *_operands(kernels, task),
            (_("File's clock"), f"{tasks.start_ns[task]} ns" if tasks.is_timed[task] else None),
        ]
    )


def _write_counters(page: Page, evidence: Evidence, task: int) -> None:
    counters = evidence.part.tables.get(TaskCounters)
    if counts := counters and counters.counts.of_row(task):
        page.heading(_("PMU counters, over all its cores"))
        page.values((name, f"{count:,.0f}") for name, count in counts.items())


def _operands(kernels: Kernels, task: int) -> _Rows:
    return [
        (_("Inputs"), _tensors(kernels.input_shapes[task], kernels.input_dtypes[task], kernels.input_formats[task])),
        (
            _("Outputs"),
            _tensors(kernels.output_shapes[task], kernels.output_dtypes[task], kernels.output_formats[task]),
        ),
    ]


def _tensors(shapes: str, dtypes: str, formats: str) -> str:
    if not shapes:
        return ""
    described = zip_longest(shapes.split(";"), dtypes.split(";"), formats.split(";"), fillvalue="")
    lines = [f"[{shape}] {dtype} {layout}".strip() for shape, dtype, layout in described]
    if len(lines) > _MOST_TENSORS:
        lines[_MOST_TENSORS:] = [and_more(len(lines) - _MOST_TENSORS)]
    return "\n".join(lines)
