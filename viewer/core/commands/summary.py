"""`summary`: one part's main figures."""

from functools import partial
from typing import Any

from viewer.core.analysis.device.overlap import Overlap, overlap_of
from viewer.core.analysis.kernels.limiters import Limit, LimitedTasks
from viewer.core.commands.result import Result
from viewer.core.export.memory import memory_document
from viewer.core.export.structure import structure_document
from viewer.core.pages.diagnosis import Diagnosis
from viewer.core.pages.headline import verdict_text
from viewer.core.pages.summary import summary_page
from viewer.core.workspace.trace import Trace


def run_summary(trace: Trace, part: str | None) -> Result:
    diagnosis = Diagnosis(trace.analysed(part))
    return Result(
        partial(_document, trace, diagnosis, with_other_parts_notes=part is None),
        partial(summary_page, diagnosis, f"{trace.path} ({trace.format})"),
    )


def _document(trace: Trace, diagnosis: Diagnosis, *, with_other_parts_notes: bool) -> dict[str, Any]:
    analysed, part, analyses, scope = diagnosis.analysed, diagnosis.part, diagnosis.analyses, diagnosis.scope
    notes = trace.run.notes_so_far(None if with_other_parts_notes else part.name) + analysed.notes_on_figures
    span, overlap, floor = part.tasks.span_ns, overlap_of(part), analyses.dependency_floor
    breakdown = analyses.bounds.breakdown(scope.work, scope.time_ns) if analyses.bounds else {}
    limiters = analyses.limiters.breakdown(scope.work, scope.time_ns) if analyses.limiters else []
    floors = {"dependency_ns": floor.floor_ns if floor else None, "work_ns": analyses.work_floor_ns}
    spent_ns = {portion.spent.name.lower(): portion.time_ns for portion in diagnosis.verdict.division.portions}
    return {
        "format": trace.format,
        "parts": trace.part_names,
        "part": part.name,
        "slices": int(part.slices.is_span.sum()),
        "tasks": len(part.tasks),
        "edges": len(part.edges or ()),
        "start_ns": span[0] if span else None,
        "span_ns": span[1] - span[0] if span else None,
        "task_time_ns": int(part.tasks.busy_ns.sum()) if scope.work.any() else None,
        "bounds": {bound.key: {"tasks": count, "time_ns": ns} for bound, (count, ns) in breakdown.items()} or None,
        "overlap": _overlap_document(overlap) if overlap else None,
        "floors": floors if floor or analyses.core_loads else None,
        "notes": [{"kind": str(note.kind), "count": note.count, "message": note.message} for note in notes],
        "verdict": str(verdict_text(diagnosis)) or None,
        "time_spent_ns": spent_ns or None,
        "simulated": part.capture.is_simulated,
        "memory": memory_document(part),
        "limiters": [_limiter_document(limiter) for limiter in limiters] or None,
        **structure_document(analyses, diagnosis.mfu),
    }


def _limiter_document(limited: LimitedTasks) -> dict[str, Any]:
    return {
        "limiter": limited.pipes[0] if limited.limit is Limit.PIPE else limited.limit.name.lower(),
        "pipes": list(limited.pipes),
        "ratio": round(limited.ratio, 3),
        "tasks": len(limited.tasks),
        "time_ns": limited.time_ns,
    }


def _overlap_document(overlap: Overlap) -> dict[str, int]:
    return {
        "computing_ns": overlap.computing_ns,
        "communication_ns": overlap.communication_ns,
        "communication_not_overlapped_ns": overlap.communication_not_overlapped_ns,
        "free_ns": overlap.free_ns,
    }
