from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMenu

from tests.ui.driver import CONTROL, SHIFT
from viewer.core.demo.kinds import Demo
from viewer.ui.actions.palette import Palette, commands_of
from viewer.ui.state.colouring import ColourBy


def test_it_lists_every_action_that_has_a_key_or_is_in_a_menu(ui):
    listed = {action for _way, action in commands_of(ui.open().window)}
    submenus = {menu.menuAction() for menu in ui.window.findChildren(QMenu)}
    in_bar = {action for menu in ui.window.menuBar().findChildren(QMenu) for action in menu.actions() if action.text()}
    keyed = {action for action in ui.window.findChildren(QAction) if action.shortcuts()}
    assert len(keyed) > 50
    assert (in_bar | keyed) - submenus - listed == set()


def test_words_in_any_order_find_a_command_and_the_arrows_choose(ui):
    ui.open().press(Qt.Key.Key_P, CONTROL | SHIFT)
    palette = ui.window.findChild(Palette)
    QTest.keyClicks(palette.edit, "by COLOUR")
    assert palette.list.topLevelItemCount() == len(ColourBy)
    QTest.keyClick(palette.edit, Qt.Key.Key_Down)
    QTest.keyClick(palette.edit, Qt.Key.Key_Return)
    assert ui.settle().state.colours.by is ColourBy.KIND


def test_a_command_that_cannot_run_now_does_nothing(ui):
    ui.command("zoom in")
    assert ui.window.findChild(Palette).isVisible()


def test_it_reaches_a_tab_of_the_metrics_and_a_view(ui):
    assert ui.open().command("metrics tab tasks").metrics.by_name["tasks"].isVisible()
    assert ui.command("views advice").bench.advice_view.isVisible()


def test_the_first_screen_offers_three_demos(new_window):
    race, comparison, job = uis = [new_window() for _ in range(3)]
    for ui, demo in zip(uis, Demo, strict=True):
        ui.click(ui.bench.start_screen.demo_buttons[demo])
        assert "synthetic" in ui.bench.banner.text()
    assert race.state.selection.finding == 0
    assert comparison.bench.comparison_view.state.answer.comparison.delta_ns < 0
    assert (job.bench.shows_cluster, len(job.state.cluster.slow)) == (True, 1)


def test_it_says_when_nothing_matches(ui):
    palette = ui.command("no such thing").window.findChild(Palette)
    assert palette.list.topLevelItem(0).text(0).startswith("No command")
