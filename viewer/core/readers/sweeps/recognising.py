"""Tells tuner files by their content. Every command asks, so this stays cheap to import and to run."""

import re
from enum import Enum

from viewer.core.messages import N_
from viewer.core.model.sweep import DURATION, FIXED_FIELDS, TILE_FIELDS
from viewer.core.readers.tables.schema import Schema

KNOWN_EXTRAS = ("batch_count", "element_size", "group_count")
"""These change the problem, so they are found however their headers were retyped."""
MSTUNER = Schema(
    N_("an mstuner result"),
    {field: (field,) for field in (*FIXED_FIELDS, *TILE_FIELDS, *KNOWN_EXTRAS)},
    required=("case_id", DURATION, "description", "m", "n", "k"),
    keep_others=True,
)
CUTLASS = Schema(
    N_("a cutlass_profiler result for GEMM"),
    {"description": ("Operation",), DURATION: ("Runtime",), "operation": ("OperationKind",)}
    | {
        name: (name,)
        for name in ("Provider", "Disposition", "cta_m", "cta_n", "cta_k", "batch_count", "beta", *"mnkABCD")
    },
    required=("description", DURATION, "Provider", "Disposition", *"mnk"),
    keep_others=True,
)
_CASE_ID = re.compile(r"case.?id")
_LOG = re.compile(r"^[ \t]*(case_id : \d+\s+task_duration\(us\) : |Top 10:\s+case_id,)", re.MULTILINE)


class SweepFileKind(Enum):
    MSTUNER_CSV = "mstuner CSV"
    MSTUNER_LOG = "mstuner log"
    CUTLASS_CSV = "cutlass CSV"


def sweep_kind(head: str) -> SweepFileKind | None:
    """A header that lacks a column or two still counts, so that its reader can name them."""
    if re.match(r'\s*(\[\s*)?\{\s*"', head):  # JSON
        return None
    lowered = head.lower()
    if not (_CASE_ID.search(lowered) or "disposition" in lowered):  # a kernel table has most of the other columns
        return None
    if _LOG.search(head):
        return SweepFileKind.MSTUNER_LOG
    if MSTUNER.best_header(head):
        return SweepFileKind.MSTUNER_CSV
    return SweepFileKind.CUTLASS_CSV if CUTLASS.best_header(head) else None
