"""Text to paste, as a card shows it."""

import html
import re

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QLabel

from viewer.core.messages import _
from viewer.ui.preferences.theme import theme

_BREAKABLE = re.compile(r"(?<=\w)[(<]|::|\.(?=[a-z])|(?<=\w{24})_|=(?=\S{20})")
"""Where a line of code may wrap, besides at its spaces."""
_DASH_OF_A_FLAG = re.compile(r"-(?=[-\w])")
_MAY_BREAK, _NO_BREAK = "\u200b", "\u2060"
_MOST_LINES = 14


class CodeLabel(QLabel):
    """Comments are faint, or once they wrap, the old value that they quote would look like the new one."""

    def __init__(self) -> None:
        super().__init__(textFormat=Qt.TextFormat.RichText, wordWrap=True)
        self.lines: list[str] = []
        self.setObjectName("code")
        self.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))

    def show_code(self, code: str) -> None:
        """Of a long script it shows only the last line, which is the one that the others prepare for."""
        self.lines = code.split("\n")
        if (earlier := len(self.lines) - 1) >= _MOST_LINES:
            self.lines = [_("# {count} lines come first; Copy takes them all").format(count=earlier), self.lines[-1]]
        self._write()
        self.setVisible(bool(code))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:
            self._write()
        super().changeEvent(event)

    def _write(self) -> None:
        self.setText("".join(map(_as_html, self.lines)))


def _as_html(line: str) -> str:
    colour = theme().faint if line.lstrip().startswith("#") else theme().ink
    text = _DASH_OF_A_FLAG.sub(f"-{_NO_BREAK}", _BREAKABLE.sub(rf"\g<0>{_MAY_BREAK}", line))
    return f'<div style="white-space: pre-wrap; color: {colour}">{html.escape(text or " ")}</div>'
