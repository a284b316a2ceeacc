"""Keeps the current part's tracks of intervals up to date."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from viewer.core.workspace.interval_tracks import IntervalTrack, peer_waits_track
from viewer.ui.state.view_state import ViewState


class PinnedTracks(QObject):
    """The part brings most of them. Its waits for other ranks need the job, and are worked out in the background."""

    changed = Signal()

    def __init__(self, state: ViewState, parent: QObject) -> None:
        super().__init__(parent)
        self._state = state
        self._peer_waits: IntervalTrack | None = None
        state.emptied.connect(self._forget)
        state.part_changed.connect(self._follow_part)
        state.cluster_changed.connect(self._find_peer_waits)

    @property
    def tracks(self) -> list[IntervalTrack]:
        peer_waits = [] if self._peer_waits is None else [self._peer_waits]
        return [*self._state.current.interval_tracks, *peer_waits]

    def _forget(self) -> None:
        self._state.runner.cancel(self)
        self._peer_waits = None

    def _follow_part(self) -> None:
        # The last rank's track keeps its row meanwhile, so that the lanes do not jump.
        self._take(None if self._peer_waits is None else self._peer_waits.emptied())
        self._find_peer_waits()

    def _find_peer_waits(self) -> None:
        state = self._state
        if state.is_open and state.current.part.kernels:
            state.runner.start(self, partial(peer_waits_track, state.current.part, state.cluster), self._take)
        elif state.is_open:
            state.runner.cancel(self)
            self._take(None)

    def _take(self, peer_waits: IntervalTrack | None) -> None:
        self._peer_waits = peer_waits
        self.changed.emit()
