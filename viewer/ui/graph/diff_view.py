"""Shows a text with what was added and removed in it."""

from collections.abc import Sequence

from PySide6.QtGui import QColor, QFontDatabase, QSyntaxHighlighter, QTextCharFormat, QTextDocument, QTextOption
from PySide6.QtWidgets import QFrame, QPlainTextEdit

from viewer.core.analysis.pass_changes.texts import DiffLine, LineKind
from viewer.core.messages import _
from viewer.ui.preferences.theme import theme, translucent

_LONGEST_LINE, _SIGN = 4000, 2


class _DiffColours(QSyntaxHighlighter):
    def __init__(self, document: QTextDocument) -> None:
        super().__init__(document)
        self.lines: Sequence[DiffLine] = ()

    def highlightBlock(self, text: str) -> None:
        number, look = self.currentBlock().blockNumber(), QTextCharFormat()
        line = self.lines[number] if number < len(self.lines) else None
        if line is None or line.kind is LineKind.KEPT:
            return
        if line.kind is LineKind.HEADING:
            look.setForeground(QColor(theme().accent))
            self.setFormat(0, len(text), look)
            return
        colour = theme().good if line.kind is LineKind.ADDED else theme().doubtful
        look.setBackground(translucent(colour, 26))
        self.setFormat(0, len(text), look)
        look.setBackground(translucent(colour, 95))
        for begin, end in line.marked:
            self.setFormat(_SIGN + begin, end - begin, look)


class DiffView(QPlainTextEdit):
    def __init__(self) -> None:
        super().__init__(readOnly=True, tabChangesFocus=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self._colours = _DiffColours(self.document())
        self.setAccessibleName(_("What this pass changed"))
        self.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)

    def show_lines(self, lines: Sequence[DiffLine]) -> None:
        self._colours.lines = lines
        self.setPlainText("\n".join(map(_text_of, lines)))


def _text_of(line: DiffLine) -> str:
    text = line.text if len(line.text) <= _LONGEST_LINE else f"{line.text[:_LONGEST_LINE]}…"
    return text if line.kind is LineKind.HEADING else f"{line.kind.value} {text}"
