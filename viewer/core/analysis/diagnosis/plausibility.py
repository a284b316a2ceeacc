"""Notes on figures that cannot be true, or that rest on an inference, whatever format they came from."""

from collections.abc import Iterator
from pathlib import Path

from viewer.core import units
from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.diagnosis.idle_device import empty_graph_launches
from viewer.core.messages import N_, Message
from viewer.core.model.health_report import HealthReport
from viewer.core.model.notes import Note, NoteKind
from viewer.core.model.pass_dumps import PassDumps


def notes_on_figures(analyses: Analyses, path: Path) -> tuple[Note, ...]:
    return tuple(Note(kind, str(path), what, count) for kind, what, count in _remarks(analyses) if count)


def _remarks(analyses: Analyses) -> Iterator[tuple[NoteKind, str, int]]:
    part, tasks = analyses.part, analyses.part.tasks
    is_profile = part.kernels is not None  # its reader says why it is empty, and how to capture more
    if not len(tasks) and not is_profile and not (part.tables.get(HealthReport) or part.tables.get(PassDumps)):
        yield NoteKind.MISSING, Message("it holds no tasks, so there are no figures"), 1
    if tasks.span_ns is None:
        return
    what = N_("a graph was launched, but none of its kernels was recorded, so the device looks idle while it ran")
    yield NoteKind.MISSING, what, len(empty_graph_launches(analyses)) if is_profile else 0
    span_ns, dependency = tasks.span_ns[1] - tasks.span_ns[0], analyses.dependency_floor
    floors = {
        N_(
            "the dependency floor, {floor}, is above the span, {span}, so it is no true floor: "
            "tasks began before their predecessors had ended"
        ): dependency.floor_ns if dependency else 0,
        N_(
            "the work floor, {floor}, is above the span, {span}, so it is no true floor: "
            "tasks overlap on one core, or there are more cores than were counted"
        ): analyses.work_floor_ns or 0,
    }
    for template, floor_ns in floors.items():
        figures = Message(template, floor=units.duration(floor_ns), span=units.duration(span_ns))
        yield NoteKind.SUSPECT, figures, int(floor_ns > span_ns)
    what = Message(
        "batches overlap in time, so they were taken to run side by side; the dependency floor adds only the others"
    )
    yield NoteKind.ASSUMED, what, int(analyses.batches.ran_side_by_side)
