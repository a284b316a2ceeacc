"""Everything that can be exported from one part, by name."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.blocks import block_table
from viewer.core.analysis.efficiency.rates import Givens
from viewer.core.analysis.efficiency_tables import shapes_of
from viewer.core.analysis.host_time import call_times, host_table
from viewer.core.analysis.hot_spots import hot_spots
from viewer.core.analysis.memory import allocations_table
from viewer.core.analysis.operators import operators_of, with_limiters
from viewer.core.analysis.scope import scope_of
from viewer.core.analysis.slice_table import slice_table
from viewer.core.analysis.task_table import edge_table, path_table, task_table
from viewer.core.cluster.one_rank import waits_by_task_ns
from viewer.core.errors import RefusalError
from viewer.core.export.graph_stats import graph_stats_document
from viewer.core.export.tables import write_table
from viewer.core.export.tuner import write_cases
from viewer.core.export.writer import Inputs, write_json
from viewer.core.messages import N_
from viewer.core.model.kernel_insides import Blocks, Instructions
from viewer.core.model.memory import Memory
from viewer.core.model.notes import Note, NoteKind
from viewer.core.pages.efficiency import device_sentence
from viewer.core.tuner.from_trace import sweep_of_part
from viewer.core.tuner.problems import notes_on_problems, problem_table, problems_of
from viewer.core.whatif.savings import SAVING_COLUMN, STEPS_IN_AN_EXPORT, savings_if_twice_as_fast
from viewer.core.workspace.job import cluster_around
from viewer.core.workspace.run import Run


def _operators(analyses: Analyses, _givens: Givens, path: Path, inputs: Inputs, run: Run | None = None) -> None:
    operators = operators_of(analyses, scope_of(analyses.part))
    waits_ns = waits_by_task_ns(analyses.part, cluster_around(run, analyses.part) if run else None)
    savings = savings_if_twice_as_fast(analyses, operators, STEPS_IN_AN_EXPORT, waits_ns)
    write_table(path, with_limiters(analyses, operators, operators.table.append_column(SAVING_COLUMN, savings)), inputs)


def _critical_path(analyses: Analyses, _givens: Givens, path: Path, inputs: Inputs) -> None:
    if analyses.legs is None:
        raise RefusalError(N_("it has no critical path, which needs timed tasks with dependencies or on streams"))
    write_table(path, path_table(analyses.part, analyses.legs, analyses.is_path_inferred), inputs)


def _host(analyses: Analyses, _givens: Givens, path: Path, inputs: Inputs) -> None:
    if not len(analyses.host_calls):
        raise RefusalError(N_("it records no host calls, which only a profile's JSON timeline or database has"))
    write_table(path, host_table(analyses.host_calls, call_times(analyses)).table, inputs)


def _memory(analyses: Analyses, _givens: Givens, path: Path, inputs: Inputs) -> None:
    if (memory := analyses.part.tables.get(Memory)) is None:
        raise RefusalError(N_("it records no memory; profile with profile_memory=True"))
    write_table(path, allocations_table(memory), inputs)


def _tuner_cases(analyses: Analyses, givens: Givens, path: Path, inputs: Inputs) -> tuple[Note, ...]:
    sweep = sweep_of_part(analyses.part, analyses.efficiency(givens).workloads)
    write_cases(path, sweep, inputs)
    return sweep.notes


def _problems(analyses: Analyses, givens: Givens, path: Path, inputs: Inputs) -> tuple[Note, ...]:
    part, efficiency = analyses.part, analyses.efficiency(givens)
    problems = problems_of(part, efficiency)
    write_table(path, problem_table(part, problems), inputs)
    return (*notes_on_problems(part, efficiency, problems), *(_on_the_device(analyses, givens) if problems else ()))


def _efficiency(analyses: Analyses, givens: Givens, path: Path, inputs: Inputs) -> tuple[Note, ...]:
    write_table(path, shapes_of(analyses, analyses.efficiency(givens), scope_of(analyses.part)).table, inputs)
    return _on_the_device(analyses, givens)


def _on_the_device(analyses: Analyses, givens: Givens) -> tuple[Note, ...]:
    what = device_sentence(analyses.efficiency(givens))
    return () if givens.device else (Note(NoteKind.ASSUMED, analyses.part.name, what),)


def _blocks(analyses: Analyses, _givens: Givens, path: Path, inputs: Inputs) -> None:
    if (blocks := analyses.part.tables.get(Blocks)) is None:
        raise RefusalError(N_("it records no blocks, which only `msprof op` on a board does"))
    write_table(path, block_table(analyses.part, blocks, np.arange(len(blocks.task))), inputs)


def _instructions(analyses: Analyses, _givens: Givens, path: Path, inputs: Inputs) -> None:
    if (instructions := analyses.part.tables.get(Instructions)) is None:
        raise RefusalError(N_("it records no instructions, which only `msprof op simulator` does"))
    write_table(path, hot_spots(analyses, instructions, scope_of(analyses.part), by_line=False).table, inputs)


Export = Callable[[Analyses, Givens, Path, Inputs], tuple[Note, ...] | None]
EXPORTS: dict[str, Export] = {
    "tasks": lambda analyses, givens, path, inputs: write_table(path, task_table(analyses, givens=givens), inputs),
    "slices": lambda analyses, _givens, path, inputs: write_table(path, slice_table(analyses.part), inputs),
    "operators": _operators,
    "edges": lambda analyses, _givens, path, inputs: write_table(path, edge_table(analyses.part), inputs),
    "graph-stats": lambda analyses, _givens, path, inputs: write_json(path, graph_stats_document(analyses), inputs),
    "tuner": _tuner_cases,
    "problems": _problems,
    "efficiency": _efficiency,
    "critical-path": _critical_path,
    "host": _host,
    "memory": _memory,
    "blocks": _blocks,
    "instructions": _instructions,
}
"""An export may return notes on what it could not fill in."""


def export_of(what: str, run: Run) -> Export:
    """For a part of this run. The operators' savings need its other ranks, which tell a wait from a transfer."""
    return partial(_operators, run=run) if what == "operators" else EXPORTS[what]
