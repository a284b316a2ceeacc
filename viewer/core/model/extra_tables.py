"""Tables that only some captures have. To add one, write its dataclass and list it in SCHEMAS."""

from typing import Any, TypeVar

from viewer.core.model.arguments import Arguments
from viewer.core.model.communication import Communication
from viewer.core.model.compiler_hints import CompilerHints
from viewer.core.model.dump import Dump
from viewer.core.model.edge_origins import EdgeOrigins
from viewer.core.model.health_report import HealthReport
from viewer.core.model.inside import KernelInside
from viewer.core.model.kernel_code import CompiledKernels
from viewer.core.model.kernel_insides import (
    Blocks,
    CodeCounts,
    CountedWork,
    Instructions,
    MemoryPaths,
    RecordedRooflines,
)
from viewer.core.model.memory import Memory
from viewer.core.model.pass_dumps import PassDumps
from viewer.core.model.runtime import StatedWaits
from viewer.core.model.scheduling import Scheduling
from viewer.core.model.task_counters import TaskCounters

Table = TypeVar("Table")
SCHEMAS: dict[str, type] = {
    schema.__name__: schema
    for schema in (
        Arguments,
        Blocks,
        CodeCounts,
        Communication,
        CompiledKernels,
        CountedWork,
        CompilerHints,
        Dump,
        EdgeOrigins,
        HealthReport,
        Instructions,
        KernelInside,
        Memory,
        MemoryPaths,
        PassDumps,
        RecordedRooflines,
        Scheduling,
        StatedWaits,
        TaskCounters,
    )
}


class ExtraTables:
    """A part's optional tables, at most one of each schema."""

    def __init__(self, *tables: object) -> None:
        """A None is left out."""
        self.by_schema: dict[str, Any] = {type(table).__name__: table for table in tables if table is not None}
        if unlisted := self.by_schema.keys() - SCHEMAS.keys():
            raise TypeError(f"{unlisted.pop()} is not listed in SCHEMAS, so the cache could not read it back")

    def get(self, schema: type[Table]) -> Table | None:
        return self.by_schema.get(schema.__name__)
