"""Puts a race between two boxes into words."""

from viewer.core.checks.findings import Category, Conflict, Severity
from viewer.core.checks.rule import Outcome, RuleInput
from viewer.core.messages import Message
from viewer.core.units import box_text


def race_in_words(given: RuleInput, tensor: str, conflict: Conflict) -> Message:
    first, second, label = conflict.first, conflict.second, given.part.label
    box = box_text(*conflict.intersection)
    where = Message("bytes {box} of {tensor}", box=box, tensor=tensor) if conflict.unit == "bytes" else f"{tensor}{box}"
    if first.writes and second.writes:
        return Message(
            "{one} and {other} both write {where} in no fixed order",
            one=label(first.task),
            other=label(second.task),
            where=where,
        )
    writer, reader = (first, second) if first.writes else (second, first)
    return Message(
        "{reader} reads {where} and {writer} writes it, in no fixed order",
        reader=label(reader.task),
        writer=label(writer.task),
        where=where,
    )


def add_race(given: RuleInput, outcome: Outcome, tensor: str, conflict: Conflict, message: Message) -> None:
    first, second = conflict.first, conflict.second
    category = Category.OVERLAP if first.writes and second.writes else Category.MISSING
    tasks = first.task, second.task
    details = {"tensor": tensor, "func": given.func_of(first.task), "conflict": conflict}
    outcome.add(category, Severity.ERROR, message, tasks, absent_edges=(tasks,), **details)
