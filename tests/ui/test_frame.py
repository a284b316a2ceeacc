"""The bar, the headline, and where the panes go."""

import os
import shutil
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible
from PySide6.QtWidgets import QApplication, QWidget

from tests.builders import write_kernels, write_one_case
from tests.core.tuner import synthetic
from tests.ui.driver import ALT
from viewer.core.demo.kinds import Demo
from viewer.ui.preferences.theme import DARK, theme
from viewer.ui.workbench.bar import WorkbenchTab

Key, Area = Qt.Key, Qt.DockWidgetArea


@pytest.fixture
def kernels(tmp_path):
    """Computing takes 15 of 20 µs."""
    return write_kernels(tmp_path / "t.csv", ("Add", 1, 5), ("Mul", 11, 10))


def in_view(ui):
    panes = {"timeline": ui.view.timeline, "graph": ui.view.graph, "metrics": ui.view.metrics}
    return [name for name, pane in panes.items() if not pane.visibleRegion().isEmpty()]


def side_tab(ui):
    (dock,) = [dock for dock in ui.view.docks.side if dock.is_in_front]
    return dock.windowTitle()


def stored_settings(name):
    folder = Path(os.environ["NPUSCOPE_CONFIG_DIR"])
    folder.mkdir()
    shutil.copy(Path(__file__).with_name(name), folder / "settings.ini")


def test_the_three_panes_show_together_beside_a_side_pane_of_full_height(ui, diamond):
    docks = ui.open(diamond).view.docks
    assert in_view(ui) == ["timeline", "graph", "metrics"]
    assert docks.graph.geometry().right() < docks.metrics.x()
    assert docks.advice.geometry().bottom() == docks.metrics.geometry().bottom()
    assert docks.advice.y() < ui.view.headline.height()


def test_any_pane_can_be_enlarged_and_restored(ui, diamond):
    ui.open(diamond)
    for name, (pane, button) in zip(("timeline", "graph", "metrics"), ui.view.enlarge_buttons.items(), strict=True):
        before = pane.geometry()
        ui.click(button)
        assert in_view(ui) == [name]
        assert (pane.height() > 0.98 * ui.view.height(), pane.width() > 0.7 * ui.view.width()) == (True, True)
        ui.press(Key.Key_E)
        assert (len(in_view(ui)), pane.geometry()) == (3, before)


def test_a_table_of_kernels_gets_no_race_status_and_no_empty_pane(ui, kernels, diamond):
    ui.open(kernels)
    assert (ui.view.headline.race_button.isVisible(), ui.view.docks.findings.isVisible()) == (False, False)
    assert (in_view(ui), ui.metrics.width() > 0.7 * ui.window.width()) == (["timeline", "metrics"], True)
    ui.open(diamond).click(ui.view.headline.race_button)
    assert (side_tab(ui), len(in_view(ui))) == ("Findings", 3)


def test_the_views_suit_the_input(ui, kernels, diamond, tmp_path):
    def names():
        switcher = ui.bench.bar.switcher
        return [switcher.tabText(tab) for tab in WorkbenchTab if switcher.isTabVisible(tab)]

    ui.open(write_one_case(tmp_path / "sweep.csv"))
    assert (names(), ui.bench.bar.search.isVisible()) == (["Sweep"], False)
    ui.trigger("Close the Run or Sweep").open(kernels)
    assert names() == ["Trace", "Advice", "What-if", "Query"]  # with no shapes, a roofline would be empty
    ui.open(synthetic.write_kernels(tmp_path / "shaped.csv", synthetic.kernel("256,1024;1024,512", "256,512")))
    assert names() == ["Trace", "Advice", "What-if", "Roofline", "Query"]
    ui.turn(WorkbenchTab.ROOFLINE).open(diamond)
    assert (names(), ui.bench.shows_trace) == (["Trace", "Advice", "What-if", "Query"], True)


def test_the_side_pane_turns_to_the_selection_and_back(ui, diamond):
    assert side_tab(ui.open(diamond)) == "What to change"
    ui.click_task(2)
    assert side_tab(ui) == "Details"
    ui.press(Key.Key_Escape)
    assert side_tab(ui) == "What to change"
    assert side_tab(ui.open()) == "Findings"


def test_the_headline_adds_up_and_a_piece_lights_its_cause(ui, kernels):
    strip = ui.open(kernels).view.headline
    work, idle = strip.bar.pieces
    assert (strip.figure.text(), work.text(), idle.share.percent) == ("20 µs", "Computing 75%", "25%")
    assert work.width() / (work.width() + idle.width()) == pytest.approx(0.75, abs=0.01)
    assert idle.geometry().right() == strip.bar.width() - 1
    ui.click(idle)
    assert ui.lit.tolist() == [False, True]
    ui.state.set_time_range((0, 8000))
    assert ui.settle().view.headline.figure.text() == "8 µs"


