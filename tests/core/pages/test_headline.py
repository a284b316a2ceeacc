"""Ticks are nanoseconds here."""

import json

import pytest

import viewer
from tests.builders import (
    opened_workspace,
    span,
    task_id,
    write_batches,
    write_graph,
    write_json,
    write_kernels,
)
from tests.core.cluster.jobs import SimulatedJob
from tests.core.pages.reading import links_of, text_of
from tests.core.readers.profiles import Task, collective, kernel, launch, write_table, write_trace
from tests.core.readers.test_msprof_op import write_launch, write_simulation
from viewer.cli.pages import print_page
from viewer.core.analysis.lookup.task_filter import TaskFilter
from viewer.core.analysis.scope import scope_of
from viewer.core.pages.headline import part_headline
from viewer.core.pages.overview import overview_page
from viewer.core.pages.page import Headline, Page, Share, adding_up
from viewer.core.pages.text import WAITING_HUES, Hue, link, sentence
from viewer.core.workspace.job import cluster_around
from viewer.core.workspace.target import SweepCase


def analysed_at(path):
    return opened_workspace(path).shown_parts()[0].analysed


def shares_of(analysed, *arguments):
    """Each piece's label, with its amount and the tasks that a click on it lights."""

    def lit(share):
        return analysed.part.tasks.with_key_numbers(share.leads_to.tasks.numbers).tolist() if share.leads_to else []

    return {share.label: (share.amount, lit(share)) for share in part_headline(analysed, *arguments).shares}


@pytest.mark.parametrize(
    ("pause_ns", "caption", "ending"),
    [
        (0, "from first task to last", "its longest part is root 0 leaf0."),
        (100, "400 ns if no ready task waited", "its longest part is root 0 leaf0."),
        (101, "400 ns if no ready task waited", "its tasks wait most for dispatch."),
    ],
)
def test_a_path_of_400_ns_is_near_its_floor_up_to_500(tmp_path, pause_ns, caption, ending):
    write_graph(tmp_path, 2, [(0, 1)], times={0: (0, 0, 200), 1: (1, 200 + pause_ns, 400 + pause_ns)})
    headline = part_headline(analysed_at(tmp_path))
    assert (headline.figure, headline.caption) == (f"{400 + pause_ns} ns", caption)
    assert str(headline.why).endswith(ending)


def test_a_path_works_waits_for_a_core_and_is_dispatched(tmp_path):
    """Task 1 needs only the core of task 0. With a core of its own, it and task 2 would take 300."""
    write_graph(tmp_path, 4, [(1, 2)], times={0: (0, 0, 50), 1: (0, 50, 250), 2: (1, 280, 380), 3: (2, 0, 10)})
    assert shares_of(analysed_at(tmp_path)) == {
        "Critical path works": ("300 ns", [0, 1, 2]),
        "Waiting for a core": ("50 ns", [0]),
        "Dispatch": ("30 ns", [2]),
    }


def test_the_time_between_batches_lights_the_task_that_waited(tmp_path):
    assert shares_of(analysed_at(write_batches(tmp_path, 130)))["Between batches"] == ("30 ns", [1])


@pytest.fixture
def two_cores(tmp_path):
    """They work for 400 and 200 of 440. Core 1 waits 100 for task 0, 40 to dispatch task 3, and 100 for task 4."""
    times = {0: (0, 0, 100), 1: (0, 100, 200), 2: (0, 200, 300), 3: (1, 140, 240), 4: (0, 340, 440), 5: (1, 240, 340)}
    return write_graph(tmp_path, 6, [(0, 3)], times=times)


def test_the_mean_core_works_or_waits(two_cores):
    analysed = analysed_at(two_cores)
    headline = part_headline(analysed)
    assert (headline.figure, headline.caption) == ("440 ns", "300 ns with no core idle")
    assert shares_of(analysed) == {
        "Vector cores work": ("300 ns", [0, 1, 2, 3, 4, 5]),
        "Waiting for producers": ("100 ns", [0, 4]),
        "Dispatch": ("40 ns", [3, 4]),
    }
    assert [share.hue for share in headline.shares] == [Hue.BUSY, *WAITING_HUES[:2]]
    assert headline.shares[1].leads_to.title == "Tasks that idle vector cores waited for longest"


def test_a_range_has_a_headline_of_its_own(two_cores):
    analysed = analysed_at(two_cores)
    assert part_headline(analysed, (100, 200)).caption == "the selected range"
    assert shares_of(analysed, (100, 200)) == {"Vector cores work": ("80 ns", [1, 3]), "Dispatch": ("20 ns", [3])}
    assert str(part_headline(analysed, (500, 600)).why) == "No task runs in this range."


