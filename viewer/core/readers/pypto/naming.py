"""Names for tasks, their subgraphs and their roots, from whichever files know them."""

import re

import numpy as np

from viewer.core.model.arrays import NONE, Ints, find, gather, max_by, number_rows
from viewer.core.model.columns import Text
from viewer.core.model.dump import Dump
from viewer.core.model.program import Leaf, Program
from viewer.core.readers.cores import HUB
from viewer.core.readers.pypto.program_json import short_name
from viewer.core.readers.pypto.topology import Topology

_UNNAMED_ROOT = "root"


def root_names(topology: Topology, program: Program | None, dump: Dump | None) -> Text:
    numbers, firsts = number_rows(topology.root_hash, topology.root_index)
    names = [f"root {index}" if index >= 0 else _UNNAMED_ROOT for index in topology.root_index[firsts].tolist()]
    if topology.root_hash.any() and (topology.root_index == NONE).all():
        names = [f"root {number}" for number in range(len(firsts))]
    if dump and dump.declared:
        for number, row in enumerate(find(dump.declared.func_key, topology.root_index[firsts]).tolist()):
            names[number] = (row >= 0 and short_name(dump.declared.func_name[row])) or names[number]
    if program:
        joined = np.flatnonzero(program.call_of_task >= 0)
        for task in joined[np.unique(numbers[joined], return_index=True)[1]].tolist():
            names[numbers[task]] = program.roots[program.calls[program.call_of_task[task]].root].name
    return Text(numbers, _made_distinct(names))


def task_labels(topology: Topology, program: Program | None) -> Text:
    if program is None:
        return topology.label
    return Text.of([*(call.label for call in program.calls), ""]).take(program.call_of_task).or_else(topology.label)


def task_kinds(topology: Topology, program: Program | None) -> Text:
    if program is None:
        return topology.core_type
    of_leaf = Text.of([*map(core_type_of, program.leaves), ""])
    return topology.core_type.or_else(of_leaf.take(_leaves(topology, program)))


def subgraph_types(topology: Topology, program: Program | None, labels: Text, roots: Text, kinds: Text) -> Text:
    """A distinct name for each leaf. All hubs are one type."""
    is_hub = kinds.where(lambda kind: kind.startswith(HUB))
    leaf = _leaves(topology, program)
    # Of the ways to tell leaves apart, each task uses the best that its files give.
    by_name = topology.leaf_name.where(bool)
    way = np.select([is_hub, leaf >= 0, topology.leaf_hash != 0, by_name], [0, 1, 2, 3], 4)
    identity = np.choose(way, [0, leaf, topology.leaf_hash, topology.leaf_name.ids, topology.leaf_index])
    numbers, firsts = number_rows(way, identity)

    indexes = max_by(numbers, topology.leaf_index, len(firsts))

    def name(task: int) -> str:
        if is_hub[task]:
            return "hub"
        compiled = program.leaves[leaf[task]].name if program and leaf[task] >= 0 else topology.leaf_name[task]
        index = int(indexes[numbers[task]])
        # A static graph's records number its subgraphs otherwise than the compiler numbers its leaves.
        numbered = f"subgraph {index}" if topology.is_static or roots[task] == _UNNAMED_ROOT else f"leaf{index}"
        tail = (
            "".join(re.findall(r"leaf\d+", compiled)[-1:]) or short_name(compiled) or (numbered if index >= 0 else "")
        )
        context = labels[task] or ("" if roots[task] == _UNNAMED_ROOT else roots[task])
        return f"{context} {tail}".strip() or "task"

    in_order_of_use = np.argsort(firsts)
    names = _made_distinct([name(task) for task in firsts[in_order_of_use].tolist()])
    return Text(np.argsort(in_order_of_use)[numbers], names)


def task_names(topology: Topology, labels: Text, types: Text, kinds: Text) -> Text:
    names = labels.or_else(types)
    if topology.is_static and (topology.leaf_index >= 0).any():
        is_nameless = ~labels.where(bool) & ~topology.leaf_name.where(bool)
        names = names.replaced(is_nameless & (topology.leaf_index < 0), "untimed")
    return names.replaced(kinds.where(lambda kind: kind.startswith(HUB)), "hub").compact()


def _leaves(topology: Topology, program: Program | None) -> Ints:
    if program is None:
        return np.full(len(topology.ident), NONE)
    of_call = np.array([NONE if call.leaf is None else call.leaf for call in program.calls], np.int64)
    return gather(of_call, program.call_of_task, NONE)


def core_type_of(leaf: Leaf) -> str:
    written = leaf.columns.outputs.values
    memories = leaf.tensors.memory.take(written[written >= 0]).compact().values
    on_cube = any(memory.startswith(("L0", "L1")) for memory in memories)
    return ("MIX" if "UB" in memories else "AIC") if on_cube else "AIV"


def _made_distinct(names: list[str]) -> tuple[str, ...]:
    uses: dict[str, int] = {}
    distinct = []
    for name in names:
        uses[name] = uses.get(name, 0) + 1
        distinct.append(name if uses[name] == 1 else f"{name} ({uses[name]})")
    return tuple(distinct)
