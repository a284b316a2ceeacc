"""The window's middle: the runs, beside the start screen or one of the views, such as a trace or a comparison."""

from pathlib import Path

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from viewer.core.analysis.efficiency.roofline import has_points
from viewer.core.messages import _
from viewer.core.model.health_report import HealthReport
from viewer.core.model.notes import Note
from viewer.core.model.trial_sweep import AnySweep
from viewer.core.model.trials import TRIALS_FILE
from viewer.core.names import without_shared_ending
from viewer.core.pages.graph_stats import health_report_page
from viewer.core.pages.notes import cluster_notes_page, part_notes_page, sweep_notes_page, urgent_notes
from viewer.core.pages.page import Headline
from viewer.core.pages.text import TriedAdvice
from viewer.core.tables.advice import ADVICE
from viewer.core.workspace.opening import Opened
from viewer.core.workspace.picks import ComparisonRequest
from viewer.core.workspace.previewed import PreviewedRank
from viewer.core.workspace.target import Scalings, SweepCase, Target
from viewer.ui.cluster.view import ClusterView
from viewer.ui.compare.state import ComparisonState
from viewer.ui.compare.view import ComparisonView
from viewer.ui.controllers.adviser import Adviser
from viewer.ui.controllers.job_adviser import JobAdviser
from viewer.ui.controllers.navigator import Navigator
from viewer.ui.controllers.search_watcher import SearchWatcher
from viewer.ui.controllers.sources import Sources
from viewer.ui.controllers.summariser import Summariser
from viewer.ui.inspect.details import DetailsPane
from viewer.ui.metrics.roofline import RooflineTab
from viewer.ui.preview.view import PreviewView
from viewer.ui.query.view import QueryView
from viewer.ui.state.view_state import ViewState
from viewer.ui.timeline.pane import TimelinePane
from viewer.ui.trace.view import TraceView
from viewer.ui.tuner.view import TunerView
from viewer.ui.what_if.view import WhatIfView
from viewer.ui.widgets.controls import column, plain_label
from viewer.ui.widgets.headline import HeadlineStrip
from viewer.ui.widgets.page_view import PageView
from viewer.ui.widgets.panel import GAP_PX, Panel, panels, with_side_pane
from viewer.ui.workbench import dialogs
from viewer.ui.workbench.advice_view import AdviceView
from viewer.ui.workbench.bar import NavigationBar, WorkbenchTab
from viewer.ui.workbench.run_list import RunList
from viewer.ui.workbench.start_screen import StartScreen
from viewer.ui.workbench.status_bar import StatusBar

_RUN_LIST_PX = 200
_NOTES_SIZE = QSize(640, 360)


