"""Notes on figures that cannot be true, or that rest on an inference, whatever format they came from."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from viewer.core import units
from viewer.core.analysis.analyses import Analyses
from viewer.core.model.health_report import HealthReport
from viewer.core.model.notes import Note, NoteKind


def notes_on_figures(analyses: Analyses, path: Path, from_reading: Sequence[Note]) -> tuple[Note, ...]:
    """A reader may have explained a fault better already."""
    explained = " ".join(note.what for note in from_reading)
    return tuple(Note(kind, str(path), what, count) for kind, what, count in _remarks(analyses, explained) if count)


def _remarks(analyses: Analyses, explained: str) -> Iterator[tuple[NoteKind, str, int]]:
    part, tasks = analyses.part, analyses.part.tasks
    if not len(tasks) and part.tables.get(HealthReport) is None and "no tasks" not in explained:
        yield NoteKind.MISSING, "it holds no tasks, so there are no figures", 1
    if tasks.span_ns is None:
        return
    if "negative" not in explained:
        yield NoteKind.SUSPECT, "a task starts at a negative time", int((tasks.is_timed & (tasks.start_ns < 0)).sum())
    span_ns, dependency = tasks.span_ns[1] - tasks.span_ns[0], analyses.dependency_floor
    floors = (
        ("dependency", dependency.floor_ns if dependency else 0, "tasks began before their predecessors had ended"),
        ("work", analyses.work_floor_ns or 0, "tasks overlap on one core, or there are more cores than were counted"),
    )
    for name, floor_ns, cause in floors:
        figures = f"the {name} floor, {units.duration(floor_ns)}, is above the span, {units.duration(span_ns)}"
        yield NoteKind.SUSPECT, f"{figures}, so it is no true floor: {cause}", int(floor_ns > span_ns)
    what = "batches overlap in time, so they were taken to run side by side; the dependency floor adds only the others"
    yield NoteKind.ASSUMED, what, int(analyses.batches.ran_side_by_side)
