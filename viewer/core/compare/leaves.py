"""Matches the tasks of two compiled programs. Leaf numbers change with every compilation, so they come last."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from pathlib import PureWindowsPath

import numpy as np

from viewer.core.analysis.arrow import number_by_first_use
from viewer.core.model.arrays import Ints
from viewer.core.model.columns import Text
from viewer.core.model.part import Part
from viewer.core.names import natural_key


@dataclass(frozen=True, eq=False)
class _Subgraph:
    """What is known of some alike tasks. Unknown is empty or 0."""

    is_base: bool
    type: str
    label: str
    source: str
    opcodes: frozenset[str]
    hash: int


@dataclass(frozen=True, eq=False)
class LeafMatch:
    base_rows: Text
    new_rows: Text
    by_number: int
    """How many rows nothing but the leaf's number could match."""


def match_leaves(base: Part, new: Part) -> LeafMatch:
    """Each way of matching gets the subgraphs that the ways before it left over."""
    (of_base, base_numbers), (of_new, new_numbers) = _subgraphs(base, is_base=True), _subgraphs(new, is_base=False)
    rows: dict[_Subgraph, str] = {}
    uses: Counter[str] = Counter()

    def add_row(group: list[_Subgraph], name: str) -> None:
        uses[name] += 1
        rows.update(dict.fromkeys(group, name if uses[name] == 1 else f"{name} [{uses[name]}]"))

    def match(key: Callable[[_Subgraph], Hashable], name: Callable[[list[_Subgraph]], str]) -> int:
        alike = _grouped([own for own in (*of_base, *of_new) if own not in rows], key)
        shared = [group for group in alike if len({own.is_base for own in group}) == 2]
        for group in shared:
            add_row(group, name(group))
        return len(shared)

    match(lambda own: own.label, lambda group: group[0].label)
    moved = _with_moved_lines([own for own in (*of_base, *of_new) if own not in rows])
    match(lambda own: own not in moved and own.source, lambda group: group[0].source)
    match(lambda own: own.opcodes, _name_by_types)
    match(lambda own: own.hash, _name_by_types)
    knows_more = base.program is not None and new.program is not None
    by_number = 0 if knows_more else match(lambda own: own.type, _name_by_types)
    left_over = [own for own in (*of_base, *of_new) if own not in rows]
    for group in _grouped(left_over, lambda own: (own.is_base, own.label or own.type)):
        add_row(group, group[0].label or group[0].type)
    base_rows, new_rows = (Text.of(rows[own] for own in side) for side in (of_base, of_new))
    return LeafMatch(base_rows.take(base_numbers), new_rows.take(new_numbers), by_number)


def _subgraphs(part: Part, is_base: bool) -> tuple[list[_Subgraph], Ints]:
    """The distinct ones, and each task's."""
    tasks, program = part.tasks, part.program
    call_of_task = program.call_of_task if program else np.zeros(len(tasks), np.int64)
    numbers, firsts = number_by_first_use(tasks.op_type.ids, tasks.name.ids, call_of_task)
    subgraphs = []
    for task in firsts.tolist():
        call, leaf = (program.call(task), program.leaf(task)) if program else (None, None)
        operators = [operator for operator in leaf.operators if operator.outputs] if leaf else []
        sources = [call.source if call else "", *(operator.source for operator in operators)]
        subgraphs.append(
            _Subgraph(
                is_base,
                type=tasks.op_type[task],
                label="" if tasks.name[task] == tasks.op_type[task] and not tasks.is_hub[task] else tasks.name[task],
                source=PureWindowsPath(next(filter(None, sources), "")).name,  # another checkout has other folders
                opcodes=frozenset(operator.opcode for operator in operators),
                hash=int(part.calls.leaf_hash[task]) if part.calls else 0,
            )
        )
    return subgraphs, numbers


def _with_moved_lines(subgraphs: Sequence[_Subgraph]) -> set[_Subgraph]:
    """Those whose operators the other side has, but not on their line: an edit further up has shifted the lines."""
    anywhere = {(own.is_base, own.opcodes) for own in subgraphs if own.opcodes}
    on_line = {(own.is_base, own.opcodes, own.source) for own in subgraphs}
    return {
        own
        for own in subgraphs
        if (not own.is_base, own.opcodes) in anywhere and (not own.is_base, own.opcodes, own.source) not in on_line
    }


def _grouped(subgraphs: Sequence[_Subgraph], key: Callable[[_Subgraph], Hashable]) -> list[list[_Subgraph]]:
    groups: dict[Hashable, list[_Subgraph]] = {}
    for own in filter(key, subgraphs):
        groups.setdefault(key(own), []).append(own)
    return list(groups.values())


def _name_by_types(group: list[_Subgraph]) -> str:
    """As the base calls them, and then the new run if it gives them other labels."""
    name = _first_of({own.label or own.type for own in group if own.is_base})
    new_labels = {own.label for own in group if own.label and not own.is_base}
    return f"{name} → {_first_of(new_labels)}" if new_labels else name


def _first_of(names: set[str]) -> str:
    first, *others = sorted(names, key=natural_key)
    return f"{first} +{len(others)}" if others else first
