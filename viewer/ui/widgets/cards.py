"""Advice and findings as cards: the action, the gain, the cause, text to paste, and buttons."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QFontDatabase, QGuiApplication
from PySide6.QtWidgets import QFrame, QPushButton, QScrollArea, QVBoxLayout, QWidget

from viewer.core.messages import _
from viewer.core.pages.page import Card
from viewer.core.pages.text import RichText, bold
from viewer.ui.widgets.controls import column, menu_text, plain_label, row
from viewer.ui.widgets.page_view import TextLabel
from viewer.ui.widgets.panel import GAP_PX


class CardView(QFrame):
    followed = Signal(object)  # the Destination of a button or a link

    def __init__(self, card: Card, *, in_full: bool) -> None:
        super().__init__()
        self.setAccessibleName(card.title)
        self.card = card
        self.buttons: dict[str, QPushButton] = {}
        self.button_row = row(None, margin=0)
        self._lines = QVBoxLayout(self)
        self._lines.setContentsMargins(12, 10, 12, 10)
        self._lines.setSpacing(6)
        for text in (bold(card.title), card.gain, card.cause, card.detail if in_full else RichText()):
            if text:
                self._lines.addWidget(label := TextLabel(text))
                label.followed.connect(self.followed)
        for title, destination in card.buttons:
            self._add_button(title).clicked.connect(partial(self.followed.emit, destination))
        if card.code:
            self._add_code(card.code)
        self._lines.addLayout(self.button_row)

    def _add_button(self, title: str) -> QPushButton:
        button = self.buttons[title] = QPushButton(menu_text(title))
        button.setAccessibleDescription(self.card.title)
        self.button_row.insertWidget(self.button_row.count() - 1, button)
        return button

    def _add_code(self, code: str) -> None:
        label = plain_label(code, wrap=True)
        label.setObjectName("code")
        label.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._lines.addWidget(label)
        self._add_button(_("Copy")).clicked.connect(partial(QGuiApplication.clipboard().setText, code))


class CardList(QScrollArea):
    """Cards one under another, with a remark below them."""

    followed = Signal(object)

    def __init__(self, *, in_full: bool = False) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self._in_full = in_full
        self.views: list[CardView] = []
        self.remark, body = TextLabel(), QWidget()
        self._cards = column()
        self._cards.setSpacing(GAP_PX)
        self.remark.setMargin(GAP_PX)
        body.setLayout(column(self._cards, self.remark, None, margin=GAP_PX))
        self.setWidget(body)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        body.setAutoFillBackground(False)
        self.viewport().setAutoFillBackground(False)
        self.remark.followed.connect(self.followed)

    def show_cards(self, cards: Sequence[Card], remark: RichText | None = None) -> None:
        self.remark.show_text(remark or RichText())
        if list(cards) == [view.card for view in self.views]:
            return
        for view in self.views:
            view.hide()
            view.deleteLater()
        self.views = [CardView(card, in_full=self._in_full) for card in cards]
        for view in self.views:
            view.followed.connect(self.followed)
            self._cards.addWidget(view)
