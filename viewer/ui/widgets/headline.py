"""The strip at the top of a view, which gives the answer."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QBoxLayout, QGridLayout, QSizePolicy, QWidget

from viewer.core.messages import _
from viewer.core.pages.page import Headline
from viewer.ui.preferences.theme import canvas_font
from viewer.ui.widgets.controls import column, faint_label, plain_label
from viewer.ui.widgets.page_view import TextLabel
from viewer.ui.widgets.panel import GAP_PX, Panel
from viewer.ui.widgets.share_bar import ShareBar

LEAST_HEADLINE_PX = 76
_LEAST_FIGURE_PX = 150


class HeadlineStrip(Panel):
    followed = Signal(object)  # the Destination of a piece of the bar, or of a link

    def __init__(self, *at_the_end: QWidget) -> None:
        super().__init__(body := QWidget())
        self.headline = Headline("")
        self.figure, self.caption, self.bar, self.why = plain_label(), faint_label(), ShareBar(), TextLabel()
        self.setAccessibleName(_("Headline"))
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.figure.setFont(canvas_font(24, bold=True))
        self.figure.setMinimumWidth(_LEAST_FIGURE_PX)
        self.caption.setFont(canvas_font(12))
        grid = QGridLayout(body)
        grid.setContentsMargins(10, 6, 10, 4)
        grid.setHorizontalSpacing(20)
        grid.addLayout(column(self.figure, self.caption), 0, 0, Qt.AlignmentFlag.AlignVCenter)
        grid.addLayout(column(None, self.bar, self.why, None), 0, 1)
        grid.setColumnStretch(1, 1)
        for place, widget in enumerate(at_the_end, 2):
            grid.addWidget(widget, 0, place, Qt.AlignmentFlag.AlignVCenter)
        self.bar.followed.connect(self.followed)
        self.why.followed.connect(self.followed)

    def show_headline(self, headline: Headline) -> None:
        self.headline = headline
        self.figure.setText(headline.figure)
        self.caption.setText(headline.caption)
        self.bar.show_shares(headline.shares)
        self.why.show_text(headline.why)
        for widget, content in (
            (self.caption, headline.caption),
            (self.bar, headline.shares),
            (self.why, headline.why),
        ):
            widget.setVisible(bool(content))


def under_headline(headline: HeadlineStrip, body: QWidget) -> QBoxLayout:
    layout = column(headline, body, grow=body)
    layout.setSpacing(GAP_PX)
    return layout
