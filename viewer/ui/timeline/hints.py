"""The timeline's tooltips."""

import numpy as np
from PySide6.QtCore import QPointF

from viewer.core import units
from viewer.core.analysis.structure.titles import trail_title
from viewer.core.messages import _
from viewer.core.model.timeline import SliceFlag
from viewer.core.workspace.inside import kernels_of_task
from viewer.core.workspace.interval_tracks import IntervalTrack
from viewer.core.workspace.outline import Row
from viewer.core.workspace.shown_parts import ShownPart
from viewer.ui.timeline.frame import Frame


def hint_at(frame: Frame, point: QPointF, leads_inside: bool = False) -> str:
    row = frame.row_at(point.y())
    if row is None:
        return ""
    if point.x() < frame.axis.left_px:
        return description_of(frame, row)
    if (interval := frame.interval_at(row, point.x())) is not None and row.intervals is not None:
        return _interval_hint(frame.owner_of(row), row.intervals, interval)
    if row.counter:
        sample = int(np.searchsorted(row.counter.time_ns, frame.clock_of(row).axis.time_at(point.x()), "right")) - 1
        value = row.counter.value[sample] if sample >= 0 else np.nan
        reading = _("no sample") if np.isnan(value) else f"{value:,.6g} {row.counter.unit}"
        return f"{row.title}: {reading}".strip()
    hit = frame.slice_at(point)
    return _slice_hint(frame.shown_parts[hit[0]], hit[1], leads_inside) if hit else ""


def description_of(frame: Frame, row: Row) -> str:
    heading = frame.rows.heading_beside(row)
    lines = [row.title, row.summary, *((heading.title, heading.summary) if heading else ())]
    if row.intervals is not None:
        lines.append(row.intervals.meaning)
        if row.intervals.is_inferred and row.intervals.group is not None:
            lines.append(_("It is inferred from the kernels, as the trace has no markers for it."))
        elif row.intervals.is_inferred:
            lines.append(_("It is inferred, as the files do not record every dependency."))
    return "\n".join(filter(None, [*lines, frame.owner_of(row).title]))


def _interval_hint(shown: ShownPart, track: IntervalTrack, interval: int) -> str:
    if track.group is not None:
        return _group_hint(shown, int(track.group[interval]), track.is_inferred)
    start_ns, label = int(track.start_ns[interval]), track.label[interval]
    if track.is_path and track.is_wait[interval]:
        label = _("Waiting: {cause}").format(cause=label)
    unit = shown.analysed.part.time_unit
    length, start = unit.duration(int(track.end_ns[interval]) - start_ns), unit.instant(start_ns - shown.origin_ns)
    return "\n".join([label, _("{length} at {start}").format(length=length, start=start)])


def _group_hint(shown: ShownPart, group: int, is_inferred: bool) -> str:
    structure, times = shown.analysed.analyses.structure, shown.analysed.analyses.group_times
    assert structure is not None
    assert times is not None
    length = units.duration(int(times.time_ns[group]))
    start = units.instant(int(structure.start_ns[group]) - shown.origin_ns)
    shares = {
        _("Computing: {time}"): times.computing_ns,
        _("Communication: {time}"): times.communication_ns,
        _("Device idle: {time}"): times.idle_ns,
    }
    lines = [
        " · ".join([trail_title(structure, group), *[_("inferred")] * is_inferred]),
        _("{length} at {start}").format(length=length, start=start),
        *(text.format(time=units.duration(int(ns[group]))) for text, ns in shares.items() if ns[group]),
        *[_("It takes far longer than its peers.")] * (group in shown.analysed.slow_groups),
        _("Double-click to go inside"),
    ]
    return "\n".join(lines)


def _slice_hint(shown: ShownPart, row: int, leads_inside: bool) -> str:
    analysed, origin_ns = shown.analysed, shown.origin_ns
    slices, task = analysed.part.slices, int(analysed.part.slices.task[row])
    start_ns, flags = int(slices.start_ns[row]), int(slices.flags[row])
    unit, inside = analysed.part.time_unit, analysed.part.inside
    length = _("instant") if flags & SliceFlag.INSTANT else unit.duration(int(slices.end_ns[row]) - start_ns)
    when = _("{length} at {start}, unfinished") if flags & SliceFlag.UNFINISHED else _("{length} at {start}")
    lines = [analysed.part.title(task) if task >= 0 else slices.name[row]]
    if inside is None or inside.is_scheduled:
        when = _("{length} at {start}, estimated") if inside else when
        lines.append(when.format(length=length, start=unit.instant(start_ns - origin_ns)))
    if inside and (source := inside.kernel.statements.source[inside.statement[task]]):
        lines.append(source)
    if task >= 0:
        if (slack_ns := analysed.analyses.replay_slack_ns) is not None and slack_ns[task] >= 0:
            lines.append(_("Replay slack {time}").format(time=unit.duration(int(slack_ns[task]))))
        findings = (analysed.report.findings[place] for place in analysed.marks.findings_of_task[task][:3].tolist())
        lines += [f"{_(finding.category.label)}: {_(finding.message)}" for finding in findings]
        lines += [_("Double-click to go inside")] if leads_inside and kernels_of_task(analysed.part, task) else []
    return "\n".join(lines)
