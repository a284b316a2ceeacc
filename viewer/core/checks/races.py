"""Puts a race between two boxes into words."""

from viewer.core.checks.findings import Category, Conflict, Severity
from viewer.core.checks.rule import Outcome, RuleInput
from viewer.core.units import box_text


def add_race(given: RuleInput, outcome: Outcome, tensor: str, conflict: Conflict, remark: str = "") -> None:
    first, second = conflict.first, conflict.second
    where, label = f"{tensor}{box_text(*conflict.intersection)}", given.part.label
    if conflict.unit == "bytes":
        where = f"bytes {box_text(*conflict.intersection)} of {tensor}"
    if first.writes and second.writes:
        category, message = (
            Category.OVERLAP,
            f"{label(first.task)} and {label(second.task)} both write {where} in no fixed order",
        )
    else:
        writer, reader = (first, second) if first.writes else (second, first)
        category = Category.MISSING
        message = f"{label(reader.task)} reads {where} and {label(writer.task)} writes it, in no fixed order"
    tasks = first.task, second.task
    details = {"tensor": tensor, "func": given.func_of(first.task), "conflict": conflict}
    outcome.add(category, Severity.ERROR, message + remark, tasks, absent_edges=(tasks,), **details)
