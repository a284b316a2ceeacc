"""Everything that can be exported from one part, by name: its tables, and two files in other tools' layouts."""

from collections.abc import Sequence
from pathlib import Path

from viewer.core.export.graph_stats import graph_stats_document
from viewer.core.export.tables import write_table
from viewer.core.export.tuner import write_cases
from viewer.core.export.writer import Inputs, write_json
from viewer.core.model.notes import Note
from viewer.core.tables.registry import PART_TABLES
from viewer.core.tables.spec import Request
from viewer.core.tuner.from_trace import sweep_of_part

GRAPH_STATS, TUNER_CASES = "graph-stats", "tuner"


def export_part(what: str, request: Request, path: Path, inputs: Inputs) -> Sequence[Note]:
    """Returns notes on what it could not fill in."""
    if what == GRAPH_STATS:
        write_json(path, graph_stats_document(request.analyses), inputs)
        return ()
    if what == TUNER_CASES:
        sweep = sweep_of_part(request.part, request.efficiency.workloads)
        write_cases(path, sweep, inputs)
        return sweep.notes
    rows = PART_TABLES[what].rows(request)
    write_table(path, rows.table, inputs)
    return rows.notes
