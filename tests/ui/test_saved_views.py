import json
import os
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QFileDialog, QInputDialog, QMessageBox

from tests.builders import write, write_job, write_kernels, write_one_case
from tests.core.compare.test_steps import write_steps
from tests.core.whatif.test_faster_link import late_rank
from viewer.core.analysis.efficiency.devices import device_named
from viewer.core.analysis.efficiency.rates import UserHints
from viewer.core.model.part import Starts
from viewer.core.views.folders import views_folder
from viewer.core.views.format import VERSION
from viewer.core.whatif.changes import ScaleCommunication, ScaleDispatch, ScaleType
from viewer.core.workspace.alignment import Step
from viewer.core.workspace.marks import Mark
from viewer.core.workspace.source import Source
from viewer.core.workspace.target import TaskKeys
from viewer.ui.state.colouring import ColourBy
from viewer.ui.timeline.overlays import label_of
from viewer.ui.what_if.ranks import AppliedTo

Key = Qt.Key
FIXTURES = Path(__file__).with_name("saved-views")
EPOCH_US = 1_790_000_000_000_000


def write_runs(folder):
    """Two steps each. The matmul takes 30 µs before and 20 µs after."""
    for name, matmul_us in (("before", 30), ("after", 20)):
        kernels = [("Add", 0, 10, 1), ("MatMul", 20, matmul_us, 1), ("Add", 100, 10, 2), ("MatMul", 120, matmul_us, 2)]
        late_us = EPOCH_US + (5000 if name == "after" else 0)
        write_kernels(folder / name / "kernel_details.csv", *((n, late_us + at, *rest) for n, at, *rest in kernels))
    return folder / "before", folder / "after"


def opened(ui, *paths):
    ui.window.opener.open([Source(path) for path in paths])
    return ui.settle()


def dialogs(ui):
    return " ".join(box.text() for box in ui.window.findChildren(QMessageBox))


def labels(ui):
    return [ui.workspace.label(run) for run in ui.workspace.runs]


def work_on(ui, before, after):
    opened(ui, before, after).trigger("Next Run")
    ui.workspace.rename(ui.state.current.run, "融合后")
    ui.window.commands.aligner.by_step(2)
    ui.state.set_hints(UserHints(device_named("313T"), {"MatMul": "64x64x64"}))
    ui.state.select_task(3)
    ui.trigger("Pin or Unpin the Selected Lane").trigger("Duration")
    ui.state.viewport.put_mark(Mark((20_000, 40_000), "slow <b>here</b>"))
    ui.state.viewport.show(5_000, 35_000)
    ui.state.set_time_range((10_000, 30_000))
    what_if = ui.trigger("What If…").bench.what_if_view
    what_if.changes.add(ScaleType("Add", 0.5))
    what_if.changes.scale_tasks("the last", TaskKeys(ui.tasks.key_numbers(ui.tasks.ident[3:])), 0.25)
    ui.window.commands.ask_for_baseline()
    return ui.settle()


def assert_is_as_worked_on(ui):
    state, question = ui.state, ui.bench.comparison_view.state.question
    assert (labels(ui), ui.workspace.alignment.anchor) == (["before", "融合后"], Step(2, 1))
    assert ui.bench.shows_comparison
    assert [question.base.run, question.new.run] == ui.workspace.runs
    assert (state.current.run, state.selection.task) == (question.new.run, 3)
    assert (ui.in_view, state.time_range) == ((5_000, 35_000), (10_000, 30_000))
    assert state.viewport.marks == [Mark((20_000, 40_000), "slow <b>here</b>")]
    assert (state.hints, state.colours.by) == (
        UserHints(device_named("313T"), {"MatMul": "64x64x64"}),
        ColourBy.DURATION,
    )
    assert [key[0] for key in ui.timeline.rows.pinned_keys] == [state.current.run.key]
    by_type, selection = sorted(ui.bench.what_if_view.changes.listed(), key=lambda change: change.name)
    assert by_type == ScaleType("Add", 0.5)
    assert (selection.name, selection.keys.tolist(), selection.factor) == ("the last", [3], 0.25)
    assert dialogs(ui) == ""


@pytest.fixture(autouse=True)
def _first_choice(monkeypatch):
    monkeypatch.setattr(QInputDialog, "getItem", lambda _parent, _title, _label, items, *_: (items[0], True))


@pytest.fixture
def saved(ui, tmp_path, save_as):
    path = save_as("case/view.npuscope")
    work_on(ui, *write_runs(tmp_path / "case")).trigger("Save View…")
    return path


def test_a_saved_view_brings_everything_back(saved, new_window):
    assert_is_as_worked_on(new_window().drop(saved).settle())


def test_it_names_tasks_by_name_and_time(saved):
    start_ns = (EPOCH_US + 5120) * 1000
    assert json.loads(saved.read_text())["selection"]["task"] == f"MatMul@{start_ns}"


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_every_released_format_still_opens(ui, tmp_path, version):
    write_runs(tmp_path)
    assert_is_as_worked_on(opened(ui, Path(shutil.copy(FIXTURES / f"version-{version}.npuscope", tmp_path))))


