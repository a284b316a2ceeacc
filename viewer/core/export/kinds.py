"""Everything that can be exported from one part, by name."""

from collections.abc import Callable
from pathlib import Path

from viewer.core.analysis.facts import Facts
from viewer.core.analysis.operators import operators_of
from viewer.core.analysis.scope import scope_of
from viewer.core.analysis.task_table import edge_table, task_table
from viewer.core.export.graph_stats import graph_stats_document
from viewer.core.export.tables import write_table
from viewer.core.export.tuner import write_cases
from viewer.core.export.writer import Inputs, write_json
from viewer.core.model.notes import Note
from viewer.core.tuner.from_trace import sweep_of_part


def _tuner_cases(facts: Facts, path: Path, inputs: Inputs) -> tuple[Note, ...]:
    sweep = sweep_of_part(facts.part)
    write_cases(path, sweep, inputs)
    return sweep.notes


EXPORTS: dict[str, Callable[[Facts, Path, Inputs], tuple[Note, ...] | None]] = {
    "tasks": lambda facts, path, inputs: write_table(path, task_table(facts), inputs),
    "operators": lambda facts, path, inputs: write_table(path, operators_of(facts, scope_of(facts.part)).table, inputs),
    "edges": lambda facts, path, inputs: write_table(path, edge_table(facts.part), inputs),
    "graph-stats": lambda facts, path, inputs: write_json(path, graph_stats_document(facts), inputs),
    "tuner": _tuner_cases,
}
"""An export may return notes on what it could not fill in."""
