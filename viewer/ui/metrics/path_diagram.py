"""Draws a core's memories and units as boxes, and the paths between them as arrows with their bandwidths.

L2 stands in the middle, over HBM, with the vector cores to its left and the cube core to its right,
to suit a low pane.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QKeyEvent, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from viewer.core import units
from viewer.core.messages import _
from viewer.core.model.kernel_insides import Station
from viewer.core.pages.text import Hue
from viewer.ui.preferences.theme import canvas_font, theme, translucent
from viewer.ui.widgets.page_view import tooltip

_VECTOR_SIDE = ((Station.VECTOR,), (Station.UB,))
_CUBE_SIDE = ((Station.L1,), (Station.L0A, Station.L0B), (Station.CUBE,), (Station.L0C,))
_COLUMN_OF = {
    station: place
    for place, stations in enumerate((*_VECTOR_SIDE, (Station.L2, Station.HBM), *_CUBE_SIDE))
    for station in stations
}
_MIDDLE = _COLUMN_OF[Station.L2]
_UNIT_HUES = {Station.CUBE: Hue.CUBE, Station.VECTOR: Hue.VECTOR}
_OVER, _UNDER = (Station.L0C, Station.L2), (Station.L0C, Station.L1)
"""The two paths that go round other boxes."""
_MOST_WIDTH_PX, _LEAST_HEIGHT_PX, _MOST_HEIGHT_PX = 1300, 130, 340
_MOST_GAP_PX, _LABEL_PX, _APART_PX = 170, 15, 6

_BoxKey = tuple[Station, str]
"""With its core, for the stations that each vector core has."""


class DrawnPath(NamedTuple):
    """A row of the memory paths' table."""

    core: str | None
    source: str
    target: str
    size_bytes: int | None
    gib_per_s: float | None
    share_of_peak: float | None
    is_estimate: bool

    @property
    def ends(self) -> tuple[Station, Station]:
        return Station(self.source), Station(self.target)

    @property
    def label(self) -> str:
        if not self.gib_per_s:
            return "?" if self.gib_per_s is None else "0"
        rate = units.rate(self.gib_per_s) if self.gib_per_s >= 0.01 else "<0.01"
        share = f" · {self.share_of_peak:.0%}" if (self.share_of_peak or 0) >= 0.005 else ""
        return f"{'≈' if self.is_estimate else ''}{rate}{share}"

    @property
    def description(self) -> str:
        figures = [
            None if self.gib_per_s is None else f"{units.rate(self.gib_per_s)} GiB/s",
            None if self.size_bytes is None else units.byte_size(self.size_bytes),
            self.share_of_peak and _("{share} of the peak").format(share=units.percent(self.share_of_peak)),
        ]
        return f"{self.source} → {self.target}: " + ", ".join(str(figure) for figure in figures if figure)


class _Route(NamedTuple):
    points: list[QPointF]
    label: QRectF
    alignment: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignCenter


class PathDiagram(QWidget):
    stepped = Signal(int)
    """Right and Left ask for the next block and the one before."""

    def __init__(self) -> None:
        super().__init__()
        self.paths: list[DrawnPath] = []
        self.left_out: list[DrawnPath] = []
        """Those of other chips, for which the diagram has no place."""
        self.setAccessibleName(_("Diagram of the memory paths"))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

    def show_paths(self, paths: Sequence[DrawnPath]) -> None:
        self.paths = [path for path in paths if _has_place(*path.ends)]
        self.left_out = [path for path in paths if not _has_place(*path.ends)]
        self.setAccessibleDescription("; ".join(path.description for path in paths))
        self.update()

    def boxes(self) -> dict[_BoxKey, QRectF]:
        """A side of the core that has no path is left out."""
        places = [_COLUMN_OF[station] for path in self.paths for station in path.ends]
        first = 0 if min(places, default=_MIDDLE) < _MIDDLE else _MIDDLE
        last = _MIDDLE + len(_CUBE_SIDE) if max(places, default=_MIDDLE) > _MIDDLE else _MIDDLE
        room_px, count = min(self.width() - 20, _MOST_WIDTH_PX), last - first + 1
        box_px = min(76, max(38, room_px / (2.4 * count)))
        gap_px = min(_MOST_GAP_PX, (room_px - count * box_px) / max(1, count - 1))
        height_px = min(max(self.height() - 8, _LEAST_HEIGHT_PX), _MOST_HEIGHT_PX)
        left_px = (self.width() - count * (box_px + gap_px) + gap_px) / 2
        top_px = max(2, (self.height() - height_px) / 2)
        hbm_px = max(20, height_px / 8)
        l2_px = height_px - 2.2 * hbm_px

        def stack(keys: Sequence[_BoxKey], begin_px: float, end_px: float) -> dict[_BoxKey, QRectF]:
            x_px = left_px + (_COLUMN_OF[keys[0][0]] - first) * (box_px + gap_px)
            step_px = (end_px - begin_px + 8) / len(keys)
            return {
                key: QRectF(x_px, top_px + begin_px + place * step_px, box_px, step_px - 8)
                for place, key in enumerate(keys)
            }

        boxes = stack([(Station.L2, "")], 0, l2_px) | stack([(Station.HBM, "")], height_px - hbm_px, height_px)
        cores = sorted({path.core or "" for path in self.paths if Station.UB in path.ends})
        for (station,) in _VECTOR_SIDE if cores else ():
            boxes |= stack([(station, core) for core in cores], 0, l2_px)
        for stations in _CUBE_SIDE if last > _MIDDLE else ():
            boxes |= stack([(station, "") for station in stations], _LABEL_PX + 14, l2_px)
        return boxes

    def routes(self) -> dict[DrawnPath, _Route]:
        boxes, pairs = self.boxes(), {(path.core, *path.ends) for path in self.paths}
        routes = {}
        for path in self.paths:
            source, target = (boxes[_key(end, path)] for end in path.ends)
            routes[path] = _route(path.ends, source, target, has_way_back=(path.core, *path.ends[::-1]) in pairs)
        return routes

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.paths:
            return
        used = {_key(end, path) for path in self.paths if path.gib_per_s for end in path.ends}
        most = max(path.gib_per_s or 0 for path in self.paths)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for key, box in self.boxes().items():
                _paint_box(painter, key, box, key in used)
            for path, route in self.routes().items():
                _paint_path(painter, path, route, (path.gib_per_s or 0) / (most or 1))

    def event(self, event: QEvent) -> bool:
        if not (isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip):
            return super().event(event)
        under = [path for path, route in self.routes().items() if route.label.contains(event.pos())]
        QToolTip.showText(event.globalPos(), tooltip(under[0].description) if under else "", self)
        return True

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if step := {Qt.Key.Key_Right: 1, Qt.Key.Key_Left: -1}.get(Qt.Key(event.key())):
            self.stepped.emit(step)
        else:
            super().keyPressEvent(event)


