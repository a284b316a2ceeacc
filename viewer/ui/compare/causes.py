"""The chart of what each cause saved or cost."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtGui import QResizeEvent

from viewer.core import units
from viewer.core.compare.comparison import Cause, Comparison
from viewer.core.messages import _
from viewer.core.pages.comparison_answer import hue_of, largest_causes
from viewer.core.pages.comparison_verdict import cause_name
from viewer.ui.widgets.bar_chart import BarChart, BarRow

_FEWEST_CAUSES = 2


class CauseChart(BarChart):
    """A bar for each cause, and last one for their sum."""

    causes_chosen = Signal(object, bool)
    """The names of the causes that a row stands for, and whether to zoom to their tasks."""

    def __init__(self) -> None:
        super().__init__(_("Change by cause"))
        self._causes: list[Cause] = []
        self._shown: list[Cause] = []
        self._in_all = Cause("", 0, 0)
        self.setMinimumSize(240, self.height_for(_FEWEST_CAUSES + 1))
        self.chosen.connect(self._light)
        self.activated.connect(self._zoom)

    def show_comparison(self, comparison: Comparison | None) -> None:
        """Runs that cannot be compared get no bars, which would call one of them faster."""
        causes: Sequence[Cause] = comparison.telling_causes if comparison and not comparison.change.obstacles else ()
        self._causes, self._in_all = [cause for cause in causes if cause.delta_ns], Cause.of_all(_("In all"), causes)
        self._fill()

    def mark(self, what: str) -> None:
        self.set_current(next((place for place, cause in enumerate(self._shown) if cause.what == what), None))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fill()

    def _fill(self) -> None:
        self._shown = largest_causes(self._causes, max(_FEWEST_CAUSES, self.room - 1))
        self.show_rows([*map(_row, self._shown), _row(self._in_all, is_bold=True)] if self._in_all.base_ns else [])

    def _behind(self, place: int) -> list[str]:
        """The last cause shown may stand for all the rest."""
        last = len(self._shown) - 1
        causes = self._causes if place > last else self._causes[place : None if place == last else place + 1]
        return [cause.what for cause in causes]

    def _light(self, place: int) -> None:
        self.causes_chosen.emit(self._behind(place), False)

    def _zoom(self, place: int) -> None:
        self.causes_chosen.emit(self._behind(place), True)
        self.set_current(place)


def _row(cause: Cause, is_bold: bool = False) -> BarRow:
    times = _("{base} in the base, {new} in the new run").format(
        base=units.duration(cause.base_ns), new=units.duration(cause.new_ns)
    )
    bar = [(hue_of(cause.delta_ns), cause.delta_ns)]
    return BarRow(cause_name(cause.what), bar, units.difference(cause.delta_ns), times, is_bold)
