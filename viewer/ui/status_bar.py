"""The status bar: what is open, what the checks said, and the progress of long work."""

from collections.abc import Hashable

from PySide6.QtWidgets import QProgressBar, QStatusBar

from viewer.core import units
from viewer.core.checks.findings import Status
from viewer.core.model.notes import NoteKind
from viewer.ui.state import ViewState
from viewer.ui.widgets.controls import plain_label, tool_button

_MESSAGE_MS = 10_000


class StatusBar(QStatusBar):
    def __init__(self, state: ViewState) -> None:
        super().__init__(sizeGripEnabled=False)
        self._state = state
        self._watched: Hashable = None
        self.counts, self.activity, self.progress = plain_label(), plain_label(), QProgressBar(textVisible=False)
        self.findings_button = tool_button("", "Show the findings and the coverage")
        self.notes_button = tool_button("", "Show what was skipped, repaired or assumed")
        self.cancel_button = tool_button("Cancel", "Stop this work", self._cancel)
        self.progress.setFixedSize(160, 12)
        self.counts.setIndent(6)
        for widget in (self.counts, self.findings_button, self.notes_button):
            self.addWidget(widget)
        self._progress_widgets = self.activity, self.progress, self.cancel_button
        for progress_widget in self._progress_widgets:
            self.addPermanentWidget(progress_widget)
        self._end_progress(None)
        self.refresh()
        state.part_changed.connect(self.refresh)
        state.sweep_changed.connect(self.refresh)
        state.jobs.progressed.connect(self._show_progress)
        state.jobs.ended.connect(self._end_progress)
        state.jobs.announced.connect(self._announce)

    def refresh(self) -> None:
        state = self._state
        counts = [units.counted(len(state.sweep), "tuner case")] if state.sweep is not None else []
        if state.study:
            part, report = state.current.part, state.current.report
            edges = units.counted(len(part.edges), "edge") if part.edges else "no recorded edges"
            is_synthetic = any(note.kind is NoteKind.SYNTHETIC for note in state.notes)
            counts = [*["Synthetic demo data"][:is_synthetic], units.counted(len(part.tasks), "task"), edges, *counts]
            found = (
                [units.counted(len(report.findings), "finding")]
                if report.findings or report.status is Status.PASS
                else []
            )
            self.findings_button.setText(", ".join(found + ["not checked"] * (report.status is Status.UNCHECKED)))
        self.counts.setText(" · ".join(counts))
        self.findings_button.setVisible(state.study is not None)
        is_lossy = any(note.kind.loses_data for note in state.notes)
        self.notes_button.setText(f"{'⚠ ' * is_lossy}{units.counted(len(state.notes), 'load note')}")
        self.notes_button.setVisible(state.study is not None)

    def _announce(self, message: str) -> None:
        self.showMessage(message, _MESSAGE_MS)

    def _show_progress(self, key: Hashable, activity: str, fraction: float | None) -> None:
        if self._state.jobs.is_running(key):  # a report may arrive after its job was cancelled
            self._watched = key
            self.activity.setText(activity[:80])
            self.progress.setRange(0, 0 if fraction is None else 1000)
            self.progress.setValue(round(1000 * (fraction or 0)))
            self._set_progress_visible(True)

    def _end_progress(self, key: Hashable) -> None:
        if key == self._watched:
            self._set_progress_visible(False)

    def _set_progress_visible(self, visible: bool) -> None:
        for widget in self._progress_widgets:
            widget.setVisible(visible)

    def _cancel(self) -> None:
        self._state.jobs.cancel(self._watched)
