"""Everything that can be exported from one part, by name."""

from collections.abc import Callable
from pathlib import Path

from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.host_time import call_times, host_table
from viewer.core.analysis.memory import allocations_table
from viewer.core.analysis.operators import operators_of
from viewer.core.analysis.scope import scope_of
from viewer.core.analysis.task_table import edge_table, path_table, task_table
from viewer.core.errors import RefusalError
from viewer.core.export.graph_stats import graph_stats_document
from viewer.core.export.tables import write_table
from viewer.core.export.tuner import write_cases
from viewer.core.export.writer import Inputs, write_json
from viewer.core.model.memory import Memory
from viewer.core.model.notes import Note
from viewer.core.tuner.from_trace import sweep_of_part
from viewer.core.whatif.savings import SAVING_COLUMN, STEPS_IN_AN_EXPORT, savings_if_twice_as_fast


def _operators(analyses: Analyses, path: Path, inputs: Inputs) -> None:
    operators = operators_of(analyses, scope_of(analyses.part))
    savings = savings_if_twice_as_fast(analyses, operators, STEPS_IN_AN_EXPORT)
    write_table(path, operators.table.append_column(SAVING_COLUMN, savings), inputs)


def _critical_path(analyses: Analyses, path: Path, inputs: Inputs) -> None:
    if analyses.legs is None:
        raise RefusalError("it has no critical path, which needs timed tasks with dependencies or on streams")
    write_table(path, path_table(analyses.part, analyses.legs), inputs)


def _host(analyses: Analyses, path: Path, inputs: Inputs) -> None:
    if not len(analyses.host_calls):
        raise RefusalError("it records no host calls, which only a profile's JSON timeline or database has")
    write_table(path, host_table(analyses.host_calls, call_times(analyses)).table, inputs)


def _memory(analyses: Analyses, path: Path, inputs: Inputs) -> None:
    if (memory := analyses.part.tables.get(Memory)) is None:
        raise RefusalError("it records no memory; profile with profile_memory=True")
    write_table(path, allocations_table(memory), inputs)


def _tuner_cases(analyses: Analyses, path: Path, inputs: Inputs) -> tuple[Note, ...]:
    sweep = sweep_of_part(analyses.part)
    write_cases(path, sweep, inputs)
    return sweep.notes


EXPORTS: dict[str, Callable[[Analyses, Path, Inputs], tuple[Note, ...] | None]] = {
    "tasks": lambda analyses, path, inputs: write_table(path, task_table(analyses), inputs),
    "operators": _operators,
    "edges": lambda analyses, path, inputs: write_table(path, edge_table(analyses.part), inputs),
    "graph-stats": lambda analyses, path, inputs: write_json(path, graph_stats_document(analyses), inputs),
    "tuner": _tuner_cases,
    "critical-path": _critical_path,
    "host": _host,
    "memory": _memory,
}
"""An export may return notes on what it could not fill in."""
