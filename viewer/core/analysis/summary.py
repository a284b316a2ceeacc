"""The overview of one part, as the plain data that `summary --json` prints."""

from typing import Any

from viewer.core.analysis.facts import Facts
from viewer.core.analysis.overlap import overlap_of
from viewer.core.analysis.scope import scope_of
from viewer.core.model.trace import Trace

_OVERLAP_KEYS = ("computing_ns", "communication_ns", "communication_not_overlapped_ns", "free_ns")


def summary_of(trace: Trace, facts: Facts) -> dict[str, Any]:
    part, scope = facts.part, scope_of(facts.part)
    span, overlap, floor = part.tasks.span_ns, overlap_of(part), facts.dependency_floor
    breakdown = facts.bounds.breakdown(scope.work, scope.time_ns) if facts.bounds else {}
    floors = {"dependency_ns": floor.floor_ns if floor else None, "work_ns": facts.work_floor_ns}
    return {
        "format": trace.format,
        "parts": trace.part_names,
        "part": part.name,
        "slices": int(part.slices.is_span.sum()),
        "tasks": len(part.tasks),
        "edges": len(part.edges or ()),
        "start_ns": span[0] if span else None,
        "span_ns": span[1] - span[0] if span else None,
        "task_time_ns": int(part.tasks.busy_ns.sum()) if span else None,
        "bounds": {bound.key: {"tasks": count, "time_ns": ns} for bound, (count, ns) in breakdown.items()} or None,
        "overlap": {key: getattr(overlap, key) for key in _OVERLAP_KEYS} if overlap else None,
        "floors": floors if floor or facts.core_loads else None,
        "notes": [{"kind": str(note.kind), "count": note.count, "message": note.message} for note in trace.notes],
    }
