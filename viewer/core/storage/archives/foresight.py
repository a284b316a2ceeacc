"""Guesses from a member's name how much of it will be read. A wrong guess costs only time or space."""

import re

from viewer.core.storage.tree import Piece

MOST_FORESEEN_BYTES = 2 << 30
"""The most that is unpacked only in case it is wanted."""
_RAW_DATA = re.compile(
    r"(^|/)(device_\d+|host)/(data|sqlite)/|(^|_ascend_(pt|ms)/)(FRAMEWORK|logs)/|(^|OPPROF_.*/)dump/|(^|/)\."
)
_SELDOM_READ = re.compile(r"_ascend_(pt|ms)/PROF_|operator_details")
_OFTEN_READ = re.compile(r"\.(json|csv|db|txt|py|cpp)(\.gz)?$|visualize_data\.bin$|\.(zip|tar|tar\.gz|tgz)$")


def foreseen_pieces(name: str) -> tuple[Piece, ...]:
    if _RAW_DATA.search(name):
        return ()
    return (Piece.WHOLE,) if _OFTEN_READ.search(name) and not _SELDOM_READ.search(name) else (Piece.START,)
