"""Nothing but the user removes a mark."""

import hashlib
import json
import shutil

import pytest
from PySide6.QtWidgets import QDialog

from tests.builders import write_job, write_json, write_kernels, write_rank
from tests.ui.test_saved_views import FIXTURES, dialogs, opened
from viewer.core.views.folders import views_folder
from viewer.core.whatif.changes import ScaleDispatch, ScaleType
from viewer.core.workspace.marks import Mark
from viewer.core.workspace.source import Source
from viewer.ui.widgets.page_view import PageView

MARK, OTHER = Mark((20_000, 40_000), "mine"), Mark((50_000, 60_000), "theirs")
FIRST, SECOND = "host_1_20260101100000000_ascend_pt", "host_2_20260102100000000_ascend_pt"


def write_run(folder, duration_us=100):
    return write_kernels(folder / "kernel_details.csv", ("MatMul", 1000, duration_us)).parent


@pytest.fixture
def before(tmp_path):
    return write_run(tmp_path / "before")


@pytest.fixture
def after(tmp_path):
    return write_run(tmp_path / "after", 90)


@pytest.fixture
def mark_and_quit(new_window):
    def mark(path):
        ui = opened(new_window(), path)
        ui.state.viewport.put_mark(MARK)
        ui.window.close()

    return mark


@pytest.fixture
def marks_of(new_window):
    def look(*paths):
        ui = opened(new_window(), *paths)
        ui.window.close()
        return ui.state.viewport.marks

    return look


def listed(cli, *words):
    return [(mark["text"], mark["capture"]) for mark in json.loads(cli("marks", *words, "--json")[1])["marks"]]


def test_opening_it_with_another_run(before, after, mark_and_quit, marks_of):
    mark_and_quit(before)
    assert [marks_of(before, after), marks_of(before), marks_of(after)] == [[MARK], [MARK], []]


def test_adding_it_to_another_run(before, after, mark_and_quit, marks_of, ui):
    mark_and_quit(before)
    assert opened(ui, after).drop(before).settle().state.viewport.marks == [MARK]
    ui.trigger("Close the Run or Sweep")
    assert ui.state.viewport.marks == []
    ui.window.close()
    assert marks_of(before) == [MARK]


def test_a_view_that_was_saved_before_the_mark(before, mark_and_quit, marks_of, ui, save_as):
    view = save_as("view.npuscope")
    opened(ui, before).trigger("Save View…").window.close()
    mark_and_quit(before)
    assert [marks_of(view), marks_of(before)] == [[MARK], [MARK]]


def test_a_view_keeps_a_mark_that_was_removed_since_but_does_not_bring_it_back(before, marks_of, ui, save_as):
    view = save_as("view.npuscope")
    opened(ui, before).state.viewport.put_mark(MARK)
    ui.trigger("Save View…").trigger("Remove All Marks").window.close()
    assert [marks_of(view), marks_of(before)] == [[MARK], []]


def test_two_windows_each_store_only_their_own_changes(before, mark_and_quit, marks_of, new_window):
    idle = opened(new_window(), before)
    mark_and_quit(before)
    adding, editing = opened(new_window(), before), opened(new_window(), before)
    adding.state.viewport.put_mark(OTHER)
    editing.state.viewport.put_mark(Mark(MARK.stretch, "edited"))
    idle.trigger("Remove All Marks")
    for ui in (editing, adding, idle):
        ui.window.close()
    assert marks_of(before) == [Mark(MARK.stretch, "edited"), OTHER]


def test_a_removed_mark_is_not_brought_back_by_a_window_that_still_shows_it(
    before, mark_and_quit, marks_of, new_window
):
    mark_and_quit(before)
    removing, stale = opened(new_window(), before), opened(new_window(), before)
    removing.trigger("Remove All Marks").window.close()
    stale.window.close()
    assert marks_of(before) == []


