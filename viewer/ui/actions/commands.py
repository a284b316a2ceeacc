"""The commands that ask the user something first, or that depend on what is in view."""

import html
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QFileDialog, QInputDialog

from viewer.core.analysis.scope import shifted
from viewer.core.demo.kinds import Demo
from viewer.core.export.chrome_trace import write_range
from viewer.core.messages import _
from viewer.core.storage.ssh.address import address_in
from viewer.core.workspace.job import Job
from viewer.core.workspace.opening import Opened
from viewer.core.workspace.picks import ComparisonRequest, Pick, comparisons_for
from viewer.core.workspace.run import Run
from viewer.core.workspace.source import Source
from viewer.ui.actions.reporting import report_writer
from viewer.ui.actions.saved_views import Views
from viewer.ui.controllers import moves
from viewer.ui.controllers.aligner import Aligner
from viewer.ui.controllers.corrector import Corrector
from viewer.ui.controllers.opener import Opener
from viewer.ui.controllers.sources import Sources
from viewer.ui.preferences.settings import Settings
from viewer.ui.preferences.theme import apply_theme, style_sheet
from viewer.ui.state.view_state import ViewState
from viewer.ui.workbench.remote_dialogs import OpenRemoteDialog
from viewer.ui.workbench.workbench import Workbench