@pytest.mark.parametrize("tab", ["advice", "what_if"])
def test_a_metrics_tab_that_became_a_view_opens_as_that_view(ui, tmp_path, diamond, tab):
    path = tmp_path / "old.npuscope"
    path.write_text((FIXTURES / "advice-tab-2.npuscope").read_text().replace('"advice"', f'"{tab}"'))
    assert opened(ui, path).bench.tab.name == tab.upper()


@pytest.mark.parametrize("moved", ["all", "the view", "the runs, and the view elsewhere"])
def test_it_opens_after_a_move(saved, ui, tmp_path, moved):
    (elsewhere := tmp_path / "x/y").mkdir(parents=True)
    if moved == "all":
        saved = saved.parent.rename(elsewhere / "case") / saved.name
    elif moved == "the view":
        saved = saved.rename(elsewhere / saved.name)
    else:
        document = json.loads(saved.read_text())
        for entry in document["inputs"]:
            entry |= {"path": f"../data/{entry['path']}", "absolute_path": f"D:\\data\\{entry['path']}"}
        saved.write_text(json.dumps(document), encoding="utf-16")
    assert_is_as_worked_on(opened(ui, saved))


def test_a_changed_input_and_a_missing_one_are_named(saved, ui):
    table = saved.parent / "after/kernel_details.csv"
    table.write_text(table.read_text().replace(",10,", ",11,"))
    shutil.rmtree(saved.parent / "before")
    opened(ui, saved)
    assert "before is missing." in dialogs(ui)
    assert f"{saved.parent / 'after'} has changed since" in dialogs(ui).replace("/kernel_details.csv", "")
    assert (labels(ui), len(ui.state.viewport.marks), ui.bench.shows_trace) == (["融合后"], 1, True)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: text.replace('"npuscope_view": 3', '"npuscope_view": 4, "inputs": 7'), "a newer npuscope"),
        (lambda text: text[:200], "it is damaged"),
        (lambda text: "", "it is damaged"),
        (lambda text: "[]", "not a saved view"),
        (lambda text: text.replace("0.25", "-1"), "$.runs[1].parts[0].what_if[1].factor"),
        (lambda text: re.sub(r'"(before|after|[0-9a-f]{24})"', '"a"', text), "what it shows is missing"),
    ],
)
def test_a_view_that_cannot_be_opened_says_why_and_closes_nothing(saved, ui, spoil, cause):
    saved.write_text(spoil(saved.read_text()))
    opened(ui, saved)
    assert dialogs(ui).startswith(f"{saved}: ")
    assert cause in dialogs(ui)
    assert labels(ui) == ["before", "融合后"]


def test_a_view_sets_no_editor_and_no_scheduler(saved, new_window):
    saved.write_text(json.dumps(json.loads(saved.read_text()) | {"editor": "touch x", "scheduler": "tcp://x:1"}))
    ui = opened(new_window(), saved)
    assert (ui.window.settings.editor, ui.bench.summariser.worker_options.scheduler) == ("", None)


def test_the_commands_take_a_view(saved, cli):
    assert json.loads(cli("summary", saved, "--json")[1]) == json.loads(
        cli("summary", saved.parent / "after", "--json")[1]
    )
    assert "10 µs" in cli("compare", saved)[1]


def test_a_prediction_is_made_again(ui, diamond, save_as, new_window):
    what_if = ui.open(diamond).trigger("What If…").bench.what_if_view
    what_if.changes.add(ScaleDispatch(0))
    ui.settle().click(what_if.compare_button)
    predicted, path = ui.tasks.start_ns.tolist(), save_as("view.npuscope")
    again = opened(new_window(), ui.trigger("Save View…") and path)
    assert again.state.current.part.capture.is_predicted
    assert (again.tasks.start_ns.tolist(), labels(again)) == (predicted, labels(ui))
    assert again.workspace.runs[0].source.ticks_per_us == 1000
    assert again.bench.shows_comparison


def test_a_prediction_that_cannot_be_made_again_leaves_the_marks_on_its_run(ui, tmp_path, save_as, new_window):
    job, path = late_rank().write_kineto(tmp_path / "job"), save_as("view.npuscope")
    what_if = ui.open(job).trigger("What If…").bench.what_if_view
    what_if.apply_to(AppliedTo.ALONE)
    what_if.changes.add(ScaleCommunication(0.5))
    ui.settle().click(what_if.compare_button)
    ui.state.viewport.put_mark(Mark((20_000, 40_000), "mine"))
    ui.trigger("Save View…").window.close()
    shutil.rmtree(views_folder())  # as on another machine
    write(job / "1.json", "[]")
    again = opened(new_window(), path)
    assert "A prediction could not be made again" in dialogs(again)
    assert again.state.viewport.marks == [Mark((20_000, 40_000), "mine")]


