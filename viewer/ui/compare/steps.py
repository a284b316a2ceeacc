"""One side's steps as bars. A click or the space bar leaves a step out of the mean, or takes it back."""

from dataclasses import replace
from itertools import islice
from math import ceil

from PySide6.QtCore import QEvent, QRectF, Qt
from PySide6.QtGui import QColor, QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QToolTip, QWidget

from viewer.core import units
from viewer.core.compare.timing import Per, Timing
from viewer.core.messages import _
from viewer.core.pages.comparison import spread_in_words
from viewer.ui.compare.state import ComparisonState
from viewer.ui.preferences.fills import BUSY_FILL, NEUTRAL_FILL
from viewer.ui.preferences.theme import canvas_font, theme, translucent
from viewer.ui.widgets.page_view import tooltip

_HEIGHT_PX, _CAPTION_PX, _MARGIN_PX, _WIDEST_BAR_PX = 42, 17, 8, 22
_LEFT_OUT_ALPHA = 60


class StepBars(QWidget):
    def __init__(self, state: ComparisonState, is_base: bool) -> None:
        super().__init__()
        self._state, self._is_base = state, is_base
        self._timing: Timing | None = None
        self._tallest_ns, self._place = 1, 0
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAccessibleName(_("Steps of the base") if is_base else _("Steps of the new run"))
        self.setFixedHeight(_HEIGHT_PX)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        state.answered.connect(self._refresh)

    def bar_rect(self, place: int) -> QRectF:
        """The whole height in which the bar stands."""
        assert self._timing
        width_px = min(_WIDEST_BAR_PX, max(1, self.width() - 2 * _MARGIN_PX) / len(self._timing.steps))
        return QRectF(_MARGIN_PX + place * width_px, _CAPTION_PX, width_px, _HEIGHT_PX - _CAPTION_PX - 4)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme().base))
            if self._timing is None:
                return
            painter.setFont(canvas_font())
            painter.setPen(QColor(theme().faint))
            painter.drawText(_MARGIN_PX, _CAPTION_PX - 5, spread_in_words(self._timing))
            fill = NEUTRAL_FILL if self._is_base else BUSY_FILL  # as in the headline
            one_a_pixel = islice(enumerate(self._timing.steps.items()), 0, None, ceil(1 / self.bar_rect(0).width()))
            for place, (step, (begin_ns, end_ns)) in one_a_pixel:
                bar = self.bar_rect(place)
                bar.setTop(bar.bottom() - max(2, bar.height() * min(1, (end_ns - begin_ns) / self._tallest_ns)))
                bar.setWidth(max(1, 0.85 * bar.width()))
                painter.fillRect(
                    bar, translucent(fill, _LEFT_OUT_ALPHA) if step in self._timing.left_out else QColor(fill)
                )
            if self.hasFocus():
                painter.setPen(QColor(theme().ink))
                painter.drawRect(self.bar_rect(self._place).adjusted(-2, -2, -2, 1))

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and self._timing and (step := self._step_at(event.pos().x())) is not None:
            begin_ns, end_ns = self._timing.steps[step]
            action = _("Click to count it again") if step in self._timing.left_out else _("Click to leave it out")
            if step in self._timing.left_out - self._timing.skipped - self._timing.warm_up:
                action = _("It is left out, as the caution says")
            about = _("Step {step}: {time}").format(step=step, time=units.duration(end_ns - begin_ns))
            QToolTip.showText(event.globalPos(), tooltip(f"{about}\n{action}"), self)
            return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._toggle(self._step_at(event.position().x()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if self._timing and key in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            self._place = (self._place + (1 if key is Qt.Key.Key_Right else -1)) % len(self._timing.steps)
            self.update()
        elif self._timing and key is Qt.Key.Key_Space:
            self._toggle(list(self._timing.steps)[self._place])
        else:
            super().keyPressEvent(event)

    def _toggle(self, step: int | None) -> None:
        question = self._state.question
        if self._timing and question and step is not None and self._timing.kept_steps != [step]:
            pick = question.base if self._is_base else question.new
            left_out = self._timing.skipped
            if step in self._timing.warm_up:  # from here on, the user says which of its steps count
                pick, left_out = replace(pick, counts_warm_up=True), left_out | self._timing.warm_up
            self._state.pick(self._is_base, replace(pick, step=None, left_out=left_out ^ {step}))

    def _step_at(self, x: float) -> int | None:
        if self._timing is None:
            return None
        place = int((x - _MARGIN_PX) // self.bar_rect(0).width())
        return list(self._timing.steps)[place] if 0 <= place < len(self._timing.steps) else None

    def _refresh(self) -> None:
        answer = self._state.answer
        timings = [answer.comparison.base.timing, answer.comparison.new.timing] if answer else []
        has_choice = any(timing.per is Per.STEP and len(timing.steps) > 1 for timing in timings)
        has_choice &= all(timing.is_known for timing in timings)
        self._timing = timings[0 if self._is_base else 1] if has_choice else None
        self._tallest_ns = max((time_ns for timing in timings for time_ns in timing.times_ns), default=0) or 1
        self._place = min(self._place, len(self._timing.steps) - 1) if self._timing else 0
        self.setVisible(has_choice)
        self.update()
