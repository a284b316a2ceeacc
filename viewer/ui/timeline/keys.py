"""The timeline's rows from the keyboard."""

import numpy as np
from PySide6.QtCore import Qt

from viewer.core.workspace.outline import Row, RowKey
from viewer.ui.timeline.frame import Frame
from viewer.ui.timeline.rows import TimelineRows

ROW_STEPS = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1, Qt.Key.Key_PageUp: -1, Qt.Key.Key_PageDown: 1}
TIME_STEPS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}


class RowCursor:
    """The row that the arrow keys have led to, and the place along it."""

    def __init__(self, rows: TimelineRows) -> None:
        self._rows = rows
        self._key: RowKey | None = None
        self._time_ns: int | None = None

    @property
    def row(self) -> Row | None:
        return next((row for row in self._in_order() if row.key == self._key), None) if self._key else None

    def leave(self) -> None:
        self._key = self._time_ns = None

    def step_row(self, key: Qt.Key) -> Row | None:
        """The page keys go from heading to heading."""
        rows, here, step = self._in_order(), self.row, ROW_STEPS[key]
        onward = rows if here is None else rows[rows.index(here) :: step][1:]
        by_heading = key in (Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)
        row = next((row for row in onward if row.is_heading or not by_heading), here)
        self._key, self._time_ns = row.key if row else None, None
        return row

    def step_time(self, frame: Frame, row: Row, step: int) -> int | None:
        """The next slice or interval that is drawn along the row, or the one before."""
        part = frame.rows.part_of(row)
        if row.intervals is not None:
            drawn, start_ns = frame.intervals_by_pixel(part, row.intervals), row.intervals.start_ns
        elif row.tracks:
            drawn, start_ns = frame.slices_by_pixel(part, row.tracks[:1]), frame.part(part).slices.start_ns
        else:
            return None
        drawn = np.unique(drawn[drawn >= 0])[::step]
        if self._time_ns is not None:
            drawn = drawn[step * (start_ns[drawn] - self._time_ns) > 0]
        if not len(drawn):
            return None
        self._time_ns = int(start_ns[drawn[0]])
        return int(drawn[0])

    def _in_order(self) -> list[Row]:
        return [*self._rows.pinned.rows, *self._rows.scrolling.rows]
