"""Builds tables part by part, and stacks them under `run` and `part` columns."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

import numpy as np
import pyarrow as pa

from viewer.core import units
from viewer.core.cluster.records import collective_tasks
from viewer.core.errors import InputError, NpuscopeError, RefusalError, as_message
from viewer.core.messages import N_, Message
from viewer.core.names import encodable
from viewer.core.progress import report
from viewer.core.query.runs import QueriedRun
from viewer.core.tables.columns import TEXT, Column
from viewer.core.tables.spec import JobTable, PartTable, Request, Rows, TableSpec

RUN = Column("run", Message("Run"), TEXT, Message("The run's name, as the window gives it"))
PART = Column("part", Message("Part"), TEXT, Message("The rank, device or performance model"))
_ONLY_SUMMARIES = N_("its ranks left only summaries, so it has no timeline")
_MOST_NAMED = 3


@dataclass(frozen=True)
class Origin:
    """A part that gave rows."""

    run_label: str
    run_key: str
    part: str
    has_timeline: bool = True


@dataclass(eq=False)
class Stack:
    """One table's rows from every part that has it."""

    spec: TableSpec
    pieces: list[pa.Table] = field(default_factory=list)
    columns: dict[str, Column] = field(default_factory=lambda: {RUN.key: RUN, PART.key: PART})
    applies: bool = False
    lacking: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """The runs or parts that lack it, by the reason."""

    def table(self) -> pa.Table:
        """A column that a part lacks is null in its rows."""
        plain = {field.name for piece in self.pieces for field in piece.schema if pa.types.is_string(field.type)}
        pieces = (
            piece.cast(pa.schema(f.with_type(pa.string()) if f.name in plain else f for f in piece.schema))
            for piece in self.pieces
        )
        return pa.concat_tables(pieces, promote_options="permissive")

    def gaps(self) -> list[Message]:
        return [
            Message(
                "{table} has no rows for {parts}: {cause}",
                table=self.spec.sql_name,
                parts=units.listed(names[:_MOST_NAMED], len(names)),
                cause=as_message(cause),
            )
            for cause, names in self.lacking.items()
        ]


class Gathered:
    """The wanted tables of all runs. Each part is visited once, and only the wanted columns outlive the visit."""

    def __init__(
        self,
        runs: Sequence[QueriedRun],
        specs: Iterable[TableSpec],
        keys: Collection[str] | None,
        *,
        is_for_listing: bool = False,
        most_slices: float = math.inf,
    ) -> None:
        """For a listing, no row is kept, and a large run's first part stands for all of them.

        Of a part with more than `most_slices`, no table is built, and every declared column is taken to be there.
        """
        self._most_slices = most_slices
        self.stacks = {spec.sql_name: Stack(spec) for spec in specs}
        self.origins: dict[tuple[str, str], Origin] = {}
        self.notes: list[Message] = []
        self._keys, self._is_for_listing, self._has_several_runs = keys, is_for_listing, len(runs) > 1
        failures = []
        for run in runs:
            try:
                communicates = self._add_parts(run)
                if communicates or run.run.plan.summarised or not is_for_listing:
                    self._add_job(run)
            except NpuscopeError as error:  # it is unreadable, or has no such part
                failures.append(error)
        if failures and len(failures) == len(runs):
            raise failures[0]
        self.notes += [Message("a run was left out: {cause}", cause=error.message) for error in failures]

    def _add_parts(self, run: QueriedRun) -> bool:
        """Returns whether a listing met any collective. Without one, it need not join the ranks."""
        stacks = [(stack, stack.spec) for stack in self.stacks.values() if isinstance(stack.spec, PartTable)]
        if not run.run.plan.parts:
            for stack, _spec in stacks:
                stack.lacking[_ONLY_SUMMARIES].append(run.label)
            return False
        communicates = False
        count = 1 if self._is_for_listing and not run.run.is_small else None
        for done, analysed in enumerate(islice(run.parts(), count) if stacks else ()):
            part, name = analysed.part, analysed.part.name
            communicates |= self._is_for_listing and part.kernels is not None and len(collective_tasks(part)) > 0
            cluster = partial(run.cluster_around, part)
            request = Request(
                analysed.analyses,
                run.hints,
                cluster,
                self._keys,
                is_interactive=self._is_for_listing,
                source=analysed.kernel_source,
            )
            for stack, spec in stacks:
                report(N_("Making the tables"), done / max(len(run.run.part_names), done + 1))
                applies = spec.applies(analysed.analyses)
                try:
                    if applies and len(part.slices) > self._most_slices:
                        stack.columns |= {column.key: column for column in spec.columns}
                    elif applies or not self._is_for_listing:
                        self._add(stack, run, spec.rows(request), name)
                except RefusalError as refusal:
                    stack.lacking[refusal.message].append(f"{run.label} · {name}" if self._has_several_runs else name)
                else:
                    stack.applies |= applies
            self.origins[run.label, name] = Origin(run.label, run.run.key, name)
        if stacks:
            self._note(run, (note.message for note in run.run.notes_so_far(run.only_part)))
        return communicates

    def _add_job(self, run: QueriedRun) -> None:
        stacks = [(stack, stack.spec) for stack in self.stacks.values() if isinstance(stack.spec, JobTable)]
        if not stacks:
            return
        try:
            cluster = run.cluster()
        except InputError as error:
            for stack, _spec in stacks:
                stack.lacking[error.cause].append(run.label)
            return
        names = [record.name for record in cluster.records]
        if run.only_part not in (None, *names):
            raise run.run.no_such_part(str(run.only_part))
        for stack, spec in stacks:
            self._add(stack, run, spec.rows(cluster, None if run.only_part is None else names.index(run.only_part)))
            stack.applies |= spec.applies_to_job(cluster)
        timelines = set(run.run.part_names)
        for name in names if run.only_part is None else [run.only_part]:
            self.origins[run.label, name] = Origin(run.label, run.run.key, name, name in timelines)
        self._note(run, (note.message_about(note.path) for note in cluster.notes))  # ranks name their files alike

    def _add(self, stack: Stack, run: QueriedRun, rows: Rows, part: str | None = None) -> None:
        """A job's table has a `part` column already."""
        table, keys = rows.table, self._keys
        cells = {RUN.key: _repeated(run.label, len(table))}
        cells[PART.key] = table[PART.key] if part is None else _repeated(part, len(table))
        for column in stack.spec.columns_of(rows):
            if column.key not in cells and (keys is None or column.key.lower() in keys):
                cells[column.key] = table[column.key]
                stack.columns.setdefault(column.key, column)
        if not self._is_for_listing:
            stack.pieces.append(pa.table(cells))
            self._note(run, (note.message for note in rows.notes))

    def _note(self, run: QueriedRun, notes: Iterable[Message]) -> None:
        for note in notes:
            self.notes.append(
                Message("{place}: {what}", place=run.label, what=note) if self._has_several_runs else note
            )


def _repeated(text: str, count: int) -> pa.Array:
    return pa.DictionaryArray.from_arrays(np.zeros(count, np.int32), [encodable(text)])
