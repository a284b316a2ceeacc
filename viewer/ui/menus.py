"""Every action, in a menu, with its keys."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QWidget

from viewer.core.model.memory import Memory
from viewer.ui import dialogs, moves
from viewer.ui.colouring import ColourBy
from viewer.ui.commands import Commands
from viewer.ui.navigator import Navigator
from viewer.ui.state import ViewState
from viewer.ui.theme import MODES
from viewer.ui.timeline.pane import TimelinePane
from viewer.ui.widgets.controls import menu_text
from viewer.ui.workbench import Workbench

_ZOOM_STEP, _PAN_STEP = 1.4, 0.12


class Menus(QObject):
    def __init__(
        self, window: QMainWindow, state: ViewState, navigator: Navigator, workbench: Workbench, commands: Commands
    ) -> None:
        super().__init__(window)
        self._window, self._state, self._navigator = window, state, navigator
        self._workbench, self._view, self._commands = workbench, workbench.trace_view, commands
        self._enabled_when: dict[QAction, Callable[[], object]] = {}
        self._file(window.menuBar().addMenu("&File"))
        self._runs(window.menuBar().addMenu("&Runs"))
        self._timeline(window.menuBar().addMenu("&Timeline"))
        self._go(window.menuBar().addMenu("G&o"))
        self._graph(self._view.graph.menu)
        self._appearance(window.menuBar().addMenu("&View"))
        help_menu = window.menuBar().addMenu("&Help")
        self._add(help_menu, "&Keys and Mouse", "?|F1", partial(dialogs.show_keys, window), _always)
        self._add(help_menu, "&About", "", partial(dialogs.show_about, window), _always)
        workbench.turned.connect(self._refresh)
        workbench.comparison_view.state.answered.connect(self._refresh)
        state.selection_changed.connect(self._refresh)

    def _refresh(self) -> None:
        self._ranks_apart.setChecked(self._commands.aligner.moves_parts_apart)
        for action, condition in self._enabled_when.items():
            action.setEnabled(bool(condition()))

    def _add(
        self,
        menu: QMenu,
        text: str,
        keys: str,
        run: Callable[[], object],
        enabled_when: Callable[[], object] | None = None,
        only_in: QWidget | None = None,
    ) -> QAction:
        """`keys` are separated by `|`. By default the action is enabled while a trace is in view."""
        action = menu.addAction(text)
        action.setShortcuts([QKeySequence(key) for key in keys.split("|") if key])
        action.triggered.connect(lambda: run())
        self._enabled_when[action] = enabled_when or self._shows_trace
        if only_in:
            action.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
            only_in.addAction(action)
        return action

    def _shows_trace(self) -> bool:
        return self._workbench.shows_trace

    def _shows_a_timeline(self) -> bool:
        return self._shows_trace() or self._shows_compared_runs()

    def _shows_compared_runs(self) -> bool:
        return self._workbench.shows_comparison and self._workbench.comparison_view.state.answer is not None

    def _shows_run(self) -> bool:
        return self._state.is_open and self._workbench.sweep_in_view is None and not self._workbench.shows_comparison

    def _has_finding_selected(self) -> bool:
        return self._shows_trace() and self._state.selection.finding is not None

    def _has_sweep(self) -> bool:
        return self._state.workspace.sweep is not None

    def _shows_input(self) -> bool:
        return self._state.is_open or self._workbench.sweep_in_view is not None or self._workbench.shows_cluster

    def _file(self, menu: QMenu) -> None:
        commands, view, add = self._commands, self._view, self._add
        add(menu, "&Open Files…", "Ctrl+O", commands.open_files, _always)
        add(menu, "Open &Folder…", "Ctrl+Shift+O", commands.open_folder, _always)
        recent = menu.addMenu("Open &Recent")
        recent.aboutToShow.connect(partial(self._list_recent, recent))
        add(menu, "Open the Synthetic &Demo", "", commands.open_demo, _always)
        menu.addSeparator()
        add_run = add(menu, "&Add Run…", "Ctrl+Shift+A", commands.add_folder, _always)
        self._workbench.run_list.add_button.clicked.connect(add_run.trigger)
        add(menu, "Add Run from F&iles…", "", commands.add_files, _always)
        add(menu, "Re&load", "F5", commands.reload, self._shows_input)
        add(menu, "Close the Ru&n or Sweep", "Ctrl+W", commands.close, self._shows_input)
        add(menu, "&Clock Rate…", "", commands.ask_clock_rate, self._has_assumed_clock_rate)
        add(menu, "Core Co&unt…", "", commands.ask_core_count, self._has_assumed_core_count)
        add(menu, "&Source Folder…", "", commands.sources.ask_for_folder, _always)
        add(menu, "Dask Sc&heduler…", "", commands.ask_for_scheduler, _always)
        add(menu, "Edi&tor…", "", commands.sources.ask_for_editor, _always)
        menu.addSeparator()
        export = menu.addMenu("&Export")
        add(export, "&Tasks…", "Ctrl+E", partial(commands.export, "tasks"))
        add(export, "&Slices…", "", partial(commands.export, "slices"))
        add(export, "&Operators…", "", partial(commands.export, "operators"))
        add(export, "&Edges…", "", partial(commands.export, "edges"))
        add(export, "Critical &Path…", "", partial(commands.export, "critical-path"), self._has_critical_path)
        add(export, "&Host Calls…", "", partial(commands.export, "host"), self._has_host_calls)
        add(
            export, "Co&llectives…", "", self._workbench.cluster_view.export, lambda: self._workbench.summariser.cluster
        )
        add(export, "Memor&y…", "", partial(commands.export, "memory"), self._has_memory)
        add(export, "&Graph Statistics…", "", partial(commands.export, "graph-stats"), self._shows_run)
        add(export, "&Findings…", "", view.findings.export)
        add(export, "Matmul P&roblems to Tune…", "", partial(commands.export, "problems"))
        add(export, "Every &Matmul as a Tuner Case…", "", partial(commands.export, "tuner"))
        add(export, "&Comparison…", "", self._workbench.comparison_view.export, self._shows_compared_runs)
        export.addSeparator()
        export_cases = self._workbench.tuner_view.export_cases
        add(export, "All Sweep Cases…", "", partial(export_cases, "all"), self._has_sweep)
        add(export, "Filtered Sweep Cases…", "", partial(export_cases, "filtered"), self._has_sweep)
        add(export, "Selected Sweep Cases…", "", partial(export_cases, "selected"), self._has_sweep)
        add(menu, "Save the Timeline as &PNG…", "Ctrl+Shift+S", view.timeline.save_picture)
        menu.addSeparator()
        add(menu, "&Quit", "Ctrl+Q", self._window.close, _always)

    def _has_critical_path(self) -> bool:
        return self._shows_trace() and self._state.current.analyses.legs is not None

    def _can_be_replayed(self) -> bool:
        return self._shows_trace() and self._state.current.analyses.network is not None

    def _has_memory(self) -> bool:
        return self._shows_trace() and self._state.current.part.tables.get(Memory) is not None

    def _has_host_calls(self) -> bool:
        return self._shows_trace() and len(self._state.current.analyses.host_calls) > 0

    def _has_assumed_clock_rate(self) -> bool:
        return self._shows_run() and self._state.current.part.capture.assumed_ticks_per_us is not None

    def _has_assumed_core_count(self) -> bool:
        return self._shows_run() and self._state.current.part.capture.assumed_cube_cores is not None

    def _list_recent(self, menu: QMenu) -> None:
        menu.clear()
        for path in self._commands.settings.recent:
            menu.addAction(menu_text(str(path)), partial(self._commands.open_path, path))
        if menu.isEmpty():
            menu.addAction("Nothing yet").setEnabled(False)

    def _runs(self, menu: QMenu) -> None:
        state, navigator, aligner, add = self._state, self._navigator, self._commands.aligner, partial(self._add, menu)

        def has_other_runs() -> bool:
            return self._shows_run() and len(state.workspace.runs) > 1

        def has_other_parts() -> bool:
            return self._shows_run() and len(state.current.run.part_names) > 1

        def has_steps() -> bool:
            return self._shows_trace() and state.current.has_steps

        def has_selected_slice() -> bool:
            return self._shows_trace() and state.selection.slice is not None

        def can_undo() -> bool:
            return self._shows_trace() and state.workspace.can_undo_alignment

        add("&Next Run", "Ctrl+PgDown", partial(navigator.step_run, 1), has_other_runs)
        add("&Previous Run", "Ctrl+PgUp", partial(navigator.step_run, -1), has_other_runs)
        add("Next Rank or Part", "Alt+Down", partial(navigator.step_part, 1), has_other_parts)
        add("Previous Rank or Part", "Alt+Up", partial(navigator.step_part, -1), has_other_parts)
        add("&Rename the Run", "F2", self._workbench.rename_run, self._shows_run)
        menu.addSeparator()
        compare = add("&Compare with…", "Ctrl+D", self._commands.ask_for_baseline)
        self._workbench.run_list.compare_button.clicked.connect(compare.trigger)
        add("&What If…", "Ctrl+I", self._view.ask_what_if, self._can_be_replayed)
        menu.addSeparator()
        by_start = add("Align by &Start", "", aligner.by_start)
        by_task = add("Align by the &First Task", "", aligner.by_first_task)
        by_step = add("Align by a S&tep…", "", self._commands.ask_step_to_align_by, has_steps)
        by_slice = add("&Align by the Selected Slice", "Shift+A", aligner.by_selected_slice, has_selected_slice)
        self._ranks_apart = add("Align Each Rank by &Itself", "", aligner.toggle_moving_parts_apart)
        self._ranks_apart.setCheckable(True)
        undo = add("&Undo Alignment", "Ctrl+Z", aligner.undo, can_undo)
        beside_list = QMenu(self._workbench.run_list)
        beside_list.addActions([by_start, by_task, by_step, by_slice, self._ranks_apart, undo])
        self._workbench.run_list.align_button.setMenu(beside_list)

    def _timeline(self, menu: QMenu) -> None:
        state, timeline, add = self._state, self._view.timeline, partial(self._add, menu)

        def add_move(text: str, keys: str, move: Callable[[TimelinePane], object]) -> None:
            add(text, keys, lambda: move(self._workbench.timeline_in_use), self._shows_a_timeline)

        add_move("Zoom &In", "W", lambda pane: pane.canvas.zoom(_ZOOM_STEP))
        add_move("Zoom &Out", "S", lambda pane: pane.canvas.zoom(1 / _ZOOM_STEP))
        add_move("Pan &Left", "A", lambda pane: pane.state.viewport.pan(-_PAN_STEP))
        add_move("Pan &Right", "D", lambda pane: pane.state.viewport.pan(_PAN_STEP))
        add_move("Zoom to the &Selection", "F|Shift+Z", lambda pane: moves.zoom_to_selection(pane.state))
        add("&Undo Zoom", "Backspace", state.viewport.undo, only_in=timeline)
        add_move("Reset &Zoom", "Ctrl+0", lambda pane: pane.state.viewport.go_home())
        menu.addSeparator()
        add("&Mark or Unmark", "M", timeline.toggle_mark)
        add("Remove All Marks", "Shift+M", partial(state.viewport.set_marks, []))
        menu.addSeparator()
        add_move("&Compact Lanes On or Off", "L", TimelinePane.toggle_compact)
        add("Collapse All", "Ctrl+-", partial(timeline.set_all_collapsed, True))
        add("Expand All", "Ctrl+=|Ctrl++", partial(timeline.set_all_collapsed, False))
        add("&Pin or Unpin the Selected Lane", "P", timeline.pin_selected_lane)
        add("&Hide the Selected Lane", "H", timeline.hide_selected_lane)
        add("Show Hidden Lanes", "Shift+H", timeline.show_hidden_lanes)

    def _go(self, menu: QMenu) -> None:
        state, view, add = self._state, self._view, partial(self._add, menu)
        add("&Back", "Alt+Left", self._navigator.back, self._shows_run)
        add("&Forward", "Alt+Right", self._navigator.forward, self._shows_run)
        menu.addSeparator()
        add("Previous Slice", ",", partial(moves.step_slice, state, -1))
        add("Next Slice", ".", partial(moves.step_slice, state, 1))
        add("&Producer That Finished Last", "[", partial(moves.follow_edge, state, True))
        add("&Consumer That Started First", "]", partial(moves.follow_edge, state, False))
        add("&Next Finding", "N", partial(view.findings.step, 1))
        add("Previous Finding", "Shift+N", partial(view.findings.step, -1))
        add("Copy the Finding as &Markdown", "Ctrl+Shift+C", view.details.copy_finding, self._has_finding_selected)
        menu.addSeparator()
        add("&Search", "/|Ctrl+F", self._workbench.begin_search, self._shows_input)
        add("Next Match", "Return|F3", partial(view.toolbar.search.step, 1), only_in=view.timeline)
        add("Previous Match", "Shift+Return|Shift+F3", partial(view.toolbar.search.step, -1), only_in=view.timeline)
        menu.addSeparator()
        add("C&lear the Range or Selection", "Esc", self._commands.clear, self._shows_a_timeline)

    def _graph(self, menu: QMenu) -> None:
        graph, add = self._view.graph, partial(self._add, menu)
        self._window.menuBar().addMenu(menu)
        keys = {graph.by_type: "T", graph.hide_hubs: "U", graph.hide_redundant: "R", graph.enlarged: "E"}
        for action, key in keys.items():
            action.setShortcut(QKeySequence(key))
            self._enabled_when[action] = self._shows_trace
        menu.addSeparator()
        add("Go &Into the Selected Task", "I", partial(moves.go_in, self._state))
        add("Go &Out", "Backspace", partial(moves.go_out, self._state), only_in=graph)
        add("&Fit the Whole Graph", "G", graph.canvas.fit)
        menu.addSeparator()
        add("&Save as PNG, SVG or DOT…", "Ctrl+Shift+G", graph.save_picture)

    def _appearance(self, menu: QMenu) -> None:
        commands, view = self._commands, self._view
        self._add(menu, "Critical &Chain On or Off", "C", view.toolbar.chain.click)
        colours = menu.addMenu("Colour &By")
        for number, choice in enumerate(ColourBy, 1):
            self._add(colours, choice.value.title(), str(number), partial(self._state.set_colour_by, choice))
        themes, one_theme = menu.addMenu("&Theme"), QActionGroup(menu)
        for mode in MODES:
            action = one_theme.addAction(
                self._add(themes, mode.capitalize(), "", partial(commands.set_theme, mode), _always)
            )
            action.setCheckable(True)
            action.setChecked(mode == commands.settings.theme)
        menu.addSeparator()
        for dock in view.docks.all:
            menu.addAction(dock.toggleViewAction())
        self._add(menu, "&Lower Panes On or Off", "Q", view.docks.toggle_lower)
        self._add(menu, "&Reset the Layout", "", view.reset_layout)
        menu.addSeparator()
        self._add(
            menu,
            "&Switch to the Next View",
            "Ctrl+T",
            self._workbench.switch_page,
            lambda: len(self._workbench.tabs) > 1,
        )


def _always() -> bool:
    return True
