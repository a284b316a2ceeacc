"""Advice on the host fits what the run already does, and free time has a cause. Times are in µs."""

import pytest

import viewer
from tests.builders import messages, span, write_json, write_kernels
from tests.core.advice.reading import advice_of, savings_us
from tests.core.readers.profiles import EPOCH_US, Task, kernel, launch, process, write_table, write_tables, write_trace


def kineto(folder, events):
    return viewer.load(write_trace(folder / "t.json", events))


def on_host(name, ts, dur):
    return span(name, ts, dur, 100, 100, cat="cpu_op")


def ascend(folder, *events):
    return viewer.load(
        write_json(folder / "msprof_1.json", [process(1, "Ascend Hardware"), process(2, "CANN"), *events])
    )


def on_stream(name, ts, dur, stream=2, task_type=None, **args):
    return span(name, ts, dur, stream, 1, args={"Task Type": task_type or name, **args})


def call(name, ts, dur):
    return span(f"AscendCL@{name}", ts, dur, 9, 2)


def launched(number, name, called_us, start_us, call_us=5):
    flow = {"name": "HostToDevice", "cat": "HostToDevice", "id": number}
    return [
        call(name, called_us, call_us),
        on_stream("Add", start_us, 10, task_type="AI_CORE"),
        {"ph": "s", "pid": 2, "tid": 9, "ts": called_us, **flow},
        {"ph": "f", "bp": "e", "pid": 1, "tid": 2, "ts": start_us, **flow},
    ]


def ranked(trace):
    return [(item["rule"], round(item["saving_ns"] / 1000)) for item in viewer.advise(trace)["advice"]]


@pytest.mark.parametrize(
    ("pause", "rule"), [("enumerate(DataLoader)#__next__", "data_loader"), ("GC", "garbage_collection")]
)
def test_a_general_saving_leaves_out_what_a_specific_cause_claims(tmp_path, pause, rule):
    """Five steps pause for 3,000 µs, and then launch 30 kernels of 85 µs, 100 µs apart."""
    events = []
    for step in range(5):
        events.append(on_host(pause, 6000 * step, 3000))
        for number in range(30 * step, 30 * step + 30):
            at = 3000 * (step + 1) + 100 * number
            events += [launch(number, at), kernel(number, at + 2, 85)]
    assert ranked(kineto(tmp_path, events)) == [(rule, 4 * 3000), ("host_bound", pytest.approx(149 * 15, abs=10))]


def test_the_loader_of_the_real_pair_comes_first(samples):
    advice = ranked(viewer.load(samples / "models/resnet50-workers/workers0.pt.trace.json.gz"))
    assert [rule for rule, _saving in advice] == ["data_loader", "host_bound"]


def test_the_launch_of_an_aclop_is_no_compiling(tmp_path):
    events = []
    for number in range(10):
        at = 1000 * number
        events += [*launched(number, "aclopCompileAndExecute", at, at + 902, 900), call("opCompile", at + 100, 20)]
    assert ranked(ascend(tmp_path, *events)) == [("host_bound", 9 * (990 - 20)), ("compilation", 9 * 20)]


def test_graph_mode_is_named_in_the_words_of_the_producer(tmp_path):
    plain = [event for number in range(20) for event in launched(number, "aclnnAdd", 100 * number, 100 * number + 7)]
    (advice,) = advice_of(ascend(tmp_path, *plain), "host_bound")
    assert ("aclmdlRICaptureBegin" in advice["fix"], "torch" in advice["fix"]) == (True, False)
    eager = [
        event for number in range(20) for event in (launch(number, 100 * number), kernel(number, 100 * number + 2, 9))
    ]
    assert "Use graph mode: torch.compile" in advice_of(kineto(tmp_path, eager), "host_bound")[0]["fix"]
    (advice,) = advice_of(kineto(tmp_path, [*eager, on_host("Torch-Compiled Region: 0/0", 0, 2000)]), "host_bound")
    assert ("compiled already" in advice["fix"], "torch.compile" in advice["fix"]) == (True, False)
    reasons = " ".join(filter(None, (rule["reason"] for rule in viewer.advise(kineto(tmp_path, eager))["coverage"])))
    assert ("torch_npu" in reasons, "Level1" in reasons) == (False, False)


@pytest.mark.parametrize(("single_launches", "words"), [(0, "while the step before runs"), (9, "Capture the 90 tasks")])
def test_a_run_that_replays_graphs_is_not_told_to(tmp_path, single_launches, words):
    events = []
    for step in range(0, 100, 10):
        events += [
            launch(step, 100 * step, name="cudaGraphLaunch"),
            *(kernel(step, 100 * step + at, 9) for at in (2, 11)),
        ]
        for number in range(step + 1, step + 1 + single_launches):
            events += [launch(number, 100 * number), kernel(number, 100 * number + 2, 9)]
    (advice,) = advice_of(kineto(tmp_path, events), "host_bound")
    assert (words in advice["fix"], "graph mode" in advice["fix"]) == (True, False)


