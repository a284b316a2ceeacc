"""The timeline's tooltips."""

import numpy as np
from PySide6.QtCore import QPointF

from viewer.core import units
from viewer.core.model.timeline import SliceFlag
from viewer.core.study import PartStudy
from viewer.ui.timeline.frame import Frame


def hint_at(frame: Frame, point: QPointF) -> str:
    row = frame.row_at(point.y())
    if row is None:
        return ""
    if point.x() < frame.axis.left_px:
        return row.title
    if row.counter:
        sample = int(np.searchsorted(row.counter.time_ns, frame.axis.time_at(point.x()), "right")) - 1
        value = row.counter.value[sample] if sample >= 0 else np.nan
        return f"{row.title}: {'no sample' if np.isnan(value) else f'{value:,.6g}'}"
    hit = frame.slice_at(point)
    return _slice_hint(frame.study.parts[hit[0]], hit[1], frame.study.home_ns[0]) if hit else ""


def _slice_hint(study: PartStudy, row: int, origin_ns: int) -> str:
    slices, task = study.part.slices, int(study.part.slices.task[row])
    start_ns, flags = int(slices.start_ns[row]), int(slices.flags[row])
    length = "instant" if flags & SliceFlag.INSTANT else units.duration(int(slices.end_ns[row]) - start_ns)
    unfinished = ", unfinished" if flags & SliceFlag.UNFINISHED else ""
    lines = [study.part.tasks.title(task) if task >= 0 else slices.name[row]]
    lines.append(f"{length} at {units.instant(start_ns - origin_ns)}{unfinished}")
    if task >= 0:
        if floor := study.facts.dependency_floor:
            lines.append(f"Slack {units.duration(int(floor.slack_ns[task]))}")
        findings = (study.report.findings[place] for place in study.findings_of_task[task][:3].tolist())
        lines += [f"{finding.category.label}: {finding.message}" for finding in findings]
    return "\n".join(lines)
