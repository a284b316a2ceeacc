"""Which of a table's columns are shown in the room that there is, and how wide each is."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from viewer.core.tables.columns import Column

_FEWEST, _MOST_UNASKED = 2, 9
"""However narrow or wide the table is. Further columns come only from its menu."""
_MOST_SPACING_PX, _AIR_PX = 60, 16
"""Beyond its best width, what a column may be given, and what each must have before another is added."""


class ColumnWidths(NamedTuple):
    least_px: int
    """With its names shortened and its bar short."""
    best_px: int


def shown_places(
    columns: Sequence[Column], widths: Sequence[ColumnWidths], asked: Mapping[str, bool], room_px: int
) -> list[int]:
    """The main columns and those that the user asked for, and then the others in order while they fit.

    Rather than make the table scroll, the last main columns go too.
    """
    has_main = any(column.is_main for column in columns)
    shown = [place for place, column in enumerate(columns) if asked.get(column.key, column.is_main or not has_main)]
    spare = [place for place in shown[_FEWEST:] if has_main and columns[place].key not in asked]
    while spare and sum(widths[place].least_px for place in shown) > room_px:
        shown.remove(spare.pop())
    room_px -= sum(widths[place].best_px + _AIR_PX for place in shown)
    for place, column in enumerate(columns):
        if not (place in shown or column.is_main) and column.key not in asked:
            room_px -= widths[place].best_px + _AIR_PX
            if room_px < 0 or len(shown) >= _MOST_UNASKED:
                break
            shown.append(place)
    return sorted(shown)


def shared_out(widths: Sequence[ColumnWidths], room_px: int) -> list[int]:
    """Widths that fill the room. Where even the least do not fit, the table scrolls, and nothing is squeezed."""
    least_px, best_px = (sum(width[side] for width in widths) for side in (0, 1))
    if least_px > room_px or not widths:
        return [width.best_px for width in widths]
    if best_px > room_px:
        return [low + (best - low) * (room_px - least_px) // (best_px - least_px) for low, best in widths]
    return [width.best_px + min(_MOST_SPACING_PX, (room_px - best_px) // len(widths)) for width in widths]