def test_the_real_graph_run_is_not_told_to_use_graphs_or_to_stop_waiting_for_them(samples):
    advice = viewer.advise(viewer.load(samples / "models/mindspore-alexnet-graph"))["advice"]
    assert (advice[0]["rule"], "between graphs" in advice[0]["title"]) == ("host_bound", True)
    assert not any("graph mode" in item["fix"] or item["rule"] == "synchronisation" for item in advice)


def test_a_graph_that_waits_for_updates(tmp_path):
    """Before each of 4 kernels the graph waits for an event that the host records after an update of 400 µs."""
    events = [call("aclmdlRIExecuteAsync", 0, 5), on_stream("First", 10, 10, 40, "AI_CORE", **{"Model Id": 9})]
    for at in range(10, 1650, 410):
        events += [
            call("aclmdlRICaptureTaskUpdateBegin", at, 10),
            call("aclnnAttention", at + 10, 380),
            call("aclmdlRICaptureTaskUpdateEnd", at + 390, 10),
            call("aclrtRecordEvent", at + 400, 5),
            on_stream("EVENT_RECORD", at + 406, 1, 6),
            on_stream("EVENT_WAIT", at + 10, 400, 40),
            on_stream("Attention", at + 410, 10, 40, "AI_CORE", **{"Model Id": 9}),
        ]
    assert ranked(ascend(tmp_path, *events)) == [("graph_update", pytest.approx(4 * 400, abs=20))]


@pytest.mark.parametrize(
    ("record", "wait"),
    [("EVENT_RECORD", "EVENT_WAIT"), ("CAPTURE_RECORD", "CAPTURE_WAIT"), ("MEM_WRITE_VALUE", "MEM_WAIT_VALUE")],
)
def test_streams_wait_for_each_other_in_three_ways(tmp_path, record, wait):
    """The join on stream 2 waits for the long kernel, though another stream's kernel ends just before it starts."""
    events = [
        on_stream("Long", 100, 400, 3, "AI_CORE"),
        on_stream(record, 530, 1, 3),
        on_stream("Short", 100, 10, 2, "AI_CORE"),
    ]
    events += [
        on_stream(wait, 110, 422),
        on_stream("Join", 533, 100, 2, "AI_CORE"),
        on_stream("Aside", 100, 432, 4, "AI_CORE"),
    ]
    assert viewer.whatif(ascend(tmp_path, *events), scale={"Long": 2})["predicted_ns"] == (533 + 400) * 1000


def test_a_collection_in_a_database(tmp_path):
    def times(start_us, end_us):
        return {"startNs": (EPOCH_US + start_us) * 1000, "endNs": (EPOCH_US + end_us) * 1000}

    starts = {1: 0, 2: 5020}
    path = write_tables(
        tmp_path / "ascend_pytorch_profiler_0.db",
        TASK=[
            {**times(at + 7, at + 27), "deviceId": 0, "connectionId": n, "taskType": "AI_CORE"}
            for n, at in starts.items()
        ],
        CANN_API=[
            {**times(at, at + 5), "globalTid": 9, "connectionId": n, "name": "launch"} for n, at in starts.items()
        ],
        GC_RECORD=[{**times(10, 5010), "globalTid": 9}],
    )
    assert ranked(viewer.load(path)) == [("garbage_collection", 5000)]


def test_a_value_that_is_read_later_must_be_waited_for(tmp_path):
    events = [launch(1, 0), kernel(1, 2, 500), span("cudaStreamSynchronize", 10, 495, 100, 100, cat="cuda_runtime")]
    events += [launch(2, 800), kernel(2, 802, 500)]
    (explicit,) = advice_of(kineto(tmp_path, events), "synchronisation")
    (read,) = advice_of(kineto(tmp_path, [*events, on_host("aten::item", 9, 497)]), "synchronisation")
    assert ("non_blocking" in explicit["fix"], "non_blocking=True, and wait for an event" in read["fix"]) == (
        False,
        True,
    )


@pytest.mark.parametrize("name", ["simpler_aicpu_kernel_exec_3fa92d10", "PyptoKernelServer"])
def test_the_runtimes_own_scheduler_belongs_on_the_ai_cpu(tmp_path, name):
    tasks = [Task("Add", 0, 10), Task(name, 10, 700, "AI_CPU"), Task("fed", 15, 690, "MIX_AIC", 5)]
    assert savings_us(viewer.load(write_table(tmp_path, tasks)), "ai_cpu") == []


def test_a_real_database_has_its_clock(samples):
    assert savings_us(viewer.load(samples / "msprof/pt-db-level2"), "frequency_drop") == []


