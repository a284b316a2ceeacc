"""Finds slices and tasks by name, id, tensor or source line."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from viewer.core.analysis.lookup.touches import touching_tensors_named
from viewer.core.errors import NpuscopeError
from viewer.core.model.arrays import Flags, Ints, gather
from viewer.core.model.columns import Text
from viewer.core.model.part import Part
from viewer.core.model.program import Program

_INSTANCE = re.compile(r"(.+?) ?#(?:(\d{1,9}):)?(\d{1,9})(?:,? op(?:eration)? (\d{1,9}))?", re.IGNORECASE)
"""`heads #11`, with perhaps a batch before the number and an operation after it."""
_TITLE = re.compile(r".* \(([^()]+)\)")


@dataclass(frozen=True, eq=False)
class Matches:
    slice_mask: Flags
    task_mask: Flags
    slices: Ints
    """In start order."""
    untimed_tasks: Ints

    def __len__(self) -> int:
        return len(self.slices) + len(self.untimed_tasks)


def search(part: Part, text: str, as_regex: bool = False) -> Matches:
    """What matches, ignoring case. Names and types match in any part; ids, tensors and source lines only as a whole."""
    tasks, slices = part.tasks, part.slices
    # RE2 takes linear time. Python's engine can take for ever, and holds every thread while it does.
    kernel = pc.match_substring_regex if as_regex else pc.match_substring

    def matching(names: Sequence[str], pattern: str) -> Flags:
        try:
            found = kernel(pa.array(names, pa.string()), pattern, ignore_case=True)
        except pa.ArrowInvalid as error:
            raise NpuscopeError(str(error)) from error
        return np.asarray(found)

    def contains(column: Text) -> Flags:
        return matching(column.values, text)[column.ids]

    @cache
    def is_whole(name: str) -> bool:
        return bool(matching([name], f"^(?:{text})$")[0]) if as_regex else name.casefold() == text.casefold()

    task_mask = contains(tasks.name) | contains(tasks.op_type)
    task_mask |= touching_tensors_named(part, is_whole) | _identified(part, text.strip())
    slice_mask = contains(slices.name) | np.append(task_mask, False)[slices.task]
    rows = np.flatnonzero(slice_mask)
    rows = rows[np.argsort(slices.start_ns[rows], kind="stable")]
    return Matches(slice_mask, task_mask, rows, np.flatnonzero(task_mask & ~tasks.is_timed))


def tasks_called(part: Part, text: str) -> Flags:
    """The tasks that a text names, as a task or root instance is shown: `0-11-4`, `qk (0-11-4)`, `heads #11, op 4`."""
    tasks, calls = part.tasks, part.calls
    found = np.zeros(len(tasks), np.bool_)
    if inside := part.inside:  # the turns of a loop share their number
        found = inside.kernel.statements.ident[inside.statement].astype(str) == text
    elif (task := part.find_task(text)) is not None:
        found[task] = True
    elif (title := _TITLE.fullmatch(text)) and (task := part.find_task(title[1])) is not None:
        found[task] = part.title(task).casefold() == text.casefold()
    elif calls and (match := _INSTANCE.fullmatch(text)):
        root, batch, instance, operation = match.groups()
        found = calls.root_name.where(lambda name: name.casefold() == root.casefold())
        found &= calls.func_index(tasks.ident) == int(instance)
        if batch is not None:
            found &= tasks.batch == int(batch)
        if operation is not None:
            found &= calls.op_index(tasks.ident) == int(operation)
    return found


def _identified(part: Part, text: str) -> Flags:
    found, calls, program = tasks_called(part, text), part.calls, part.program
    if calls and re.fullmatch(r"[1-9]\d{0,19}", text) and int(text) < 1 << 64:
        found |= calls.leaf_hash.view(np.uint64) == np.uint64(text)
    if program and re.fullmatch(r".+:\d+", text):
        found |= _on_source_line(program, text)
    if (inside := part.inside) and re.fullmatch(r".+:\d+", text):
        found |= inside.kernel.statements.source.where(partial(_is_line, text))[inside.statement]
    return found


def _is_line(line: str, source: str) -> bool:
    return f"/{source}".replace("\\", "/").endswith(f"/{line.lstrip('/')}")


def _on_source_line(program: Program, line: str) -> Flags:
    """A task is on its call's line, and on those of the operators inside it."""
    is_that = partial(_is_line, line)
    leaves = [any(map(is_that, leaf.columns.source.values)) for leaf in program.leaves]
    calls = [is_that(call.source) or (call.leaf is not None and leaves[call.leaf]) for call in program.calls]
    return gather(np.array(calls, np.bool_), program.call_of_task, False)
