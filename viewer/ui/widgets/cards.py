"""Advice and findings as cards: the action, the gain, the cause, text to paste, and buttons."""

from collections.abc import Sequence
from enum import Enum, auto

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QGuiApplication, QKeyEvent, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QFrame, QPushButton, QScrollArea, QVBoxLayout, QWidget

from viewer.core.messages import _
from viewer.core.pages.page import Card
from viewer.core.pages.text import RichText, bold, join, link
from viewer.ui.widgets.code_label import CodeLabel
from viewer.ui.widgets.controls import column, menu_text, row
from viewer.ui.widgets.page_view import TextLabel
from viewer.ui.widgets.panel import GAP_PX

_NO_BREAK = "\u2060"
_NARROWEST_BUTTON_PX = 40


class _CardCommand(Enum):
    UNFOLD = auto()


def _unbroken(word: str) -> str:
    """Chinese may wrap between any two characters."""
    return word if word.isascii() else _NO_BREAK.join(word)


class CardView(QFrame):
    """A card. Unless it is shown `in_full`, its detail is folded away behind a link."""

    followed = Signal(object)  # the Destination of a button or a link

    def __init__(self, card: Card, *, in_full: bool) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # for Ctrl+C
        self.buttons: dict[str, QPushButton] = {}
        self.button_row, self._overflow_row = row(None, margin=0), row(None, margin=0)
        self._overflowing: QPushButton | None = None
        self.title, self.gain, self.cause, self.detail = labels = [TextLabel() for _label in range(4)]
        self.code = CodeLabel()
        self.lines = QVBoxLayout(self)
        self.lines.setContentsMargins(12, 10, 12, 10)
        self.lines.setSpacing(6)
        for label in labels:
            self.lines.addWidget(label)
            label.followed.connect(self._follow)
        self.lines.addWidget(self.code)
        self.lines.addLayout(self._overflow_row)
        self.lines.addLayout(self.button_row)
        self.show_card(card, in_full=in_full)

    def show_card(self, card: Card, *, in_full: bool) -> None:
        """Buttons whose titles are unchanged stay, and so keep the focus."""
        self.card = card
        self.setAccessibleName(card.title)
        is_folded = card.detail and not in_full
        cause = (
            join(card.cause, link(_unbroken(_("More")), _CardCommand.UNFOLD), separator=" ")
            if is_folded
            else card.cause
        )
        texts = bold(card.title), card.gain, cause, card.detail if in_full else RichText()
        for label, text in zip((self.title, self.gain, self.cause, self.detail), texts, strict=True):
            label.show_text(text)
            label.setVisible(bool(text))
        self.code.show_code(card.code)
        titles = [title for title, _destination in card.buttons] + ([_("Copy")] if card.code else [])
        if titles != list(self.buttons):
            self._replace_buttons(titles)
        for button in self.buttons.values():
            button.setAccessibleDescription(card.title)

    def unfold(self) -> None:
        self.show_card(self.card, in_full=True)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._wrap_buttons()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            card = self.card
            lines = filter(None, (card.title, card.gain, card.cause, card.code))
            QGuiApplication.clipboard().setText("\n".join(map(str, lines)))
        else:
            super().keyPressEvent(event)

    def _replace_buttons(self, titles: Sequence[str]) -> None:
        for button in self.buttons.values():
            button.hide()
            button.deleteLater()
        self.buttons = {title: QPushButton(menu_text(title)) for title in titles}
        self._overflowing = None
        for place, button in enumerate(self.buttons.values()):
            button.setMinimumWidth(_NARROWEST_BUTTON_PX)  # or a long title would widen the card
            button.clicked.connect(self._press)
            self.button_row.insertWidget(place, button)
        self._wrap_buttons()

    def _wrap_buttons(self) -> None:
        """Give the widest a row of its own, if they do not fit in one."""
        buttons, margins = list(self.buttons.values()), self.lines.contentsMargins()
        needed_px = sum(button.sizeHint().width() + self.button_row.spacing() for button in buttons)
        fits = needed_px <= self.width() - margins.left() - margins.right()
        widest = None if fits else max(buttons, key=lambda button: button.sizeHint().width(), default=None)
        if self._overflowing and not widest:
            self.button_row.insertWidget(buttons.index(self._overflowing), self._overflowing)
        elif widest and not self._overflowing:
            self._overflow_row.insertWidget(0, widest)
        self._overflowing = widest

    def _press(self) -> None:
        (title,) = (title for title, button in self.buttons.items() if button is self.sender())
        if (destination := dict(self.card.buttons).get(title)) is None:
            QGuiApplication.clipboard().setText(self.card.code)
        else:
            self.followed.emit(destination)

    def _follow(self, destination: object) -> None:
        if destination is _CardCommand.UNFOLD:
            self.unfold()
        else:
            self.followed.emit(destination)


class CardScroller(QScrollArea):
    """Card views one under another, above a footer."""

    def __init__(self, name: str, footer: QWidget) -> None:
        super().__init__(widgetResizable=True)
        self.setAccessibleName(name)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self._shown: Sequence[CardView] = ()
        self._cards, body = column(), QWidget()
        self._cards.setSpacing(GAP_PX)
        body.setLayout(column(self._cards, footer, None, margin=GAP_PX))
        self.setWidget(body)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        body.setAutoFillBackground(False)
        self.viewport().setAutoFillBackground(False)

    def show_views(self, views: Sequence[CardView]) -> None:
        """Those that were shown before are deleted."""
        for view in self._shown:
            view.hide()
            view.deleteLater()
        self._shown = views
        for view in views:
            self._cards.addWidget(view)
            view.show()
        self.verticalScrollBar().setValue(0)


class CardList(CardScroller):
    """Cards one under another, with a remark below them."""

    followed = Signal(object)

    def __init__(self, *, in_full: bool = False) -> None:
        self.remark = TextLabel()
        super().__init__(_("What to change"), self.remark)
        self._in_full = in_full
        self.views: list[CardView] = []
        self.remark.setMargin(GAP_PX)
        self.remark.followed.connect(self.followed)

    def show_cards(self, cards: Sequence[Card], remark: RichText | None = None) -> None:
        self.remark.show_text(remark or RichText())
        if list(cards) == [view.card for view in self.views]:
            return
        self.views = [CardView(card, in_full=self._in_full) for card in cards]
        for view in self.views:
            view.followed.connect(self.followed)
        self.show_views(self.views)
