from PySide6.QtGui import QGuiApplication, QTextDocumentFragment

from viewer.core.pages.page import Card
from viewer.core.pages.text import RichText
from viewer.ui.widgets.cards import CardView
from viewer.ui.widgets.code_label import CodeLabel


def test_a_long_script_shows_its_last_line_and_is_copied_whole(qtbot):
    script = "\n".join(f"step{number}" for number in range(20))
    view = CardView(Card("Tune it", RichText(), RichText(), code=script), in_full=False)
    qtbot.addWidget(view)
    assert view.code.lines == ["# 19 lines come first; Copy takes them all", "step19"]
    view.buttons["Copy"].click()
    assert QGuiApplication.clipboard().text() == script


def test_code_stays_text(qtbot):
    qtbot.addWidget(label := CodeLabel())
    label.show_code("# was <b>\nx = a <i> b &amp; c")
    assert QTextDocumentFragment.fromHtml(label.text()).toPlainText() == "# was <b>\nx = a <i> b &amp; c"
