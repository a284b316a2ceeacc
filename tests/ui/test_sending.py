"""Reports, excerpts and saved views: what they keep private, and what they say of changed inputs."""

import json
import shutil

import pytest

import viewer
from tests.builders import span, write, write_job, write_json, write_kernels, write_one_case, write_rank
from tests.ui.test_report import Report, report
from tests.ui.test_saved_views import EPOCH_US, FIXTURES, dialogs, opened, write_runs
from viewer.core.demo.files import write_demo
from viewer.core.workspace.marks import Mark
from viewer.ui.timeline.labels import LabelAtlas, atlas_for

CHANGED = "has changed since the view was saved"
PRIVATE = "Include Paths, Source and Call Stacks"


@pytest.fixture
def save_view(new_window, save_as):
    def save(*paths, name="view.npuscope"):
        view = save_as(name)
        opened(new_window(), *paths).trigger("Save View…").window.close()
        return view

    return save


def write_long_table(path, slow_rows=()):
    return write_kernels(
        path, *(("mm", 1_000_000 + 1000 * row, 900 if row in slow_rows else 100) for row in range(20_000))
    )


def test_an_edit_that_keeps_a_large_files_size_is_noticed(tmp_path, save_view, ui):
    table = write_long_table(tmp_path / "run/kernel_details.csv")
    view = save_view(table.parent)
    assert dialogs(opened(ui, view)) == ""
    write_long_table(table, range(700, 1200))
    assert CHANGED in dialogs(opened(ui, view))


@pytest.mark.parametrize(
    "command",
    ["summary", "check", "advise", "whatif --host 0.5", "cluster", "export tasks -o OUT", "screenshot -o OUT"],
)
def test_every_command_says_that_a_rank_has_changed(tmp_path, save_view, cli, command):
    view = save_view(write_job(tmp_path / "job", 12))
    words = [tmp_path / "out" if word == "OUT" else word for word in command.split()]
    assert CHANGED not in cli(*words, view)[2]
    write_rank(tmp_path / "job/w5_ascend_pt", 5, ("Add", 10, 9))
    assert CHANGED in cli(*words, view)[2]


def test_so_do_compare_the_json_and_the_reports_page(tmp_path, cli):
    write_runs(tmp_path)
    view = shutil.copy(FIXTURES / "version-1.npuscope", tmp_path)
    assert CHANGED not in cli("compare", view)[2] + report(cli, tmp_path, view)[""]
    table = tmp_path / "after/kernel_details.csv"
    table.write_text(table.read_text().replace(",10,", ",11,"))
    assert CHANGED in cli("compare", view)[2]
    assert CHANGED in json.loads(cli("summary", view, "--json")[1])["notes"][0]["message"]
    assert f"after {CHANGED}" in report(cli, tmp_path, view)[""]


def test_a_changed_sweep(tmp_path, save_view, cli):
    view = save_view(write_one_case(tmp_path / "sweep.csv", 10))
    assert CHANGED not in cli("summary", view)[2]
    write_one_case(tmp_path / "sweep.csv", 20)
    assert CHANGED in cli("summary", view)[2]


def test_a_view_means_its_own_capture_when_a_newer_one_comes(tmp_path, save_view, cli):
    write_rank(tmp_path / "job/h_1_20260101100000000_ascend_pt", 0, ("MatMul", 0, 100))
    view = save_view(tmp_path / "job")
    write_rank(tmp_path / "job/h_2_20260102100000000_ascend_pt", 0, ("MatMul", 0, 50))
    _status, out, error = cli("summary", view, "--json")
    assert (json.loads(out)["span_ns"], error) == (100_000, "")


def test_a_view_names_no_user_and_still_opens_for_its_owner_and_beside_its_run(tmp_path, save_view, cli, monkeypatch):
    run = write_kernels(tmp_path / "home/alice/exp/run/kernel_details.csv", ("Add", 0, 10)).parent
    view = save_view(run)
    assert not any(private in view.read_text() for private in ("alice", "exp", tmp_path.name))
    assert cli("summary", view)[0] == 0
    monkeypatch.setenv("NPUSCOPE_CONFIG_DIR", str(tmp_path / "another user"))
    assert "what it shows is missing: run" in cli("summary", view)[2]
    shutil.copytree(run, tmp_path / "run")
    assert cli("summary", view)[::2] == (0, "")


def test_a_view_finds_a_lane_and_a_slice_that_are_named_by_paths(tmp_path, ui, new_window, save_as):
    lane = {"ph": "M", "name": "thread_name", "pid": 1, "tid": 1, "args": {"name": "python /home/alice/train.py"}}
    trace = write_json(tmp_path / "t.json", [lane, span("a", 0, 9), span("/home/alice/train.py(3): main", 10, 5)])
    view = save_as("view.npuscope")
    opened(ui, trace).state.select_slice(1)
    ui.trigger("Pin or Unpin the Selected Lane").trigger("Align by the Selected Slice").trigger("Save View…")
    assert "alice" not in view.read_text()
    again = opened(new_window(), view)
    assert (again.state.selection.slice, len(again.timeline.rows.pinned_keys), again.state.shown.origin_ns) == (
        1,
        1,
        10_000,
    )
    ui.trigger(PRIVATE).trigger("Save View…")
    assert json.loads(view.read_text())["inputs"][0]["absolute_path"] == str(trace)


