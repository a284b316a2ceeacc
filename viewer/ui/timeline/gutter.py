"""Paints what names the rows: headings, lanes' names and the titles of tracks."""

from itertools import islice

from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPolygonF

from viewer.core.analysis.timeline.names import short_forms
from viewer.core.messages import _
from viewer.core.workspace.outline import Row
from viewer.ui.preferences.theme import canvas_font, theme, translucent
from viewer.ui.state.view_state import ViewState
from viewer.ui.timeline.frame import Frame
from viewer.ui.timeline.rows import COMPACT_TRACK_PX, TEXT_MIN_PX
from viewer.ui.timeline.shapes import solid
from viewer.ui.widgets.badges import draw_badge

_TITLE_X, _NAME_X, _LINE_PX = 18, 28, 14
_LEFT_CENTRE = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip


def telling(metrics: QFontMetrics, name: str, width_px: int) -> str:
    """The longest form of a name that fits, or else the start of the shortest."""
    forms = short_forms(name)
    fitting = (form for form in forms if metrics.horizontalAdvance(form) <= width_px)
    return next(fitting, None) or metrics.elidedText(forms[-1], Qt.TextElideMode.ElideRight, width_px)


class GutterPainter:
    def __init__(self, painter: QPainter, frame: Frame, state: ViewState) -> None:
        self._painter, self._frame, self._state, self._rows = painter, frame, state, frame.rows
        self._right_px, self._theme = frame.axis.left_px - 4, theme()
        self._font, self._bold = canvas_font(), canvas_font(bold=True)

    def heading(self, row: Row, top: int, height: int) -> None:
        """One that has a row to itself."""
        line = QRect(_TITLE_X, top + 1, self._frame.axis.right_px - _TITLE_X, height - 3)
        self._triangle(row, QPointF(9, top + height / 2))
        x = self._write(self._rows.title_of(row), line, self._ink_of(row), bold=True) + 8
        if row.summary:
            x = self._write(row.summary, line.adjusted(x - _TITLE_X, 0, 0, 0), self._theme.faint) + 8
        if row.category and self._rows.hides_findings(row):
            draw_badge(self._painter, QPointF(x + 4, top + height / 2), 7, row.category)

    def heading_beside(self, row: Row, view_top: int) -> None:
        """It stays in view for as long as its lanes do."""
        members, box = self._rows.beside[row], self._frame.gutter_rect(row)
        owner, metrics = self._frame.label_of(self._rows.owner_of(row)), QFontMetrics(self._font)
        detail = row.summary if row.is_core else self._frame.label_of(members[0].title)
        below = list(filter(None, [owner, detail]))
        if len(below) > 1 and box.height() <= 3 * _LINE_PX:
            room_px = self._right_px - _TITLE_X - metrics.horizontalAdvance(f"{owner} · ")
            forms = (detail, detail.partition(" · ")[2] or detail) if row.is_core else short_forms(detail)
            fitting = (form for form in forms if metrics.horizontalAdvance(form) <= room_px)
            below = [" · ".join([owner, *islice(fitting, 1)])]
        elif detail and not row.is_core:
            below[-1] = telling(metrics, detail, self._right_px - _TITLE_X)
        title = [row.title]
        is_too_wide = QFontMetrics(self._bold).horizontalAdvance(row.title) > self._right_px - _TITLE_X
        if is_too_wide and " " in row.title and box.height() >= _LINE_PX * (2 + len(below)):
            title = self._frame.label_of(row.title).rsplit(" ", 1)
        top = max(box.top(), min(view_top, box.bottom() - _LINE_PX * (len(title) + len(below))))
        line = QRect(_TITLE_X, top, self._right_px - _TITLE_X, _LINE_PX)
        self._triangle(row, QPointF(9, top + _LINE_PX / 2))
        for number, text in enumerate(title):
            self._write(text, line.translated(0, number * _LINE_PX), self._ink_of(row), bold=True)
        for number, text in enumerate(below, len(title)):
            self._write(text, line.translated(0, number * _LINE_PX), self._theme.faint)
        if row.category and (self._rows.hides_findings(row) or not row.is_core):
            draw_badge(self._painter, QPointF(self._right_px - 6, top + _LINE_PX / 2), 6, row.category)

    def track_title(self, row: Row, top: int, height: int) -> None:
        assert row.intervals is not None
        is_lit = row.intervals.is_path and self._state.shows_chain
        if is_lit:
            with solid(self._painter, translucent(self._theme.accent, 40)):
                self._painter.drawRoundedRect(QRectF(4, top + 1, self._right_px - 2, height - 4), 4, 4)
        line = QRect(_TITLE_X, top, self._right_px - _TITLE_X, height - 2)
        x = self._write(row.title, line, self._theme.accent if is_lit else self._theme.ink, bold=True) + 4
        owner = self._frame.label_of(self._rows.owner_of_tracks(row)) if row.intervals.group is not None else ""
        if remark := " · ".join(filter(None, [owner, _("inferred") if row.intervals.is_inferred else ""])):
            self._painter.setFont(canvas_font(10))
            self._painter.setPen(QColor(self._theme.faint))
            rest = line.adjusted(x - _TITLE_X, 1, 0, 0)
            remark = self._painter.fontMetrics().elidedText(remark, Qt.TextElideMode.ElideLeft, rest.width() + 4)
            self._painter.drawText(rest, _LEFT_CENTRE, remark if owner else _("inferred"))

    def remark(self, row: Row, top: int, height: int) -> None:
        """A row that stands for lanes: unused cores, or those that it folds."""
        x = self._frame.axis.left_px + 14 if self._rows.heading_beside(row) else _NAME_X
        self._triangle(row, QPointF(x - 9, top + height / 2))
        self._write(row.title, QRect(x, top, self._frame.axis.right_px - x, height - 1), self._theme.faint)

    def name(self, row: Row, top: int, height: int) -> None:
        if row.category:
            draw_badge(self._painter, QPointF(self._right_px - 4, top + height / 2), min(5, height / 2), row.category)
        if height < COMPACT_TRACK_PX or self._rows.heading_beside(row):
            return
        is_thin = height < TEXT_MIN_PX
        if not is_thin:
            self._triangle(row, QPointF(_NAME_X - 9, top + height / 2))
        painter, width = self._painter, self._right_px - _NAME_X - (12 if row.category else 0)
        painter.setFont(canvas_font(COMPACT_TRACK_PX) if is_thin else self._font)
        painter.setPen(QColor(self._theme.faint if row.is_secondary else self._theme.ink))
        title = telling(painter.fontMetrics(), self._frame.label_of(row.title), width)
        painter.drawText(QRect(_NAME_X, top, width, height - 1), _LEFT_CENTRE, title)

    def _ink_of(self, heading: Row) -> str:
        is_current = self._rows.part_of(heading) == self._state.current_place
        is_minor = heading.is_secondary and heading.key in self._rows.collapsed
        return self._theme.ink if is_current and not is_minor else self._theme.faint

    def _write(self, text: str, line: QRect, ink: str, *, bold: bool = False) -> int:
        """Returns where the text ends."""
        painter = self._painter
        painter.setFont(self._bold if bold else self._font)
        painter.setPen(QColor(ink))
        text = painter.fontMetrics().elidedText(self._frame.label_of(text), Qt.TextElideMode.ElideRight, line.width())
        painter.drawText(line, _LEFT_CENTRE, text)
        return line.left() + painter.fontMetrics().horizontalAdvance(text)

    def _triangle(self, row: Row, centre: QPointF) -> None:
        if row.can_collapse:
            is_collapsed = row.key in self._rows.collapsed
            corners = ((-1.5, -3.5), (2.5, 0), (-1.5, 3.5)) if is_collapsed else ((-3.5, -1.5), (3.5, -1.5), (0, 2.5))
            with solid(self._painter, translucent(self._theme.faint, 170)):
                self._painter.drawPolygon(QPolygonF([centre + QPointF(x, y) for x, y in corners]))
