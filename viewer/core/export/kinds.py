"""Everything that can be exported from one part, by name."""

from collections.abc import Callable
from pathlib import Path

from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.operators import operators_of
from viewer.core.analysis.scope import scope_of
from viewer.core.analysis.task_table import edge_table, task_table
from viewer.core.export.graph_stats import graph_stats_document
from viewer.core.export.tables import write_table
from viewer.core.export.tuner import write_cases
from viewer.core.export.writer import Inputs, write_json
from viewer.core.model.notes import Note
from viewer.core.tuner.from_trace import sweep_of_part


def _tuner_cases(analyses: Analyses, path: Path, inputs: Inputs) -> tuple[Note, ...]:
    sweep = sweep_of_part(analyses.part)
    write_cases(path, sweep, inputs)
    return sweep.notes


EXPORTS: dict[str, Callable[[Analyses, Path, Inputs], tuple[Note, ...] | None]] = {
    "tasks": lambda analyses, path, inputs: write_table(path, task_table(analyses), inputs),
    "operators": lambda analyses, path, inputs: write_table(
        path, operators_of(analyses, scope_of(analyses.part)).table, inputs
    ),
    "edges": lambda analyses, path, inputs: write_table(path, edge_table(analyses.part), inputs),
    "graph-stats": lambda analyses, path, inputs: write_json(path, graph_stats_document(analyses), inputs),
    "tuner": _tuner_cases,
}
"""An export may return notes on what it could not fill in."""