class Workbench(QWidget):
    turned = Signal(str)
    """Something else may be in view. It carries that thing's name."""

    def __init__(self, state: ViewState, navigator: Navigator, sources: Sources) -> None:
        super().__init__()
        self._state, self._navigator = state, navigator
        self._wanted = self._before_loading = WorkbenchTab.TRACE
        self.title = ""
        """Of what is in view."""
        self.run_list, self.status = RunList(state, navigator), StatusBar(state.runner)
        self.start_screen, self.report_view = StartScreen(), PageView(_("Health report"))
        self.trace_view, self.tuner_view = TraceView(state, sources), TunerView(state)
        self.comparison_view = ComparisonView(ComparisonState(state))
        self.summariser, self._adviser = Summariser(state), Adviser(state, sources.folder)
        sources.folder_changed.connect(self._adviser.follow)
        self.search_watcher = SearchWatcher(state)
        self.job_adviser = JobAdviser(state, self.summariser)
        self.cluster_view, self.query_view = ClusterView(state, self.summariser, self.job_adviser), QueryView(state)
        self.advice_view = AdviceView(state, self.summariser, self.job_adviser)
        self.what_if_view = WhatIfView(state, self.summariser)
        self.roofline, self.preview_view = RooflineTab(state), PreviewView(state.runner)
        self._part_views: dict[WorkbenchTab, QWidget] = {
            WorkbenchTab.TRACE: self.trace_view,
            WorkbenchTab.ADVICE: self.advice_view,
            WorkbenchTab.WHAT_IF: self.what_if_view,
            WorkbenchTab.ROOFLINE: with_side_pane(
                Panel(self.roofline, _("Roofline")), Panel(DetailsPane(state, sources), _("Details"))
            ),
        }
        self.bar, self.banner = NavigationBar(state, navigator, self.trace_view.timeline.canvas), plain_label(wrap=True)
        self._stack = QStackedWidget()
        # `QTimer.singleShot(0)` only posts an event, which Qt would serve ahead of any input.
        self._paint_timer = QTimer(self, singleShot=True, interval=0)
        self._paint_timer.timeout.connect(self._paint_again)
        self._assemble()

        for signal in (
            state.emptied,
            state.runs_changed,
            state.part_changed,
            state.theme_changed,
            state.cluster_changed,
        ):
            signal.connect(self._refresh)
        state.emptied.connect(self.comparison_view.state.close)
        state.sweep_changed.connect(self._take_sweep)
        self.search_watcher.moved_on.connect(self._take_later_trials)
        self.bar.back_button.clicked.connect(self.go_back)
        state.theme_changed.connect(self.tuner_view.refresh_theme)
        state.theme_changed.connect(self.comparison_view.refresh_theme)
        state.theme_changed.connect(self.preview_view.state.refresh_theme)
        self.comparison_view.state.asked.connect(self._refresh)
        state.hints_changed.connect(self._refresh)  # a typed shape may give the roofline its first point
        state.part_chosen.connect(self._turn_to_chosen_part)
        navigator.job_wanted.connect(self._turn_to_cluster)
        navigator.selection_reached.connect(self._leave_cluster)
        state.link_followed.connect(self._follow_link)
        self.query_view.followed.connect(state.link_followed)
        state.run_derived.connect(self._turn_to_trace)
        state.comparison_wanted.connect(self.compare)
        self.bar.switcher.currentChanged.connect(self._follow_switcher)
        self.bar.breadcrumb.run_clicked.connect(self._turn_to_whole_run)
        self.bar.breadcrumb.level_clicked.connect(self._turn_to_trace)
        self.bar.search.edit.textEdited.connect(self._turn_to_trace)
        self.advice_view.headline.race_button.clicked.connect(self._show_findings)
        self.status.notes_button.clicked.connect(self._show_notes)
        self._refresh()

    @property
    def shows_trace(self) -> bool:
        return self._stack.currentWidget() is self.trace_view

    @property
    def sweep_in_view(self) -> AnySweep | None:
        return self._state.workspace.sweep if self._stack.currentWidget() is self.tuner_view else None

    @property
    def shows_comparison(self) -> bool:
        return self._stack.currentWidget() is self.comparison_view

    @property
    def shows_cluster(self) -> bool:
        return self._stack.currentWidget() is self.cluster_view

    @property
    def shows_query(self) -> bool:
        return self._stack.currentWidget() is self.query_view

    @property
    def shows_preview(self) -> bool:
        return self._stack.currentWidget() is self.preview_view

    @property
    def timeline_in_use(self) -> TimelinePane:
        if self.shows_preview:
            return self.preview_view.timeline
        return self.comparison_view.timelines.in_use.pane if self.shows_comparison else self.trace_view.timeline

    @property
    def tab(self) -> WorkbenchTab:
        tabs = self.tabs
        return self._wanted if self._wanted in tabs else next(iter(tabs), WorkbenchTab.TRACE)

    @property
    def tabs(self) -> list[WorkbenchTab]:
        """The tabs that have something to show."""
        state, workspace = self._state, self._state.workspace
        analyses = state.current.analyses if state.is_open and not state.kernel else None
        has_content = {
            WorkbenchTab.TRACE: workspace.runs,
            WorkbenchTab.CLUSTER: self.summariser.has_several_ranks,
            WorkbenchTab.COMPARISON: self.comparison_view.state.question,
            WorkbenchTab.SWEEP: workspace.sweep is not None,
            WorkbenchTab.ADVICE: analyses and ADVICE.applies(analyses),
            WorkbenchTab.WHAT_IF: ADVICE.applies(analyses) if analyses else workspace.lone_job and not state.is_open,
            WorkbenchTab.ROOFLINE: analyses and has_points(analyses.efficiency(state.hints)),
            WorkbenchTab.QUERY: workspace.runs or workspace.lone_job,
            WorkbenchTab.LOADING: self.preview_view.preview,
        }
        return [tab for tab in WorkbenchTab if has_content[tab]]

    def headlines(self) -> dict[Path, Headline]:
        """The headlines that have been shown of whole inputs."""
        state = self._state
        strips: dict[Path, HeadlineStrip] = {}
        if state.is_open and not (state.time_range or state.kernel or state.current.part.capture.is_predicted):
            strips[state.current.run.source.path] = self.trace_view.headline
        if (job := self.summariser.job) and self.summariser.cluster:
            strips[job.source.path] = self.cluster_view.headline
        if sweep := state.workspace.sweep:
            strips[state.workspace.sweep_sources[0].path if state.workspace.trials else Path(sweep.files[0])] = (
                self.tuner_view.headline
            )
        return {path: strip.headline for path, strip in strips.items() if strip.headline.why}

    @property
    def leads_back_to_trials(self) -> bool:
        """Where the history ends, Back returns from a capture or a comparison to the open trials."""
        has_left = self._state.workspace.trials is not None and self.sweep_in_view is None
        return has_left and (self.shows_comparison or not self._state.history.can_go_back)

    def go_back(self) -> None:
        if self.leads_back_to_trials:
            self.turn(WorkbenchTab.SWEEP)
            self.tuner_view.table.setFocus()
        else:
            self._navigator.back()

    def switch_page(self) -> None:
        tabs = self.tabs
        self.turn(tabs[(tabs.index(self.tab) + 1) % len(tabs)])

    def compare(self, question: ComparisonRequest) -> None:
        self.comparison_view.state.ask(question)
        self.turn(WorkbenchTab.COMPARISON)

    def leave_query(self) -> None:
        self.query_view.cancel()
        self.turn(WorkbenchTab.TRACE)

    def show_opened(self, opened: Opened) -> None:
        # Filling the panes and first painting them are both slow, so input gets a turn between the two.
        self.window().setUpdatesEnabled(False)  # anything less is still painted along with its parent
        QTimer.singleShot(0, self, self._paint_timer.start)  # once the panes are fitted
        is_a_job = opened.lone_job or (opened.part_groups and self.summariser.has_many_ranks)
        self.turn(
            WorkbenchTab.CLUSTER if is_a_job else WorkbenchTab.TRACE if opened.part_groups else WorkbenchTab.SWEEP
        )
        if self.shows_trace:
            self.trace_view.timeline.canvas.setFocus()

    def show_preview(self, preview: PreviewedRank) -> None:
        """The first comes to the front. What is open stays within reach, under the other tabs."""
        is_first = self.preview_view.preview is None
        self.preview_view.show_preview(preview)
        if is_first:
            self._before_loading = self._wanted
            self.turn(WorkbenchTab.LOADING)
        else:
            self._refresh()

    def end_preview(self) -> None:
        self.preview_view.clear()
        self.turn(self._before_loading if self._wanted is WorkbenchTab.LOADING else self._wanted)

    def begin_search(self) -> None:
        if self.shows_query:
            self.query_view.editor.setFocus()
        elif self.sweep_in_view is None:
            self.bar.search.begin()
        else:
            self.tuner_view.focus_filter()

    def rename_run(self) -> None:
        self.run_list.show()  # a lone run has no list until now
        self.run_list.rename_current()

    def _assemble(self) -> None:
        self.report_view.document().setDocumentMargin(24)
        self.banner.setObjectName("banner")
        views = self.report_view, self.tuner_view, self.comparison_view, self.cluster_view, self.query_view
        for view in (self.start_screen, *self._part_views.values(), *views, self.preview_view):
            self._stack.addWidget(view)
        splitter = panels(Qt.Orientation.Horizontal, self.run_list, self._stack)
        splitter.setStretchFactor(1, 1)
        splitter.setSizes([_RUN_LIST_PX, 1])
        layout = column(self.bar, self.banner, splitter, grow=splitter)
        layout.setContentsMargins(GAP_PX, 0, GAP_PX, 0)
        self.setLayout(layout)

    def turn(self, tab: WorkbenchTab) -> None:
        if tab is WorkbenchTab.TRACE and not self.shows_trace:  # its panes had no size while it was behind
            QTimer.singleShot(0, self, self.trace_view.fit_panes)
        self._wanted = tab
        self._refresh()
        if self.shows_query and not self.bar.switcher.hasFocus():
            self.query_view.editor.setFocus()
        elif self.shows_preview and not self.bar.switcher.hasFocus():
            self.preview_view.timeline.canvas.setFocus()

    def _refresh(self) -> None:
        state, sweep = self._state, self._state.workspace.sweep
        tab, tabs, question = self.tab, self.tabs, self.comparison_view.state.question
        notes: tuple[Note, ...] = ()
        name = ""
        if tab is WorkbenchTab.LOADING and (preview := self.preview_view.preview):
            self._stack.setCurrentWidget(self.preview_view)
            self.status.show_nothing()
            name, notes = _("{name} (loading)").format(name=self.preview_view.title), preview.run.source.notes
        elif tab is WorkbenchTab.COMPARISON and question:
            self._stack.setCurrentWidget(self.comparison_view)
            self.status.show_nothing()
            picks = question.base, question.new
            base, new = without_shared_ending(
                [pick.part if picks[0].run is picks[1].run else state.workspace.label(pick.run) for pick in picks]
            )
            name = _("{new} against {base}").format(new=new, base=base)
            notes = question.new.run.source.notes or question.base.run.source.notes
        elif tab is WorkbenchTab.CLUSTER and (job := self.summariser.job):
            self._stack.setCurrentWidget(self.cluster_view)
            self.status.show_nothing()
            name = state.workspace.label(run) if (run := self.summariser.run) else job.plan.path.name
            notes = job.source.notes
            if cluster := self.summariser.cluster:
                self.status.show_notes(cluster.notes)
        elif tab is WorkbenchTab.WHAT_IF and not state.is_open and (job := state.workspace.lone_job):
            self._stack.setCurrentWidget(self.what_if_view)
            self.status.show_nothing()
            name, notes = job.plan.path.name, job.source.notes
        elif tab is WorkbenchTab.QUERY:
            self._stack.setCurrentWidget(self.query_view)
            self.status.show_nothing()
            name = _("Query")
            notes = tuple(note for run in state.workspace.runs for note in run.source.notes)[:1]
        elif tab is WorkbenchTab.SWEEP and sweep is not None:
            self._stack.setCurrentWidget(self.tuner_view)
            self.status.show_sweep(sweep)
            file = Path(sweep.files[0])
            notes, name = sweep.notes, file.parent.name if file.name == TRIALS_FILE else file.name
        elif state.is_open:
            self._show_part(tab)
            notes, name = state.current.notes, state.shown.title
        else:
            self._stack.setCurrentWidget(self.start_screen)
            self.status.show_nothing()
        self.banner.setText(urgent_notes(notes))
        self.banner.setVisible(bool(self.banner.text()))
        has_choice = len(state.workspace.runs) > 1 or (WorkbenchTab.TRACE in tabs and not state.is_open)
        is_about_a_run = tab.is_about_a_part or tab is WorkbenchTab.CLUSTER
        self.run_list.setVisible(has_choice and is_about_a_run)
        self.bar.setVisible(bool(tabs))
        self.bar.show_tabs(tabs, tab)
        if state.is_open and (tab.is_about_a_part or (is_about_a_run and self.summariser.run)):
            label = state.workspace.label(state.current.run)
            self.bar.breadcrumb.show_place(label, has_parts=True, has_levels=tab.is_about_a_part)
        else:
            self.bar.breadcrumb.show_place(name)
        self.title = name
        self.turned.emit(name)

    def _show_part(self, tab: WorkbenchTab) -> None:
        analysed = self._state.current
        if report := analysed.part.tables.get(HealthReport):
            self.report_view.show_page(health_report_page(report))
            self._stack.setCurrentWidget(self.report_view)
            self.status.show_nothing()
            self.status.show_notes(analysed.notes)
        else:
            self._stack.setCurrentWidget(self._part_views[tab])
            self.status.show_part(analysed)

    def _paint_again(self) -> None:
        self.window().setUpdatesEnabled(True)
        self.window().repaint()  # Qt takes an update to be on its way, though it has dropped that one

    def _take_sweep(self) -> None:
        if (sweep := self._state.workspace.sweep) is not None:
            self.tuner_view.show_sweep(sweep)
        else:
            self.tuner_view.state.close()
        self._refresh()

    def _take_later_trials(self) -> None:
        if (trials := self._state.workspace.trials) is not None:
            self.tuner_view.show_sweep(trials)
        if self.sweep_in_view is not None:
            self._refresh()

    def _turn_to_chosen_part(self) -> None:
        if not self.tab.is_about_a_part:
            self.turn(WorkbenchTab.TRACE)
        QTimer.singleShot(0, self, self.trace_view.fit_panes)  # once the list of runs has taken its room

    def _turn_to_trace(self) -> None:
        self.turn(WorkbenchTab.TRACE)

    def _turn_to_cluster(self) -> None:
        self.turn(WorkbenchTab.CLUSTER)

    def _leave_cluster(self) -> None:
        if self.shows_cluster:
            self._turn_to_trace()
            self.trace_view.timeline.canvas.setFocus()
            QTimer.singleShot(0, self, self.trace_view.timeline.keep_selection_in_view)  # once it has its size

    def _turn_to_whole_run(self) -> None:
        if self.tab.is_about_a_part and WorkbenchTab.CLUSTER in self.tabs:
            self.turn(WorkbenchTab.CLUSTER)
        elif self.tab.is_about_a_part and self._state.is_open:
            self._state.come_out(remember=False)
            self._state.clear_selection()
            self._turn_to_trace()

    def _follow_switcher(self, index: int) -> None:
        self.turn(WorkbenchTab(index))

    def _follow_link(self, destination: object) -> None:
        if isinstance(destination, SweepCase):
            self.turn(WorkbenchTab.SWEEP)
            self.tuner_view.select_case(destination.row)
        elif isinstance(destination, Scalings):
            self.turn(WorkbenchTab.WHAT_IF)
            self.what_if_view.try_scalings(destination)
        elif isinstance(destination, TriedAdvice):
            self.turn(WorkbenchTab.WHAT_IF)
            self.what_if_view.try_advice(destination)
        elif isinstance(destination, Target) and self.tab not in (WorkbenchTab.COMPARISON, WorkbenchTab.CLUSTER):
            self._turn_to_trace()

    def _show_findings(self) -> None:
        self._turn_to_trace()
        self.trace_view.show_findings()

    def _show_notes(self) -> None:
        if self.shows_trace:
            self.trace_view.arrangement.bring_up(self.trace_view.docks.notes)
        elif self.shows_cluster and (cluster := self.summariser.cluster):
            dialogs.show_page(self, _("Load Notes"), cluster_notes_page(cluster.notes), _NOTES_SIZE)
        elif (sweep := self.sweep_in_view) is not None:
            dialogs.show_page(self, _("Load Notes"), sweep_notes_page(sweep), _NOTES_SIZE)
        else:
            page = part_notes_page(self._state.workspace, self._state.current)
            dialogs.show_page(self, _("Load Notes"), page, _NOTES_SIZE)