def test_the_breadcrumb_leads_out_and_back_leads_in_again(ui, diamond):
    bar = ui.open(diamond).bench.bar
    ui.click_task(2)
    ui.click(bar.breadcrumb.levels[0].button)
    assert (ui.trail, ui.state.selection.task) == (["the whole run"], None)
    ui.click(bar.back_button)
    assert (ui.state.selection.task, bar.forward_button.isEnabled()) == (2, True)


def test_the_breadcrumb_leads_from_a_job_to_a_rank_and_back(ui):
    ui.window.commands.open_demo(Demo.SLOW_RANK)
    crumbs = ui.settle().bench.bar.breadcrumb
    crumbs.part.setFocus()
    for _rank in range(3):
        ui.press(Key.Key_Down)
    assert (ui.bench.shows_trace, ui.state.current.part.name) == (True, "rank2")
    ui.click(crumbs.run.button)
    assert (ui.bench.shows_cluster, crumbs.part.currentIndex()) == (True, -1)


def test_the_keys_reach_every_pane_and_view(ui, diamond):
    docks = ui.open(diamond).view.docks
    for pane in (docks.graph, docks.metrics, docks.advice, docks.details, docks.findings, ui.view.timeline):
        ui.press(Key.Key_F6)
        assert pane.isAncestorOf(QApplication.focusWidget())
    ui.press(Key.Key_6, ALT)
    assert ui.bench.what_if_view.isVisible()


@pytest.mark.parametrize("demo", [None, *Demo])
def test_every_control_has_an_accessible_name(ui, demo, tmp_path):
    def unnamed():
        controls = (
            widget
            for widget in ui.settle().window.findChildren(QWidget)
            if widget.isVisible() and widget.focusPolicy() & Qt.FocusPolicy.TabFocus and not widget.focusProxy()
        )
        return {
            f"{type(widget).__name__} in {type(widget.parent()).__name__}"
            for widget in controls
            if not (widget.accessibleName() or QAccessible.queryAccessibleInterface(widget).text(QAccessible.Text.Name))
        }

    found = unnamed()
    if demo:
        ui.window.commands.open_demo(demo)
    else:
        ui.open(write_one_case(tmp_path / "sweep.csv"))
    for tab in ui.settle().bench.tabs:
        ui.bench.turn(tab)
        found |= unnamed()
    if demo:
        ui.bench.turn(WorkbenchTab.TRACE)
        for place in range(ui.metrics.tabs.count()):
            ui.metrics.tabs.setCurrentIndex(place)
            found |= unnamed()
    assert found == set()


def test_the_start_screen_remembers_each_captures_headline(new_window, kernels):
    new_window().open(kernels).window.close()
    (button,) = new_window().bench.start_screen.recent_buttons
    capture = button.capture
    assert (capture.path, capture.figure) == (kernels.resolve(), "20 µs")
    assert [fraction for _hue, fraction in capture.shares] == [0.75, 0.25]


def test_a_pane_that_had_nothing_to_say_is_not_remembered_as_closed(new_window, kernels, diamond):
    first = new_window().open(kernels)
    first.view.arrangement.note_arranged()
    first.window.close()
    assert len(in_view(new_window().open(diamond))) == 3


def test_settings_of_the_first_release_still_serve(new_window, diamond):
    stored_settings("settings-layout-1.ini")
    ui = new_window()
    assert (ui.window.settings.recent, theme()) == ([Path("/data/run1")], DARK)
    docks = ui.open(diamond).view.docks
    assert ui.view.dockWidgetArea(docks.metrics) == Area.RightDockWidgetArea
    assert docks.advice in ui.view.tabifiedDockWidgets(docks.details)
    assert len(in_view(ui)) == 3
    assert all(dock.height() > 100 for dock in (docks.advice, docks.metrics, docks.graph, docks.details))


def test_panes_stay_as_a_user_of_the_last_release_arranged_them(new_window, diamond):
    """They moved the metrics to the left, and closed the details."""
    stored_settings("settings-arranged.ini")
    ui = new_window().open(diamond)
    ui.click_task(2)
    docks = ui.view.docks
    assert (ui.view.dockWidgetArea(docks.metrics), docks.details.isHidden()) == (Area.LeftDockWidgetArea, True)
    assert (len(in_view(ui)), docks.advice.is_in_front) == (3, True)