class Commands(QObject):
    language_chosen = Signal()

    def __init__(
        self, state: ViewState, opener: Opener, workbench: Workbench, settings: Settings, sources: Sources
    ) -> None:
        super().__init__(state)
        self._state, self._opener, self._workbench = state, opener, workbench
        self.settings, self.sources, self.aligner = settings, sources, Aligner(state)
        self.views, self.corrector = Views(state, opener, workbench), Corrector(state, opener)
        workbench.tuner_view.trial_details.captures_wanted.connect(self._open_trials)

    def open_path(self, path: Path) -> None:
        self._opener.open(self._opener.sources([path]))

    def open_files(self) -> None:
        if sources := self._ask_for_files(_("Open Files")):
            self._opener.open(sources)

    def open_folder(self) -> None:
        if sources := self._ask_for_folder(_("Open Folder")):
            self._opener.open(sources)

    def open_remote(self) -> None:
        dialog = OpenRemoteDialog(self._workbench, list(filter(None, map(address_in, self.settings.recent))))
        dialog.chosen.connect(self.open_path)
        dialog.open()

    def open_demo(self, demo: Demo) -> None:
        self._opener.open([Source.of_demo(demo)], then=self._compare_demo_runs if demo is Demo.COMPARISON else None)

    def _compare_demo_runs(self, opened: Opened) -> None:
        before, after = (Pick.like(run, "") for run in opened.runs)
        self._workbench.compare(ComparisonRequest(before, after))

    def _open_trials(self, labels: Mapping[Path, str]) -> None:
        self._opener.add_captures(labels, then=self._show_trials)

    def _show_trials(self, runs: Sequence[Run]) -> None:
        if len(runs) == 2:
            self._workbench.compare(ComparisonRequest(Pick.like(runs[0], ""), Pick.like(runs[1], "")))
        self._state.runner.announced.emit(_("Back (Alt+Left) returns to the trials."))

    def add_files(self) -> None:
        if sources := self._ask_for_files(_("Add Run from Files")):
            self._opener.add(sources)

    def add_folder(self) -> None:
        if sources := self._ask_for_folder(_("Add Run")):
            self._opener.add(sources)

    def ask_for_baseline(self) -> None:
        analysed, workspace = self._state.current.outer, self._state.workspace
        here, choices = Pick(analysed.run, analysed.part.name), comparisons_for(analysed, workspace)
        from_disk = {_("A folder on disk…"): self._ask_for_folder, _("A file on disk…"): self._ask_for_files}
        label = _("Compare {run} with this. Of two runs, the older is the base.").format(
            run=html.escape(self._state.shown.title)
        )
        titles = [*choices, *from_disk]
        title, accepted = QInputDialog.getItem(self._workbench, _("Compare With"), f"<p>{label}</p>", titles, 0, False)
        if accepted and title in choices:
            self._compare(choices[title])
        elif accepted and (sources := from_disk[title](_("Compare With"))):
            self._opener.add(sources, then=partial(self._compare_with_opened, here))

    def _compare_with_opened(self, new: Pick, opened: Opened) -> None:
        run = self._state.workspace.run(new.run.key)  # the folder may hold it too, so that it was read anew
        others = [part_group[0].run for part_group in opened.part_groups] + opened.runs
        if run and others:
            base = next((other for other in others if other is not run), run)
            self._compare(ComparisonRequest(Pick.like(base, new.part), Pick.like(run, new.part)))

    def _compare(self, request: ComparisonRequest) -> None:
        self._state.runner.start(ComparisonRequest, request.older_as_base, self._compare_if_open)

    def _compare_if_open(self, request: ComparisonRequest) -> None:
        if all(pick.run in self._state.workspace.runs for pick in (request.base, request.new)):
            self._workbench.compare(request)

    def clear(self) -> None:
        if self._workbench.shows_comparison:
            self._workbench.comparison_view.clear_lights()
        else:
            moves.clear(self._workbench.timeline_in_use.state)

    def reload(self) -> None:
        if self._workbench.shows_comparison and (question := self._workbench.comparison_view.state.question):
            self._opener.reload_run(key=question.new.run.key)
        elif job := self._lone_job_in_view():
            self._opener.add([job.source])
        elif self._workbench.sweep_in_view is None:
            self._opener.reload_run()
        else:
            self._opener.reload_sweep()

    def close(self) -> None:
        if self._workbench.shows_preview:
            self._opener.cancel()
        elif self._workbench.shows_comparison:
            self._workbench.comparison_view.state.close()
        elif self._workbench.shows_query:
            self._workbench.leave_query()
        elif self._lone_job_in_view():
            self._opener.close_lone_job()
        elif self._workbench.sweep_in_view is None:
            self._opener.close_run(self._state.current.run)
        else:
            self._opener.close_sweep()

    def _lone_job_in_view(self) -> Job | None:
        summariser = self._workbench.summariser
        is_in_view = self._workbench.shows_cluster or self._workbench.shows_query
        return summariser.job if is_in_view and summariser.run is None else None

    def ask_for_scheduler(self) -> None:
        summariser = self._workbench.summariser
        label = _("Its workers summarise a job's ranks, such as tcp://HOST:8786.\nLeave it empty to use this machine.")
        address, accepted = QInputDialog.getText(
            self._workbench, _("Dask Scheduler"), label, text=summariser.worker_options.scheduler or ""
        )
        if accepted:
            summariser.worker_options = replace(summariser.worker_options, scheduler=address.strip() or None)
            if summariser.cluster is None:
                summariser.start()

    def ask_clock_rate(self) -> None:
        label = _("Ticks per µs (A2 and A3: 50, Ascend 950: 1000, the simulator: 1800)")
        rate = self._state.current.outer.part.capture.assumed_ticks_per_us or 50
        rate, accepted = QInputDialog.getDouble(self._workbench, _("Clock Rate"), label, rate, 0.01, 100_000, 2)
        if accepted:
            self._opener.reload_run(rate)

    def ask_core_count(self) -> None:
        label = _("Cube cores of the device. It has twice as many vector cores.")
        count = self._state.current.outer.part.capture.assumed_cube_cores or 24
        count, accepted = QInputDialog.getInt(self._workbench, _("Core Count"), label, count, 1, 1000)
        if accepted:
            self._opener.reload_run(cube_cores=count)

    def ask_step_to_align_by(self) -> None:
        steps, analysed, task = self.aligner.steps(), self._state.current, self._state.selection.task
        own_step = int(analysed.part.kernels.step[task]) if analysed.part.kernels and task is not None else None
        label = _(
            "Show the start of this step as zero.\n"
            "A run that numbers its steps otherwise takes the one at the same position."
        )
        choices, usual = list(map(str, steps)), steps.index(own_step) if own_step in steps else 0
        choice, accepted = QInputDialog.getItem(self._workbench, _("Align by a Step"), label, choices, usual, False)
        if accepted and self._state.is_open and self._state.current is analysed:
            self.aligner.by_step(int(choice))

    def export_range(self) -> None:
        """The selected range, else a marked one, else the view: of the current run's parts on the timeline."""
        state = self._state
        on_axis = state.time_range or state.viewport.marked_range or (state.viewport.begin_ns, state.viewport.end_ns)
        of_run = [shown for shown in state.shown_parts if shown.analysed.run is state.current.run]
        parts = [(shown.analysed, shifted(on_axis, shown.origin_ns)) for shown in of_run]
        formats = {".json": _("Chrome trace"), ".json.gz": _("Chrome trace, compressed")}
        write = partial(write_range, parts, include_private=state.saver.includes_private)
        state.saver.save(self._workbench, "excerpt", formats, write)

    def toggle_including_private(self) -> None:
        self._state.saver.includes_private = not self._state.saver.includes_private

    def write_report(self) -> None:
        write = report_writer(self._state, self._workbench, self.sources)
        self._state.saver.save(self._workbench, "report", {".html": _("Web page")}, write, is_for_people=True)

    def set_language(self, choice: str) -> None:
        self.settings.language = choice
        self.language_chosen.emit()

    def set_theme(self, mode: str) -> None:
        self.settings.theme = mode
        self.apply_theme()

    def apply_theme(self) -> None:
        apply_theme(self.settings.theme)
        self._workbench.window().setStyleSheet(style_sheet())
        self._state.refresh_theme()

    def _ask_for_files(self, title: str) -> list[Source]:
        names = QFileDialog.getOpenFileNames(self._workbench, title, self._last_folder())[0]
        return self._opener.sources([Path(name) for name in names])

    def _ask_for_folder(self, title: str) -> list[Source]:
        name = QFileDialog.getExistingDirectory(self._workbench, title, self._last_folder())
        return self._opener.sources([Path(name)] if name else [])

    def _last_folder(self) -> str:
        return str(next((path.parent for path in self.settings.recent if not address_in(path)), Path.cwd()))
