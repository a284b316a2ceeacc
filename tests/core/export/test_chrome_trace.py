import gzip
import json
from dataclasses import fields

import numpy as np
import pytest

import viewer
from tests.builders import case, chrome, span, write_graph, write_job, write_json, write_kernels, write_rank
from tests.core.readers.profiles import ASCEND_WRITERS, EPOCH_US, Task, write_kineto
from viewer.core.demo.files import write_demo
from viewer.core.demo.kinds import Demo
from viewer.core.errors import NpuscopeError
from viewer.core.export.chrome_trace import write_range
from viewer.core.model.columns import Text
from viewer.core.readers.chrome import stream
from viewer.core.whatif.changes import ScaleHost
from viewer.core.workspace import slice_args
from viewer.core.workspace.source import Source
from viewer.core.workspace.what_if import open_prediction, what_if


def excerpt_of(trace, range_ns, path):
    assert write_range([(trace.analysed(), range_ns)], path, trace.files, include_private=True) == ()
    return viewer.load(path)


def drawn(part):
    """Each slice as people see it."""
    slices, lanes = part.slices, [(lane.group, lane.name) for lane in part.lanes]
    columns = (slices.lane, slices.name, slices.start_ns, slices.end_ns, slices.flags)
    return [(lanes[lane], *rest) for lane, *rest in zip(*(column.tolist() for column in columns), strict=True)]


def described(part):
    tasks = part.tasks
    columns = [tasks.name, tasks.op_type, tasks.kind, tasks.role, tasks.start_ns, tasks.end_ns, tasks.busy_ns]
    columns += [getattr(part.kernels, field.name) for field in fields(part.kernels)] if part.kernels else []
    if components := part.components:
        columns += [components.source, components.busiest_pipe, Text.of(map(str, components.seconds.tolist()))]
    return list(zip(*(column.tolist() for column in columns), strict=True))


def joined(rows, source, target):
    return {(rows[one], rows[other]) for one, other in zip(source.tolist(), target.tolist(), strict=True)}


