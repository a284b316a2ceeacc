"""The host's calls merged by their stacks, as a flame graph draws them."""

import re
from dataclasses import dataclass

import numpy as np

from viewer.core.analysis.host.host_calls import HostCalls
from viewer.core.messages import _
from viewer.core.model.arrays import NONE, Ints, max_by, number_rows, offsets_of, run_starts, sum_by
from viewer.core.model.columns import Text, concat_rows
from viewer.core.progress import checkpoint

_DEEPEST = 200


@dataclass(frozen=True, eq=False)
class Flames:
    """A flame graph: a row per distinct stack with any weight, by depth, left to right. Depth 0 is the threads."""

    name: Text
    depth: Ints
    left_ns: Ints
    width_ns: Ints
    count: Ints
    heaviest_slice: Ints
    """NONE for a thread."""

    def __len__(self) -> int:
        return len(self.depth)

    def at(self, depth: int, place_ns: float) -> int | None:
        hits = (self.depth == depth) & (self.left_ns <= place_ns) & (place_ns < self.left_ns + self.width_ns)
        return int(hits.argmax()) if hits.any() else None


def flames_of(host: HostCalls, own_ns: Ints) -> Flames:
    """The host's flame graph. `own_ns` is each call's weight without the calls inside it."""
    weight_ns = own_ns.copy()
    for rows in host.levels[:0:-1]:
        np.add.at(weight_ns, host.caller[rows], weight_ns[rows])
    step = re.compile(host.runtime.step)
    names = host.name.map(lambda name: name[: match.start(1)] if (match := step.search(name)) else name)
    thread_ns = sum_by(host.thread, own_ns, len(host.threads))
    threads = np.argsort(-thread_ns, kind="stable")
    layers = [_threads(host, threads[: np.count_nonzero(thread_ns)], thread_ns)]
    box_of_thread, box_of_call = np.argsort(threads), np.full(len(host), NONE)
    for depth, level in enumerate(host.levels[:_DEEPEST], 1):
        checkpoint()
        rows = level[weight_ns[level] > 0]
        parent = box_of_call[host.caller[rows]] if depth > 1 else box_of_thread[host.thread[rows]]
        box, firsts = number_rows(parent, names.ids[rows])
        width_ns = sum_by(box, weight_ns[rows], len(firsts))
        order = np.lexsort((-width_ns, parent[firsts]))
        box, firsts, width_ns = np.argsort(order)[box], firsts[order], width_ns[order]
        box_of_call[rows] = box
        before_ns = offsets_of(width_ns)[:-1]
        among_siblings_ns = before_ns - np.maximum.accumulate(before_ns * run_starts(parent[firsts]))
        is_heaviest = weight_ns[rows] == max_by(box, weight_ns[rows], len(firsts))[box]
        layer = Flames(
            name=names.take(rows[firsts]).compact(),
            depth=np.full(len(firsts), depth),
            left_ns=layers[-1].left_ns[parent[firsts]] + among_siblings_ns,
            width_ns=width_ns,
            count=np.bincount(box, minlength=len(firsts)),
            heaviest_slice=max_by(box[is_heaviest], host.slice[rows[is_heaviest]], len(firsts)),
        )
        layers.append(layer)
    return concat_rows(layers)


def _threads(host: HostCalls, threads: Ints, thread_ns: Ints) -> Flames:
    ids = (host.threads[thread].rpartition("/")[2] for thread in threads.tolist())
    return Flames(
        name=Text.of(_("Thread {id}").format(id=number) for number in ids),
        depth=np.zeros(len(threads), np.int64),
        left_ns=offsets_of(thread_ns[threads])[:-1],
        width_ns=thread_ns[threads],
        count=np.ones(len(threads), np.int64),
        heaviest_slice=np.full(len(threads), NONE),
    )