def test_a_report_names_no_folder_and_no_other_file(tmp_path, cli):
    run = write_kernels(tmp_path / "home/alice/run/kernel_details.csv", ("Add", 0, 10)).parent
    write(run / "unrelated-notes.txt", "x")
    shutil.make_archive(run / "unrelated-taxes", "zip", run.parent, "run/unrelated-notes.txt")
    assert "run/kernel_details.csv" in report(cli, tmp_path, run)["Load Notes"]
    assert not any(word in (tmp_path / "report.html").read_text() for word in (tmp_path.name, "alice", "unrelated"))
    assert str(run / "unrelated-notes.txt") in report(cli, tmp_path, run, "--include-private")["Load Notes"]


def test_nor_the_users_by_whom_two_runs_are_told_apart(tmp_path, cli):
    runs = [
        write_kernels(tmp_path / f"home/{user}/run/kernel_details.csv", ("Add", 0, 9)) for user in ("alice", "robert")
    ]
    page = report(cli, tmp_path, *runs)
    assert "user2" in page["Comparison"]
    assert not any(user in text for text in page.sections.values() for user in ("alice", "robert"))


def test_a_report_quotes_source_only_when_asked(tmp_path, cli, ui, save_as):
    run = write_demo(tmp_path / "run")
    name = next(word for word in cli("check", run)[1].split() if ".py:" in word).partition(":")[0].rpartition("/")[2]
    write(tmp_path / name, *(f"secret_{number}" for number in range(1, 100)))
    findings = report(cli, tmp_path, run)["Findings"]
    assert (f"{name}:23" in findings, "secret_" in findings) == (True, False)
    assert "secret_23" in report(cli, tmp_path, run, "--include-private")["Findings"]
    page = save_as("window.html")
    opened(ui, run).trigger("Write a Report…")
    assert "secret_" not in Report(page)["Findings"]
    ui.trigger(PRIVATE).trigger("Write a Report…")
    assert "secret_23" in Report(page)["Findings"]


def test_a_reports_timeline_draws_no_call_stack_and_no_folder(tmp_path, ui, save_as, monkeypatch):
    events = [span("/home/alice/train.py(3): main", 0, 50), span("load /home/alice/weights.pt", 50, 50)]
    opened(ui, write_json(tmp_path / "t.json", events)).window.setUpdatesEnabled(False)
    drawn, usual = [], LabelAtlas._draw
    monkeypatch.setattr(LabelAtlas, "_draw", lambda atlas, name: drawn.append(name) or usual(atlas, name))
    atlas_for.cache_clear()
    save_as("report.html")
    ui.trigger("Write a Report…")
    assert set(filter(None, drawn)) == {"load weights.pt", "weights.pt"}


def test_the_excerpt_of_a_range_that_was_just_marked_is_that_range(tmp_path, ui, save_as):
    table = write_kernels(tmp_path / "run/kernel_details.csv", *((f"k{n}", 100 * n, 50) for n in range(5)))
    excerpt = save_as("excerpt.json")
    opened(ui, table).state.viewport.put_mark(Mark((0, 60_000)))
    ui.state.set_time_range((190_000, 360_000))
    ui.trigger("Mark or Unmark").trigger("The Time Range as a Trace…")
    assert viewer.load(excerpt).part().tasks.name.tolist() == ["k2", "k3"]
    ui.state.viewport.show(380_000, 450_000)
    ui.trigger("The Time Range as a Trace…")
    assert viewer.load(excerpt).part().tasks.name.tolist() == ["k4"]


@pytest.mark.parametrize("command", ["report", "screenshot"])
def test_pictures_and_reports_replace_their_like_but_no_capture(tmp_path, cli, command):
    before, after = write_runs(tmp_path)
    assert [cli(command, before, "-o", tmp_path / "out")[0] for _ in range(2)] == [0, 0]
    assert cli(command, before, "-o", after / "kernel_details.csv")[0] == 2
    assert len(viewer.load(after).part().tasks) == 4


@pytest.mark.parametrize("command", ["report", "screenshot"])
def test_they_show_and_name_the_newest_capture_of_a_folder(tmp_path, cli, command):
    for name, start_us in (("a", EPOCH_US + 10**8), ("b", EPOCH_US)):
        write_kernels(tmp_path / "runs" / name / "kernel_details.csv", ("Add", start_us, 10))
    assert "it holds 2 runs; a is the one in view" in cli(command, tmp_path / "runs", "-o", tmp_path / "out")[2]


def test_a_report_of_a_relative_path_names_no_folder_above_the_run(tmp_path, cli, monkeypatch):
    write_kernels(tmp_path / "alice/kernel_details.csv", ("Add", 0, 10))
    monkeypatch.chdir(tmp_path)
    assert (
        report(cli, tmp_path, "alice/kernel_details.csv")["Load Notes"]
        .split("Files read ")[1]
        .startswith("kernel_details")
    )
