"""Tells tuner files by their content. Every command asks, so this stays cheap to import and to run."""

import re
from dataclasses import replace
from enum import Enum
from pathlib import Path

from viewer.core.messages import N_
from viewer.core.model.sweep import DURATION, FIXED_FIELDS, TILE_FIELDS
from viewer.core.model.trials import BASE_FOLDER, RUNNING_FILE, TRIAL_FIELDS, TRIALS_FILE
from viewer.core.readers.files import head
from viewer.core.readers.tables.schema import Schema
from viewer.core.storage.paths import exists, is_file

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
TRIALS = Schema(
    N_("the trials of a search"),
    {field: (field,) for field in TRIAL_FIELDS},
    required=("trial", "status", "time_ns"),
    keep_others=True,
    texts=("cause", "capture", "edits"),
)
_TRIALS_HEADER = replace(TRIALS, required=(*TRIALS.required, "cause", "origin", "simulated", "capture"))
"""Other tools' tables have a trial and a status too, so it takes most of the columns to be a search's."""
_CASE_ID = re.compile(r"case.?id")
_LOG = re.compile(r"^[ \t]*(case_id : \d+\s+task_duration\(us\) : |Top 10:\s+case_id,)", re.MULTILINE)


class SweepFileKind(Enum):
    MSTUNER_CSV = "mstuner CSV"
    MSTUNER_LOG = "mstuner log"
    CUTLASS_CSV = "cutlass CSV"
    TRIALS = "trials"


def sweep_kind(head: str) -> SweepFileKind | None:
    """A header that lacks a column or two still counts, so that its reader can name them."""
    if re.match(r'\s*(\[\s*)?\{\s*"', head):  # JSON
        return None
    lowered = head.lower()
    if "trial" in lowered and _TRIALS_HEADER.best_header(head):
        return SweepFileKind.TRIALS
    if not (_CASE_ID.search(lowered) or "disposition" in lowered):  # a kernel table has most of the other columns
        return None
    if _LOG.search(head):
        return SweepFileKind.MSTUNER_LOG
    if MSTUNER.best_header(head):
        return SweepFileKind.MSTUNER_CSV
    return SweepFileKind.CUTLASS_CSV if CUTLASS.best_header(head) else None


def trials_file_of(folder: Path) -> Path | None:
    """Its trials, if a search wrote this folder. An export that happens to lie in a folder does not make it one."""
    file = folder / TRIALS_FILE
    try:
        is_a_search = is_file(file) and any(exists(folder / name) for name in (RUNNING_FILE, BASE_FOLDER, "trials"))
    except OSError:
        return None  # the scan notes a folder that cannot be read
    return file if is_a_search and sweep_kind(head(file)) is SweepFileKind.TRIALS else None
