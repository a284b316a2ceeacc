import re
import sys

import pytest
from PySide6.QtCore import QLocale
from PySide6.QtWidgets import QMessageBox

from tests.ui.driver import Driver
from viewer.core.messages import ENGLISH, language
from viewer.core.workspace.marks import Mark
from viewer.ui.actions.palette import commands_of
from viewer.ui.app.application import WindowHolder, application
from viewer.ui.preferences.language import SYSTEM, apply_language
from viewer.ui.preferences.settings import Settings

HAN = re.compile("[\u4e00-\u9fff]")


@pytest.fixture(autouse=True)
def _english_afterwards():
    application()
    yield
    apply_language(ENGLISH)


@pytest.mark.parametrize(("system", "spoken"), [("zh_CN", "zh"), ("zh_SG", "zh"), ("en_GB", "en"), ("de_DE", "en")])
def test_it_follows_the_system(monkeypatch, system, spoken):
    monkeypatch.setattr(QLocale, "system", lambda: QLocale(system))
    apply_language(SYSTEM)
    assert language() == spoken


def test_the_menu_changes_the_language_and_keeps_the_users_place(qtbot, monkeypatch):
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    holder = WindowHolder(Settings(), ENGLISH)
    ui = Driver(holder.window, []).open().trigger("Next Finding")
    ui.state.viewport.put_mark(Mark((10, 20), "here"))
    in_view = ui.in_view
    ui.window.commands.set_language("zh")
    qtbot.waitUntil(lambda: holder.window is not ui.window)
    qtbot.addWidget(holder.window)
    ui = Driver(holder.window, []).settle()
    assert (ui.state.selection.finding, ui.in_view, ui.state.viewport.marks) == (1, in_view, [Mark((10, 20), "here")])
    assert all(map(HAN.search, (ui.details, ui.overview, ui.bench.banner.text())))
    assert Settings().language == "zh"


def test_every_command_and_an_error_are_in_chinese(new_window, tmp_path):
    apply_language("zh")
    ui = new_window()
    in_english = [way for way, _action in commands_of(ui.window) if not HAN.search(way.rpartition(" › ")[2])]
    titles = {way.rpartition(" › ")[2].removesuffix("…") for way in in_english}
    assert titles <= {"English", "Host", "Step", "Stage", "Block", "Roofline"}
    (tmp_path / "empty.json").touch()
    (box,) = ui.open(tmp_path / "empty.json").window.findChildren(QMessageBox)
    assert all(map(HAN.search, (box.text(), box.buttons()[0].text())))


def test_an_export_from_a_chinese_window_is_english(new_window, save_as):
    exported = []
    for code in ("zh", ENGLISH):
        apply_language(code)
        ui, path = new_window().open(), save_as(f"{code}.json")
        ui.view.findings.export()
        exported.append(ui.settle() and path.read_text())
    assert exported[0] == exported[1]
    assert "in no fixed order" in exported[0]


def test_the_palette_of_a_chinese_window_also_knows_the_english_names(new_window):
    apply_language("zh")
    ui = new_window().open().command("views advice")
    assert ui.bench.advice_view.isVisible()
