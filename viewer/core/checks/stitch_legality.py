"""Each edge between root instances leads from a declared output to a declared input."""

import numpy as np

from viewer.core.checks.findings import Category, Severity
from viewer.core.checks.rule import Outcome, RuleInput, needed
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import Flags, Ints, find, pair_keys
from viewer.core.model.columns import Ragged
from viewer.core.model.dump import Stitches


def check(given: RuleInput, outcome: Outcome) -> None:
    dump = given.dump
    stitches = needed(dump.stitches, N_("no dyn_stitch_edges.csv in the dump"))
    declared = needed(dump.declared, N_("no static_topo.csv in the dump"))
    operations = pair_keys(declared.func_key, declared.op_index)
    producer = find(operations, pair_keys(stitches.producer_func, stitches.producer_op))
    consumer = find(operations, pair_keys(stitches.consumer_func, stitches.consumer_op))

    is_cut = ((producer < 0) | (consumer < 0)) & (not declared.is_whole)
    outcome.skip(is_cut.sum(), N_("whose declaration may have been cut off"))
    outcome.checked = int((~is_cut).sum())

    def lacks_slot(rows: Ints, slots: Ragged) -> Flags:
        is_listed = np.isin(pair_keys(rows, stitches.slot), pair_keys(slots.owners, slots.values))
        return np.logical_and((rows >= 0) & ~is_listed, ~stitches.kind.equals("reuse"))

    faults = {
        Message("its producer is not declared"): producer < 0,
        Message("its consumer is not declared"): consumer < 0,
        Message("the producer does not write that slot"): lacks_slot(producer, declared.output_slots),
        Message("the consumer does not read that slot"): lacks_slot(consumer, declared.input_slots),
    }
    faulty = np.flatnonzero(np.logical_or.reduce(list(faults.values())) & ~is_cut)
    by_id = np.argsort(given.tasks.ident, kind="stable") if len(faulty) else faulty
    sorted_ids = given.tasks.ident[by_id]
    for row in faulty.tolist():
        wanted_id = stitches.consumer_id[row]
        tasks = _tasks(given, stitches, row, by_id[slice(*np.searchsorted(sorted_ids, [wanted_id, wanted_id + 1]))])
        slot = int(stitches.slot[row])
        names = dump.slot(slot)
        carried = N_("{tensor} (slot {slot})") if names.tensor else N_("slot {slot}")
        why = [fault for fault, rows in faults.items() if rows[row]]  # at most one for each end
        message = Message(
            "The edge for {carried} from operation {producer} of root {producer_root} "
            "to operation {consumer} of root {consumer_root} is illegal: {why} (line {line})",
            carried=Message(carried, tensor=names.tensor, slot=slot),
            producer=stitches.producer_op[row],
            producer_root=stitches.producer_func[row],
            consumer=stitches.consumer_op[row],
            consumer_root=stitches.consumer_func[row],
            why=Message("{fault} and {other_fault}", fault=why[0], other_fault=why[1]) if why[1:] else why[0],
            line=stitches.line[row],
        )
        func = declared.func_name[consumer[row]] if consumer[row] >= 0 else names.func
        edges = ((tasks[1], tasks[0]),) if len(tasks) == 2 else ()
        details = {"slot": slot, "tensor": names.tensor or None, "func": func or None, "illegal_edges": edges}
        outcome.add(Category.LINKAGE, Severity.ERROR, message, tasks, **details)


def _tasks(given: RuleInput, stitches: Stitches, row: int, with_consumer_id: Ints) -> list[int]:
    """The consumer, then the producer if the graph shows it. The row's own producer id can be wrong."""
    calls, ident = given.calls, given.tasks.ident
    of_that_root = with_consumer_id[calls.root_index[with_consumer_id] == stitches.consumer_func[row]]
    best: tuple[int, list[int]] = (-1, [])
    for consumer in (of_that_root if len(of_that_root) else with_consumer_id).tolist():
        before = given.edges.predecessors[consumer]
        is_that_op = (calls.root_index[before] == stitches.producer_func[row]) & (
            calls.op_index(ident[before]) == stitches.producer_op[row]
        )
        likeness = 2 * is_that_op + (ident[before] == stitches.producer_id[row])
        if (score := int(likeness.max(initial=0))) > best[0]:
            best = score, [consumer, int(before[likeness.argmax()])] if score else [consumer]
    return best[1]