def assert_round_trip(original, range_ns, excerpt):
    """Against a plain loop over the whole part."""
    part, copy, (begin_ns, end_ns) = original.part, excerpt.prepared().part, range_ns
    slices, tasks, owners = drawn(part), described(part), part.slices.task.tolist()
    touches = [start < end_ns and (end > begin_ns or start >= begin_ns) for _, _, start, end, _ in slices]
    running = {task for task, touching in zip(owners, touches, strict=True) if touching and task >= 0}
    rows = [row for row, task in enumerate(owners) if touches[row] or task in running]
    assert sorted(drawn(copy)) == sorted(slices[row] for row in rows)
    assert list(copy.lanes) == [
        lane for number, lane in enumerate(part.lanes) if lane.core_type or number in part.slices.lane[rows]
    ]
    timed = np.flatnonzero(copy.tasks.is_timed).tolist()
    assert [traits for task, traits in enumerate(described(copy)) if task in timed] == [
        tasks[n] for n in sorted(running)
    ]

    kept = {slices[row] for row in rows}
    links = {pair for pair in joined(slices, part.links.source, part.links.target) if kept.issuperset(pair)}
    assert joined(drawn(copy), copy.links.source, copy.links.target) == links
    if part.edges:
        pairs = joined(range(len(tasks)), part.edges.source, part.edges.target)
        copied = joined(range(len(copy.tasks)), copy.edges.source, copy.edges.target)
        renumbered = dict(zip(sorted(running), timed, strict=True))
        expected = {(renumbered[a], renumbered[b]) for a, b in pairs if a in running and b in running}
        assert {pair for pair in copied if set(timed).issuperset(pair)} == expected

    by_look = {look: row for row, look in enumerate(drawn(copy))}
    for row in [row for row in rows[:: len(rows) // 10 + 1] if slices.count(slices[row]) == 1]:
        assert excerpt.args_of(by_look[slices[row]]) == original.args_of(row)
    assert "it is an excerpt" in excerpt.run.notes_so_far()[0].what
    assert excerpt.report.caveat
    assert {finding.rule for finding in excerpt.report.findings} <= {
        finding.rule for finding in original.report.findings
    }


def middle_of(analysed):
    tasks = analysed.part.tasks
    starts_ns = np.sort(tasks.start_ns[tasks.is_work])
    return int(starts_ns[len(starts_ns) // 3]), int(starts_ns[len(starts_ns) // 2]) + 1


def assert_the_middle_comes_back(trace, path):
    range_ns = middle_of(trace.analysed())
    excerpt = excerpt_of(trace, range_ns, path)
    assert (excerpt.format, excerpt.part_names) == (trace.format, trace.part_names[:1])
    assert_round_trip(trace.analysed(), range_ns, excerpt.analysed())
    return excerpt


@pytest.mark.parametrize("write", [*ASCEND_WRITERS, write_kineto])
def test_every_kind_of_profile_comes_back(tmp_path, write):
    tasks = [Task(f"op{number}", EPOCH_US + 10 * number, 7, stream=2 + number % 2) for number in range(12)]
    (tmp_path / "run").mkdir()
    excerpt = assert_the_middle_comes_back(viewer.load(write(tmp_path / "run", tasks)), tmp_path / "e.json")
    assert excerpt.part().tasks.name.tolist() == ["op4", "op5", "op6"]


@pytest.mark.parametrize("demo", [Demo.RACE, Demo.SLOW_RANK])
def test_the_demos_come_back(tmp_path, demo):
    assert_the_middle_comes_back(viewer.load(Source.of_demo(demo).path), tmp_path / "e.json.gz")


@pytest.mark.parametrize(
    "name",
    [
        "chrome/chrome70-devtools.json",
        "chrome/clang19-time-trace.json",
        "chrome/kineto-a100-nccl.json.gz",
        "chrome/tensorflow-timeline.json",
        "msprof/prof-2023-graph",
        "msprof/pt-2023-arith",
        "msprof/pt-db-level2",
        "msprof/pt-level2",
        "msprof-op/OPPROF_20250304172135_UZXJVIHHTTNZFAJD",
        "msprof-op/OPPROF_20250306113833_JOEPNZFYBHYXRDUT",
        "pypto/device-mla-prolog",
        "pypto/sim-batches",
        "pypto/simpler-decode",
        "tensorcast/dense_prefill_tp2_two_models.trace.json",
    ],
)
def test_samples_come_back(samples, tmp_path, name):
    assert_the_middle_comes_back(viewer.load(samples / name), tmp_path / "e.json")


def test_a_whole_profile_gives_the_same_figures(tmp_path):
    trace = viewer.load(Source.of_demo(Demo.COMPARISON).path / "before")
    first_ns, last_ns = trace.analysed().extent_ns
    excerpt = excerpt_of(trace, (first_ns, last_ns + 1), tmp_path / "e.json")
    original, copy = viewer.summary(trace), viewer.summary(excerpt)
    assert {key for key in original if original[key] != copy[key]} <= {"path", "files", "notes"}


def test_a_prediction_is_still_called_one(tmp_path):
    measured = viewer.load(Source.of_demo(Demo.COMPARISON).path / "after").analysed()
    ((predicted,),) = open_prediction(measured, "after", what_if(measured, [ScaleHost(0.5)])).part_groups
    write_range([(predicted, middle_of(predicted))], tmp_path / "e.json", ())
    excerpt = viewer.load(tmp_path / "e.json")
    assert_round_trip(predicted, middle_of(predicted), excerpt.analysed())
    assert (excerpt.part().capture.is_predicted, excerpt.notes[-1].kind) == (True, "synthetic")


def test_slices_that_touch_the_range_are_whole_and_exact(tmp_path):
    def at(us):
        return f"{EPOCH_US + us}.001"

    trace = chrome(
        tmp_path,
        span("ends as it begins", at(0), 10),
        span("across", at(5), 30.002, tid=2, cat="work", args={"big": 2**70, "text": "é"}),
        span("partly under it", at(12), 50, tid=2, args=[1]),
        {"ph": "B", "name": "paired", "pid": 1, "tid": 3, "ts": at(11), "args": {"a": 1}},
        {"ph": "E", "pid": 1, "tid": 3, "ts": at(13), "args": {"b": 2}},
        {"ph": "B", "name": "unfinished", "pid": 1, "tid": 3, "ts": at(14)},
        {"ph": "i", "name": "instant", "pid": 1, "tid": 1, "ts": at(10)},
        span("begins as it ends", at(20), 1),
    )
    range_ns = (1000 * (EPOCH_US + 10) + 1, 1000 * (EPOCH_US + 20) + 1)
    excerpt = excerpt_of(trace, range_ns, tmp_path / "e.json").analysed()
    assert_round_trip(trace.analysed(), range_ns, excerpt)
    assert excerpt.home_ns == range_ns
    assert {name: excerpt.args_of(row) for row, name in enumerate(excerpt.part.slices.name.tolist())} == {
        "instant": {},
        "across": {"category": "work", "big": 2**70, "text": "é"},
        "partly under it": {"args": [1]},
        "paired": {"a": 1, "b": 2},
        "unfinished": {},
    }
    events = {event["name"]: event for event in json.loads((tmp_path / "e.json").read_text())["traceEvents"]}
    assert (events["across"]["ts"], events["across"]["dur"]) == (0, 30.002)
    assert events["across"]["tid"] != events["partly under it"]["tid"]  # or Perfetto would drop one


def test_a_counter_begins_with_the_sample_in_force(tmp_path):
    values = {0: 1, 5: 2, 12: None, 15: 3.5, 20: 4}
    samples = ({"ph": "C", "name": "HBM", "pid": 1, "ts": us, "args": {"MB": value}} for us, value in values.items())
    excerpt = excerpt_of(chrome(tmp_path, *samples), (10_000, 20_000), tmp_path / "e.json")
    (counter,) = excerpt.part().counters
    assert (counter.group, counter.name, counter.time_ns.tolist()) == (
        "Process 1",
        "HBM · MB",
        [10_000, 12_000, 15_000],
    )
    np.testing.assert_equal(counter.value, [2, np.nan, 3.5])


def test_dependencies_pass_through_untimed_hubs_and_a_clean_run_no_longer_passes(tmp_path, cli):
    times = {0: (0, 0, 100), 2: (0, 200, 300), 3: (1, 400, 500), 5: (0, 900, 950)}
    run = write_graph(tmp_path / "run", 6, [(0, 1), (1, 2), (2, 3), (3, 4), (4, 5)], hubs=(1, 4), times=times)
    assert cli("check", run, "--no-require-races")[0] == 0
    trace = viewer.load(run, ticks_per_us=1000)
    part = excerpt_of(trace, (0, 600), tmp_path / "e.json").part()
    assert part.tasks.keys_of(np.arange(len(part.tasks))) == trace.part().tasks.keys_of(np.arange(4))
    assert joined(range(4), part.edges.source, part.edges.target) == {(0, 1), (1, 2), (2, 3)}
    assert [event["ph"] for event in json.loads((tmp_path / "e.json").read_text())["traceEvents"]].count("s") == 1
    status, out, err = cli("check", tmp_path / "e.json", "--no-require-races")
    assert (status, "0 errors, 0 warnings" in out, "it is an excerpt" in err) == (3, True, True)


def test_tasks_that_are_launched_together_are_no_fault(tmp_path):
    run = write_graph(tmp_path / "run", 2, [(0, 1)], times={0: (0, 0, 9000), 1: (1, 100, 9000)})
    (run / "dyn_topo.txt").write_text((run / "dyn_topo.txt").read_text().replace(",-1,", ",3,"))
    trace = viewer.load(run, ticks_per_us=1000)
    excerpt = excerpt_of(trace, (0, 500), tmp_path / "e.json")
    assert viewer.check(trace)["findings"] == viewer.check(excerpt)["findings"] == []
    assert len(excerpt.part().links.source) == 1


def test_a_flow_out_of_a_running_slice_is_no_fault(tmp_path):
    ends = ({"ph": ph, "id": 1, "pid": 1, "tid": tid, "ts": 12, "bp": "e"} for ph, tid in (("s", 1), ("f", 2)))
    trace = chrome(tmp_path, span("caller", 0, 100), span("callee", 12, 5, tid=2), *ends)
    excerpt = excerpt_of(trace, (10_000, 20_000), tmp_path / "e.json")
    assert (len(excerpt.part().edges), viewer.check(excerpt)["findings"]) == (1, [])


def test_it_never_passes_even_where_another_reader_takes_it_by_its_name(tmp_path, cli):
    trace = viewer.load(write_demo(tmp_path / "run"))
    (tmp_path / "sent").mkdir()
    excerpt_of(trace, middle_of(trace.analysed()), tmp_path / "sent/merged_swimlane.json")
    assert cli("check", tmp_path / "sent")[0] in (2, 3)


def test_one_that_is_saved_in_its_run_leaves_the_run_as_it_was(tmp_path):
    trace = viewer.load(write_job(tmp_path, 2))
    excerpt_of(trace, (10_000, 10_500), tmp_path / "e.json")
    assert viewer.load(tmp_path).part_names == ["rank0", "rank1"]


def test_several_parts_stay_apart_and_an_excerpt_can_be_cut_again(tmp_path):
    trace, path = viewer.load(write_job(tmp_path / "job", 3)), tmp_path / "e.json"
    range_ns = (11_500, 13_000)
    (note,) = write_range([(trace.analysed(name), range_ns) for name in trace.part_names], path, trace.files)
    assert note.what == "rank0 was left out, as it has nothing in the range"
    excerpt = viewer.load(path)
    assert excerpt.part_names == ["rank1", "rank2"]
    for name in excerpt.part_names:
        assert_round_trip(trace.analysed(name), range_ns, excerpt.analysed(name))
    assert_round_trip(trace.analysed("rank1"), range_ns, excerpt_of(excerpt, range_ns, tmp_path / "f.json").analysed())


def test_only_the_blocks_that_are_needed_are_read_again(tmp_path, monkeypatch):
    monkeypatch.setattr(stream.read_events, "__defaults__", (1000, None, None))
    trace = chrome(tmp_path, *(span("a", us, 1, args={"n": us}) for us in range(1000)))
    read, text_of = [], slice_args.text_of
    monkeypatch.setattr(slice_args, "text_of", lambda block: read.append(block) or text_of(block))
    assert excerpt_of(trace, (500_000, 501_000), tmp_path / "e.json").analysed().args_of(0) == {"n": 500}
    assert (len(read), len(trace.part().events.blocks) > 50) == (1, True)


def test_a_file_that_has_changed_costs_only_the_args(tmp_path):
    trace = chrome(tmp_path, span("a", 0, 1, args={"n": 1}))
    write_json(tmp_path / "trace.json", [])
    (note,) = write_range([(trace.analysed(), (0, 1))], tmp_path / "e.json", trace.files)
    assert ("lacks its slices' args" in note.what, viewer.load(tmp_path / "e.json").analysed().args_of(0)) == (True, {})


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [('"version":1', '"version":2', "a later npuscope"), ('"row":', '"row":"x","was":', "damaged excerpt")],
)
def test_one_that_cannot_be_understood_is_refused(tmp_path, old, new, cause):
    path = tmp_path / "e.json"
    excerpt_of(chrome(tmp_path, span("a", 0, 1)), (0, 1), path)
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(NpuscopeError, match=cause):
        viewer.load(path)


def test_one_that_lost_any_line_still_opens(tmp_path):
    path = tmp_path / "e.json"
    excerpt_of(viewer.load(case("pypto3-hb-violation", tmp_path) / "records"), (0, 1 << 61), path)
    lines = path.read_text().splitlines()
    for lost in range(2, len(lines)):
        path.write_text("\n".join([*lines[:lost], lines[lost][:-9], *lines[lost + 1 :]]))
        assert viewer.load(path).analysed().prepared().report.caveat


def test_the_command_counts_from_the_start_of_the_whole_run(tmp_path, cli):
    write_rank(tmp_path / "job/w0_ascend_pt", 0, ("first", EPOCH_US, 1))
    write_rank(tmp_path / "job/w1_ascend_pt", 1, *((name, EPOCH_US + 10 * n, 5) for n, name in enumerate("abcd", 1)))
    path = tmp_path / "e.json.gz"

    def exported(*words):
        assert cli("export", "trace", tmp_path / "job", "--part", "rank1", "-o", path, *words) == (0, "", "")
        assert json.loads(gzip.decompress(path.read_bytes()))["traceEvents"]
        return "".join(viewer.load(path).part().tasks.name.tolist())

    assert exported("--from-us", "24.999", "--to-us", "30.001") == "bc"
    assert (exported("--from-us", "25"), exported("--to-us", "30"), exported()) == ("cd", "ab", "abcd")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--from-us", "5", "--to-us", "5"], "the time range is empty"),
        (["--from-us", "6", "--to-us", "5"], "the time range is empty"),
        (["--from-us", "2", "--to-us", "3"], "nothing happens in this time range"),
        (["--from-us", "12"], "outside device0, which is 0.000 to 11.000 us"),
        (["--to-us", "-1"], "outside device0"),
        (["--from-us", "1e3"], "not a time in microseconds"),
    ],
)
def test_a_bad_range_is_one_line_and_no_file(tmp_path, cli, words, cause):
    table = write_kernels(tmp_path / "kernel_details.csv", ("a", 100, 1), ("b", 110, 1))
    status, out, err = cli("export", "trace", table, "-o", tmp_path / "e.json", *words)
    assert (status, out, err.count("\n"), cause in err, (tmp_path / "e.json").exists()) == (2, "", 1, True, False)


def test_the_command_refuses_what_makes_no_sense(tmp_path, cli):
    trace = write_json(tmp_path / "t.json", [span("a", 0, 1)])
    assert "one of the input files" in cli("export", "trace", trace, "-o", trace)[2]
    assert "are for `export trace`" in cli("export", "tasks", trace, "-o", tmp_path / "t.csv", "--to-us", "1")[2]
    assert "no timings" in cli("export", "trace", write_graph(tmp_path / "run", 1, []), "-o", tmp_path / "e.json")[2]