def test_scheduling_is_not_blamed_where_dependencies_are_unknown(tmp_path):
    write_graph(tmp_path, 2, [], times={0: (0, 0, 100), 1: (0, 300, 400)}).joinpath("dyn_topo.txt").unlink()
    analysed = analysed_at(tmp_path)
    assert shares_of(analysed) == {"Vector cores work": ("200 ns", [0, 1]), "Idle": ("200 ns", [])}
    assert "no dependencies are recorded" in str(part_headline(analysed).why)


@pytest.mark.parametrize(("time_range", "cube_gap"), [(None, (100, 130)), ((200, 900), (230, 240))])
def test_a_link_under_idle_cores_opens_a_gap_on_those_cores_in_the_range(tmp_path, time_range, cube_gap):
    """The longest wait for dispatch of all is on the vector core."""
    write_graph(tmp_path, 5, [])
    runs = {"AIC": [(0, 0, 100), (1, 130, 230), (2, 240, 900)], "AIV": [(3, 0, 300), (4, 800, 900)]}
    cores = [
        {
            "blockIdx": number,
            "coreType": kind,
            "tasks": [{"taskId": task_id(task), "execStart": start, "execEnd": end} for task, start, end in tasks],
        }
        for number, (kind, tasks) in enumerate(runs.items())
    ]
    analysed = analysed_at(write_json(tmp_path / "tilefwk_L1_prof_data.json", cores).parent)
    blocks = overview_page(analysed, TaskFilter(), scope_of(analysed.part, time_range)).blocks
    gaps = {text_of(Page([blocks[at]])): links_of(Page([blocks[at + 1]]))["dispatch"].gap for at in (0, 2)}
    assert gaps == {"Idle cube cores wait for": cube_gap, "Idle vector cores wait for": (300, 800)}


def test_a_profile_lights_the_kernels_that_the_host_launched_late(tmp_path):
    events = [launch(1, 0), kernel(1, 10, 20), launch(2, 80), kernel(2, 85, 15), launch(3, 90), kernel(3, 105, 5)]
    analysed = analysed_at(write_trace(tmp_path / "t.json", events))
    assert shares_of(analysed) == {
        "Computing": ("40 µs", [0, 1, 2]),
        "Waiting for the host": ("55 µs", [1]),
        "Gaps between kernels": ("5 µs", [2]),
    }
    assert str(part_headline(analysed).why).startswith("For 55% of the time, the device is idle because the host")


def test_computing_hides_communication_whose_waits_are_unknown(tmp_path):
    tasks = [Task("a", 1, 40), collective("hcom_allReduce__1", 11, 10), collective("hcom_allReduce__2", 31, 70)]
    analysed = analysed_at(write_table(tmp_path, tasks))
    assert shares_of(analysed) == {"Computing": ("40 µs", [0]), "Communication": ("60 µs", [2])}
    details = text_of(overview_page(analysed, TaskFilter(), scope_of(analysed.part)))
    assert "may be waiting for other ranks" in details
    assert "Hidden communication 20 µs" in details


def test_the_rank_that_is_waited_for_is_named(tmp_path):
    job = SimulatedJob(1, 2, steps=1, device={1: 3})
    trace = viewer.load(job.write(tmp_path, table=True))
    analysed = trace.analysed("rank0")
    cluster = cluster_around(trace.run, analysed.part)
    headline = part_headline(analysed, None, cluster)
    longest = max((task for task in job.ranks[0].work if task.meeting), key=lambda task: task.end - task.start)
    row = sum(task.start < longest.start for task in job.ranks[0].work)
    assert shares_of(analysed, None, cluster)["Waiting for peers"] == (f"{job.waited_us(0) / 1000:.4g} ms", [row])
    assert str(headline.why).endswith("most of all for rank1.")
    details = overview_page(analysed, TaskFilter(), scope_of(analysed.part), cluster)
    assert text_of(details).count("Collectives that waited longest hcom_allReduce") == 1


@pytest.mark.parametrize(
    ("kernels", "figure", "caption", "computing"),
    [
        ([("a", 1, 30, 1), ("a", 81, 20, 1)], "100 µs a step", "one step captured", "50 µs"),
        ([("a", 1, 90, 1), ("a", 101, 100, 2)], "100 µs a step", "mean of 2 steps, 200 µs in all", "95 µs"),
        ([("a", 1, 90, 1), ("a", 101, 300, 2)], "400 µs", "2 steps in all", "390 µs"),
        ([("b", 1, 90), ("a", 101, 100, 2)], "200 µs", "holds 1 whole step · 100 µs a step", "190 µs"),
    ],
    ids=["one", "alike", "unlike", "work before the step"],
)
def test_the_time_a_step_is_given_only_where_it_stands_for_all(tmp_path, kernels, figure, caption, computing):
    headline = part_headline(analysed_at(write_kernels(tmp_path / "t.csv", *kernels)))
    assert (headline.figure, headline.caption, headline.shares[0].amount) == (figure, caption, computing)