def test_a_second_capture_in_the_folder(tmp_path, mark_and_quit, marks_of, ui):
    write_rank(tmp_path / "job" / FIRST, 0, ("MatMul", 1000, 100))
    mark_and_quit(tmp_path / "job")
    write_rank(tmp_path / "job" / SECOND, 0, ("MatMul", 9000, 50))
    assert opened(ui, tmp_path / "job").state.viewport.marks == [MARK]
    assert ui.bench.status.currentMessage() == f"Also in the folder: {SECOND}."
    assert [marks_of(tmp_path / "job" / name) for name in (FIRST, SECOND)] == [[MARK], []]


@pytest.mark.parametrize("added", ["a rank", "metadata"])
def test_files_that_are_added_beside_a_rank(tmp_path, mark_and_quit, ui, added):
    write_rank(tmp_path / "job/r0_ascend_pt", 0, ("MatMul", 1000, 100))
    mark_and_quit(tmp_path / "job")
    if added == "a rank":
        write_rank(tmp_path / "job/r1_ascend_pt", 1, ("MatMul", 1000, 200))
    else:
        write_json(tmp_path / "job/r0_ascend_pt/profiler_metadata.json", {})
    assert opened(ui, tmp_path / "job").state.viewport.marks == [MARK]
    assert "has changed" not in ui.bench.status.currentMessage()


def test_a_mark_on_a_rank_that_is_not_on_the_timeline(tmp_path, ui, marks_of):
    job = write_job(tmp_path / "job", 12)
    opened(ui, job).state.viewport.put_mark(Mark((100, 900), "on rank0"))
    ui.window.navigator.choose(ui.workspace.runs[0], "rank7")
    ui.settle().window.close()
    assert marks_of(job) == marks_of(job / "w0_ascend_pt") == [Mark((100, 900), "on rank0")]
    assert marks_of(job / "w7_ascend_pt") == []


def test_a_replaced_captures_marks_are_listed_and_come_back_with_it(before, mark_and_quit, marks_of, ui, cli):
    mark_and_quit(before)
    write_run(before, 700)
    assert opened(ui, before).state.viewport.marks == []
    assert "All Stored Marks" in ui.bench.status.currentMessage()
    ui.state.viewport.put_mark(OTHER)
    text = ui.trigger("All Stored Marks…").window.findChild(QDialog).findChild(PageView).toPlainText()
    assert all(words in text for words in ("mine", "theirs", "taken this one's place"))
    ui.window.close()
    assert sorted(listed(cli, before)) == [("mine", "replaced"), ("theirs", "present")]
    assert listed(cli, before.with_name("other")) == []
    assert "20.000 µs      20 µs   mine" in cli("marks")[1]
    assert marks_of(write_run(before)) == [MARK]


def test_reloading_a_replaced_capture_hides_its_marks_and_keeps_them(before, ui, cli):
    opened(ui, before).state.viewport.put_mark(MARK)
    assert ui.trigger("Reload").state.viewport.marks == [MARK]
    write_run(before, 700)
    assert (ui.trigger("Reload").state.viewport.marks, listed(cli)) == ([], [("mine", "replaced")])


def test_marks_follow_a_capture_that_is_moved_but_not_a_copy(before, mark_and_quit, marks_of):
    mark_and_quit(before)
    assert marks_of(shutil.copytree(before, before.with_name("copy"))) == []
    moved = before.rename(before.with_name("old"))
    assert [marks_of(write_run(before, 700)), marks_of(moved), marks_of(moved / "kernel_details.csv")] == [
        [],
        [MARK],
        [MARK],
    ]


def test_a_mark_stays_on_its_tasks_at_another_clock_rate(diamond, ui):
    ui.open(diamond).state.viewport.put_mark(Mark((450, 600)))
    ui.window.opener.open([Source(diamond, ticks_per_us=50)])
    assert ui.settle().state.viewport.marks == [Mark((9000, 12_000))]


