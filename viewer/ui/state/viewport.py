"""The stretch of the shared time axis that is in view, with its history and the user's marks."""

import time
from collections import deque
from collections.abc import Iterable, Sequence

from PySide6.QtCore import QObject, Signal

from viewer.core.analysis.scope import TimeRange, hull, shifted
from viewer.core.model.arrays import NEVER
from viewer.core.workspace.marks import Mark

MIN_SPAN_NS = 2
_SAME_GESTURE_S = 0.6


class Viewport(QObject):
    changed = Signal()
    marks_edited = Signal(object, object)
    """With the marks that the user wants gone, and the one that takes their place, or None."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.begin_ns, self.end_ns = self.home_ns = self._limits_ns = 0, MIN_SPAN_NS
        self.marks: list[Mark] = []
        self._latest_mark: TimeRange | None = None
        self._past: deque[TimeRange] = deque(maxlen=100)
        self._last_moved = 0.0

    @property
    def span_ns(self) -> int:
        return self.end_ns - self.begin_ns

    @property
    def in_view_ns(self) -> TimeRange:
        return self.begin_ns, self.end_ns

    @property
    def is_at_home(self) -> bool:
        return (self.begin_ns, self.end_ns) == _padded(*self.home_ns, 100)

    def touches(self, time_range: TimeRange) -> bool:
        return self.begin_ns < time_range[1] and self.end_ns > time_range[0]

    def set_bounds(self, home_ns: TimeRange, extent_ns: TimeRange | None) -> None:
        """The view stays where it is until it is next moved."""
        self.home_ns = home_ns
        self._limits_ns = _padded(*hull([home_ns, extent_ns]) or home_ns, 50)
        self.changed.emit()

    def start_afresh(self) -> None:
        self._latest_mark = None
        self.go_home()
        self._past.clear()

    def recall(self, in_view_ns: TimeRange) -> None:
        """Show this stretch of an axis that has replaced the last, so that there is nothing to undo."""
        self.show(*in_view_ns)
        self._past.clear()

    def shift(self, by_ns: int) -> None:
        """Follow a run that has moved along the axis, so that the view stays on the same slices."""
        self.begin_ns, self.end_ns = self.begin_ns + by_ns, self.end_ns + by_ns
        self._latest_mark = self._latest_mark and shifted(self._latest_mark, by_ns)
        self._past = deque((shifted(earlier, by_ns) for earlier in self._past), self._past.maxlen)
        self.changed.emit()

    def go_home(self) -> None:
        self.show(*_padded(*self.home_ns, 100))

    def show(self, begin_ns: int, end_ns: int, *, gesture: bool = False) -> None:
        """Steps of one gesture, such as a turn of the wheel, are undone together."""
        low_ns, high_ns = self._limits_ns
        span_ns = min(max(end_ns - begin_ns, MIN_SPAN_NS), high_ns - low_ns, NEVER)
        begin_ns = max(low_ns, min(begin_ns, high_ns - span_ns))
        if (begin_ns, begin_ns + span_ns) == (self.begin_ns, self.end_ns):
            return
        if not gesture or time.monotonic() - self._last_moved > _SAME_GESTURE_S:
            self._past.append((self.begin_ns, self.end_ns))
        self._last_moved = time.monotonic() if gesture else 0
        self.begin_ns, self.end_ns = begin_ns, begin_ns + span_ns
        self.changed.emit()

    def zoom(self, factor: float, anchor: float = 0.5) -> None:
        """Magnify, keeping still the time at `anchor`, a fraction of the width."""
        span_ns = round(self.span_ns / factor)
        span_ns = max(MIN_SPAN_NS, span_ns if span_ns != self.span_ns else span_ns + (1 if factor < 1 else -1))
        begin_ns = self.begin_ns + round((self.span_ns - span_ns) * anchor)
        self.show(begin_ns, begin_ns + span_ns, gesture=True)

    def pan(self, widths: float) -> None:
        shift_ns = round(self.span_ns * widths) or (1 if widths > 0 else -1)
        self.show(self.begin_ns + shift_ns, self.end_ns + shift_ns, gesture=True)

    def frame(self, begin_ns: int, end_ns: int, margin_parts: int = 4) -> None:
        self.show(*_padded(begin_ns, end_ns, margin_parts))

    def bring_into_view(self, begin_ns: int, end_ns: int) -> None:
        """Move as little as will show this stretch at a size that can be seen."""
        length_ns = end_ns - begin_ns
        if length_ns and length_ns * 400 < self.span_ns:
            self.show(begin_ns - 15 * length_ns, end_ns + 15 * length_ns)
        elif begin_ns >= self.begin_ns and end_ns <= self.end_ns:
            return
        elif length_ns > self.span_ns:
            self.frame(begin_ns, end_ns)
        else:
            begin_ns -= (self.span_ns - length_ns) // 2
            self.show(begin_ns, begin_ns + self.span_ns)

    def undo(self) -> None:
        if self._past:
            self.begin_ns, self.end_ns = self._past.pop()
            self._last_moved = 0
            self.changed.emit()

    def mark_on(self, stretch: TimeRange) -> Mark | None:
        return next((mark for mark in self.marks if mark.stretch == stretch), None)

    def put_mark(self, mark: Mark, instead_of: Mark | None = None) -> None:
        """Add a mark, by default in place of any on the same stretch."""
        old, self._latest_mark = instead_of or self.mark_on(mark.stretch), mark.stretch
        self.marks_edited.emit([old] if old else [], mark)

    def remove_marks(self, marks: Sequence[Mark]) -> None:
        self.marks_edited.emit(marks, None)

    def show_marks(self, marks: Iterable[Mark]) -> None:
        self.marks = sorted(marks, key=lambda mark: mark.stretch)
        self.changed.emit()

    def go_to_mark(self, mark: Mark) -> None:
        self._latest_mark = mark.stretch
        self.bring_into_view(*mark.stretch)

    @property
    def marked_range(self) -> TimeRange | None:
        """Among the marked ranges that are wholly in view: the one that was made or visited last, or the only one."""
        ranges = {
            mark.stretch for mark in self.marks if self.begin_ns <= mark.stretch[0] < mark.stretch[1] <= self.end_ns
        }
        if self._latest_mark in ranges:
            return self._latest_mark
        return ranges.pop() if len(ranges) == 1 else None


def _padded(begin_ns: int, end_ns: int, parts: int) -> TimeRange:
    margin_ns = max(1, (end_ns - begin_ns) // parts)
    return begin_ns - margin_ns, end_ns + margin_ns
