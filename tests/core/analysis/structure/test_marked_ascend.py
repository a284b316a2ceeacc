"""The markers in each of the files that Ascend's profilers write. All are synthetic."""

import pytest

import viewer
from tests.builders import span, write, write_json
from tests.core.analysis.structure.recording import labels_of, phases_of
from tests.core.readers.profiles import Task, notes_of, process, write_table, write_tables
from viewer.core.workspace import cache

KERNELS = [Task(f"op{place % 3}", 1000 + 10 * place, 8) for place in range(12)]
"""Two steps of two layers of three kernels."""
RANGES = [
    *((f"step {step}", "default", 6 * step, 6) for step in range(2)),
    *(("Model", "Module", 6 * step, 6) for step in range(2)),
    *(("Zed", "Module", 3 * layer, 3) for layer in range(4)),
    ("Zed", "other", 0, 1),
]
"""Message, domain, first kernel and count of kernels."""
STEP_HEADER = "Device_id,Iteration ID,FP Start(us),BP End(us),Iteration End(us),Iteration Time(us),Model ID"
STEP_ROWS = ["0,1,1000,1039,1059\t,60.0,1", "0,2,N/A,N/A,1119\t,60.0,1"]


def bounds_us(first, count, zero_us=1000):
    return zero_us + 10 * first - 1, zero_us + 10 * (first + count) - 1


def write_mstx_table(folder):
    rows = (f"0,{message},{domain},5,6,%d\t,%d\t" % bounds_us(*place) for message, domain, *place in RANGES)
    header = "Device_id,message,domain,Start_time(us),End_time(us),Device Start_time(us),Device End_time(us)"
    write(folder / "msprof_tx_20260101000000.csv", header, *rows, "0,mark,default,5,5,N/A,N/A")
    return write_table(folder, KERNELS).parent


def arrow(number, source, target):
    ends = zip("sf", (source, target), strict=True)
    return [
        {"ph": ph, "id": number, "bp": "e", "cat": "a", **{k: e[k] for k in ("pid", "tid", "ts")}} for ph, e in ends
    ]


def write_mstx_timeline(folder, launching_thread=5, has_queue=False):
    """Ranges are on thread 5, and on a stream of their own unless their thread leads to the launches."""
    events = [process(1, "Ascend Hardware"), process(2, "CANN"), process(3, "Python")]
    for place, task in enumerate(KERNELS):
        on_stream = span(task.name, task.start_us, 8, 2, 1, args={"Task Type": "AI_CORE"})
        call = span("Node@launch", 105 + 10 * place, 2, launching_thread, 2)
        events += [on_stream, call, *arrow(place, call, on_stream)]
        if has_queue:
            put, taken = span("Enqueue", 101 + 10 * place, 2, 5, 3), span("Dequeue@op", 104 + 10 * place, 4, 6, 3)
            events += [put, taken, *arrow(100 + place, put, taken)]
    for place, (message, domain, first, count) in enumerate(RANGES):
        margin = place / 100
        on_host = span(message, 99 + 10 * first + margin, 10 * count - 2 * margin, 5, 3, args={"domain": domain})
        on_stream = span(message, 999 + 10 * first + margin, 10 * count - 2 * margin, 3, 1)
        events.append(on_host)
        if launching_thread != 5 and not has_queue and domain == "Module":
            events += [on_stream, *arrow(200 + place, on_host, on_stream)]
    return write_json(folder / "msprof_20260101000000.json", events)


