"""Schedulers that are shared: what a capture tells of them, and replays in which tasks queue for them."""

import csv
import shlex

import pytest

import viewer
from tests.builders import write_graph
from viewer.cli.arguments import parse
from viewer.core.whatif.changes import SetSchedulers, parse_changes
from viewer.core.whatif.predicting import predict
from viewer.core.whatif.scenario import Scenario
from viewer.core.workspace.what_if import open_prediction, what_if

DISPATCH, POLL, RESOLVE = 20, 30, 50
CYCLE_NS = 1 / 1.8


def simulate(durations, edges, cores, schedulers):
    """Each task's core, start and end, on a machine that is stepped tick by tick. It shares no code with the replay."""
    each, times = cores // schedulers, {}
    waiting = [sum(target == task for _, target in edges) for task in range(len(durations))]
    ready_at = {task: 0 for task, count in enumerate(waiting) if not count}
    on_core, dispatches_at, polls_at, tick = {}, [0] * schedulers, [None] * schedulers, 0
    while len(times) < len(durations):
        for scheduler in range(schedulers):
            own, clock = range(scheduler * each, (scheduler + 1) * each), tick
            if dispatches_at[scheduler] == tick:
                ready = sorted(task for task, since in ready_at.items() if since <= tick)
                for core, task in zip([core for core in own if core not in on_core], ready, strict=False):
                    clock += DISPATCH
                    on_core[core], times[task] = task, (core, clock, clock + durations[task])
                    del ready_at[task]
                polls_at[scheduler], clock = clock, tick
            if polls_at[scheduler] == tick:
                for core in own:
                    clock += POLL
                    if core in on_core and times[on_core[core]][2] <= tick:
                        ended = on_core.pop(core)
                        for successor in (target for source, target in edges if source == ended):
                            clock += RESOLVE
                            waiting[successor] -= 1
                            if not waiting[successor]:
                                ready_at[successor] = clock
                dispatches_at[scheduler] = clock
        tick += 1
    return times


def span_of(times):
    return max(end for *_, end in times.values()) - min(start for _, start, _ in times.values())


def load(folder, count, edges, times):
    return viewer.load(write_graph(folder, count, edges, times=times), ticks_per_us=1000)


