"""Shows a page, and says which of its links is clicked."""

from math import ceil

from PySide6.QtCore import QEvent, QSizeF, Qt, QUrl, Signal
from PySide6.QtWidgets import QFrame, QLabel, QTextBrowser

from viewer.core.messages import ENGLISH, language
from viewer.core.pages.html import HtmlWriter, escaped
from viewer.core.pages.page import Page
from viewer.core.pages.text import Destination, RichText
from viewer.ui.preferences.theme import theme

_LONGEST_TIP_LINE, _MOST_TIP_LINES = 120, 30
_EVEN_ROWS = """
    td {{ line-height: {height_px}px; -qt-line-height-type: fixed }}
    td[bgcolor] {{ line-height: 100%; -qt-line-height-type: proportional }}
"""


def tooltip(text: str) -> str:
    """Qt guesses whether a tooltip is HTML, so every one is made to be."""
    lines = text.splitlines()[:_MOST_TIP_LINES]
    cut = (line if len(line) <= _LONGEST_TIP_LINE else f"{line[:_LONGEST_TIP_LINE]}…" for line in lines)
    return f'<p style="white-space:pre">{"<br>".join(map(escaped, cut))}</p>'


class PageView(QTextBrowser):
    followed = Signal(object)  # the link's Destination

    def __init__(self, name: str) -> None:
        super().__init__(openLinks=False)
        self.setAccessibleName(name)
        self.setAcceptDrops(False)  # files dropped here are for the window
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.document().setDocumentMargin(8)
        if language() != ENGLISH:  # Chinese comes from a taller font, so a label would sit lower than its value
            self.document().setDefaultStyleSheet(_EVEN_ROWS.format(height_px=self.fontMetrics().height() + 3))
        self._html = ""
        self._destinations: list[Destination] = []
        self.anchorClicked.connect(self._follow)

    def show_page(self, page: Page, *, keep_scroll: bool = False) -> None:
        position, writer = self.verticalScrollBar().value(), HtmlWriter(theme().palette)
        html, self._destinations = writer.page(page), writer.destinations
        if html != self._html:  # laying text out is slow, and many signals change nothing on a page
            self._html = html
            self.setHtml(html)
        self.verticalScrollBar().setValue(position if keep_scroll else 0)

    def _follow(self, url: QUrl) -> None:
        self.followed.emit(self._destinations[int(url.path())])


class FittedPageView(PageView):
    """A page view that is as tall as its page, up to a limit."""

    def __init__(self, name: str, tallest_px: int) -> None:
        super().__init__(name)
        self._tallest_px = tallest_px
        self.document().documentLayout().documentSizeChanged.connect(self._fit)

    def _fit(self, size: QSizeF) -> None:
        self.setFixedHeight(min(self._tallest_px, ceil(size.height())))


class TextLabel(QLabel):
    """One paragraph, as tall as it needs to be."""

    followed = Signal(object)  # the link's Destination

    def __init__(self, text: RichText | None = None) -> None:
        super().__init__(textFormat=Qt.TextFormat.RichText, wordWrap=True)
        self.setMinimumWidth(60)  # or a long name would widen the window
        self.linkActivated.connect(self._follow)
        self.show_text(text or RichText())

    def show_text(self, text: RichText) -> None:
        writer = HtmlWriter(theme().palette, breaks_long_words=True)
        self.setText(writer.text(text))
        self.shown, self._destinations = text, writer.destinations
        by_mouse, by_keys = (
            Qt.TextInteractionFlag.LinksAccessibleByMouse,
            Qt.TextInteractionFlag.LinksAccessibleByKeyboard,
        )
        self.setTextInteractionFlags(by_mouse | by_keys if self._destinations else by_mouse)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:
            self.show_text(self.shown)
        super().changeEvent(event)

    def _follow(self, address: str) -> None:
        self.followed.emit(self._destinations[int(QUrl(address).path())])
