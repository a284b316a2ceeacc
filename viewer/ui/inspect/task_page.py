"""Details of a task, or of a slice that is none."""

from functools import partial
from itertools import zip_longest

import numpy as np

from viewer.core import units
from viewer.core.analysis.bounds import Bound, how_to_learn_bounds
from viewer.core.analysis.launches import launch_chain
from viewer.core.graph.diagram import Level, Place
from viewer.core.model.arrays import NO_TIME, Ints
from viewer.core.model.timeline import SliceFlag
from viewer.ui.inspect.links import Links, shortened
from viewer.ui.navigation import go_to
from viewer.ui.theme import BOUND_FILLS
from viewer.ui.widgets.page import Html, bold, join, swatch


def write_slice(links: Links, row: int) -> None:
    part, page = links.study.part, links.page
    page.title(shortened(part.slices.name[row], 300))
    page.facts([*_timing(links, row), *_launches(links, row)])


def write_task(links: Links, task: int, row: int | None) -> None:
    study, page = links.study, links.page
    tasks, floor = study.part.tasks, study.facts.dependency_floor
    page.title(shortened(tasks.name[task], 300), " ", page.faint(tasks.key(task)))
    for place in study.findings_of_task[task][:5].tolist():
        page.paragraph(links.finding(place), ": ", study.report.findings[place].message)
    if study.part.program and study.part.program.leaf(task):
        inside = partial(go_to, links.state, Place(Level.OPERATORS, task))
        page.paragraph(page.link("Open its operator graph", inside))

    executions = len(study.part.executions[task])
    same_type = partial(go_to, links.state, Place(Level.TYPE, int(tasks.op_type.ids[task])))
    on_chain = " · on the critical chain" if study.on_chain[task] else ""
    page.facts(
        [
            *(_timing(links, row) if row is not None else [("Time", "never timed")]),
            (
                "Executions",
                f"{executions:,}, {units.duration(int(tasks.busy_ns[task]))} in all" if executions > 1 else None,
            ),
            ("Slack", f"{units.duration(int(floor.slack_ns[task]))}{on_chain}" if floor else None),
            (
                "Type",
                join(
                    page.link(shortened(tasks.op_type[task]), same_type),
                    " · " * bool(tasks.kind[task]),
                    tasks.kind[task],
                ),
            ),
            *_origin(links, task),
            *_dependencies(links, task),
            *(_launches(links, row) if row is not None else []),
        ]
    )
    if tasks.is_work[task]:
        _write_bound(links, task)
    _write_record(links, task)


def _timing(links: Links, row: int) -> list[tuple[str, object]]:
    part = links.study.part
    start_ns, end_ns, flags = int(part.slices.start_ns[row]), int(part.slices.end_ns[row]), int(part.slices.flags[row])
    lane = part.lanes[part.slices.lane[row]]
    length = "an instant" if flags & SliceFlag.INSTANT else units.instant(end_ns - start_ns)
    return [
        ("Duration", join(bold(length), " (unfinished)" if flags & SliceFlag.UNFINISHED else "")),
        ("Start", units.instant(start_ns - links.state.viewport.origin_ns)),
        ("Lane", lane.name if lane.core_type else f"{lane.name}, {lane.group}"),
    ]


def _launches(links: Links, row: int) -> list[tuple[str, object]]:
    part = links.study.part
    if not len(part.links.touching(row)):
        return []
    launched = part.links.target[part.links.source == row][:4].tolist()
    return [
        ("Launched by", join(*map(links.slice, launch_chain(part, row)[-4:]), separator=" → ")),
        ("Launches", join(*map(links.slice, launched), separator=", ")),
    ]


def _origin(links: Links, task: int) -> list[tuple[str, object]]:
    part = links.study.part
    calls, call = part.calls, part.program.call(task) if part.program else None
    if calls is None:
        return []
    func_index, op_index = divmod(int(part.tasks.ident[task]), 1 << calls.op_bits)
    instance = f"{calls.root_name[task]} #{func_index}, operation {op_index}"
    return [
        ("Root", None if calls.is_static else instance),
        ("Source", call.source if call else None),
        ("Estimate", f"{call.cycles:,} cycles, without synchronisation" if call and call.cycles else None),
    ]


