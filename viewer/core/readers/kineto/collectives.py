"""What Kineto notes on a collective's kernel: its kind, its process group and its size."""

import re
from dataclasses import replace
from functools import cache

import numpy as np

from viewer.core.model.arrays import NO_TIME, NONE, Ints, gather, groups, max_by
from viewer.core.model.columns import Text
from viewer.core.model.communication import Communication, Group
from viewer.core.model.tasks import Role, Tasks
from viewer.core.model.timeline import Links
from viewer.core.readers.chrome.picking import COLLECTIVE_OPERATOR
from viewer.core.readers.chrome.timeline import ChromeTimeline
from viewer.core.readers.kineto.activities import computes_and_communicates, words_of
from viewer.core.readers.traits import named_collectives

_BYTES_OF_TYPE = {
    **dict.fromkeys(("Byte", "Char", "Bool", "Float8_e4m3fn", "Float8_e5m2"), 1),
    **dict.fromkeys(("Half", "BFloat16", "Short"), 2),
    **dict.fromkeys(("Float", "Int"), 4),
    **dict.fromkeys(("Double", "Long"), 8),
}
_ALL_RANKS = re.compile(r"\[\d{1,9}(, ?\d{1,9})*\]")
"""A long list is cut short with dots."""
_KINDS = {
    "ReduceScatter": r"reduce ?scatter",
    "AllReduce": r"all ?reduce|barrier",
    "AllGather": r"all ?gather",
    "AllToAll": r"all ?to ?all",
    "SendRecv": r"send|recv",
    "Broadcast": r"broadcast",
    "Reduce": r"reduce",
    "Gather": r"gather",
    "Scatter": r"scatter",
}
"""The first that fits counts. PyTorch has several names for each, and its barrier is an all-reduce."""
_NCCL_KERNEL = re.compile(r"[nr]ccl(Dev)?Kernel")
_NCCL_ALIGNMENT_BYTES = 16


def describing_slices(timeline: ChromeTimeline, links: Links, rows: Ints) -> Ints:
    """For each collective, the slice with its args: its own, or in older versions the operator around its launch."""
    slices, described = timeline.slices, rows.copy()
    launch = max_by(links.target, links.source, len(slices), NONE)[rows]
    lacking = np.flatnonzero(~timeline.picked_text("Collective name", rows).where(bool) & (launch >= 0))
    operators = np.flatnonzero(slices.name.equals(COLLECTIVE_OPERATOR))
    operators = operators[np.argsort(slices.start_ns[operators], kind="stable")]
    for lane, places in groups(slices.lane[launch[lacking]]):
        candidates, called_ns = operators[slices.lane[operators] == lane], slices.start_ns[launch[lacking[places]]]
        around = gather(candidates, np.searchsorted(slices.start_ns[candidates], called_ns, "right") - 1, NONE)
        is_inside = gather(slices.end_ns, around, NO_TIME) >= called_ns
        described[lacking[places[is_inside]]] = around[is_inside]
    return described


def types_of(timeline: ChromeTimeline, described: Ints, function: Text) -> Text:
    """One kernel of NCCL's may run every kind of collective. Where the args name another kind, the type takes that."""
    stated = timeline.picked_text("Collective name", described)

    def op_type(function: str, stated: str) -> str:
        kind, kernel = _kind_in(stated), _NCCL_KERNEL.match(function)
        if not kind or kind == _kind_in(function):
            return function
        return f"{kernel[0] if kernel else function}_{kind}"

    return Text.of(map(cache(op_type), function.tolist(), stated.tolist()))


def _kind_in(name: str) -> str:
    return next((kind for kind, pattern in _KINDS.items() if re.search(pattern, words_of(name))), "")


def communication_of(timeline: ChromeTimeline, tasks: Tasks, described: Ints) -> Communication | None:
    """A rank's communication, or None if it has none. `described` has the slice with each collective's args."""
    rows, computing = tasks.role == Role.COMMUNICATION, tasks.op_type.take(tasks.role == Role.COMPUTE).compact()
    communicating = tuple(filter(computes_and_communicates, computing.values))
    if not (rows.any() or communicating):
        return None
    names, ranks = (timeline.picked_text(f"Process Group {what}", described).tolist() for what in ("Name", "Ranks"))
    group = Text.of(f"{name} {members}".strip() for name, members in zip(names, ranks, strict=True))
    listed = {name: re.findall(r"\d+", match[0]) for name in group.values if (match := _ALL_RANKS.search(name))}
    count = np.maximum(*(_numbers(timeline.picked_text(f"{way} msg nelems", described)) for way in ("In", "Out")))
    width = _numbers(timeline.picked_text("dtype", described).map(lambda name: str(_BYTES_OF_TYPE.get(name, ""))))
    collectives = replace(
        named_collectives(tasks.op_type.take(rows).compact(), tasks.start_ns[rows], tasks.duration_ns[rows]),
        group=group,
        is_pair=timeline.picked_text("Collective name", described).equals("send", "recv"),
        size_bytes=np.where((count >= 0) & (width > 0), count * width, NONE),
    )
    distributed = timeline.properties.get("distributedInfo")
    world_size = str(distributed.get("world_size")) if isinstance(distributed, dict) else ""
    return Communication(
        collectives,
        groups=tuple(Group(name, "", tuple(map(int, members))) for name, members in listed.items()),
        world_size=int(_numbers(Text.of([world_size]))[0].clip(min=0)),
        goes_by_order=True,
        communicating_types=communicating,
        alignment_bytes=_NCCL_ALIGNMENT_BYTES,
    )


def _numbers(texts: Text) -> Ints:
    return np.array([int(raw) if re.fullmatch(r"\d{1,15}", raw) else NONE for raw in texts.values], np.int64)[texts.ids]
