"""What every analysis takes for granted about a part."""

from collections.abc import Iterator
from dataclasses import fields
from typing import Any

import numpy as np

from viewer.core.model.arrays import NONE, Ints
from viewer.core.model.columns import Ragged, Readings, Text
from viewer.core.model.part import Part


def first_flaw(part: Part) -> str | None:
    return next((flaw for flaw, is_absent in _conditions(part) if not is_absent), None)


def _conditions(part: Part) -> Iterator[tuple[str, bool]]:
    """Each flaw, and whether the part is free of it. A later one may rely on those before."""
    slices, tasks, links = part.slices, part.tasks, part.links
    yield "the slices' columns differ in length", _has_rows(slices, len(slices))
    for table in (tasks, part.traits, part.kernels, part.components, part.calls):
        yield f"{type(table).__name__} lacks a row per task", table is None or _has_rows(table, len(tasks))
    yield "a slice is on no lane", _within(slices.lane, 0, len(part.lanes))
    yield "a slice names no task", _within(slices.task, NONE, len(tasks))
    yield "a task names no slice", _within(tasks.first_slice, NONE, len(slices))
    yield "a link ends on no slice", _within(links.source, 0, len(slices)) and _within(links.target, 0, len(slices))
    if part.edges:
        has_list_per_task = len(part.edges.successors) == len(tasks)
        yield "an edge ends on no task", has_list_per_task and _within(part.edges.target, 0, len(tasks))
    yield "a slice ends before it starts", bool((slices.end_ns >= slices.start_ns).all())
    yield "the slices are out of order", _is_sorted(slices.lane, slices.depth, slices.start_ns)
    yield "the tasks are out of order", _is_sorted(tasks.batch, tasks.ident)
    yield "a counter's samples are out of order", all(_is_sorted(counter.time_ns) for counter in part.counters)


def _has_rows(table: Any, count: int) -> bool:
    columns = (getattr(table, field.name) for field in fields(table))
    return all(len(column) == count for column in columns if isinstance(column, np.ndarray | Text | Ragged | Readings))


def _within(values: Ints, least: int, stop: int) -> bool:
    return not len(values) or bool(least <= values.min() and values.max() < stop)


def _is_sorted(*columns: Ints) -> bool:
    """By the first column, then among equals by the second, and so on."""
    in_order = np.True_
    for column in reversed(columns):
        in_order = (column[1:] > column[:-1]) | ((column[1:] == column[:-1]) & in_order)
    return bool(in_order.all())
