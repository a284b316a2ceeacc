"""Tells tuner files by their content. Every command asks, so this stays cheap to import and to run."""

import re
from enum import Enum
from pathlib import Path

from viewer.core.errors import InputError
from viewer.core.readers.files import HEAD_BYTES, files_under, head, opened
from viewer.core.readers.tables.schema import Schema
from viewer.core.tuner.sweep import DURATION, FIXED_FIELDS, TILE_FIELDS

KNOWN_EXTRAS = ("batch_count", "element_size", "group_count")
"""These change the problem, so they are found however their headers were retyped."""
MSTUNER = Schema(
    "an mstuner result",
    {field: (field,) for field in (*FIXED_FIELDS, *TILE_FIELDS, *KNOWN_EXTRAS)},
    required=("case_id", DURATION, "description", "m", "n", "k"),
    keep_others=True,
)
CUTLASS = Schema(
    "a cutlass_profiler result for GEMM",
    {"description": ("Operation",), DURATION: ("Runtime",), "operation": ("OperationKind",)}
    | {name: (name,) for name in ("Provider", "Disposition", "cta_m", "cta_n", "cta_k", "batch_count", *"mnkABC")},
    required=("description", DURATION, "Provider", "Disposition", *"mnk"),
    keep_others=True,
)
_FOLDER_DEPTH = 2
_TELLTALE = re.compile(rb"case.?id|disposition")
_LOG = re.compile(r"^[ \t]*(case_id : \d+\s+task_duration\(us\) : |Top 10:\s+case_id,)", re.MULTILINE)


class Layout(Enum):
    MSTUNER_CSV = "mstuner CSV"
    MSTUNER_LOG = "mstuner log"
    CUTLASS_CSV = "cutlass CSV"


def layout_of(path: Path) -> Layout | None:
    """A header that lacks a column or two still counts, so that its reader can name them."""
    if not _may_be_sweep(path):
        return None
    text = head(path)
    if re.match(r'\s*(\[\s*)?\{\s*"', text):  # JSON
        return None
    if _LOG.search(text):
        return Layout.MSTUNER_LOG
    if MSTUNER.best_header(text):
        return Layout.MSTUNER_CSV
    return Layout.CUTLASS_CSV if CUTLASS.best_header(text) else None


def sweep_files_in(folder: Path) -> list[Path]:
    return [path for path in files_under(folder, _FOLDER_DEPTH) if layout_of(path)]


def _may_be_sweep(path: Path) -> bool:
    """Spares other files the search for their encoding and their header."""
    try:
        with opened(path) as file:
            start = file.read(HEAD_BYTES)
    except InputError:
        return False
    if start.startswith(b"\x1f\x8b"):
        start = head(path).encode()
    return bool(_TELLTALE.search(start.replace(b"\0", b"").lower()))
