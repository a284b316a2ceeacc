from PySide6.QtGui import QGuiApplication

from viewer.core.pages.page import Card
from viewer.core.pages.text import RichText
from viewer.ui.widgets.cards import CardView


def test_a_long_script_shows_its_last_line_and_is_copied_whole(qtbot):
    script = "\n".join(f"step{number}" for number in range(20))
    view = CardView(Card("Tune it", RichText(), RichText(), code=script), in_full=False)
    qtbot.addWidget(view)
    assert view.code.text().splitlines() == ["# 19 lines come first; Copy takes them all", "step19"]
    view.buttons["Copy"].click()
    assert QGuiApplication.clipboard().text() == script
