"""What Kineto notes on a collective's kernel: its process group and its size."""

import re
from dataclasses import replace

import numpy as np

from viewer.core.model.arrays import NONE, Ints
from viewer.core.model.columns import Text
from viewer.core.model.communication import Collectives, Communication, Group
from viewer.core.readers.chrome.timeline import ChromeTimeline

_BYTES_OF_TYPE = {
    **dict.fromkeys(("Byte", "Char", "Bool", "Float8_e4m3fn", "Float8_e5m2"), 1),
    **dict.fromkeys(("Half", "BFloat16", "Short"), 2),
    **dict.fromkeys(("Float", "Int"), 4),
    **dict.fromkeys(("Double", "Long"), 8),
}
_ALL_RANKS = re.compile(r"\[\d{1,9}(, ?\d{1,9})*\]")
"""A long list is cut short with dots."""


def communication_of(timeline: ChromeTimeline, rows: Ints, function: Text) -> Communication:
    """`rows` are the collectives' slices, in start order."""
    slices = timeline.slices
    names, ranks = (timeline.picked_text(f"Process Group {what}", rows).tolist() for what in ("Name", "Ranks"))
    group = Text.of(f"{name} {own}".strip() for name, own in zip(names, ranks, strict=True))
    listed = {own: re.findall(r"\d+", match[0]) for own in group.values if (match := _ALL_RANKS.search(own))}
    count = np.maximum(*(_numbers(timeline.picked_text(f"{way} msg nelems", rows)) for way in ("In", "Out")))
    width = _numbers(timeline.picked_text("dtype", rows).map(lambda name: str(_BYTES_OF_TYPE.get(name, ""))))
    collectives = replace(
        Collectives.timed(function.compact(), slices.start_ns[rows], slices.end_ns[rows] - slices.start_ns[rows]),
        group=group,
        is_pair=timeline.picked_text("Collective name", rows).equals("send", "recv"),
        size_bytes=np.where((count >= 0) & (width > 0), count * width, NONE),
    )
    distributed = timeline.properties.get("distributedInfo")
    world_size = str(distributed.get("world_size")) if isinstance(distributed, dict) else ""
    return Communication(
        collectives,
        groups=tuple(Group(own, "", tuple(map(int, members))) for own, members in listed.items()),
        world_size=int(_numbers(Text.of([world_size]))[0].clip(min=0)),
        goes_by_order=True,
    )


def _numbers(texts: Text) -> Ints:
    return np.array([int(own) if re.fullmatch(r"\d{1,15}", own) else NONE for own in texts.values], np.int64)[texts.ids]