@pytest.mark.parametrize(("is_recorded", "tasks", "free_us"), [(False, 4 + 3, 3 * 10), (True, 4 + 3, 3 * 810)])
def test_a_replay_with_no_kernels_is_not_free_time(tmp_path, is_recorded, tasks, free_us):
    events = [on_stream("Eager", 1000 * step + 10, 90, task_type="AI_CORE") for step in range(4)]
    for at in (100, 1100, 2100):
        events += [on_stream("MODEL_EXECUTE", at + 1, 3), on_stream("NOTIFY_WAIT", at + 5, 900)]
        events += [on_stream("InGraph", at + 10, 100, 40, "AI_CORE", **{"Model Id": 9})] * is_recorded
    trace = ascend(tmp_path, *events)
    summary = viewer.summary(trace)
    assert (summary["tasks"], summary["overlap"]["free_ns"]) == (tasks, free_us * 1000)
    assert ("has no recorded kernels" in messages(trace)) is not is_recorded


def test_a_cuda_graph_with_no_kernels_is_no_slow_host(tmp_path):
    events = [launch(1, 0), kernel(1, 2, 10), launch(2, 20, name="cudaGraphLaunch"), launch(3, 900), kernel(3, 930, 10)]
    trace = kineto(tmp_path, events)
    summary = viewer.summary(trace)
    assert (ranked(trace), "kernels that the capture lacks" in summary["verdict"]) == ([], True)
    assert "none of its kernels was recorded" in summary["notes"][-1]["message"]


@pytest.mark.parametrize(
    ("events", "words"),
    [
        ([launch(2, 9000), kernel(2, 9012, 10)], "the device is idle because the host is late"),
        ([launch(2, 50), kernel(2, 9012, 10)], "probably runs kernels that the capture lacks"),
        ([launch(2, 5), kernel(2, 112, 10)], "For 83% of the time, the device is between kernels"),
        ([kernel(2, 9012, 10)], "The launches after the idle time are not in the capture"),
        ([launch(2, 5), kernel(2, 12, 9000, cat="gpu_memcpy")], "the device only copies memory"),
    ],
)
def test_time_that_is_mostly_free_has_a_cause(tmp_path, events, words):
    trace = kineto(tmp_path, [launch(1, 0), kernel(1, 2, 10), *events])
    assert words in viewer.summary(trace)["verdict"]
    assert words in viewer.advise(trace)["verdict"]


def test_a_table_that_is_mostly_free_says_what_to_capture(tmp_path):
    table = write_kernels(tmp_path / "t.csv", ("a", 1, 10, 1), ("a", 991, 10, 2))
    assert viewer.summary(viewer.load(table))["verdict"] == (
        "1 ms (2 steps in all). For 98% of the time, the device is idle, and the files do not say why. "
        "To learn why the device idles, capture the host's calls too, and open the JSON timeline or the database."
    )


def test_a_share_under_half_is_not_called_most(tmp_path):
    tasks = [Task("a", 1, 40), Task("hcom_allReduce_", 71, 30, "COMMUNICATION", None)]
    assert "mostly" not in viewer.summary(viewer.load(write_table(tmp_path, tasks)))["verdict"]


def test_the_real_decode_step_waits_behind_the_step_before(samples):
    answer = viewer.advise(viewer.load(samples / "models/sglang-qwen3-8b/decode.json.gz"))
    assert "Synchronise before the profiler starts" in answer["verdict"]
    # Only the host's late launches after that wait can be mended, and they take under 0.7 ms of the step.
    assert [(item["rule"], item["saving_ns"] < 700_000) for item in answer["advice"]] == [("synchronisation", True)]


def test_an_excerpt_gets_no_advice(tmp_path, cli):
    events = [
        event for number in range(20) for event in (launch(number, 100 * number), kernel(number, 100 * number + 2, 9))
    ]
    assert ranked(kineto(tmp_path, events))
    cli("export", "trace", tmp_path / "t.json", "-o", tmp_path / "cut.json", "--from-us", 500)
    answer = viewer.advise(viewer.load(tmp_path / "cut.json"))
    assert (answer["advice"], "an excerpt" in answer["coverage"][0]["reason"]) == ([], True)


def test_a_graph_launch_that_blocks_lets_a_faster_link_count(samples):
    """Every all-reduce is exposed, and 92.8 ms of them are transfers."""
    answer = viewer.whatif(viewer.load(samples / "models/mindspore-alexnet-graph"), communication=0.5)
    assert answer["measured_ns"] - answer["predicted_ns"] == pytest.approx(92.8e6 / 2, rel=0.05)


def test_kernels_that_wait_for_other_ranks_are_not_just_computing(tmp_path):
    tasks = [Task("MatMul", 1, 600), Task("MoeDistributeDispatchV2", 601, 400, "MIX_AIV")]
    assert (
        "400 µs is in kernels that also communicate"
        in viewer.summary(viewer.load(write_table(tmp_path, tasks)))["verdict"]
    )
