"""Every action, in a menu, with its keys."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from viewer.ui import dialogs, navigation
from viewer.ui.colouring import ColourBy
from viewer.ui.opener import Request
from viewer.ui.theme import MODES
from viewer.ui.widgets.controls import menu_text

if TYPE_CHECKING:
    from viewer.ui.window import MainWindow

_ZOOM_STEP, _PAN_STEP = 1.4, 0.12


class Menus:
    def __init__(self, window: MainWindow) -> None:
        self._window, self._state, self._view = window, window.state, window.trace_view
        self._enabled_when: dict[QAction, Callable[[], object]] = {}
        self._file(window.menuBar().addMenu("&File"))
        self._timeline(window.menuBar().addMenu("&Timeline"))
        self._go(window.menuBar().addMenu("G&o"))
        self._graph(self._view.graph.menu)
        self._appearance(window.menuBar().addMenu("&View"))
        help_menu = window.menuBar().addMenu("&Help")
        self._add(help_menu, "&Keys and Mouse", "?|F1", partial(dialogs.show_keys, window), _always)
        self._add(help_menu, "&About", "", partial(dialogs.show_about, window), _always)

    def refresh(self) -> None:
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
        return self._window.pages.currentWidget() is self._view

    def _has_sweep(self) -> bool:
        return self._state.sweep is not None

    def _file(self, menu: QMenu) -> None:
        window, state, view, add = self._window, self._state, self._view, self._add
        add(menu, "&Open Files…", "Ctrl+O", window.choose_files, _always)
        add(menu, "Open &Folder…", "Ctrl+Shift+O", window.choose_folder, _always)
        recent = menu.addMenu("Open &Recent")
        recent.aboutToShow.connect(partial(self._list_recent, recent))
        add(menu, "Open the Synthetic &Demo", "", partial(window.opener.open, Request(demo=True)), _always)
        add(menu, "Re&load", "F5", window.reload, lambda: state.study or self._has_sweep())
        add(
            menu,
            "&Clock Rate…",
            "",
            window.ask_clock_rate,
            lambda: state.study and state.current.part.assumed_ticks_per_us,
        )
        menu.addSeparator()
        export = menu.addMenu("&Export")
        add(export, "&Tasks…", "Ctrl+E", partial(window.export, "tasks"))
        add(export, "&Operators…", "", partial(window.export, "operators"))
        add(export, "&Edges…", "", partial(window.export, "edges"))
        add(export, "&Graph Statistics…", "", partial(window.export, "graph-stats"))
        add(export, "&Findings…", "", view.findings.export)
        add(export, "&Matmuls as Tuner Cases…", "", partial(window.export, "tuner"))
        export.addSeparator()
        for which in ("all", "filtered", "selected"):
            add(export, f"{which.capitalize()} Sweep Cases…", "", partial(window.export_cases, which), self._has_sweep)
        add(menu, "Save the Timeline as &PNG…", "Ctrl+Shift+S", view.timeline.save_picture)
        menu.addSeparator()
        add(menu, "&Quit", "Ctrl+Q", window.close, _always)

    def _list_recent(self, menu: QMenu) -> None:
        menu.clear()
        for path in self._window.settings.recent:
            menu.addAction(menu_text(str(path)), partial(self._window.opener.open_paths, [path]))
        if menu.isEmpty():
            menu.addAction("Nothing yet").setEnabled(False)

    def _timeline(self, menu: QMenu) -> None:
        state, timeline, add = self._state, self._view.timeline, partial(self._add, menu)
        add("Zoom &In", "W", partial(timeline.canvas.zoom, _ZOOM_STEP))
        add("Zoom &Out", "S", partial(timeline.canvas.zoom, 1 / _ZOOM_STEP))
        add("Pan &Left", "A", partial(state.viewport.pan, -_PAN_STEP))
        add("Pan &Right", "D", partial(state.viewport.pan, _PAN_STEP))
        add("Zoom to the &Selection", "F|Shift+Z", partial(navigation.zoom_to_selection, state))
        add("&Undo Zoom", "Backspace", state.viewport.undo, only_in=timeline)
        add("Reset &Zoom", "Ctrl+0", state.viewport.go_home)
        menu.addSeparator()
        add("&Mark or Unmark", "M", timeline.toggle_mark)
        add("Remove All Marks", "Shift+M", state.viewport.clear_marks)
        menu.addSeparator()
        compact: QAction = add("&Compact Lanes", "L", lambda: timeline.set_compact(compact.isChecked()))
        compact.setCheckable(True)
        add("Collapse All", "Ctrl+-", partial(timeline.set_all_collapsed, True))
        add("Expand All", "Ctrl+=|Ctrl++", partial(timeline.set_all_collapsed, False))
        add("&Pin or Unpin the Selected Lane", "P", timeline.pin_selected_lane)
        add("&Hide the Selected Lane", "H", timeline.hide_selected_lane)
        add("Show Hidden Lanes", "Shift+H", timeline.show_hidden_lanes)

    def _go(self, menu: QMenu) -> None:
        state, view, add = self._state, self._view, partial(self._add, menu)
        add("&Back", "Alt+Left", state.back)
        add("&Forward", "Alt+Right", state.forward)
        menu.addSeparator()
        add("Previous Slice", ",", partial(navigation.step_slice, state, -1))
        add("Next Slice", ".", partial(navigation.step_slice, state, 1))
        add("&Producer That Finished Last", "[", partial(navigation.follow_edge, state, True))
        add("&Consumer That Started First", "]", partial(navigation.follow_edge, state, False))
        add("&Next Finding", "N", partial(view.findings.step, 1))
        add("Previous Finding", "Shift+N", partial(view.findings.step, -1))
        menu.addSeparator()
        add("&Search", "/|Ctrl+F", self._window.begin_search, lambda: state.study or self._has_sweep())
        add("Next Match", "Return|F3", partial(view.toolbar.search.step, 1), only_in=view.timeline)
        add("Previous Match", "Shift+Return|Shift+F3", partial(view.toolbar.search.step, -1), only_in=view.timeline)
        menu.addSeparator()
        add("C&lear the Range or Selection", "Esc", partial(navigation.clear, state))

    def _graph(self, menu: QMenu) -> None:
        graph, add = self._view.graph, partial(self._add, menu)
        self._window.menuBar().addMenu(menu)
        for action, key in zip(
            (graph.by_type, graph.hide_hubs, graph.hide_redundant, graph.enlarged), "TURE", strict=True
        ):
            action.setShortcut(QKeySequence(key))
            self._enabled_when[action] = self._shows_trace
        menu.addSeparator()
        add("Go &Into the Selected Task", "I", partial(navigation.go_in, self._state))
        add("Go &Out", "Backspace", partial(navigation.go_out, self._state), only_in=graph)
        add("&Fit the Whole Graph", "G", graph.canvas.fit)
        menu.addSeparator()
        add("&Save as PNG, SVG or DOT…", "Ctrl+Shift+G", graph.save_picture)

    def _appearance(self, menu: QMenu) -> None:
        window, view = self._window, self._view
        self._add(menu, "Critical &Chain On or Off", "C", view.toolbar.chain.click)
        colours = menu.addMenu("Colour &By")
        for number, choice in enumerate(ColourBy, 1):
            self._add(colours, choice.value.title(), str(number), partial(self._state.set_colour_by, choice))
        themes, one_theme = menu.addMenu("&Theme"), QActionGroup(menu)
        for mode in MODES:
            action = one_theme.addAction(
                self._add(themes, mode.capitalize(), "", partial(window.set_theme, mode), _always)
            )
            action.setCheckable(True)
            action.setChecked(mode == window.settings.theme)
        menu.addSeparator()
        for dock in view.docks.all:
            menu.addAction(dock.toggleViewAction())
        self._add(menu, "&Lower Panes On or Off", "Q", view.docks.toggle_lower)
        self._add(menu, "&Reset the Layout", "", view.reset_layout)
        menu.addSeparator()
        self._add(
            menu,
            "&Switch Between Trace and Sweep",
            "Ctrl+T",
            window.switch_page,
            lambda: self._state.study and self._has_sweep(),
        )


def _always() -> bool:
    return True