def write_mstx_database(folder, on_device=False):
    def times(start_us, end_us):
        return {"startNs": 1000 * start_us, "endNs": 1000 * end_us}

    def task(number, task_type, *bounds):
        ids = dict.fromkeys(("globalTaskId", "taskId", "connectionId"), number)
        return {**times(*bounds), **ids, "deviceId": 0, "streamId": 2, "taskType": task_type}

    tasks = [task(n, "KERNEL_AICORE", own.start_us, own.start_us + 8) for n, own in enumerate(KERNELS)]
    calls = [
        {**times(101 + 10 * n, 103 + 10 * n), "globalTid": 5, "connectionId": n, "name": "launch"} for n in range(12)
    ]
    ranges = [
        {**times(*bounds_us(*place, 100)), "eventType": 2, "message": message, "domainId": domain}
        | {"globalTid": 5, "connectionId": 50 + number}
        for number, (message, domain, *place) in enumerate(RANGES)
    ]
    on_streams = [task(50 + number, "MSTX", *bounds_us(*own[2:])) for number, own in enumerate(RANGES)]
    return write_tables(
        folder / "msprof_20260101000000.db",
        TASK=tasks + on_streams * on_device,
        COMPUTE_TASK_INFO=[
            {"globalTaskId": n, "name": own.name, "taskType": "AI_CORE"} for n, own in enumerate(KERNELS)
        ],
        CANN_API=[] if on_device else calls,
        MSTX_EVENTS=[*ranges, ranges[-2] | {"eventType": 0, "connectionId": 99}],
    )


WRITERS = {
    "table": write_mstx_table,
    "timeline": write_mstx_timeline,
    "timeline with a queue": lambda folder: write_mstx_timeline(folder, 6, has_queue=True),
    "timeline on the device": lambda folder: write_mstx_timeline(folder, 6),
    "database": write_mstx_database,
    "database on the device": lambda folder: write_mstx_database(folder, on_device=True),
}


@pytest.mark.parametrize("writer", WRITERS.values(), ids=WRITERS)
def test_mstx_ranges(tmp_path, writer):
    labels = labels_of(writer(tmp_path / "mindstudio_profiler_output"))
    assert (labels.stacks, labels.layer.tolist()) == ((2,), [0, 0, 0, 1, 1, 1] * 2)
    assert labels.iteration.tolist() == [0] * 6 + [1] * 6
    assert labels.path.tolist()[2:4] == ["Model/Zed_0", "Model/Zed_1"]


def write_step_table(folder):
    return write(folder / "step_trace_20260101000000.csv", STEP_HEADER, *STEP_ROWS)


def write_step_timeline(folder):
    events = [span("Iteration 1", 999, 60), span("Iteration Refresh 1", 1039, 20), span("Iteration 2", 1059, 60)]
    return write_json(folder / "step_trace_0_1_1.json", [process(1, "Step Trace"), *events])


@pytest.fixture
def profile(tmp_path):
    return write_table(tmp_path / "mindstudio_profiler_output", KERNELS).parent


@pytest.mark.parametrize("writer", [write_step_table, write_step_timeline])
def test_a_step_trace_beside_a_kernel_table(profile, writer, monkeypatch):
    monkeypatch.setattr(cache, "MIN_SOURCE_BYTES", 0)
    before = viewer.load(profile)
    assert labels_of(profile).iterations == ()
    step_trace = writer(profile)
    labels, after = labels_of(profile), viewer.load(profile)
    assert (labels.iteration.tolist(), phases_of(labels)) == ([0] * 6 + [1] * 6, "----OO------")
    assert str(step_trace) in after.files
    assert after.run.plan.files == before.run.plan.files  # saved views hold a digest of these


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ([STEP_HEADER, "0,1,N/A,N/A,99999,60,1"], "outside the time of the kernels"),
        ([STEP_HEADER, "0,1,N/A,N/A,1059,N/A,1"], "no number, end or length"),
        (["Iteration ID,FP Start,BP End,Iteration End", "1,2,3,4"], "marks nothing"),
    ],
)
def test_a_step_trace_that_cannot_be_used_gets_a_note(profile, lines, words):
    write(profile / "step_trace_20260101000000.csv", *lines)
    assert labels_of(profile).iterations == ()
    assert [count for _, count in notes_of(viewer.load(profile), words)] == [1]


@pytest.mark.parametrize("column", ["Step Id", "Infer ID"])
def test_a_tables_own_steps(tmp_path, column):
    rows = (f"{step},op,{10 * place + 10},5" for place, step in enumerate([4, 4, "N/A", 9, 9]))
    labels = labels_of(write(tmp_path / "t.csv", f"{column},Name,Start Time(us),Duration(us)", *rows))
    assert (labels.iteration.tolist(), [own.number for own in labels.iterations]) == ([0, 0, -1, 1, 1], [4, 9])
