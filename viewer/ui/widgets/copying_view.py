"""A view that selects whole rows, however many, and copies them on Ctrl+C."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import QAbstractItemModel, QItemSelectionModel
from PySide6.QtGui import QGuiApplication, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QAbstractItemView, QFrame, QHeaderView, QTableView

from viewer.core.export.writer import inert
from viewer.core.messages import _, ngettext
from viewer.core.model.arrays import Ints
from viewer.core.progress import checkpoint
from viewer.ui.background.runner import BackgroundRunner

Lines = Iterable[Sequence[str]]
"""The titles, and then each row's cells. A worker goes through them."""
_MOST_COPIED = 100_000
_COPYING = "copying"
"""One worker for all views, since the last copy owns the clipboard."""


class CopyingTableView(QTableView):
    def __init__(self, runner: BackgroundRunner) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self._runner = runner
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setTabKeyNavigation(False)
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setStretchLastSection(True)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 7)

    def show_model(self, model: QAbstractItemModel, lines_at: Callable[[Ints], Lines]) -> None:
        self.setModel(model)
        self._lines_at = lines_at
        # A header that knows the selection asks about every selected row each time that it is painted.
        self.horizontalHeader().setSelectionModel(QItemSelectionModel(model, self))

    def selected_places(self) -> Ints:
        """The selected rows as shown. Asking Qt for them would make an object of each."""
        selection, is_selected = self.selectionModel().selection(), np.zeros(self.model().rowCount(), np.bool_)
        for span in map(selection.at, range(selection.count())):
            is_selected[span.top() : span.bottom() + 1] = True
        return np.flatnonzero(is_selected)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not event.matches(QKeySequence.StandardKey.Copy):
            super().keyPressEvent(event)
            return
        places = self.selected_places()
        work = partial(_tab_separated, self._lines_at(places[:_MOST_COPIED]), len(places) - _MOST_COPIED)
        self._runner.start(_COPYING, work, partial(self._copied, min(len(places), _MOST_COPIED)))

    def _copied(self, count: int, text: str) -> None:
        QGuiApplication.clipboard().setText(text)
        self._runner.announced.emit(
            ngettext("Copied {count:,} row", "Copied {count:,} rows", count).format(count=count)
        )


def _tab_separated(lines: Lines, left_out: int) -> str:
    texts = []
    for line in lines:
        checkpoint()
        texts.append("\t".join(inert(" ".join(cell.split())) for cell in line))
    if left_out > 0:
        texts.append(_("{count:,} more rows were not copied; export the table instead").format(count=left_out))
    return "\n".join(texts)
