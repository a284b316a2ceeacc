"""Brings previews from the thread that reads to the window, for as long as their opening lasts."""

from collections.abc import Callable, Hashable

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from viewer.core.views.preview_place import PlaceInPreview
from viewer.core.workspace.previewed import PreviewedRank, previewing_first_rank
from viewer.ui.background.runner import BackgroundRunner, Result


class Previewer(QObject):
    offered = Signal(object)  # the PreviewedRank
    ended = Signal()
    """The opening that offered one is done, has failed or was cancelled."""
    _prepared = Signal(object, object)  # the work, and its PreviewedRank

    def __init__(self, runner: BackgroundRunner, opener: QObject) -> None:
        """`opener` is the key under which the work runs."""
        super().__init__(opener)
        self.place_now: Callable[[], PlaceInPreview | None] = lambda: None
        self._runner = runner
        self._work: object = None
        self._is_showing = False
        self._last_place: PlaceInPreview | None = None
        runner.ended.connect(self._notice_end)
        self._prepared.connect(self._offer, Qt.ConnectionType.QueuedConnection)

    def watched(self, work: Callable[[], Result]) -> Callable[[], Result]:
        """The work, made to offer previews. The work before it is cancelled."""

        def with_previews() -> Result:
            with previewing_first_rank(lambda preview: self._prepared.emit(work, preview)):
                return work()

        self._runner.cancel(self.parent())
        self._work, self._last_place = work, None
        return with_previews

    def take_place(self) -> PlaceInPreview | None:
        """Where the user had gone when the previews ended."""
        place, self._last_place = self._last_place, None
        return place

    def _offer(self, work: object, preview: PreviewedRank) -> None:
        if work is self._work:
            self._is_showing = True
            self.offered.emit(preview)

    def _notice_end(self, key: Hashable) -> None:
        if key is self.parent():
            self._work = None
            if self._is_showing:
                self._is_showing, self._last_place = False, self.place_now()
                QTimer.singleShot(0, self, self.take_place)  # if nothing opens, it would keep the preview in memory
                self.ended.emit()
