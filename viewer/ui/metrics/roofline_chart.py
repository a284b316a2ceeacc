"""Draws a roofline: the two roofs, a point for each task, and names beside the kernels with the most time."""

import html
import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent

from viewer.core.analysis.efficiency.roofline import Roofline, largest_kernels
from viewer.core.messages import _
from viewer.core.model.arrays import Floats, Ints
from viewer.core.pages.efficiency import point_label, roof_labels
from viewer.ui.preferences.theme import canvas_font, theme, translucent
from viewer.ui.state.colouring import Colouring
from viewer.ui.widgets.plots import Chart, Glyph, LegendEntry

_MOST_POINTS, _MOST_LABELS = 1500, 8
_LEAST_POINT_PX, _MOST_POINT_PX = 6, 18
_LABEL_OFFSETS_PX = [
    QPointF(side * across, down)
    for across in (16, 50, 100)
    for down in (0, -20, 20, -40, 40, -60, 60)
    for side in (1, -1)
]
"""Where a label may stand from its point, the best first."""


class RooflineChart(Chart):
    task_chosen = Signal(int)

    def __init__(self, hint: Callable[[int], str]) -> None:
        super().__init__(_("Roofline"))
        self._hint = hint
        self.labels: dict[pg.TextItem, QPointF] = {}
        """Each with the point that it names."""
        self._named_tasks: list[int] = []
        self._selected_task: int | None = None
        self._roof_labels: list[pg.TextItem] = []
        self._roof: Floats = np.zeros((2, 0))
        """Points along it, which labels keep clear of."""

    @cached_property
    def points(self) -> pg.ScatterPlotItem:
        points = pg.ScatterPlotItem(hoverable=True, antialias=True, tip=lambda x, y, data: self._hint(data))
        points.sigClicked.connect(self._choose)
        self.plot.getViewBox().sigResized.connect(self._place_labels)
        return points

    def draw(self, roofline: Roofline, dtype: str, colouring: Colouring, selected_task: int | None) -> None:
        rows, device = np.flatnonzero(roofline.dtype.equals(dtype)), roofline.roofs(dtype)
        has_roofs = roofline.efficiency.has_peaks or roofline.is_recorded(dtype)
        largest, selected = largest_kernels(roofline, rows, _MOST_LABELS), rows[roofline.tasks[rows] == selected_task]
        self._named_tasks, self._selected_task = [int(roofline.tasks[row]) for row, _total_ns in largest], selected_task
        named = np.array([*(row for row, _total_ns in largest), *selected], np.int64)
        drawn = np.union1d(rows[:: 1 + len(rows) // _MOST_POINTS], named)
        drawn = drawn[np.argsort(-roofline.time_ns[drawn])]  # small ones on top
        fills = [QColor(fill).name() for fill in colouring.of_tasks(roofline.tasks[drawn]).tolist()]
        legend = [LegendEntry(fill, name, Glyph.POINT) for fill, name in colouring.entries if fill.lower() in fills]
        legend += [LegendEntry(theme().faint, _("a task; the larger, the longer"), Glyph.RING)]
        legend += [LegendEntry(theme().ink, _("the most that the device can do"), Glyph.LINE)] if has_roofs else []
        self.labels = {}
        plot = self.reset(_("Arithmetic per byte moved (FLOP/byte)"), _("Speed (TFLOP/s)"), legend)
        plot.showGrid(True, True, 0.1)

        across = np.append(roofline.intensity[rows], device.ridge(dtype))
        xs = np.array([across.min() / 3, device.ridge(dtype), across.max() * 4])
        roof = device.attainable_tflops(xs, dtype)
        ys = np.append(roofline.tflops[rows], roof)
        plot.setRange(xRange=np.log10(xs[::2]), yRange=np.log10([ys.min() / 1.5, ys.max() * 1.3]), padding=0)
        for side, values in (("bottom", xs), ("left", ys)):
            plot.getAxis(side).setTicks([_round_ticks(values)])
        along = np.geomspace(xs[0], xs[2], 100)
        self._roof = np.log10([along, device.attainable_tflops(along, dtype)])
        points = np.log10([roofline.intensity[drawn], roofline.tflops[drawn]])
        names = roof_labels(roofline, dtype)
        self._roof_labels = self._draw_roofs(np.log10(xs), np.log10(roof), points, *names) if has_roofs else []

        x, y = np.log10(roofline.intensity), np.log10(roofline.tflops)
        brushes = {fill: pg.mkBrush(translucent(fill, 170)) for fill in set(fills)}
        sizes_px = _sizes_px(roofline.time_ns[drawn])
        self.points.setData(*points, data=roofline.tasks[drawn], size=sizes_px, pen=None)
        self.points.setBrush([brushes[fill] for fill in fills])
        plot.addItem(self.points)
        ring = pg.mkPen(theme().ink, width=2)
        plot.addItem(pg.ScatterPlotItem(x[selected], y[selected], size=_MOST_POINT_PX + 6, pen=ring, brush=None))
        self._leaders = pg.PlotCurveItem(pen=pg.mkPen(theme().faint), connect="pairs", antialias=True)
        plot.addItem(self._leaders, ignoreBounds=True)
        self.labels = {
            self._label(point_label(roofline, row, total_ns), theme().ink, x[row], y[row]): QPointF(x[row], y[row])
            for row, total_ns in largest
        }
        self._place_labels()

    def clear(self) -> None:
        self.labels, self._named_tasks = {}, []
        super().clear()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Right and Left step through the kernels with the most time."""
        step = {Qt.Key.Key_Right: 1, Qt.Key.Key_Left: -1}.get(Qt.Key(event.key()))
        if step is None or not (tasks := self._named_tasks):
            super().keyPressEvent(event)
        else:
            place = tasks.index(self._selected_task) + step if self._selected_task in tasks else 0
            self.task_chosen.emit(tasks[place % len(tasks)])

    def _draw_roofs(self, xs: Floats, ys: Floats, points: Floats, memory: str, compute: str) -> list[pg.TextItem]:
        self.plot.plot(xs, ys, pen=pg.mkPen(theme().ink, width=1.5), antialias=True)
        spots = np.array([np.interp((0.5, 0.2, 0.8), (0, 1), ends[:2]) for ends in (xs, ys)])
        x, y = max(spots.T, key=lambda spot: np.hypot(*(points - spot[:, None])).min(initial=np.inf))  # the clearest
        slope = self._label(memory, theme().faint, x, y, rotateAxis=(1, 1))
        slope.setAnchor((0.5, 1))
        level = self._label(compute, theme().faint, xs[2], ys[2])
        level.setAnchor((1, 1))
        return [slope, level]

    def _label(self, text: str, ink: str, x: float, y: float, **options: Any) -> pg.TextItem:
        label = pg.TextItem(html=f'<font color="{ink}">{html.escape(text)}</font>', **options)
        label.setFont(canvas_font(12))
        label.setPos(x, y)
        self.plot.addItem(label, ignoreBounds=True)
        return label

    def _place_labels(self) -> None:
        """Each stands clear of the points, the roofs and the labels of larger kernels, or is left out."""
        if not self.labels:
            return
        box = self.plot.getViewBox()
        box.updateMatrix()
        x_px, y_px = pg.transformCoordinates(
            box.childGroup.sceneTransform(), np.hstack([self.points.getData(), self._roof])
        )
        taken = [_rect_of(label, box.mapViewToScene(label.pos()), (1, 1)) for label in self._roof_labels[1:]]
        leaders: list[QPointF] = []
        for label, point in self.labels.items():
            label.hide()
            for offset in _LABEL_OFFSETS_PX:
                spot, anchor = box.mapViewToScene(point) + offset, (0 if offset.x() > 0 else 1, 0.5)
                rect = _rect_of(label, spot, anchor)
                across, down = abs(x_px - rect.center().x()), abs(y_px - rect.center().y())
                hides_data = ((across < rect.width() / 2 + 5) & (down < rect.height() / 2 + 5)).any()
                if box.sceneBoundingRect().contains(rect) and not (hides_data or any(map(rect.intersects, taken))):
                    taken.append(rect)
                    label.setPos(box.mapSceneToView(spot))
                    label.setAnchor(anchor)
                    label.show()
                    leaders += [point, label.pos()]
                    break
        self._leaders.setData([end.x() for end in leaders], [end.y() for end in leaders])

    def _choose(self, _item: Any, points: Any) -> None:
        self.task_chosen.emit(int(points[0].data()))


def _rect_of(label: pg.TextItem, spot: QPointF, anchor: tuple[float, float]) -> QRectF:
    size = label.textItem.boundingRect().size()
    corner = spot - QPointF(anchor[0] * size.width(), anchor[1] * size.height())
    return QRectF(corner, size).adjusted(2, 3, -2, -3)


def _sizes_px(time_ns: Ints) -> Floats:
    sizes_px: Floats = _LEAST_POINT_PX + (_MOST_POINT_PX - _LEAST_POINT_PX) * np.sqrt(time_ns / time_ns.max(initial=1))
    return sizes_px.round()


def _round_ticks(values: Floats) -> list[tuple[float, str]]:
    """Plain numbers on a logarithmic axis, few enough to read."""
    low, high = np.log10([values.min(), values.max()]).tolist()
    multiples = (1, 1.5, 2, 3, 5, 7) if high - low < 1.5 else (1, 2, 5) if high - low < 3.5 else (1,)
    ticks = [multiple * 10.0**power for power in range(math.floor(low), math.ceil(high) + 1) for multiple in multiples]
    return [(math.log10(tick), f"{tick:,.10g}") for tick in ticks]
