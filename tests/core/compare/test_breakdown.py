"""Every nanosecond goes to one cause, by brute force and by planted changes."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import viewer
from tests.builders import span, write_batches, write_graph, write_json, write_kernels
from tests.core.readers.profiles import kernel, launch, write_trace

NAMES = ("a", "b", "c", "ncclAllReduce", "ncclAllGather", "Memcpy")


def compared(*runs, **options):
    (comparison,) = viewer.compare(*runs, **options)["comparisons"]
    return comparison


def deltas(comparison):
    return {row["what"]: row["delta_ns"] for row in comparison["breakdown"] if row["delta_ns"]}


def write_profile(path, kernels):
    """Each is a name, a start, a duration and how long before it was launched, in µs."""
    events = []
    for number, (name, start, duration, lead) in enumerate(kernels, 1):
        category = "gpu_memcpy" if name == "Memcpy" else "kernel"
        events.append(kernel(number, 100 + start, duration, name, tid=number, cat=category))
        events += [] if lead is None else [launch(number, 100 + start - lead)]
    return write_trace(path, events)


def instant_by_instant(kernels):
    kernels = sorted(kernels, key=lambda entry: entry[1])
    computing = [entry for entry in kernels if entry[0] in "abc"]
    collectives = [entry for entry in kernels if entry[0].startswith("nccl")]
    rows, idle_since = Counter(), kernels[0][1]
    for now in range(kernels[0][1], max(start + duration for _, start, duration, _ in kernels)):
        running = [name for name, start, duration, _ in computing + collectives if start <= now < start + duration]
        later = [entry for entry in kernels if entry[0] != "Memcpy" and entry[1] > now]
        if running:
            row, idle_since = running[0], now + 1
        elif not later or later[0][3] is None:
            row = "idle: unattributed"
        else:
            row = "idle: host-bound" if later[0][1] - later[0][3] > idle_since else "idle: queued"
        rows[row] += 1000
    return rows


profiles = st.lists(
    st.tuples(st.sampled_from(NAMES), st.integers(0, 60), st.integers(1, 20), st.none() | st.integers(1, 20)),
    min_size=1,
    max_size=9,
    unique_by=lambda entry: entry[1],
)


@given(profiles, profiles)
def test_a_profile_is_split_as_if_instant_by_instant(tmp_path_factory, base, new):
    folder = tmp_path_factory.mktemp("runs")
    comparison = compared(write_profile(folder / "a.json", base), write_profile(folder / "b.json", new))
    for side, kernels in (("base_ns", base), ("new_ns", new)):
        assert {row["what"]: row[side] for row in comparison["breakdown"] if row[side]} == instant_by_instant(kernels)
    assert sum(deltas(comparison).values()) == comparison["delta_ns"]


stepped = st.lists(
    st.tuples(st.sampled_from("abcd"), st.integers(1, 9999), st.integers(1, 3000), st.integers(0, 6)),
    min_size=1,
    max_size=25,
)


@given(stepped, stepped, st.sampled_from(["type", "name", "shape", "family"]), st.sampled_from(["step", "run"]))
def test_the_rows_of_mean_steps_add_up_despite_rounding(tmp_path_factory, base, new, by, per):
    folder = tmp_path_factory.mktemp("runs")
    paths = [
        write_kernels(folder / f"{name}.csv", *((n, start / 1000, ns / 1000, step) for n, start, ns, step in kernels))
        for name, kernels in (("a", base), ("b", new))
    ]
    document = viewer.compare(*paths, by=by, per=per)
    rows = document["comparisons"][0]["breakdown"]
    times_ns = [run["time_ns"] for run in document["runs"]]
    assert [sum(row[side] for row in rows) for side in ("base_ns", "new_ns")] == times_ns
    assert sum(row["delta_ns"] for row in rows) == document["comparisons"][0]["delta_ns"] == times_ns[1] - times_ns[0]


@st.composite
def graphs(draw):
    count = draw(st.integers(1, 8))
    edges = draw(st.lists(st.tuples(st.integers(0, count - 1), st.integers(0, count - 1)), max_size=12))
    starts = draw(st.lists(st.integers(1, 300), min_size=count, max_size=count))
    times = {task: (task, start, start + draw(st.integers(1, 90))) for task, start in enumerate(starts)}
    return count, edges, draw(st.sets(st.integers(1, 8))), times


@given(graphs(), graphs())
def test_the_rows_of_any_two_graphs_add_up(tmp_path_factory, base, new):
    traces, spans_ns = [], []
    for count, edges, hubs, times in (base, new):
        folder = write_graph(tmp_path_factory.mktemp("run"), count, edges, hubs=hubs, times=times)
        traces.append(viewer.load(folder, ticks_per_us=1000))
        work = [timing for task, timing in times.items() if task not in hubs]
        spans_ns.append(max(end for _, _, end in work) - min(start for _, start, _ in work))
    comparison = compared(*traces)
    assert sum(deltas(comparison).values()) == comparison["delta_ns"] == spans_ns[1] - spans_ns[0]
    assert all(row["base_ns"] >= 0 <= row["new_ns"] for row in comparison["breakdown"])


def test_a_wait_for_a_hub_is_told_from_dispatch(tmp_path):
    def run(name, hub_end, start):
        times = {0: (0, 0, 100), 1: (2, 100, hub_end), 2: (1, start, start + 100)}
        return viewer.load(write_graph(tmp_path / name, 3, [(0, 1), (1, 2)], hubs=[1], times=times), ticks_per_us=1000)

    assert deltas(compared(run("a", 110, 130), run("b", 117, 142))) == {"wait: hubs": 7, "wait: dispatch": 5}


def test_a_wait_for_the_batch_before(tmp_path):
    base, new = (viewer.load(write_batches(tmp_path / str(start), start), ticks_per_us=1000) for start in (130, 190))
    assert deltas(compared(base, new)) == {"wait: batch": 60}


def test_a_slower_slice_and_a_new_one(tmp_path):
    write_json(tmp_path / "run1.json", [span("a", 0, 5), span("b", 5, 5)])
    write_json(tmp_path / "run2.json", [span("a", 0, 5), span("b", 5, 8), span("c", 13, 1)])
    comparison = compared(tmp_path)
    assert (comparison["delta_ns"], deltas(comparison)) == (4000, {"b": 3000, "c": 1000})
    assert {row["name"]: row["status"] for row in comparison["operators"]} == {"a": "same", "b": "changed", "c": "new"}
    assert comparison["verdict"] == "4 µs slower, 40%; b is 75% of it."


def test_a_kernel_that_is_hidden_costs_nothing(tmp_path):
    base = write_profile(tmp_path / "a.json", [("a", 0, 20, None), ("ncclAllReduce", 2, 5, None)])
    new = write_profile(tmp_path / "b.json", [("a", 0, 20, None), ("ncclAllReduce", 2, 21, None)])
    comparison = compared(base, new)
    assert (deltas(comparison), comparison["operators"][0]["delta_ns"]) == ({"ncclAllReduce": 3000}, 16_000)


@pytest.mark.parametrize("part", ["rank0", "rank1"])
def test_real_profiles_at_two_levels(samples, part):
    traces = [viewer.load(samples / "msprof" / name) for name in ("pt-level0", "pt-level2")]
    before, after = (viewer.summary(trace, part=part) for trace in traces)
    comparison = compared(*traces, part=part, per="run")
    assert sum(deltas(comparison).values()) == comparison["delta_ns"] == after["span_ns"] - before["span_ns"]
    idle_ns = sum(row["new_ns"] for row in comparison["breakdown"] if row["what"].startswith("idle"))
    assert idle_ns == after["overlap"]["free_ns"]
    assert all(row["base_count"] == row["new_count"] for row in comparison["operators"])  # it is the same model
    assert "different levels, Level0 and Level2" in comparison["notes"][0]
    assert "idle: " not in comparison["verdict"]  # Level0 has no launches, so its idle time only changes rows
