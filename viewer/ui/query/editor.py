"""An editor for SQL, with colours and completion."""

import re
from collections.abc import Mapping, Sequence

from PySide6.QtCore import QStringListModel, Qt, Signal
from PySide6.QtGui import QColor, QFontDatabase, QKeyEvent, QSyntaxHighlighter, QTextCursor
from PySide6.QtWidgets import QCompleter, QFrame, QListView, QPlainTextEdit

from viewer.core.messages import _
from viewer.core.query.spelling import KEYWORDS, completions
from viewer.ui.preferences.theme import theme

_TOKEN = re.compile(r"""--.*|'[^']*'?|"[^"]*"?|\w+""")
_LETTERS_BEFORE_OFFERING = 2
_KEYS_OF_THE_POPUP = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Tab, Qt.Key.Key_Backtab, Qt.Key.Key_Escape)


class _Highlighter(QSyntaxHighlighter):
    def highlightBlock(self, text: str) -> None:
        for token in _TOKEN.finditer(text):
            word, colours = token[0], theme()
            colour = (
                colours.accent if word.upper() in KEYWORDS else {"-": colours.faint, "'": colours.good}.get(word[0])
            )
            if colour:
                self.setFormat(_qt_length(text[: token.start()]), _qt_length(word), QColor(colour))


def _qt_length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


class SqlEditor(QPlainTextEdit):
    run_wanted = Signal()
    """The window's shortcuts are off while completions are offered."""

    def __init__(self) -> None:
        super().__init__(tabChangesFocus=True, placeholderText="SELECT name, duration_ns FROM tasks")
        self.setAccessibleName(_("Query"))
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setAcceptDrops(False)  # files dropped here are for the window
        font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        font.setPointSizeF(self.font().pointSizeF())
        self.setFont(font)
        self.document().setDocumentMargin(8)
        self.columns_by_table: Mapping[str, Sequence[str]] = {}
        self.highlighter = _Highlighter(self.document())
        self._offered = QStringListModel(self)
        self.completer = QCompleter(self._offered, self)
        self.completer.setCompletionMode(QCompleter.CompletionMode.UnfilteredPopupCompletion)
        self.completer.setWidget(self)
        self._popup = QListView(self)
        self._popup.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.completer.setPopup(self._popup)
        self.completer.activated.connect(self._complete)

    def replace_text(self, text: str) -> None:
        """Undo brings back what was there."""
        self.selectAll()
        self.insertPlainText(text)

    def focusNextPrevChild(self, forwards: bool) -> bool:
        """Tab takes a completion before it moves the focus."""
        return not self._popup.isVisible() and super().focusNextPrevChild(forwards)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        popup, has_control = self._popup, bool(event.modifiers() & Qt.KeyboardModifier.ControlModifier)
        if has_control and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            popup.hide()
            self.run_wanted.emit()
            return
        if popup.isVisible() and event.key() in _KEYS_OF_THE_POPUP:
            event.ignore()  # the completer acts on what the editor leaves
            return
        is_asked = has_control and event.key() == Qt.Key.Key_Space
        if not is_asked:
            super().keyPressEvent(event)
        word = self._word_so_far()
        is_typing = event.text().isprintable() and event.text() and not has_control
        is_wanted = is_asked or (len(word) >= _LETTERS_BEFORE_OFFERING and (is_typing or popup.isVisible()))
        offered = completions(word, self.toPlainText(), self.columns_by_table) if is_wanted else []
        if not offered or (not is_asked and word.lower() in map(str.lower, offered)):  # so that Enter ends the line
            popup.hide()
            return
        self._offered.setStringList(offered)
        place = self.cursorRect()
        place.setWidth(popup.sizeHintForColumn(0) + popup.verticalScrollBar().sizeHint().width() + 12)
        self.completer.complete(place)
        popup.setCurrentIndex(self.completer.completionModel().index(0, 0))

    def _word_so_far(self) -> str:
        """Empty within a string or a comment."""
        cursor = self.textCursor()
        cursor.clearSelection()
        cursor.movePosition(QTextCursor.MoveOperation.StartOfBlock, QTextCursor.MoveMode.KeepAnchor)
        before = cursor.selectedText()
        last = next((token[0] for token in _TOKEN.finditer(before) if token.end() == len(before)), "")
        return last if last.isidentifier() else ""

    def _complete(self, word: str) -> None:
        cursor = self.textCursor()
        cursor.movePosition(QTextCursor.MoveOperation.Left, QTextCursor.MoveMode.KeepAnchor, len(self._word_so_far()))
        cursor.insertText(word)
        self.setTextCursor(cursor)
