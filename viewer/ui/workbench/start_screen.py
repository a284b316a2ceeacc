"""What the window shows before anything is open: a place to drop files, the recent captures, and the demos."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QIcon, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QLabel, QPushButton, QScrollArea, QSizePolicy, QWidget

from viewer.core.demo.kinds import Demo
from viewer.core.messages import N_, _
from viewer.core.pages.page import Page
from viewer.core.resources import resource
from viewer.ui.preferences.recent import RecentCapture
from viewer.ui.preferences.theme import canvas_font, theme
from viewer.ui.widgets.controls import bold_label, column, faint_label, plain_label, row
from viewer.ui.widgets.page_view import tooltip
from viewer.ui.widgets.panel import GAP_PX
from viewer.ui.workbench import dialogs

DEMO_TITLES = {
    Demo.RACE: N_("A Write Race"),
    Demo.COMPARISON: N_("Before and After"),
    Demo.SLOW_RANK: N_("A Slow Rank"),
}
_DEMO_QUESTIONS = {
    Demo.RACE: N_("Which two tasks of this PyPTO kernel write the same data, and which edge would order them?"),
    Demo.COMPARISON: N_("A training step got faster. Which change saved how much?"),
    Demo.SLOW_RANK: N_("Eight ranks wait for each other. Which one holds up the rest, and why?"),
}
_WIDEST_PX, _MOST_RECENT, _RECENT_PX, _BAR_PX = 980, 4, 50, 150
_PICTURE = QSize(200, 80)


class DemoButton(QPushButton):
    def __init__(self, demo: Demo) -> None:
        super().__init__()
        title, question, picture = _(DEMO_TITLES[demo]), _(_DEMO_QUESTIONS[demo]), QLabel()
        self.setAccessibleName(title)
        self.setAccessibleDescription(question)
        picture.setPixmap(QIcon(str(resource(f"demos/{demo}.svg"))).pixmap(_PICTURE))
        self._lines = column(picture, bold_label(title), faint_label(question, wrap=True), None, margin=12)
        self._lines.setSpacing(6)
        self.setLayout(self._lines)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def sizeHint(self) -> QSize:
        return self._lines.minimumSize()  # a button ignores its layout


class RecentButton(QPushButton):
    """A recent capture: its name and folder, and the headline that it had."""

    def __init__(self, capture: RecentCapture) -> None:
        super().__init__()
        self.capture = capture
        self.setFixedHeight(_RECENT_PX)
        self.setAccessibleName(capture.path.name)
        self.setAccessibleDescription(f"{capture.figure} {capture.why}")
        self.setToolTip(tooltip(f"{capture.path}\n{capture.why}"))

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        capture, middle = self.capture, 0.36 * self.width()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            _write(painter, capture.path.name, QRectF(12, 6, middle - 24, 20), is_first=True)
            _write(painter, str(capture.path.parent), QRectF(12, 25, middle - 24, 18))
            right = self.width() - 12
            _write(painter, capture.figure, QRectF(middle, 6, right - middle - _BAR_PX - 12, 20), is_first=True)
            _write(painter, capture.why, QRectF(middle, 25, right - middle, 18))
            painter.setPen(Qt.PenStyle.NoPen)
            left = float(right - _BAR_PX)
            for hue, fraction in capture.shares:
                painter.setBrush(QColor(theme().palette[hue]))
                painter.drawRoundedRect(QRectF(left, 12, max(fraction * _BAR_PX - 1, 0), 8), 2, 2)
                left += fraction * _BAR_PX


def _write(painter: QPainter, text: str, place: QRectF, *, is_first: bool = False) -> None:
    painter.setFont(canvas_font(13 if is_first else 11, bold=is_first))
    painter.setPen(QColor(theme().ink if is_first else theme().faint))
    text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, int(place.width()))
    painter.drawText(place, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, text)


class StartScreen(QScrollArea):
    path_chosen = Signal(Path)
    demo_chosen = Signal(Demo)

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.folder_button, self.files_button = QPushButton(_("Open a Folder…")), QPushButton(_("Open Files…"))
        self.remote_button, self.formats_button = QPushButton(_("Open Remote…")), QPushButton(_("What It Opens"))
        self.recent_buttons: list[RecentButton] = []
        self.demo_buttons = {demo: DemoButton(demo) for demo in DEMO_TITLES}
        self._recent_title, self._recent = bold_label(_("Recent, as last seen")), column()
        self._recent.setSpacing(GAP_PX // 2)

        name = plain_label("npuscope")
        name.setFont(canvas_font(26, bold=True))
        motto = faint_label(_("What is it waiting for, what limits it, is it correct, and what should I change?"))
        demos = row(*self.demo_buttons.values(), margin=0)
        demos.setSpacing(GAP_PX)
        demo_title = bold_label(_("Try a demo, on synthetic data"))
        for title in (self._recent_title, demo_title):
            title.setContentsMargins(0, GAP_PX, 0, 0)
        heading = row(name, None, motto, margin=0)
        lines = column(None, heading, self._drop_place(), self._recent_title, self._recent, demo_title, demos, None)
        lines.setSpacing(GAP_PX)
        middle, body = QWidget(), QWidget()
        middle.setLayout(lines)
        middle.setMaximumWidth(_WIDEST_PX)
        body.setLayout(row(None, middle, None, grow=middle, margin=GAP_PX))
        self.setWidget(body)

        self.formats_button.clicked.connect(self._show_formats)
        for demo, button in self.demo_buttons.items():
            button.clicked.connect(partial(self.demo_chosen.emit, demo))

    def show_recent(self, captures: Sequence[RecentCapture]) -> None:
        for button in self.recent_buttons:
            button.hide()
            button.deleteLater()
        self.recent_buttons = [RecentButton(capture) for capture in captures[:_MOST_RECENT]]
        for button in self.recent_buttons:
            button.clicked.connect(partial(self.path_chosen.emit, button.capture.path))
            self._recent.addWidget(button)
        self._recent_title.setVisible(bool(captures))

    def _drop_place(self) -> QFrame:
        place, title = QFrame(), plain_label(_("Drop a capture here"))
        place.setObjectName("drop")
        title.setFont(canvas_font(17, bold=True))
        kinds = faint_label(_("A PyPTO run, an Ascend profile, a Chrome trace, an msprof op folder or a tuner's sweep"))
        for label in (title, kinds):
            label.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        buttons = row(None, self.folder_button, self.files_button, self.remote_button, self.formats_button, None)
        lines = column(title, kinds, buttons, margin=16)
        lines.setSpacing(6)
        place.setLayout(lines)
        return place

    def _show_formats(self) -> None:
        dialogs.show_page(self, _("What It Opens"), _formats_page(), QSize(700, 310))


def _formats_page() -> Page:
    page = Page()
    page.values(
        [
            (_("PyPTO run"), _("an output_* or dfx_outputs folder, or any file of it; a health report")),
            (
                _("Ascend profile"),
                _("a PROF_* or *_ascend_pt folder, or a folder of ranks; a kernel table; a profiler database"),
            ),
            (
                _("Chrome trace"),
                _("JSON, plain or gzip: trace_view, TensorCast, Kineto and any other; a folder of ranks"),
            ),
            (_("msprof op"), _("an OPPROF folder, from a board or the simulator")),
            (_("Tuner sweep"), _("The trials of npuscope tune, and the results of mstuner and cutlass_profiler")),
            (_("Several runs"), _("a folder that holds them, such as PyPTO's output/; or drop one after another")),
            (_("Archive"), _("any of those as .zip, .tar, .tar.gz or .tgz")),
            (_("Another machine"), _("any of those as host:path, through your own ssh")),
            (_("Saved view"), _("a .npuscope file, from File > Save View")),
        ]
    )
    page.paragraph(_("Files are recognised by their content, so their names do not matter."))
    return page