def layers(duration):
    """Four layers of 48 tasks, each of which feeds two of the next."""
    edges = [(task, task // 48 * 48 + 48 + (task + step) % 48) for task in range(144) for step in (0, 1)]
    return [duration + task * 37 % 90 for task in range(192)], edges


@pytest.mark.parametrize(("cores", "count"), [(16, 1), (16, 4), (24, 3)])
@pytest.mark.parametrize("duration", [100, 1500])
def test_the_starts_tell_the_schedulers_and_their_costs(tmp_path, duration, cores, count):
    durations, edges = layers(duration)
    found = load(tmp_path, 192, edges, simulate(durations, edges, cores, count)).analysed().analyses.schedulers
    assert (found.count, found.dispatch_ns, found.poll_ns, found.resolve_ns) == (count, DISPATCH, POLL, RESOLVE)
    assert found.of_lane.tolist() == [core * count // cores for core in range(cores)]
    assert not found.is_recorded


@pytest.mark.parametrize("measured_count", [1, 4])
@pytest.mark.parametrize("duration", [100, 1500])
def test_other_machines_against_the_simulator(tmp_path, duration, measured_count):
    durations, edges = layers(duration)
    trace = load(tmp_path, 192, edges, simulate(durations, edges, 16, measured_count))
    for cores, count in ((8, None), (32, None), (8, 2), (16, 1), (16, 8)):
        answer = viewer.whatif(trace, cores={"AIV": cores}, schedulers=count)
        again = simulate(durations, edges, cores, count or measured_count)
        assert answer["predicted_ns"] == pytest.approx(span_of(again), rel=0.02)


@pytest.fixture
def waves(tmp_path):
    """32 tasks of 10 on 8 cores under one scheduler, which takes 20 to dispatch a task and 240 to poll all cores.

    The last task of a round has not ended when the poll begins, so its core sits out the next round.
    """
    times = simulate([10] * 32, [], 8, 1)
    assert [times[task][1] for task in (0, 7, 8, 14, 15)] == [20, 160, 420, 540, 800]
    return load(tmp_path, 32, [], times)


def test_more_cores_only_lengthen_the_polls_of_a_busy_scheduler(waves):
    """On 16 cores the rounds have 16, 15 and 1 tasks. On 32, one round has them all."""
    assert viewer.whatif(waves, cores={"AIV": 16})["predicted_ns"] == 31 * DISPATCH + 2 * 16 * POLL + 10
    assert viewer.whatif(waves, cores={"AIV": 32})["predicted_ns"] == 31 * DISPATCH + 10


def test_more_schedulers_work_side_by_side(waves):
    """Each of two dispatches rounds of 4, 3, 3, 3 and 3 tasks, and polls 4 cores in between."""
    answer = viewer.whatif(waves, schedulers=2)
    assert answer["replayed_ns"] == answer["measured_ns"] == 31 * DISPATCH + 4 * 8 * POLL + 10
    assert answer["predicted_ns"] == 15 * DISPATCH + 4 * 4 * POLL + 10
    assert viewer.whatif(waves, schedulers=2, dispatch=2)["predicted_ns"] == 2 * (15 * DISPATCH + 4 * 4 * POLL) + 10


def test_a_task_that_was_passed_over_stays_late(tmp_path):
    """The last task starts ten polls later than it could have, while every core is free."""
    times = simulate([10] * 32, [(0, 31)], 8, 1)
    core, start, end = times[31]
    times[31] = core, start + 10 * 8 * POLL, end + 10 * 8 * POLL
    answer = viewer.whatif(load(tmp_path, 32, [(0, 31)], times), schedulers=1)
    assert answer["predicted_ns"] == answer["measured_ns"]


def test_the_assumptions_say_how_many_schedulers_there_are(waves):
    kept, changed = (" ".join(viewer.whatif(waves, cores={"AIV": 4}, schedulers=n)["assumptions"]) for n in (None, 2))
    assert "schedulers stays at 1" in kept
    assert "schedulers goes from 1 to 2" in changed
    assert "inferred from when tasks started: 20 ns to dispatch a task, 30 ns to poll a core." in kept


def test_the_window_offers_their_number(waves):
    assert SetSchedulers.offers(waves.analysed().analyses) == [("Change the Schedulers", SetSchedulers(1))]


def test_a_prediction_opens_as_a_run(waves):
    analysed = waves.analysed()
    ((predicted,),) = open_prediction(analysed, "run", what_if(analysed, [SetSchedulers(2)])).part_groups
    begin_ns, end_ns = predicted.part.tasks.span_ns
    assert end_ns - begin_ns == 15 * DISPATCH + 4 * 4 * POLL + 10


def test_schedulers_that_do_not_show_cannot_be_changed(tmp_path):
    trace = load(tmp_path, 16, [], {task: (task % 8, task // 8 * 110, task // 8 * 110 + 100) for task in range(16)})
    with pytest.raises(viewer.NpuscopeError, match="schedulers are not recorded and do not show"):
        viewer.whatif(trace, schedulers=2)
    assert "each task keeps its dispatch delay" in " ".join(viewer.whatif(trace, cores={"AIV": 4})["assumptions"])


@pytest.mark.parametrize("count", [0, 65, 1.5])
def test_a_bad_number_is_refused(waves, count):
    with pytest.raises(viewer.NpuscopeError, match="is not a number of schedulers from 1 to 64"):
        viewer.whatif(waves, schedulers=count)


@pytest.mark.parametrize(
    "run", ["tuning/runs/softmax", "tuning/runs/matmul", "pypto/sim-attention", "pypto/sim-batches"]
)
def test_the_simulators_own_settings_are_found(samples, run):
    found = viewer.load(samples / run).analysed().analyses.schedulers
    assert found.count == 6
    costs_ns = [cycles * CYCLE_NS for cycles in (200, 240, 390)]
    assert [found.dispatch_ns, found.poll_ns, found.resolve_ns] == pytest.approx(costs_ns, rel=0.02)


def test_recorded_schedulers(samples):
    """The file's dispatch phases add up to 403.54 µs, for 579 executions."""
    trace = viewer.load(samples / "pypto/simpler-decode")
    found = trace.analysed().analyses.schedulers
    assert (found.is_recorded, found.count, found.of_lane[:4].tolist()) == (True, 3, [0, 1, 2, 0])
    assert found.dispatch_ns == pytest.approx(403_540 / 579)
    answer = viewer.whatif(trace, schedulers=3)
    assert answer["predicted_ns"] == answer["replayed_ns"] == pytest.approx(answer["measured_ns"], rel=0.02)


def test_recorded_schedulers_share_a_burst_of_tasks(samples):
    """They do not poll, so spare cores cost nothing. Its widest stage on vector cores has 48 tasks, for 48 cores."""
    answer = viewer.whatif(viewer.load(samples / "pypto/simpler-decode"), cores={"AIV": 96})
    assert answer["predicted_ns"] == pytest.approx(answer["replayed_ns"], rel=0.02)


def test_changes_that_were_tried_on_the_simulator(samples):
    with (samples / "tuning/whatif-tried.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert rows
    for row in rows:
        flags = shlex.split(row["whatif"])
        if (setting := row["real change"].partition("="))[0] == "Model.aicpuMachineNumber":
            flags += ["--schedulers", setting[2]]
        analyses = viewer.load(samples / "tuning/runs" / row["kernel"]).analysed().analyses
        prediction = predict(Scenario(analyses, parse_changes(vars(parse(["whatif", "--demo", *flags])))))
        assert prediction.predicted_ns == pytest.approx(float(row["real_us"]) * 1000, rel=0.1), row