def _dependencies(links: Links, task: int) -> list[tuple[str, object]]:
    part, waits = links.study.part, links.study.facts.waits
    if part.edges is None:
        return []
    key, producer = part.tasks.key(task), int(waits.producer[task]) if waits else -1
    before, after = part.edges.predecessors[task], part.edges.successors[task]
    return [
        ("Predecessors", links.some(before, f"Predecessors of {key}") or "none"),
        ("Last to finish", links.task(producer) if producer >= 0 and before.tolist() != [producer] else None),
        ("Successors", links.some(after, f"Successors of {key}") or "none"),
    ]


def _write_bound(links: Links, task: int) -> None:
    bounds, page = links.study.facts.bounds, links.page
    if bounds is None:
        return
    components, bound = bounds.components, Bound(int(bounds.bound[task]))
    source = components.source[task]
    page.heading(
        "Bound: ",
        bound.label,
        page.faint(" · estimated") if source.startswith("estimated") and bound is not Bound.UNKNOWN else "",
    )
    if bound is Bound.UNKNOWN:
        page.paragraph(page.faint(how_to_learn_bounds(links.study.part)))
    else:
        # Side by side, not stacked: pipes run in parallel, so the components can add up to more than the task.
        times_ns = components.seconds[task, :4] * 1e9
        scale_ns = max(float(times_ns.max()), int(links.study.part.tasks.busy_ns[task]), 1)
        page.bars(
            (swatch(BOUND_FILLS[which], Bound(which).label), [(BOUND_FILLS[which], ns / scale_ns)], units.duration(ns))
            for which, ns in enumerate(times_ns.tolist())
            if ns > 0
        )
    ratio = components.busiest_ratio[task]
    busiest = None if np.isnan(ratio) else f"{components.busiest_pipe[task]}, {units.percent(ratio)} busy"
    page.facts([("Busiest pipe", busiest), ("From", source)])


def _write_record(links: Links, task: int) -> None:
    kernels, records, page = links.study.part.kernels, links.study.facts.records, links.page
    if kernels is None:
        return
    ids = {
        "stream": kernels.stream,
        "task": kernels.task_id,
        "batch": records.batch_id,
        "sub-task": kernels.subtask,
        "model": kernels.model,
        "step": kernels.step,
        "device": kernels.device,
    }

    def time(column: Ints, meaning: str) -> Html | None:
        return None if column[task] == NO_TIME else join(units.duration(int(column[task])), " ", page.faint(meaning))

    page.heading("Record")
    page.facts(
        [
            ("Ids", ", ".join(f"{name} {column[task]}" for name, column in ids.items() if column[task] >= 0)),
            ("Blocks", int(kernels.block_count[task]) if kernels.block_count[task] > 0 else None),
            ("Wait", time(records.wait_ns, "since the device's previous task")),
            ("Stream gap", time(records.stream_gap_ns, "since its lane's previous task")),
            ("Inputs", _tensors(kernels.input_shapes[task], kernels.input_dtypes[task], kernels.input_formats[task])),
            (
                "Outputs",
                _tensors(kernels.output_shapes[task], kernels.output_dtypes[task], kernels.output_formats[task]),
            ),
            ("File's clock", f"{links.study.part.tasks.start_ns[task]} ns"),
        ]
    )


def _tensors(shapes: str, dtypes: str, formats: str) -> str:
    described = zip_longest(shapes.split(";"), dtypes.split(";"), formats.split(";"), fillvalue="")
    lines = [f"[{shape}] {dtype} {layout}".strip() for shape, dtype, layout in described] if shapes else []
    return "\n".join([*lines[:8], *([f"and {len(lines) - 8} more"] if len(lines) > 8 else [])])