def test_the_steps_that_were_left_out_of_a_comparison_stay_out(ui, tmp_path, save_as, new_window):
    path = save_as("view.npuscope")
    opened(ui, write_steps(tmp_path / "a.csv", [90] * 3), write_steps(tmp_path / "b.csv", [100, 400, 100]))
    ui.window.commands.ask_for_baseline()
    bars = ui.settle().bench.comparison_view.step_bars[1]
    ui.click(bars, bars.bar_rect(1).center())
    ui.trigger("Save View…")
    headline = str(opened(new_window(), path).bench.comparison_view.headline.why.shown)
    assert headline.startswith("10 µs slower a step")


def test_a_rank_of_a_large_job_a_sweep_and_a_name_that_is_not_utf_8(ui, tmp_path, save_as, new_window):
    job, path = write_job(tmp_path / os.fsdecode(b"caf\xe9"), 12), save_as("view.npuscope")
    opened(ui, job, write_one_case(tmp_path / "sweep.csv"))
    ui.window.navigator.choose(ui.workspace.runs[0], "rank7")
    again = opened(new_window(), ui.settle().trigger("Save View…") and path)
    assert ([shown.analysed.part.name for shown in again.state.shown_parts], len(again.workspace.sweep)) == (
        ["rank7"],
        1,
    )


def test_a_demo_and_its_finding(ui, save_as, new_window):
    path = save_as("view.npuscope")
    ui.open().trigger("Next Finding").trigger("Save View…")
    assert opened(new_window(), path).state.selection.finding == ui.state.selection.finding == 1


def test_a_restart_comes_back_to_where_the_user_was(ui, tmp_path, new_window):
    runs = write_runs(tmp_path / "case")
    work_on(ui, *runs).window.close()
    assert_is_as_worked_on(opened(new_window(), *runs))
    alone = opened(new_window(), runs[0])
    assert (labels(alone), alone.state.viewport.marks) == (["before"], [])  # the mark was made on the other


def test_a_hidden_lane_stays_hidden_though_the_selection_is_in_it(ui, diamond, tmp_path):
    ui.open(diamond).click_task(2)
    hidden = set(ui.trigger("Hide the Selected Lane").timeline.rows.hidden)
    ui.open(write_runs(tmp_path)[0]).open(diamond)
    assert (len(hidden), ui.timeline.rows.hidden, ui.state.selection.task) == (1, hidden, 2)


def test_a_new_capture_in_the_same_place_keeps_the_device_but_not_the_times(ui, tmp_path, new_window):
    run = write_runs(tmp_path)[0]
    opened(ui, run).state.set_hints(UserHints(replace(device_named("313T"), bandwidth_tib_s=1.25)))
    ui.state.viewport.put_mark(Mark((0, 5)))
    ui.window.close()
    write_kernels(run / "kernel_details.csv", ("Add", 7, 10))
    again = opened(new_window(), run)
    assert (again.state.viewport.marks, again.state.viewport.is_at_home) == ([], True)
    assert again.state.hints.device.bandwidth_tib_s == 1.25
    assert "has changed" in again.bench.status.currentMessage()


def test_a_mark_takes_a_text_and_can_be_found_again(ui, diamond, monkeypatch):
    answers = iter(["waits for 2", "fixed"])
    monkeypatch.setattr(QInputDialog, "getText", lambda *_, text: (next(answers), True))
    ui.open(diamond).click_task(3)
    ui.press(Key.Key_M, Qt.KeyboardModifier.ControlModifier)
    (mark,) = ui.state.viewport.marks
    assert mark.title == "waits for 2 · 150 ns"
    ui.double_click(ui.timeline, QPointF(label_of(ui.timeline.frame(), mark)[0].center()))
    assert ui.state.viewport.marks == [Mark((450, 600), "fixed")]
    ui.state.viewport.show(0, 100)
    ui.command("fixed")
    assert ui.state.viewport.touches((450, 600))


def test_the_view_in_front_and_the_tab_of_the_metrics_come_back(new_window, diamond):
    first = opened(new_window(), diamond)
    first.metrics.tabs.setCurrentIndex(list(first.metrics.by_name).index("tasks"))
    first.window.close()
    second = opened(new_window(), diamond)
    assert second.view.metrics_tab == "tasks"
    second.trigger("What If…").window.close()
    assert opened(new_window(), diamond).bench.tab.name == "WHAT_IF"


def test_the_next_file_is_offered_in_the_folder_of_the_last(ui, save_as, monkeypatch):
    folder, offered = save_as("first.npuscope").parent, []
    ui.open().trigger("Save View…")
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *given: offered.append(given[2]) or ("", ""))
    ui.trigger("Save View…")
    assert offered == [str(folder / "view.npuscope")]


def test_a_corrected_structure_is_kept(ui, tmp_path, save_as, new_window, cli):
    path = write_kernels(tmp_path / "kernel_details.csv", *((name, at * 10, 5) for at, name in enumerate("SabScdeSf")))
    opened(ui, path).window.opener.reload_run(starts=Starts(layer="S"))
    view = save_as("corrected.npuscope")
    ui.settle().trigger("Save View…")
    assert new_window().drop(view).settle().state.current.analyses.structure.labels.stacks == (3,)
    assert json.loads(cli("summary", view, "--json")[1])["structure"]["layers"] == [3]