def test_a_mark_on_a_prediction_is_kept_with_the_run(diamond, ui, new_window):
    what_if = ui.open(diamond).trigger("What If…").bench.what_if_view
    what_if.changes.add(ScaleDispatch(0))
    ui.settle().click(what_if.compare_button)
    assert ui.state.current.part.capture.is_predicted
    ui.state.viewport.put_mark(Mark((400, 550)))
    assert ui.state.viewport.marks == new_window().open(diamond).state.viewport.marks == [Mark((400, 550))]


def test_a_mark_stays_where_it_was_put_on_a_prediction_that_is_lined_up_otherwise(ui, tmp_path):
    kernels = [("MatMul", 1000, 100, 1), ("MatMul", 1100, 100, 2), ("Add", 1200, 100, 2)]
    what_if = ui.open(write_kernels(tmp_path / "run.csv", *kernels)).trigger("What If…").bench.what_if_view
    what_if.changes.add(ScaleType("MatMul", 0.5))
    ui.settle().click(what_if.compare_button)
    ui.window.commands.aligner.by_step(2)
    assert len({shown.origin_ns for shown in ui.settle().state.shown_parts}) == 2
    ui.state.viewport.put_mark(MARK)
    assert ui.settle().state.viewport.marks == [MARK]


def test_a_damaged_mark_is_named_and_left_alone(before, mark_and_quit, marks_of, cli):
    mark_and_quit(before)
    (damaged := views_folder() / "marks/x.json").write_text('{"text": "half')
    assert (marks_of(before), damaged.exists()) == ([MARK], True)
    assert f"{damaged} cannot be read as a mark" in " ".join(cli("marks")[1].split())


@pytest.fixture
def remembered_by_the_release(tmp_path):
    """The first release wrote the fixture, of this capture."""
    job = tmp_path / "job"
    write_rank(job / FIRST, 0, ("MatMul", 1000, 100))
    views_folder().mkdir(parents=True)
    text = (FIXTURES / "remembered-1.npuscope").read_text().replace("JOB", str(job))
    (views_folder() / f"{hashlib.sha256(bytes(job)).hexdigest()[:24]}-v1.npuscope").write_text(text)
    return job


def test_a_view_that_the_release_remembered_opens_whole(remembered_by_the_release, ui, marks_of):
    opened(ui, remembered_by_the_release)
    assert (ui.state.viewport.marks, ui.in_view) == ([Mark(MARK.stretch, "from the release")], (10_000, 60_000))
    assert "has changed" not in ui.bench.status.currentMessage() + dialogs(ui)
    ui.trigger("Remove All Marks").window.close()
    assert marks_of(remembered_by_the_release) == []


def test_its_what_if_outlasts_the_move_of_its_marks(remembered_by_the_release, ui, cli):
    (file,) = views_folder().glob("*-v1.npuscope")
    view = json.loads(file.read_text())
    view["runs"][0]["parts"][0]["what_if"] = {"dispatch": 0.25}
    file.write_text(json.dumps(view))
    assert len(listed(cli)) == 1
    assert json.loads(file.read_text()) == view | {"marks": []}
    assert opened(ui, remembered_by_the_release).bench.what_if_view.changes.listed() == [ScaleDispatch(0.25)]


@pytest.mark.parametrize(("folder", "rank"), [(SECOND, 0), ("host_3_20260101100000000_ascend_pt", 1)])
def test_its_marks_outlast_what_was_added_since(remembered_by_the_release, marks_of, folder, rank):
    write_rank(remembered_by_the_release / folder, rank, ("MatMul", 1000, 50))
    assert marks_of(remembered_by_the_release) == [Mark(MARK.stretch, "from the release")]


def test_its_marks_outlast_their_capture(remembered_by_the_release, marks_of, cli):
    write_rank(remembered_by_the_release / FIRST, 0, ("MatMul", 1000, 50))
    assert (marks_of(remembered_by_the_release), listed(cli)) == ([], [("from the release", "unknown")])