def test_small_shares_are_shown_together_and_listed_in_the_details(tmp_path):
    events = [launch(1, 0), kernel(1, 10, 990), launch(2, 5), kernel(2, 1003, 7, cat="gpu_memcpy")]
    analysed = analysed_at(write_trace(tmp_path / "t.json", events))
    assert shares_of(analysed) == {"Computing": ("990 µs", [0]), "Other": ("10 µs", [1])}
    details = text_of(overview_page(analysed, TaskFilter(), scope_of(analysed.part)))
    assert "Copies 7 µs Gaps between kernels 3 µs" in details


def test_blocks_of_100_and_20_us_wait_40_for_the_slowest(tmp_path):
    assert shares_of(analysed_at(write_launch(tmp_path))) == {
        "Work, if spread evenly": ("60 µs", [0]),
        "Waiting for the slowest block": ("40 µs", [0]),
        "Other": ("1 µs", [0]),
    }


def test_a_simulated_kernel_is_divided_by_pipe(tmp_path):
    """The loads and their flag run from 0 to 5.001 µs, and the addition from then to 8."""
    write_simulation(tmp_path)
    headline = part_headline(analysed_at(tmp_path))
    assert (headline.figure, headline.caption) == ("8 µs", "simulated")
    assert [(share.label, share.amount) for share in headline.shares] == [
        ("MTE2 works", "5.001 µs"),
        ("Only other pipes work", "2.999 µs"),
    ]


def test_what_has_no_verdict_still_says_what_there_is(tmp_path):
    untimed = write_graph(tmp_path / "untimed", 3, [(0, 1), (1, 2)])
    plain = write_json(tmp_path / "plain.json", [span("a", 0, 3), span("b", 9, 1)])
    assert [viewer.summary(viewer.load(path))["verdict"] for path in (untimed, plain)] == [None, None]
    assert text_of(Page([part_headline(analysed_at(untimed))])) == (
        "3 tasks no timings The files hold 2 dependencies between tasks, but not how long the tasks took."
    )
    assert shares_of(analysed_at(plain)) == {"Busy": ("4 µs", [0, 1]), "Idle": ("6 µs", [])}


def test_a_stray_timestamp_is_named_as_the_cause_of_the_length(samples):
    headline = part_headline(analysed_at(samples / "edge-cases/zero-timestamp.json"))
    assert headline.caption == "stretched by a stray timestamp"


def test_the_terminal_the_json_and_the_window_say_the_same(cli, two_cores):
    why = str(part_headline(analysed_at(two_cores)).why)
    assert json.loads(cli("summary", two_cores, "--json", "--ticks-per-us", 1000)[1])["verdict"].endswith(why)
    assert why in cli("summary", two_cores, "--ticks-per-us", 1000)[1].splitlines()


def test_the_terminals_stacked_bars_take_the_headlines_shades(capfd):
    hues = Hue.BUSY, Hue.COMMUNICATION, Hue.WAITING
    page = Page([Headline("3 s", shares=tuple(Share(hue.name, hue, 1 / 3, "1 s") for hue in hues))])
    page.bars([("rank0", [(Hue.BUSY, 0.5), (Hue.WAITING, 0.5)], "")])
    print_page(page)
    lines = capfd.readouterr().out.splitlines()
    assert (lines[1], lines[-1].split()[1]) == ("█" * 20 + "▒" * 20 + "▓" * 20, "█" * 10 + "▓" * 10)


def test_an_arguments_stars_and_braces_stay_text():
    text = sentence("**Slow**: {name} and {case}", name="a**b{c}", case=link("this", SweepCase(3)))
    assert str(text) == "Slow: a**b{c} and this"
    assert [piece.text for piece in text.spans if piece.is_bold] == ["Slow"]
    assert [piece.leads_to for piece in text.spans if piece.leads_to] == [SweepCase(3)]


@pytest.mark.parametrize(
    ("percents", "labels"),
    [
        ([6.6, 2.8, 70.55, 19.2, 0.85], ["6%", "3%", "71%", "19%", "1%"]),
        ([33.4, 33.35, 33.25], ["33%", "33%", "34%"]),
        ([99.8, 0.2], ["100%", "<1%"]),
    ],
)
def test_a_bar_is_labelled_with_100_percent_in_all(percents, labels):
    shares = adding_up(Share("", Hue.BUSY, percent / 100, "") for percent in percents)
    assert [share.percent for share in shares] == labels
