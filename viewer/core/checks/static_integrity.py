"""Each task's edges inside its root instance are the ones that the compiler declared."""

import numpy as np

from viewer.core import units
from viewer.core.checks.findings import Category, Severity
from viewer.core.checks.rule import Outcome, RuleInput, needed
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import Ints, distinct, find, find_sorted, pair_keys, ranks_within


def check(given: RuleInput, outcome: Outcome) -> None:
    declared = needed(given.dump.declared, N_("no static_topo.csv in the dump"))
    calls, tasks = given.calls, given.tasks
    op_index = calls.op_index(tasks.ident)
    row = find(pair_keys(declared.func_key, declared.op_index), pair_keys(calls.root_index, op_index))
    judged = calls.root_index >= 0
    outcome.skip((~judged).sum(), N_("whose root the task graph does not give"))
    is_cut = ((row < 0) | (row == len(declared.func_key) - 1)) & (not declared.is_whole)
    is_cut[-1:] |= not calls.is_whole
    outcome.skip((judged & is_cut).sum(), N_("whose row may have been cut off"))
    judged &= ~is_cut
    outcome.checked = int(judged.sum())

    known = np.flatnonzero(judged & (row >= 0))
    wanted, listed = declared.successors.take(row[known]), calls.successor_ids.take(known)
    owner = known[wanted.owners]
    expected = distinct(pair_keys(owner, tasks.ident[owner] - op_index[owner] + wanted.values))
    owner = known[listed.owners]
    is_static = np.where(
        calls.static_count[owner] >= 0,
        ranks_within(listed.counts) < calls.static_count[owner],
        calls.func_index(listed.values) == calls.func_index(tasks.ident[owner]),  # older files give no count
    )
    actual = distinct(pair_keys(owner, listed.values)[is_static])
    lost, unexpected = expected[find_sorted(actual, expected) < 0], actual[find_sorted(expected, actual) < 0]

    task_keys = pair_keys(tasks.batch, tasks.ident)

    def of_task(pairs: Ints, task: int) -> tuple[str, tuple[tuple[int, int], ...]]:
        ids = pairs[slice(*np.searchsorted(pairs, [task << 32, task + 1 << 32]))] & 0xFFFFFFFF
        targets = find_sorted(task_keys, int(tasks.batch[task]) << 32 | ids)
        names = units.listed([calls.label(int(tasks.batch[task]), ident) for ident in ids[:4].tolist()], len(ids))
        return names, tuple((task, target) for target in targets[targets >= 0].tolist())

    undeclared = np.flatnonzero(judged & (row < 0))
    for task in distinct(np.concatenate([undeclared, lost >> 32, unexpected >> 32])).tolist():
        (lost_names, absent), (unexpected_names, illegal) = of_task(lost, task), of_task(unexpected, task)
        if lost_names and unexpected_names:
            template = N_("{task} has lost its declared edge to {lost} and has an undeclared edge to {unexpected}")
        elif lost_names:
            template = N_("{task} has lost its declared edge to {lost}")
        elif unexpected_names:
            template = N_("{task} has an undeclared edge to {unexpected}")
        else:
            template = N_("{task} is operation {operation} of root {root}, which is not declared")
        func = declared.func_name[row[task]] or None if row[task] >= 0 else None
        message = Message(
            template,
            task=given.part.label(task),
            lost=lost_names,
            unexpected=unexpected_names,
            operation=op_index[task],
            root=calls.root_index[task],
        )
        outcome.add(
            Category.MISSING, Severity.ERROR, message, [task], func=func, absent_edges=absent, illegal_edges=illegal
        )
