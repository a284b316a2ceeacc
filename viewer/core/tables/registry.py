"""The list of all tables. The window's tabs and its Export menu keep this order."""

from viewer.core.tables.advice import ADVICE
from viewer.core.tables.buffers import BUFFERS
from viewer.core.tables.collectives import COLLECTIVES
from viewer.core.tables.dependencies import CRITICAL_PATH, EDGES
from viewer.core.tables.efficiency import EFFICIENCY
from viewer.core.tables.experts import EXPERTS
from viewer.core.tables.host import HOST
from viewer.core.tables.job_path import JOB_PATH
from viewer.core.tables.kernel import BLOCKS, INSTRUCTIONS
from viewer.core.tables.kernel_counters import MEMORY_PATHS, ROOFLINE, SOURCE_LINES
from viewer.core.tables.memory import MEMORY, MEMORY_AT_PEAK, MEMORY_BY_STEP
from viewer.core.tables.operations import OPERATIONS
from viewer.core.tables.operators import OPERATORS
from viewer.core.tables.passes import PASSES
from viewer.core.tables.problems import PROBLEMS
from viewer.core.tables.ranks import RANK_STEPS, RANKS
from viewer.core.tables.slices import SLICES
from viewer.core.tables.spec import JobTable, PartTable
from viewer.core.tables.stages import STAGES
from viewer.core.tables.steps import STEPS
from viewer.core.tables.structure import STRUCTURE
from viewer.core.tables.tasks import TASKS

_ALL: list[PartTable | JobTable] = [
    BLOCKS, MEMORY_PATHS, ROOFLINE, INSTRUCTIONS, SOURCE_LINES,
    STRUCTURE, OPERATORS, TASKS, SLICES, EDGES, CRITICAL_PATH, STEPS, EFFICIENCY, PROBLEMS,
    HOST, COLLECTIVES, RANKS, RANK_STEPS, JOB_PATH,
    STAGES, EXPERTS,
    MEMORY, MEMORY_AT_PEAK, MEMORY_BY_STEP, OPERATIONS, BUFFERS, PASSES, ADVICE,
]  # fmt: skip
TABLES = {table.name: table for table in _ALL}
KERNEL_TABLES = ("operations", "buffers", "passes")
"""The names of those that make sense inside a kernel."""
PART_TABLES = {table.name: table for table in _ALL if isinstance(table, PartTable)}
JOB_TABLES = {table.name: table for table in _ALL if isinstance(table, JobTable)}
