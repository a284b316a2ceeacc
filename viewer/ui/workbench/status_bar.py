"""The status bar: what is open, its notes, and the progress of long work."""

from collections.abc import Hashable, Sequence

from PySide6.QtWidgets import QProgressBar, QStatusBar, QWidget

from viewer.core import units
from viewer.core.messages import _, ngettext
from viewer.core.model.notes import Note, NoteKind
from viewer.core.model.trial_sweep import AnySweep, TrialSweep
from viewer.core.pages.evidence import task_count
from viewer.core.pages.trials import search_status
from viewer.core.workspace.analysed import AnalysedPart
from viewer.ui.background.runner import BackgroundRunner
from viewer.ui.widgets.controls import plain_label, row, tool_button

_MESSAGE_MS = 10_000


class StatusBar(QStatusBar):
    def __init__(self, runner: BackgroundRunner) -> None:
        super().__init__(sizeGripEnabled=False)
        self._runner = runner
        self._watched: Hashable = None
        self.counts, self.activity, self.progress = plain_label(), plain_label(), QProgressBar(textVisible=False)
        self.notes_button = tool_button("", _("Show what was skipped, repaired or assumed"))
        self.cancel_button = tool_button(_("Cancel"), _("Stop this work"), self._cancel)
        self.progress.setFixedSize(160, 12)
        self.counts.setIndent(6)
        about_input = QWidget()  # Qt shows its own children again after each message, hidden or not
        about_input.setLayout(row(self.counts, self.notes_button, margin=0))
        self.addWidget(about_input)
        self._progress_widgets = self.activity, self.progress, self.cancel_button
        for progress_widget in self._progress_widgets:
            self.addPermanentWidget(progress_widget)
        self._end_progress(None)
        self.show_nothing()
        runner.progressed.connect(self._show_progress)
        runner.ended.connect(self._end_progress)
        runner.announced.connect(self._announce)

    def show_nothing(self) -> None:
        self.counts.clear()
        self.notes_button.hide()

    def show_part(self, analysed: AnalysedPart) -> None:
        part, notes = analysed.part, analysed.notes
        counts = [task_count(len(part.tasks))]
        if part.inside:
            counts = [_("Inside a kernel"), units.operations(len(part.tasks))]
        elif part.edges:
            counts.append(ngettext("{count:,} edge", "{count:,} edges", len(part.edges)).format(count=len(part.edges)))
        else:
            counts.append(_("no recorded edges"))
        if part.capture.is_predicted:
            counts.insert(0, _("Predicted timings"))
        elif any(note.kind is NoteKind.SYNTHETIC for note in notes):
            counts.insert(0, _("Synthetic demo data"))
        elif part.capture.is_simulated and not part.inside:
            counts.insert(0, _("Simulated timings"))
        self.counts.setText(" · ".join(counts))
        self.show_notes(notes)

    def show_sweep(self, sweep: AnySweep) -> None:
        if isinstance(sweep, TrialSweep):
            counts = [*([_("Simulated timings")] if sweep.is_simulated else []), search_status(sweep)]
        else:
            counts = [ngettext("{count:,} tuner case", "{count:,} tuner cases", len(sweep)).format(count=len(sweep))]
        self.counts.setText(" · ".join(counts))
        self.show_notes(sweep.notes)

    def show_notes(self, notes: Sequence[Note]) -> None:
        text = ngettext("{count:,} load note", "{count:,} load notes", len(notes)).format(count=len(notes))
        self.notes_button.setText(f"⚠ {text}" if any(note.kind.loses_data for note in notes) else text)
        self.notes_button.show()

    def _announce(self, message: str) -> None:
        self.showMessage(message, _MESSAGE_MS)

    def _show_progress(self, key: Hashable, activity: str, fraction: float | None) -> None:
        if self._runner.is_running(key):  # a report may arrive after its worker was cancelled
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
        self._runner.cancel(self._watched)
