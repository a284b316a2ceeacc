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
        alike = _grouped([leaf for leaf in (*of_base, *of_new) if leaf not in rows], key)
        shared = [group for group in alike if len({leaf.is_base for leaf in group}) == 2]
        for group in shared:
            add_row(group, name(group))
        return len(shared)

    match(lambda leaf: leaf.label, lambda group: group[0].label)
    moved = _with_moved_lines([leaf for leaf in (*of_base, *of_new) if leaf not in rows])
    match(lambda leaf: leaf not in moved and leaf.source, lambda group: group[0].source)
    match(lambda leaf: leaf.opcodes, _name_by_types)
    match(lambda leaf: leaf.hash, _name_by_types)
    knows_more = base.program is not None and new.program is not None
    by_number = 0 if knows_more else match(lambda leaf: leaf.type, _name_by_types)
    left_over = [leaf for leaf in (*of_base, *of_new) if leaf not in rows]
    for group in _grouped(left_over, lambda leaf: (leaf.is_base, leaf.label or leaf.type)):
        add_row(group, group[0].label or group[0].type)
    base_rows, new_rows = (Text.of(rows[leaf] for leaf in side) for side in (of_base, of_new))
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
    anywhere = {(leaf.is_base, leaf.opcodes) for leaf in subgraphs if leaf.opcodes}
    on_line = {(leaf.is_base, leaf.opcodes, leaf.source) for leaf in subgraphs}
    return {
        leaf
        for leaf in subgraphs
        if (not leaf.is_base, leaf.opcodes) in anywhere and (not leaf.is_base, leaf.opcodes, leaf.source) not in on_line
    }


def _grouped(subgraphs: Sequence[_Subgraph], key: Callable[[_Subgraph], Hashable]) -> list[list[_Subgraph]]:
    groups: dict[Hashable, list[_Subgraph]] = {}
    for leaf in filter(key, subgraphs):
        groups.setdefault(key(leaf), []).append(leaf)
    return list(groups.values())


def _name_by_types(group: list[_Subgraph]) -> str:
    """As the base calls them, and then the new run if it gives them other labels."""
    name = _first_of({leaf.label or leaf.type for leaf in group if leaf.is_base})
    new_labels = {leaf.label for leaf in group if leaf.label and not leaf.is_base}
    return f"{name} → {_first_of(new_labels)}" if new_labels else name


def _first_of(names: set[str]) -> str:
    first, *others = sorted(names, key=natural_key)
    return f"{first} +{len(others)}" if others else first
