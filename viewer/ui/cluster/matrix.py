"""The bandwidth between each two ranks."""

from collections.abc import Sequence
from functools import cache

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QToolTip, QWidget

from viewer.core import units
from viewer.core.cluster.numbering import Link
from viewer.core.messages import _
from viewer.ui.preferences.fills import BACKGROUND_FILL, INK_ON_FILL, ramp_colour
from viewer.ui.preferences.theme import canvas_font, theme
from viewer.ui.widgets.controls import column
from viewer.ui.widgets.page_view import tooltip
from viewer.ui.widgets.plots import LegendEntry, PlotLegend

_LEFT_PX, _TOP_PX, _MARGIN_PX, _LARGEST_CELL_PX = 40, 64, 8, (72, 40)
_LEAST_BYTES = 1 << 20
"""Less than this measures latency, not bandwidth."""
_CENTRED = Qt.AlignmentFlag.AlignCenter


def _fill_of(slowness: float) -> QColor:
    return ramp_colour(slowness) if slowness >= 0 else QColor(BACKGROUND_FILL)


class BandwidthMatrix(QWidget):
    rank_activated = Signal(int)
    """With the rank that sent on a link that was double-clicked."""

    def __init__(self) -> None:
        super().__init__()
        self.legend = PlotLegend()
        self.setLayout(column(self.legend, None, margin=4))
        self.setAccessibleName(_("Bandwidth"))
        self.setMinimumSize(240, 140)
        self.show_links((), 0)

    def show_links(self, links: Sequence[Link], unplaced: int) -> None:
        """Draw these links. Where two kinds of link join a pair, the one that moved more is drawn."""
        self.links = {(link.source, link.target): link for link in sorted(links, key=lambda link: link.size_bytes)}
        self._sources, self._targets = (sorted({pair[end] for pair in self.links}) for end in (0, 1))
        self._row, self._column = (
            {rank: n for n, rank in enumerate(ranks)} for ranks in (self._sources, self._targets)
        )
        self._best = {link.kind: link.gb_per_s for link in sorted(self.links.values(), key=lambda link: link.gb_per_s)}
        self._unplaced = unplaced
        self._show_legend()
        self.update()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:
            self._show_legend()
        super().changeEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if link := self._link_at(event.position()):
            self.rank_activated.emit(link.source)

    def rect_of(self, source: int, target: int) -> QRectF:
        width = min(_LARGEST_CELL_PX[0], (self.width() - _LEFT_PX - _MARGIN_PX) / len(self._targets))
        height = min(_LARGEST_CELL_PX[1], (self.height() - _TOP_PX - _MARGIN_PX) / len(self._sources))
        return QRectF(_LEFT_PX + self._column[target] * width, _TOP_PX + self._row[source] * height, width, height)

    def hint_at(self, point: QPointF) -> str:
        if (link := self._link_at(point)) is None:
            return ""
        message = _("Rank {source} to rank {target}, {kind}\n{size} at {speed:.3g} GB/s")
        size = units.byte_size(link.size_bytes)
        return message.format(source=link.source, target=link.target, kind=link.kind, size=size, speed=link.gb_per_s)

    def event(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return super().event(event)
        hint = self.hint_at(QPointF(event.pos()))
        QToolTip.showText(event.globalPos(), hint and tooltip(hint), self)
        return True

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme().base))
            painter.setFont(canvas_font())
            painter.setPen(QColor(theme().faint))
            painter.drawText(_MARGIN_PX + 4, _TOP_PX - 26 if self.links else 20, self._caption())
            if self.links:
                self._paint_axes(painter)
                self._paint_cells(painter)

    def _link_at(self, point: QPointF) -> Link | None:
        return next((link for pair, link in self.links.items() if self._drawn(*pair).contains(point)), None)

    def _show_legend(self) -> None:
        labels = {
            0: _("its kind's best"),
            0.5: _("half of that"),
            1: _("far slower"),
            -1: _("too little moved to tell"),
        }
        entries = [LegendEntry(_fill_of(slowness).name(), label) for slowness, label in labels.items()]
        self.legend.show_entries(entries if self.links else ())

    def _caption(self) -> str:
        if not self.links and not self._unplaced:
            return _("No traffic between ranks is recorded. That takes Level1 or higher.")
        caption = _("GB/s, from the row's rank to the column's:")
        lost = _("{count:,} links are left out, as their ranks cannot be told.").format(count=self._unplaced)
        return f"{lost} {caption}" if self._unplaced else caption

    def _paint_axes(self, painter: QPainter) -> None:
        cell = self.rect_of(self._sources[0], self._targets[0])
        for target in self._targets[:: 1 + int(30 / cell.width())]:
            middle = self.rect_of(self._sources[0], target).center().x()
            painter.drawText(QRectF(middle - 20, _TOP_PX - 17, 40, 15), _CENTRED, str(target))
        for source in self._sources[:: 1 + int(13 / cell.height())]:
            middle = self.rect_of(source, self._targets[0]).center().y()
            painter.drawText(QRectF(0, middle - 8, _LEFT_PX, 16), _CENTRED, str(source))

    def _paint_cells(self, painter: QPainter) -> None:
        """The slowest last, so that none hides where cells are smaller than a pixel."""
        painter.setPen(QColor(INK_ON_FILL))
        first, fill_of = (self._sources[0], self._targets[0]), cache(_fill_of)
        across_px, down_px = self.rect_of(*first).width(), self.rect_of(*first).height()
        width, height = self._drawn(*first).width(), self._drawn(*first).height()
        for link in sorted(self.links.values(), key=self._slowness):
            left, top = _LEFT_PX + self._column[link.target] * across_px, _TOP_PX + self._row[link.source] * down_px
            painter.fillRect(rect := QRectF(left, top, width, height), fill_of(round(self._slowness(link), 2)))
            if width >= 34 and height >= 13:
                painter.drawText(rect, _CENTRED, f"{link.gb_per_s:.3g}" if link.gb_per_s >= 1 else "<1")

    def _slowness(self, link: Link) -> float:
        return 1 - link.gb_per_s / self._best[link.kind] if link.size_bytes >= _LEAST_BYTES else -1

    def _drawn(self, source: int, target: int) -> QRectF:
        rect = self.rect_of(source, target)
        return QRectF(rect.left(), rect.top(), max(2, rect.width() - 1), max(2, rect.height() - 1))
