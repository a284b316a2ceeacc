"""Every action, in a menu, with its keys."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QWidget

from viewer.core.export.kinds import GRAPH_STATS, TUNER_CASES
from viewer.core.messages import LANGUAGES, _
from viewer.core.pages.text import shortened
from viewer.core.tables.registry import TABLES
from viewer.core.tables.spec import JobTable
from viewer.core.tables.tasks import TASKS
from viewer.ui.actions.commands import Commands
from viewer.ui.actions.conditions import Conditions
from viewer.ui.actions.palette import Palette
from viewer.ui.controllers import moves
from viewer.ui.controllers.following import follow_selected_wait
from viewer.ui.controllers.navigator import Navigator
from viewer.ui.controllers.pass_moves import toggle_passes
from viewer.ui.preferences.language import SYSTEM
from viewer.ui.state.colouring import ColourBy
from viewer.ui.state.view_state import ViewState
from viewer.ui.timeline.pane import TimelinePane
from viewer.ui.widgets.controls import menu_text
from viewer.ui.workbench import dialogs
from viewer.ui.workbench.bar import TAB_TITLES, WorkbenchTab
from viewer.ui.workbench.start_screen import DEMO_TITLES
from viewer.ui.workbench.workbench import Workbench

_ZOOM_STEP, _PAN_STEP = 1.4, 0.12


def _limit_keys(action: QAction, *panes: QWidget) -> None:
    action.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
    for pane in panes:
        pane.addAction(action)


class Menus(QObject):
    def __init__(
        self, window: QMainWindow, state: ViewState, navigator: Navigator, workbench: Workbench, commands: Commands
    ) -> None:
        super().__init__(window)
        self._window, self._state, self._navigator = window, state, navigator
        self._workbench, self._view, self._commands = workbench, workbench.trace_view, commands
        self._when = Conditions(state, workbench)
        self._enabled_when: dict[QAction, Callable[[], bool]] = {}
        self._pane_actions: dict[QWidget, QAction] = {}
        bar = window.menuBar()
        self._file(bar.addMenu(_("&File")))
        self._runs(bar.addMenu(_("&Runs")))
        self._timeline(bar.addMenu(_("&Timeline")))
        self._go(bar.addMenu(_("G&o")))
        self._graph(self._view.graph.menu)
        self._appearance(bar.addMenu(_("&View")))
        self._help(bar.addMenu(_("&Help")))
        workbench.turned.connect(self._refresh)
        workbench.comparison_view.state.answered.connect(self._refresh)
        workbench.query_view.changed.connect(self._refresh)
        for action in workbench.tuner_view.trial_details.buttons:
            action.enabledChanged.connect(self._refresh)
        state.selection_changed.connect(self._refresh)
        self._view.arrangement.changed.connect(self._refresh)

    def _refresh(self) -> None:
        self._ranks_apart.setChecked(self._commands.aligner.moves_parts_apart)
        for pane, action in self._pane_actions.items():
            action.setChecked(not pane.isHidden())
        for action, condition in self._enabled_when.items():
            action.setEnabled(condition())

    def _enable_when(self, action: QAction, condition: Callable[[], bool]) -> None:
        self._enabled_when[action] = condition
        action.setEnabled(condition())

    def _add(
        self,
        menu: QMenu,
        text: str,
        keys: str,
        run: Callable[[], object],
        enabled_when: Callable[[], bool] | None = None,
        only_in: QWidget | None = None,
    ) -> QAction:
        """`keys` are separated by `|`. By default the action is enabled while a trace is in view."""
        action = menu.addAction(text)
        action.setShortcuts([QKeySequence(key) for key in keys.split("|") if key])
        action.triggered.connect(lambda: run())
        self._enable_when(action, enabled_when or self._when.shows_trace)
        if only_in:
            _limit_keys(action, only_in)
        return action

    def _add_to_lanes(self, menu: QMenu, text: str, keys: str, change: Callable[[TimelinePane], object]) -> QAction:
        """For what can be done while a trace is still loading too."""
        return self._add(menu, text, keys, lambda: change(self._workbench.timeline_in_use), self._when.shows_lanes)

    def _add_choice(self, menu: QMenu, titles: Mapping[str, str], chosen: str, choose: Callable[[str], None]) -> None:
        one_of = QActionGroup(menu)
        for choice, title in titles.items():
            action = one_of.addAction(self._add(menu, title, "", partial(choose, choice), self._when.always))
            action.setCheckable(True)
            action.setChecked(choice == chosen)

    def _turning_to(self, tab: WorkbenchTab) -> tuple[Callable[[], None], Callable[[], bool]]:
        """What the action that shows a view does, and when it can."""
        return partial(self._workbench.turn, tab), partial(self._when.has_tab, tab)

    def _file(self, menu: QMenu) -> None:
        commands, when, add = self._commands, self._when, partial(self._add, menu)
        add(_("&Open Files…"), "Ctrl+O", commands.open_files, when.always)
        add(_("Open &Folder…"), "Ctrl+Shift+O", commands.open_folder, when.always)
        add(_("Open Re&mote…"), "Ctrl+Alt+O", commands.open_remote, when.always)
        recent = menu.addMenu(_("Open &Recent"))
        recent.aboutToShow.connect(partial(self._list_recent, recent))
        demos = menu.addMenu(_("Open a Synthetic &Demo"))
        for demo, title in DEMO_TITLES.items():
            self._add(demos, _(title), "", partial(commands.open_demo, demo), when.always)
        menu.addSeparator()
        add_run = add(_("&Add Run…"), "Ctrl+Shift+A", commands.add_folder, when.always)
        self._workbench.run_list.add_button.clicked.connect(add_run.trigger)
        add(_("Add Run from F&iles…"), "", commands.add_files, when.always)
        add(_("Re&load"), "F5", commands.reload, when.shows_input)
        add(_("Close the Ru&n or Sweep"), "Ctrl+W", commands.close, when.can_close)
        menu.addSeparator()
        add(_("Save &View…"), "Ctrl+S", commands.views.save, when.shows_input)
        add(_("&Write a Report…"), "Ctrl+R", commands.write_report, when.can_report)
        self._export(menu.addMenu(_("&Export")))
        private = add(_("Include Paths, Source and Call Stacks"), "", commands.toggle_including_private, when.always)
        private.setCheckable(True)
        menu.addSeparator()
        add(_("&Clock Rate…"), "", commands.ask_clock_rate, when.has_assumed_clock_rate)
        add(_("Core Co&unt…"), "", commands.ask_core_count, when.has_assumed_core_count)
        add(_("&Source Folder…"), "", commands.sources.ask_for_folder, when.always)
        add(_("Edi&tor…"), "", commands.sources.ask_for_editor, when.always)
        add(_("Dask Sc&heduler…"), "", commands.ask_for_scheduler, when.always)
        menu.addSeparator()
        add(_("&Quit"), "Ctrl+Q", self._window.close, when.always)

    def _export(self, menu: QMenu) -> None:
        workbench, when, add = self._workbench, self._when, partial(self._add, menu)
        export = partial(self._state.export, workbench)
        add(_("The Time Range as a Tr&ace…"), "Ctrl+Shift+E", self._commands.export_range, self._when.shows_time)
        add(_("The Timeline as P&NG…"), "Ctrl+Shift+S", self._view.timeline.save_picture)
        menu.addSeparator()
        for table in TABLES.values():
            title, keys = f"{_(table.title)}…", "Ctrl+E" if table is TASKS else ""
            if isinstance(table, JobTable):
                add(title, keys, partial(workbench.cluster_view.export, table), when.has_cluster)
            else:
                add(title, keys, partial(export, table.name), partial(when.can_export, table))
        menu.addSeparator()
        add(_("&Graph Statistics…"), "", partial(export, GRAPH_STATS), when.has_run_figures)
        add(_("&Findings…"), "", self._view.findings.export)
        add(_("&Comparison…"), "", workbench.comparison_view.export, when.shows_compared_runs)
        add(_("The &Query's Result…"), "", workbench.query_view.export, when.has_query_result)
        menu.addSeparator()
        add(_("Every &Matmul as a Tuner Case…"), "", partial(export, TUNER_CASES), self._when.shows_time)
        add(_("All Sweep Cases…"), "", partial(workbench.tuner_view.export_cases, "all"), when.has_sweep)
        add(_("Filtered Sweep Cases…"), "", partial(workbench.tuner_view.export_cases, "filtered"), when.has_sweep)
        add(_("Selected Sweep Cases…"), "", partial(workbench.tuner_view.export_cases, "selected"), when.has_sweep)

    def _list_recent(self, menu: QMenu) -> None:
        menu.clear()
        for path in self._commands.settings.recent:
            menu.addAction(menu_text(str(path)), partial(self._commands.open_path, path))
        if menu.isEmpty():
            menu.addAction(_("Nothing yet")).setEnabled(False)

    def _runs(self, menu: QMenu) -> None:
        navigator, aligner, when, add = self._navigator, self._commands.aligner, self._when, partial(self._add, menu)
        add(_("&Next Run"), "Ctrl+PgDown", partial(navigator.step_run, 1), when.has_other_runs)
        add(_("&Previous Run"), "Ctrl+PgUp", partial(navigator.step_run, -1), when.has_other_runs)
        add(_("Next Rank or Part"), "Alt+Down", partial(navigator.step_part, 1), when.has_other_parts)
        add(_("Previous Rank or Part"), "Alt+Up", partial(navigator.step_part, -1), when.has_other_parts)
        add(_("&Rename the Run"), "F2", self._workbench.rename_run, when.shows_run)
        menu.addSeparator()
        compare = add(_("&Compare with…"), "Ctrl+D", self._commands.ask_for_baseline)
        self._workbench.run_list.compare_button.clicked.connect(compare.trigger)
        trial = self._workbench.tuner_view.trial_details
        add(_("Open the Trial's Capture"), "", trial.open, partial(when.allows_on_trial, trial.open_action))
        add(
            _("Compare the Trial with the Base"), "", trial.compare, partial(when.allows_on_trial, trial.compare_action)
        )
        add(_("&What If…"), "Ctrl+I", *self._turning_to(WorkbenchTab.WHAT_IF))
        menu.addSeparator()
        query = self._workbench.query_view
        add(_("&Query with SQL…"), "Ctrl+J", *self._turning_to(WorkbenchTab.QUERY))
        add(_("Run the Query"), "Ctrl+Return|Ctrl+Enter", query.run, when.shows_query)
        add(_("Cancel the Query"), "Ctrl+.", query.cancel, when.is_querying)
        menu.addSeparator()
        by_start = add(_("Align by &Start"), "", aligner.by_start, self._when.shows_time)
        by_task = add(_("Align by the &First Task"), "", aligner.by_first_task, self._when.shows_time)
        by_step = add(_("Align by a S&tep…"), "", self._commands.ask_step_to_align_by, when.has_steps)
        by_slice = add(_("&Align by the Selected Slice"), "Shift+A", aligner.by_selected_slice, when.has_slice_selected)
        self._ranks_apart = add(
            _("Align Each Rank by &Itself"), "", aligner.toggle_moving_parts_apart, self._when.shows_time
        )
        self._ranks_apart.setCheckable(True)
        undo = add(_("&Undo Alignment"), "Ctrl+Z", aligner.undo, when.can_undo_alignment)
        beside_list = QMenu(self._workbench.run_list)
        beside_list.addActions([by_start, by_task, by_step, by_slice, self._ranks_apart, undo])
        self._workbench.run_list.align_button.setMenu(beside_list)

    def _timeline(self, menu: QMenu) -> None:
        state, timeline, add = self._state, self._view.timeline, partial(self._add, menu)
        add_to_lanes = partial(self._add_to_lanes, menu)

        def add_move(text: str, keys: str, move: Callable[[TimelinePane], object]) -> None:
            add(text, keys, lambda: move(self._workbench.timeline_in_use), self._when.shows_a_timeline)

        add_move(_("Zoom &In"), "W", lambda pane: pane.canvas.zoom(_ZOOM_STEP))
        add_move(_("Zoom &Out"), "S", lambda pane: pane.canvas.zoom(1 / _ZOOM_STEP))
        add_move(_("Pan &Left"), "A", lambda pane: pane.state.viewport.pan(-_PAN_STEP))
        add_move(_("Pan &Right"), "D", lambda pane: pane.state.viewport.pan(_PAN_STEP))
        add_move(_("Zoom to the &Selection"), "F|Shift+Z", lambda pane: moves.zoom_to_selection(pane.state))
        undo = add_to_lanes(_("&Undo Zoom"), "Backspace", lambda pane: pane.state.viewport.undo())
        _limit_keys(undo, timeline, self._workbench.preview_view.timeline)
        add_move(_("Reset &Zoom"), "Ctrl+0", lambda pane: pane.state.viewport.go_home())
        menu.addSeparator()
        add(_("&Mark or Unmark"), "M", timeline.toggle_mark, self._when.shows_time)
        add(_("Mark with a &Text…"), "Ctrl+M", timeline.mark_with_text, self._when.shows_time)
        marks = menu.addMenu(_("&Go to a Mark"))
        marks.aboutToShow.connect(partial(self._list_marks, marks))
        add(
            _("Remove All Marks"),
            "Shift+M",
            lambda: state.viewport.remove_marks(state.viewport.marks),
            self._when.shows_time,
        )
        add(_("All Stored Marks…"), "", self._commands.views.list_marks, self._when.always)
        menu.addSeparator()
        add_move(_("&Compact Lanes On or Off"), "L", TimelinePane.toggle_compact)
        add_to_lanes(_("Collapse All"), "Ctrl+-", lambda pane: pane.set_all_collapsed(True))
        add_to_lanes(_("Expand All"), "Ctrl+=|Ctrl++", lambda pane: pane.set_all_collapsed(False))
        add_to_lanes(_("&Pin or Unpin the Selected Lane"), "P", TimelinePane.pin_selected_lane)
        add_to_lanes(_("&Hide the Selected Lane"), "H", TimelinePane.hide_selected_lane)
        add_to_lanes(_("Show Hidden Lanes"), "Shift+H", TimelinePane.show_hidden_lanes)
        menu.addSeparator()
        self._corrections(menu.addMenu(_("Correct the Structur&e")))

    def _corrections(self, menu: QMenu) -> None:
        corrector, add = self._commands.corrector, partial(self._add, menu)
        self._view.timeline.canvas.kernel_actions = [
            add(_("Starts an &Iteration"), "", corrector.start_iterations, self._when.has_kernel_selected),
            add(_("Starts a &Layer"), "", corrector.start_layers, self._when.has_kernel_selected),
            add(_("&Undo the Corrections"), "", corrector.undo, self._when.is_corrected),
        ]

    def _list_marks(self, menu: QMenu) -> None:
        viewport = self._state.viewport
        menu.clear()
        for mark in viewport.marks if self._when.shows_trace() else ():
            menu.addAction(menu_text(shortened(mark.title, 60)), partial(viewport.go_to_mark, mark))
        if menu.isEmpty():
            menu.addAction(_("Nothing yet")).setEnabled(False)

    def _go(self, menu: QMenu) -> None:
        state, view, when, add = self._state, self._view, self._when, partial(self._add, menu)
        add(_("&Back"), "Alt+Left", self._workbench.go_back, when.can_go_back)
        add(_("&Forward"), "Alt+Right", self._navigator.forward, when.shows_run)
        menu.addSeparator()
        self._add_to_lanes(menu, _("Previous Slice"), ",", lambda pane: moves.step_slice(pane.state, -1))
        self._add_to_lanes(menu, _("Next Slice"), ".", lambda pane: moves.step_slice(pane.state, 1))
        add(_("&Producer That Finished Last"), "[", partial(moves.follow_edge, state, True))
        add(_("&Consumer That Started First"), "]", partial(moves.follow_edge, state, False))
        add(_("&Next Finding"), "N", partial(view.findings.step, 1))
        add(_("Previous Finding"), "Shift+N", partial(view.findings.step, -1))
        add(_("Copy the Finding as &Markdown"), "Ctrl+Shift+C", view.details.copy_finding, when.has_finding_selected)
        menu.addSeparator()
        search = self._workbench.bar.search
        add(_("&Search"), "/|Ctrl+F", self._workbench.begin_search, when.shows_input)
        add(_("Next Match"), "Return|F3", partial(search.step, 1), only_in=view.timeline)
        add(_("Previous Match"), "Shift+Return|Shift+F3", partial(search.step, -1), only_in=view.timeline)
        menu.addSeparator()
        add(_("C&lear the Range or Selection"), "Esc", self._commands.clear, when.shows_a_timeline)

    def _graph(self, menu: QMenu) -> None:
        graph, graphs, add = self._view.graph, self._view.graphs, partial(self._add, menu)
        self._window.menuBar().addMenu(menu)
        keys = {graph.header.by_type: "T", graph.header.hide_hubs: "U", graph.header.hide_redundant: "R"}
        for action, key in keys.items():
            action.setShortcut(QKeySequence(key))
            self._enable_when(action, self._when.shows_trace)
        menu.addSeparator()
        add(_("Follow the &Wait"), "B", partial(follow_selected_wait, self._state), self._when.has_collective_selected)
        add(_("Go &Into the Selection"), "I", partial(moves.go_in, self._state))
        add(_("Go &Out"), "Backspace", lambda: graphs.in_view.come_out(), only_in=graphs)
        add(_("&Leave the Task"), "Shift+I", self._state.come_out, self._when.is_inside)
        add(_("&Fit the Whole Graph"), "G", lambda: graphs.in_view.canvas.fit())
        menu.addSeparator()
        stepper, has_dumps = graphs.passes.header.stepper, self._when.has_pass_dumps
        add(_("&Compiler Passes On or Off"), "O", partial(toggle_passes, self._state), has_dumps)
        add(_("&Previous Pass"), "<", partial(stepper.step, -1), has_dumps)
        add(_("&Next Pass"), ">", partial(stepper.step, 1), has_dumps)
        menu.addSeparator()
        add(_("&Save as PNG, SVG or DOT…"), "Ctrl+Shift+G", lambda: graphs.in_view.save_picture())

    def _appearance(self, menu: QMenu) -> None:
        commands, view, add = self._commands, self._view, partial(self._add, menu)
        state = self._state
        add(
            _("&Critical Path On or Off"),
            "C",
            lambda: state.show_chain(not state.shows_chain),
            self._when.has_critical_path,
        )
        colours = menu.addMenu(_("Colour &By"))
        titles = _("Name"), _("Core Type"), _("Bound"), _("Duration"), _("Replay Slack"), _("Family")
        for number, (choice, title) in enumerate(zip(ColourBy, titles, strict=True), 1):
            self._add(colours, title, str(number), partial(self._state.set_colour_by, choice))
        themes = {"system": _("As the System"), "light": _("Light"), "dark": _("Dark")}
        self._add_choice(menu.addMenu(_("&Theme")), themes, commands.settings.theme, commands.set_theme)
        languages = {SYSTEM: _("As the System"), **LANGUAGES}
        self._add_choice(menu.addMenu(_("L&anguage")), languages, commands.settings.language, commands.set_language)
        menu.addSeparator()
        for dock in view.docks:
            self._pane_actions[dock] = add(dock.windowTitle(), "", partial(view.arrangement.toggle, dock))
            self._pane_actions[dock].setCheckable(True)
        self._metrics_tabs(menu.addMenu(_("Metrics Ta&b")))
        add(_("&Enlarge or Restore the Pane"), "E", view.toggle_enlarged)
        add(_("&Lower Panes On or Off"), "Q", partial(view.arrangement.toggle, view.docks.graph, view.docks.metrics))
        add(_("&Go to the Next Pane"), "F6", partial(view.step_focus, 1))
        add(_("Go to the Previous Pane"), "Shift+F6", partial(view.step_focus, -1))
        add(_("&Reset the Layout"), "", view.reset_layout)
        menu.addSeparator()
        views = menu.addMenu(_("&Views"))
        for number, (tab, title) in enumerate(TAB_TITLES.items(), 1):
            self._add(views, _(title), f"Alt+{number}", *self._turning_to(tab))
        add(_("&Switch to the Next View"), "Ctrl+T", self._workbench.switch_page, self._when.has_other_views)

    def _metrics_tabs(self, menu: QMenu) -> None:
        tabs = self._view.metrics.tabs

        def is_offered(place: int) -> bool:
            return self._when.shows_trace() and tabs.isTabVisible(place)

        def show(place: int) -> None:
            self._view.arrangement.bring_up(self._view.docks.metrics)
            tabs.setCurrentIndex(place)

        for place in range(tabs.count()):
            self._add(menu, tabs.tabText(place), "", partial(show, place), partial(is_offered, place))

    def _help(self, menu: QMenu) -> None:
        window, add = self._window, partial(self._add, menu, enabled_when=self._when.always)
        add(_("&Find a Command…"), "Ctrl+Shift+P", lambda: Palette(window).show())
        add(_("&Keys and Mouse"), "?|F1", partial(dialogs.show_keys, window))
        add(_("&About"), "", partial(dialogs.show_about, window))