def _has_place(source: Station, target: Station) -> bool:
    if source not in _COLUMN_OF or target not in _COLUMN_OF:
        return False
    return abs(_COLUMN_OF[source] - _COLUMN_OF[target]) <= 1 or (source, target) in (_OVER, _UNDER)


def _key(station: Station, path: DrawnPath) -> _BoxKey:
    return station, (path.core or "") if _COLUMN_OF[station] < _MIDDLE else ""


def _route(ends: tuple[Station, Station], source: QRectF, target: QRectF, has_way_back: bool) -> _Route:
    def label_over(x1_px: float, x2_px: float, y_px: float) -> QRectF:
        return QRectF(min(x1_px, x2_px), y_px - _LABEL_PX - 2, abs(x2_px - x1_px), _LABEL_PX)

    x_px = source.center().x()
    if ends == _OVER:
        y_px = target.top() + _LABEL_PX + 2
        points = [QPointF(x_px, source.top()), QPointF(x_px, y_px), QPointF(target.right(), y_px)]
        return _Route(points, label_over(target.right(), x_px, y_px))
    if ends == _UNDER:
        y_px, end_px = source.bottom() + _LABEL_PX + 9, target.center().x()
        corners = (x_px, source.bottom()), (x_px, y_px), (end_px, y_px), (end_px, target.bottom())
        return _Route([QPointF(*corner) for corner in corners], label_over(end_px, x_px, y_px))
    if Station.HBM in ends:
        is_up = ends[0] == Station.HBM
        x_px += -_APART_PX - 2 if is_up else _APART_PX + 2
        begin_px, end_px = (source.top(), target.bottom()) if is_up else (source.bottom(), target.top())
        label = QRectF(x_px - 88 if is_up else x_px + 8, (begin_px + end_px - _LABEL_PX) / 2, 80, _LABEL_PX)
        side = Qt.AlignmentFlag.AlignRight if is_up else Qt.AlignmentFlag.AlignLeft
        return _Route([QPointF(x_px, begin_px), QPointF(x_px, end_px)], label, side | Qt.AlignmentFlag.AlignVCenter)
    is_rightward = x_px < target.center().x()
    begin_px, end_px = (source.right(), target.left()) if is_rightward else (source.left(), target.right())
    y_px = min(source, target, key=QRectF.height).center().y()
    is_lower = has_way_back and not is_rightward
    y_px += _APART_PX if is_lower else -_APART_PX if has_way_back else _APART_PX / 2
    label = label_over(begin_px, end_px, y_px + (_LABEL_PX + 5 if is_lower else -1))
    return _Route([QPointF(begin_px, y_px), QPointF(end_px, y_px)], label)


def _paint_box(painter: QPainter, key: _BoxKey, box: QRectF, is_used: bool) -> None:
    station, core = key
    colour = theme().palette[_UNIT_HUES[station]] if station in _UNIT_HUES else theme().faint
    painter.setPen(QColor(colour if is_used else theme().line))
    painter.setBrush(translucent(colour, 40 if is_used else 0))
    painter.drawRoundedRect(box, 5, 5)
    painter.setPen(QColor(theme().ink if is_used else theme().faint))
    painter.setFont(canvas_font(12 if box.width() >= 50 else 10, bold=is_used))
    number = core.removeprefix(core.rstrip("0123456789"))
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, f"{station.value}\n{number}".strip())


def _paint_path(painter: QPainter, path: DrawnPath, route: _Route, share_of_most: float) -> None:
    """The more it moves, the thicker it is."""
    colour = QColor(theme().accent if share_of_most else theme().line)
    width_px = 1 + 3.5 * math.sqrt(share_of_most)
    *before, tip = route.points
    shaft = QLineF(tip, before[-1])
    shaft.setLength(5 + width_px)
    wing = shaft.normalVector()
    wing.setLength(2.5 + width_px / 1.6)
    across = wing.p2() - wing.p1()
    painter.setPen(QPen(colour, width_px, c=Qt.PenCapStyle.FlatCap, j=Qt.PenJoinStyle.RoundJoin))
    painter.drawPolyline(QPolygonF([*before, shaft.p2()]))
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    painter.drawPolygon(QPolygonF([tip, shaft.p2() + across, shaft.p2() - across]))
    painter.setPen(QColor(theme().ink if share_of_most else theme().faint))
    painter.setFont(canvas_font())
    fits = painter.fontMetrics().horizontalAdvance(path.label) <= route.label.width()
    painter.drawText(route.label, route.alignment, path.label if fits else path.label.partition(" ")[0])
