"""The window while a capture loads."""

import threading

import pytest
from PySide6.QtWidgets import QMenu

from tests.builders import span, write_json
from viewer.core.progress import checkpoint
from viewer.core.workspace import previews
from viewer.core.workspace.previewed import previewing_first_rank
from viewer.ui.controllers import previewer
from viewer.ui.metrics.header import MetricsHeader

COUNT = 40_000


@pytest.fixture
def trace(tmp_path):
    """Its second thread begins earlier than the first, and comes later in the file."""
    late = [span(f"op{n}", 1000 + n, 0.5, args={"padding": "x" * 200}) for n in range(COUNT)]
    return write_json(tmp_path / "long.json", [*late, span("early", 0, 10, tid=0)])


@pytest.fixture
def rest(monkeypatch):
    """The reading waits after its first preview, until this is set."""
    may_go_on = threading.Event()

    def holding(show):
        def show_and_wait(preview):
            show(preview)
            while not may_go_on.wait(0.005):
                checkpoint()

        return previewing_first_rank(show_and_wait)

    monkeypatch.setattr(previews, "LEAST_BYTES", 0)
    monkeypatch.setattr(previewer, "previewing_first_rank", holding)
    yield may_go_on
    may_go_on.set()


def begin(ui, qtbot, path):
    ui.window.commands.open_path(path)
    qtbot.waitUntil(lambda: ui.bench.shows_preview, timeout=30_000)
    return ui.bench.preview_view


def enabled(ui):
    actions = (action for menu in ui.window.findChildren(QMenu) for action in menu.actions())
    return {action.text().replace("&", ""): action for action in actions if action.isEnabled()}


def test_what_is_loading_is_marked_and_nothing_is_concluded_or_saved(ui, qtbot, trace, rest):
    view = begin(ui, qtbot, trace)
    assert 0 < len(view.state.current.part.slices) < COUNT
    assert (ui.window.windowTitle(), view.badge.text()) == ("long.json (loading) – npuscope", "Still loading")
    header = view.findChild(MetricsHeader)
    qtbot.waitUntil(lambda: header.rect().contains(header.bar.geometry()) and header.bar.width() > 50)
    assert "wait for the whole capture" in view.side.text.toPlainText()
    assert (ui.state.is_open, view.state.current.analyses.path) == (False, None)
    assert enabled(ui).keys() & {"Save View…", "Write a Report…", "Zoom In", "Next Finding"} == {"Zoom In"}
    rest.set()
    assert (ui.settle().bench.shows_trace, len(ui.state.current.part.slices)) == (True, COUNT + 1)
    assert ui.state.viewport.is_at_home


def test_the_user_keeps_their_place_when_the_rest_arrives(ui, qtbot, trace, rest):
    state, in_view_ns = begin(ui, qtbot, trace).state, (1_100_000, 1_200_000)
    state.select_slice(state.current.part.slices.name.tolist().index("op150"))
    state.viewport.show(*state.shown.on_axis(in_view_ns))
    rest.set()
    state = ui.settle().state
    assert state.current.part.slices.name[state.selection.slice] == "op150"
    assert state.shown.on_clock(state.viewport.in_view_ns) == in_view_ns


def test_the_place_in_a_preview_wins_over_a_remembered_one(ui, qtbot, trace, rest, diamond):
    rest.set()
    ui.open(trace).state.select_slice(7)
    ui.open(diamond)
    rest.clear()
    state = begin(ui, qtbot, trace).state
    state.select_slice(state.current.part.slices.name.tolist().index("op150"))
    rest.set()
    assert ui.settle().state.current.part.slices.name[ui.state.selection.slice] == "op150"


def test_a_kernel_that_was_chosen_stays_chosen_as_the_host_joins(samples, ui, qtbot, rest):
    state = begin(ui, qtbot, samples / "msprof/pt-level2").state
    early = state.current.part
    state.select_slice(int(early.tasks.first_slice[5]))
    rest.set()
    whole, task = ui.settle().state.current.part, ui.state.selection.task
    assert (whole.tasks.name[task], whole.tasks.start_ns[task]) == (early.tasks.name[5], early.tasks.start_ns[5])
    assert len(whole.lanes) > len(early.lanes)


def test_closing_a_preview_leaves_what_was_open(ui, qtbot, trace, rest, diamond):
    rest.set()
    before = ui.open(diamond).state.current
    rest.clear()
    begin(ui, qtbot, trace)
    ui.trigger("Close the Run or Sweep")
    assert (ui.bench.shows_trace, ui.state.current, ui.bench.preview_view.preview) == (True, before, None)


def test_a_file_that_fails_after_its_preview_leaves_no_part_of_itself(ui, qtbot, trace, rest, monkeypatch):
    failures = []
    ui.window.opener.failed.connect(failures.append)
    begin(ui, qtbot, trace)
    monkeypatch.setattr("viewer.core.workspace.source.finished", lambda _part: bytearray(1 << 62))
    rest.set()
    assert (ui.settle().state.is_open, ui.bench.shows_preview, failures) == (
        False,
        False,
        ["there is not enough memory"],
    )
