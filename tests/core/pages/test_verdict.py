"""Ticks are nanoseconds here."""

import json

import pytest

import viewer
from tests.builders import KERNEL_HEADER, key, label, opened_workspace, span, write, write_graph, write_json
from tests.core.pages.reading import links_of, text_of
from viewer.cli.pages import print_page
from viewer.core.analysis.lookup.task_filter import TaskFilter
from viewer.core.analysis.scope import scope_of
from viewer.core.pages.overview import overview_page
from viewer.core.pages.text import link, sentence
from viewer.core.workspace.target import SweepCase


def verdict(path):
    return viewer.summary(viewer.load(path, ticks_per_us=1000))["verdict"]


@pytest.mark.parametrize(
    ("pause_ns", "expected"),
    [
        (0, "and the run is close to it. Going faster takes a shorter chain of tasks."),
        (100, "and the run is close to it. Going faster takes a shorter chain of tasks."),
        (101, "but the run is 1.3× that, or 101 ns more. Idle AIV cores wait most for root 0 leaf0."),
        (800, "but the run is 3.0× that, or 800 ns more. Idle AIV cores wait most for dispatch."),
    ],
)
def test_a_chain_of_400_ns_is_near_its_floor_up_to_500(tmp_path, pause_ns, expected):
    write_graph(tmp_path, 2, [(0, 1)], times={0: (0, 0, 200), 1: (1, 200 + pause_ns, 400 + pause_ns)})
    assert verdict(tmp_path) == f"The dependency floor binds, {expected}"


def test_independent_tasks_on_one_core_are_bound_by_work(tmp_path):
    write_graph(tmp_path, 2, [], times={0: (0, 0, 200), 1: (0, 200, 400)})
    assert verdict(tmp_path) == (
        "The work floor binds, and the run is close to it. Going faster takes less AIV work, or more such cores."
    )


def test_scheduling_is_not_blamed_where_dependencies_are_unknown(tmp_path):
    write_graph(tmp_path, 2, [], times={0: (0, 0, 100), 1: (0, 300, 400)}).joinpath("dyn_topo.txt").unlink()
    assert verdict(tmp_path).startswith("The run is 2.0× its work floor. No dependencies are recorded")


@pytest.mark.parametrize(
    ("computing_us", "communicating_us", "expected"),
    [
        (60, 30, "The device mostly computes: 60.0%"),
        (20, 70, "Most time is communication that is not overlapped: 70.0%"),
        (5, 15, "The device is mostly free: 80.0%"),
    ],
)
def test_a_profile_of_100_us_names_its_largest_share(tmp_path, computing_us, communicating_us, expected):
    rows = f"1,1,2,k,k,AI_CORE,0,{computing_us},N/A", f"1,2,3,h,h,HCCL,{100 - communicating_us},{communicating_us},N/A"
    said = verdict(write(tmp_path / "t.csv", KERNEL_HEADER, *rows))
    assert said.startswith(f"{expected} of the time from first task to last.")
    assert said.endswith("This is from one step only.")


def test_no_verdict_without_timings_or_anything_to_hold_them_against(tmp_path):
    assert verdict(write_graph(tmp_path / "untimed", 1, [])) is None
    assert verdict(write_json(tmp_path / "plain.json", [span("a", 0, 1)])) is None


def test_the_terminal_the_json_and_the_window_say_the_same(cli, tmp_path, capfd):
    write_graph(tmp_path, 2, [(0, 1)], times={0: (0, 0, 100), 1: (1, 500, 800)})
    said = json.loads(cli("summary", tmp_path, "--json", "--ticks-per-us", 1000)[1])["verdict"]
    assert said in cli("summary", tmp_path, "--ticks-per-us", 1000)[1].splitlines()
    analysed = opened_workspace(tmp_path).shown_parts()[0].analysed
    page = overview_page(analysed, TaskFilter(), scope_of(analysed.part))
    assert said in text_of(page)
    assert [target.task for text, target in links_of(page).items() if label(1) in text] == [key(1)]
    print_page(page)
    assert f"Dependency floor {'█' * 10} 400 ns" in " ".join(capfd.readouterr().out.split())


def test_an_arguments_stars_and_braces_stay_text():
    text = sentence("**Slow**: {name} and {case}", name="a**b{c}", case=link("this", SweepCase(3)))
    assert str(text) == "Slow: a**b{c} and this"
    assert [piece.text for piece in text.spans if piece.is_bold] == ["Slow"]
    assert [piece.leads_to for piece in text.spans if piece.leads_to] == [SweepCase(3)]
