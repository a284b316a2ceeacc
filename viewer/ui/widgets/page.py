"""Rich text that is safe by construction: whatever is not `Html` is escaped, so a file's text stays text."""

import html
from collections.abc import Callable, Iterable, Sequence

from PySide6.QtCore import QUrl
from PySide6.QtWidgets import QFrame, QTextBrowser, QWidget

from viewer.ui.theme import Theme

_LONGEST_TEXT = 2000


class Html(str):
    """Markup that we wrote."""

    __slots__ = ()


def join(*pieces: object, separator: str = "") -> Html:
    return Html(separator.join(piece if isinstance(piece, Html) else _escape(str(piece)) for piece in pieces))


def _escape(text: str) -> str:
    return html.escape(text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}…").replace("\n", "<br>")


def bold(*pieces: object) -> Html:
    return Html(f"<b>{join(*pieces)}</b>")


def coloured(colour: str, *pieces: object) -> Html:
    return Html(f'<span style="color:{colour}">{join(*pieces)}</span>')


def tooltip(text: str) -> str:
    """Qt guesses whether a tooltip is HTML, so every one is made to be."""
    lines = (line if len(line) <= 120 else f"{line[:120]}…" for line in text.splitlines()[:30])
    return f'<p style="white-space:pre">{join(*lines, separator="<br>")}</p>'


class Page:
    """Built on any thread; its links' actions run on the GUI thread."""

    def __init__(self, theme: Theme) -> None:
        self.theme = theme
        self.actions: list[Callable[[], object]] = []
        self._blocks: list[str] = []

    @property
    def html(self) -> str:
        return "".join(self._blocks)

    def link(self, text: object, action: Callable[[], object]) -> Html:
        self.actions.append(action)
        style = f"color:{self.theme.accent}; text-decoration:none"
        return Html(f'<a href="action:{len(self.actions) - 1}" style="{style}">{join(text)}</a>')

    def faint(self, *pieces: object) -> Html:
        return coloured(self.theme.faint, *pieces)

    def title(self, *pieces: object) -> None:
        self._blocks.append(f'<p style="margin:0 0 4px 0; font-size:large">{bold(*pieces)}</p>')

    def heading(self, *pieces: object) -> None:
        self._blocks.append(f'<p style="margin:{10 if self._blocks else 0}px 0 3px 0">{bold(*pieces)}</p>')

    def paragraph(self, *pieces: object) -> None:
        self._blocks.append(f'<p style="margin:2px 0 4px 0">{join(*pieces)}</p>')

    def facts(self, rows: Iterable[tuple[object, object]]) -> None:
        """Labelled values. A row whose value is None or empty is left out."""
        cells = (
            f'<tr><td style="padding-right:12px; white-space:nowrap">{self.faint(label)}</td>'
            f"<td>{join(value)}</td></tr>"
            for label, value in rows
            if value is not None and value != ""
        )
        self._blocks.append(f'<table cellspacing="0" cellpadding="1">{"".join(cells)}</table>')

    def bars(
        self,
        rows: Iterable[tuple[object, Sequence[tuple[str, float]], object]],
        label_percent: int = 46,
        value_percent: int = 24,
    ) -> None:
        """Rows of a label, a stacked bar and a value. A segment is a fill and its fraction of the full width."""
        cells = (
            f'<tr><td width="{label_percent}%">{join(label)}</td><td valign="middle">{self._bar(segments)}</td>'
            f'<td width="{value_percent}%" align="right" style="white-space:nowrap">{join(value)}</td></tr>'
            for label, segments, value in rows
        )
        self._blocks.append(f'<table width="100%" cellspacing="0" cellpadding="2">{"".join(cells)}</table>')

    def stacked_bar(self, segments: Sequence[tuple[str, float]]) -> None:
        self._blocks.append(self._bar(segments))

    def _bar(self, segments: Sequence[tuple[str, float]]) -> str:
        rest = 1 - sum(fraction for _, fraction in segments)
        cells = (
            f'<td width="{100 * fraction:.1f}%" bgcolor="{fill}" style="font-size:8px"></td>'
            for fill, fraction in (*segments, (self.theme.window, rest))
            if fraction >= 0.004
        )
        return f'<table width="100%" cellspacing="0" cellpadding="0"><tr>{"".join(cells)}</tr></table>'


def swatch(fill: str, label: object) -> Html:
    return join(coloured(fill, "■"), "\u00a0", label)


class PageView(QTextBrowser):
    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent, openLinks=False)
        self.setAcceptDrops(False)  # files dropped here are for the window
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.document().setDocumentMargin(8)
        self._actions: list[Callable[[], object]] = []
        self.anchorClicked.connect(self._follow)

    def show_page(self, page: Page, *, keep_scroll: bool = False) -> None:
        position = self.verticalScrollBar().value()
        self._actions = page.actions
        self.setHtml(page.html)
        self.verticalScrollBar().setValue(position if keep_scroll else 0)

    def _follow(self, url: QUrl) -> None:
        self._actions[int(url.path())]()
