"""What declares a table, what it is asked with, and what it answers."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa

from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.efficiency.rates import NO_HINTS, Efficiency, UserHints
from viewer.core.analysis.scope import Scope, scope_of
from viewer.core.analysis.tiling.kernel_source import KernelSource
from viewer.core.cluster.cluster import Cluster
from viewer.core.errors import RefusalError
from viewer.core.model.arrays import Flags, Ints
from viewer.core.model.columns import Ragged
from viewer.core.model.notes import Note
from viewer.core.model.part import Part
from viewer.core.tables.columns import Column
from viewer.core.workspace.run import listed_names


@dataclass(frozen=True, eq=False)
class Request:
    """The part that a table is wanted of, and what narrows it. By default nothing does."""

    analyses: Analyses
    hints: UserHints = NO_HINTS
    cluster: Callable[[], Cluster | None] = lambda: None
    """The part's job. Only the tables that need the other ranks call it."""
    keys: Collection[str] | None = None
    """The columns that will be read. A table may leave out others that are slow to work out."""
    within: Scope | None = None
    matching_slices: Flags | None = None
    grouping: str = ""
    moment_ns: int | None = None
    """For a table of what held at one time."""
    is_interactive: bool = False
    """Someone is watching, so what would take very long stays unknown."""
    source: Callable[[], KernelSource] = KernelSource

    @property
    def part(self) -> Part:
        return self.analyses.part

    @cached_property
    def scope(self) -> Scope:
        return self.within or scope_of(self.part)

    @cached_property
    def efficiency(self) -> Efficiency:
        return self.analyses.efficiency(self.hints)

    def wants(self, *keys: str) -> bool:
        return self.keys is None or any(key in self.keys for key in keys)


@dataclass(frozen=True, eq=False)
class Rows:
    """A table's contents, and what each row leads to: tasks, a task or a slice, or else a stretch of time."""

    table: pa.Table
    task: Ints | None = None
    slice: Ints | None = None
    """Either may be NONE in a row that has a stretch."""
    tasks: Ragged | None = None
    gap: Ints | None = None
    """When the idle time before each row's slice began and ended, if the row is about that."""
    stretch: Ints | None = None
    """Each row's begin and end, on the part's clock."""
    columns: Sequence[Column] = ()
    """Those that come from the input, such as a ratio for each pipe."""
    redundant: Collection[str] = ()
    """The keys of columns that add nothing for this input, and are not shown."""
    notes: Sequence[Note] = ()
    """On what was assumed, or could not be filled in."""

    def having(self, task: int) -> list[int]:
        """The rows that lead to the task."""
        if self.tasks is not None:
            places = np.flatnonzero(self.tasks.values == task)
            return [int(row) - 1 for row in np.searchsorted(self.tasks.offsets, places, "right")]
        return [] if self.task is None else np.flatnonzero(self.task == task).tolist()


@dataclass(frozen=True, kw_only=True)
class TableSpec:
    name: str
    """As `npuscope export` takes it."""
    title: str
    about: str
    """What a row is, and their order."""
    remark: str = ""
    """Whatever else a reader must know, such as the columns that come from the input."""
    columns: Sequence[Column]
    """An input may lack some of them."""
    shown: str = ""
    """The keys of the columns that people are shown, in order. By default all of them."""
    applies: Callable[[Analyses], bool] = lambda _analyses: True
    """Whether it has anything to say of a part."""
    has_tab: bool = False

    @property
    def sql_name(self) -> str:
        return self.name.replace("-", "_")

    def columns_of(self, rows: Rows) -> list[Column]:
        """One for each column of `rows.table`."""
        declared = {column.key: column for column in (*self.columns, *rows.columns)}
        return [declared[key] for key in rows.table.column_names]

    def shown_columns(self, rows: Rows) -> list[Column]:
        present = {column.key: column for column in self.columns_of(rows) if column.key not in rows.redundant}
        keys = [*self.shown.split(), *(column.key for column in rows.columns)] if self.shown else present
        return [present[key] for key in dict.fromkeys(keys) if key in present]


@dataclass(frozen=True, kw_only=True)
class PartTable(TableSpec):
    """A table of one rank, device or performance model."""

    build: Callable[[Request], Rows]
    otherwise: str = ""
    """Why a part that it does not apply to is refused. Without this, such a part gets the table all the same."""
    groupings: Mapping[str, str] = field(default_factory=dict)
    """The titles of the values that `Request.grouping` may have. The first value is the empty one."""

    def rows(self, request: Request) -> Rows:
        if self.otherwise and not self.applies(request.analyses):
            raise RefusalError(self.otherwise)
        return self.build(request)


@dataclass(frozen=True, kw_only=True)
class JobTable(TableSpec):
    """A table across a job's ranks, which begins with a `part` column. It needs no timeline in memory."""

    rows: Callable[[Cluster, int | None], Rows]
    """Of every member, or of one."""
    applies_to_job: Callable[[Cluster], bool] = lambda _cluster: True
    """Any other job has no rows."""

    def rows_of_part(self, cluster: Cluster, part: str | None) -> Rows:
        member = None if part is None else cluster.member_named(part)
        if part is not None and member is None:
            names = listed_names([record.name for record in cluster.records])
            raise RefusalError(f"no part is named {part!r}; it has {names}")
        return self.rows(cluster, member)
