"""Paints one on-chip buffer: its name, its capacity, its boxes and what is marked on them."""

from functools import cache, partial

import numpy as np
from PySide6.QtCore import QPoint, QPointF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QPolygonF

from viewer.core import units
from viewer.core.analysis.timeline.boxes import boxes_by_pixel
from viewer.core.messages import _
from viewer.core.model.arrays import Flags, Floats, Ints, largest, pair_keys
from viewer.core.pages.allocations import allocation_titles
from viewer.core.pages.buffers import buffer_title, peak_of, spills_of
from viewer.core.pages.text import Hue
from viewer.core.workspace.target import BufferKey
from viewer.ui.preferences.theme import canvas_font, theme, translucent
from viewer.ui.state.view_state import ViewState
from viewer.ui.timeline.buffer_bands import BufferBand
from viewer.ui.timeline.shapes import solid

_TITLE_X, _LINE_PX = 18, 14
_LABEL_MIN_PX, _TEXT_MIN_PX, _BORDER_MIN_PX, _SPILL_GAP_PX = 22, 11, 4, 12
_MOST_LABELS, _MOST_OUTLINES, _MOST_SPILLS = 60, 32, 60
_MOST_ONE_BY_ONE, _MOST_PICTURE_ROWS = 800, 192
_IN_USE, _THIN, _DIMMED, _HELD = 0.45, 0.8, 0.45, 0.35
"""How strong a box's colour is. The last two multiply: for one that is not lit, and before its first write."""
_LEFT_CENTRE = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip
_RIGHT_CENTRE = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class BufferPainter:
    def __init__(self, painter: QPainter, band: BufferBand, state: ViewState, lit: Flags | None) -> None:
        """`lit` says which allocations stand out, if any do."""
        self._painter, self._band, self._state, self._edges = painter, band, state, band.edges
        self._is_lit = np.ones(len(band.edges.row), np.bool_) if lit is None else lit[band.edges.row]
        self._has_lit = lit is not None

    def paint(self) -> None:
        painter = self._painter
        self._name()
        self._capacity()
        painter.save()
        painter.translate(self._band.plot.topLeft())
        if len(self._edges.row):
            fills = self._state.colouring.of_tasks(self._band.boxes.writer[self._edges.row])
            self._boxes(fills)
            self._outlines(fills)
            self._labels()
            self._spills()
        self._shared_bytes()
        painter.restore()

    def _name(self) -> None:
        band, painter, use = self._band, self._painter, self._band.use
        is_selected = self._state.selection.item == BufferKey(use.buffer)
        lines = [
            (buffer_title(use.buffer), theme().accent if is_selected else theme().ink),
            (peak_of(use), theme().faint),
            (spills_of(use), theme().doubtful),
            (_("capacity assumed") if use.assumed_chip else "", theme().faint),
        ]
        line = QRect(_TITLE_X, band.top_px + 2, band.axis.left_px - _TITLE_X - 2, _LINE_PX)
        for number, (text, ink) in enumerate(filter(lambda line: line[0], lines)):
            if line.bottom() > band.top_px + band.height_px:
                break
            painter.setFont(canvas_font(10) if number else canvas_font(bold=True))
            painter.setPen(QColor(ink))
            painter.drawText(line, _LEFT_CENTRE, self._elided(text, line.width()))
            line.translate(0, _LINE_PX - 1)

    def _capacity(self) -> None:
        """Dashed where it is assumed. A cut in the scale is shaded, and says how much it leaves out."""
        band, painter, use, plot = self._band, self._painter, self._band.use, self._band.plot
        painter.fillRect(plot.left(), plot.bottom() + 1, plot.width(), 1, QColor(theme().line))
        if use.capacity_bytes is None:
            return
        style = Qt.PenStyle.DashLine if use.assumed_chip else Qt.PenStyle.SolidLine
        painter.setPen(QPen(translucent(theme().faint, 170), 1, style))
        painter.drawLine(plot.left(), band.capacity_y, plot.right(), band.capacity_y)
        capacity = _("assumed capacity {size}") if use.assumed_chip else _("capacity {size}")
        words = [capacity.format(size=units.byte_size(use.capacity_bytes))]
        line = QRect(plot.left(), band.capacity_y + 1, plot.width(), _LINE_PX - 2)
        if band.is_cut:
            painter.fillRect(line, QColor(theme().window))
            unused = units.byte_size(use.capacity_bytes - use.highest_address)
            words.insert(0, _("{size} unused, not to scale").format(size=unused))
        painter.setFont(canvas_font(10))
        painter.setPen(QColor(theme().faint))
        text = " · ".join(words)
        left = plot.width() - painter.fontMetrics().horizontalAdvance(text) - 8
        if band.is_cut or not ((self._edges.right > left) & (self._edges.top < line.height())).any():
            painter.drawText(line.adjusted(0, 0, -4, 0), _RIGHT_CENTRE, text)

    def _boxes(self, fills: Ints) -> None:
        """Each is a pale rectangle up to its first write, if that is in view, and a stronger one from there."""
        edges = self._edges
        is_wide, is_tall = edges.right - edges.left >= _BORDER_MIN_PX, edges.bottom - edges.top >= _BORDER_MIN_PX
        right, top = edges.right - is_wide, edges.top + is_tall  # a gap parts the boxes that can spare a pixel
        written = np.where(is_wide, edges.written.clip(edges.left, right), edges.left)
        strength = np.where(is_wide & is_tall, _IN_USE, _THIN) * np.where(self._is_lit, 1, _DIMMED)
        held, in_use = np.flatnonzero(edges.left < written), np.flatnonzero(written < right)
        box = np.append(held, in_use)
        _fill(
            self._painter,
            self._band.plot.size(),
            (np.append(edges.left[held], written[in_use]), np.append(written[held], right[in_use])),
            (top[box], edges.bottom[box]),
            _tinted(fills[box], np.append(strength[held] * _HELD, strength[in_use])),
        )

    def _outlines(self, fills: Ints) -> None:
        item, lit = self._state.selection.item, np.flatnonzero(self._is_lit & self._has_lit)
        is_one = isinstance(item, BufferKey) and item.allocation is not None
        if len(lit) > _MOST_OUTLINES or item == BufferKey(self._band.use.buffer):
            return
        for place in lit.tolist():
            self._painter.setPen(QColor(theme().ink) if is_one else QColor.fromRgb(int(fills[place])))
            self._painter.drawRect(self._edges.rect(place).adjusted(0, 0, -1, -1))

    def _labels(self) -> None:
        """A label starts at the first write. If it does not fit there, it ends with its box."""
        edges, painter = self._edges, self._painter
        widths, heights = edges.right - edges.left, edges.bottom - edges.top
        roomy = np.flatnonzero((widths >= _LABEL_MIN_PX) & (heights >= _TEXT_MIN_PX))
        painter.setFont(canvas_font(10))
        metrics = painter.fontMetrics()
        advance = cache(partial(metrics.horizontalAdvance))  # given a bare method, it makes Qt write its help text
        for place in roomy[largest(widths[roomy] * heights[roomy], _MOST_LABELS)].tolist():
            box, titles = edges.rect(place), allocation_titles(self._state.current.analyses, int(edges.row[place]))
            written = max(int(edges.written[place]), box.left())
            rooms = (box.right() - written - 6, box.width() - 6)
            text = next((title for room in rooms for title in titles[:2] if advance(title) <= room), titles[2])
            if advance(text) > rooms[1]:
                continue
            left = min(written + 4, box.right() - advance(text) - 2)
            painter.setPen(QColor(theme().ink if self._is_lit[place] else theme().faint))
            painter.drawText(QRect(left, box.top(), box.width(), min(box.height(), 16)), _LEFT_CENTRE, text)

    def _spills(self) -> None:
        """An arrow stands where a box is copied out."""
        edges, band, painter = self._edges, self._band, self._painter
        spilled = np.flatnonzero(band.boxes.spill[edges.row] >= 0)
        xs = band.xs(self._state.current.part.tasks.start_ns[band.boxes.spill[edges.row[spilled]]])
        in_view = np.flatnonzero((xs > 0) & (xs < band.plot.width()))
        cells = pair_keys(xs[in_view] // _SPILL_GAP_PX, edges.bottom[spilled[in_view]] // _SPILL_GAP_PX)
        apart = in_view[np.unique(cells, return_index=True)[1]]
        apart = apart[:: len(apart) // _MOST_SPILLS + 1]
        painter.setFont(canvas_font(10, bold=True))
        painter.setPen(QColor(theme().doubtful))
        for place, x in zip(spilled[apart].tolist(), xs[apart].tolist(), strict=True):
            box = edges.rect(place)
            with solid(painter, QColor(theme().doubtful)):
                painter.drawRect(QRectF(x, box.bottom() - 1, box.right() - x, 2))
                painter.drawPolygon(
                    QPolygonF([QPointF(x + dx, box.bottom() - dy) for dx, dy in ((-5, 9), (5, 9), (0, 0))])
                )
            room = QRect(x + 7, box.bottom() - _LINE_PX, box.right() - x - 7, _LINE_PX - 1)
            if box.height() >= 2 * _LINE_PX and painter.fontMetrics().horizontalAdvance(_("spilled")) <= room.width():
                painter.drawText(room, _LEFT_CENTRE, _("spilled"))

    def _shared_bytes(self) -> None:
        """Those of the selected race, from the start of its first operation to the end of its last."""
        band, kernel, number = self._band, self._state.kernel, self._state.selection.finding
        fault = kernel.report.findings[number].in_kernel if kernel and number is not None else None
        if not (kernel and fault) or fault.buffer != band.use.buffer or fault.begin == fault.end:
            return
        rows, red = list(fault.statements), theme().palette[Hue.BAD]
        left, right = band.xs(np.array([kernel.inside.start[rows].min(), kernel.inside.end[rows].max()])).tolist()
        top, bottom = band.ys(np.array([fault.end, fault.begin])).tolist()
        if right > 0 and left < band.plot.width():
            self._painter.setPen(QPen(QColor(red), 2))
            self._painter.setBrush(translucent(red, 50))
            self._painter.drawRect(left, top, max(2, right - left), max(2, bottom - top))

    def _elided(self, text: str, width_px: int) -> str:
        return self._painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, width_px)


def _fill(painter: QPainter, size: QSize, xs: tuple[Ints, Ints], ys: tuple[Ints, Ints], colours: Ints) -> None:
    """A few rectangles one by one. Many become one picture, which has fewer rows than a tall band."""
    if len(colours) <= _MOST_ONE_BY_ONE:
        for left, right, top, bottom, colour in zip(*(column.tolist() for column in (*xs, *ys, colours)), strict=True):
            painter.fillRect(left, top, right - left, bottom - top, QColor.fromRgb(colour))
        return
    rows = min(size.height(), _MOST_PICTURE_ROWS)
    tops, bottoms = (y * rows // size.height() for y in ys)
    shown = boxes_by_pixel(*xs, tops, np.maximum(bottoms, tops + 1), size.width(), rows)
    pixels = np.append(colours, np.uint32(0)).take(shown)
    image = QImage(pixels.data, size.width(), rows, QImage.Format.Format_ARGB32_Premultiplied)
    painter.drawImage(QRect(QPoint(), size), image)


def _tinted(fills: Ints, strength: Floats) -> Ints:
    """The fills, each mixed with the theme's background."""
    base, mixed = QColor(theme().base).rgb(), np.full(len(fills), 0xFF000000, np.uint32)
    for shift in (16, 8, 0):
        channel = (fills >> shift & 0xFF) * strength + (base >> shift & 0xFF) * (1 - strength)
        mixed |= channel.astype(np.uint32) << shift
    return mixed
