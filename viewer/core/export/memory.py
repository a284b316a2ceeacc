"""A part's peak memory, as `summary --json` and `compare --json` print it."""

from viewer.core.analysis.breakdown.memory import peak_in
from viewer.core.model.part import Part


def memory_document(part: Part) -> dict[str, int] | None:
    peak = peak_in(part)
    return {"peak_allocated_bytes": peak.allocated_bytes, "peak_reserved_bytes": peak.reserved_bytes} if peak else None
