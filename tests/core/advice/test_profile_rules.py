"""Each rule fires with a saving that arithmetic gives, and stays silent on a near miss. Times are in µs."""

import json

import pytest

import viewer
from tests.builders import load_sweep, span, write, write_json
from tests.core.advice.reading import advice_of, savings_us
from tests.core.cluster.jobs import TRANSFER_US, SimulatedJob
from tests.core.readers.profiles import Task, kernel, launch, process, write_timeline, write_trace
from tests.core.readers.test_msprof_op import write_launch
from tests.core.tuner.synthetic import case, write_sweep
from viewer.core.advice.advising import advise, together
from viewer.core.advice.rule import AdviceContext


def host_run(folder, pause=None, pause_us=500, kernel_us=10, period_us=10):
    """Ten launches, with an optional call before the sixth. A kernel starts 2 µs after its launch begins."""
    events, now, free = [span("train.py(7): step", 0, 10**5, 100, 100, cat="python_function")], 0, 0
    for number in range(10):
        if number == 5 and pause:
            end = free + 1 if "Synchronize" in pause else now + pause_us
            events.append(span(pause, now, end - now, 100, 100, cat="cuda_runtime" if "cuda" in pause else "cpu_op"))
            now = end + (pause_us if "Synchronize" in pause else 0)
        start = max(free, now + 2)
        events += [launch(number, now), kernel(number, start, kernel_us, f"k{number}")]
        now, free = now + period_us, start + kernel_us
    return viewer.load(write_trace(folder / "t.json", events))


def table(folder, *rows):
    """Each row is a type, an engine, a duration and the blocks, and then any shapes. They run end to end."""
    header = (
        "Name,Type,Accelerator Core,Start Time(us),Duration(us),Block Dim,"
        "Input Shapes,Input Data Types,Output Shapes,Output Data Types"
    )
    lines, now = [], 1
    for name, engine, us, blocks, *shapes in (("Pad", "AI_CORE", 100, 24), *rows, ("Sum", "AI_CORE", 100, 24)):
        described = '"{}",FLOAT16;FLOAT16,"{}",FLOAT16'.format(*shapes) if shapes else ",INT64,,"
        lines.append(f"{name},{name},{engine},{now},{us},{blocks},{described}")
        now += us
    return viewer.load(write(folder / "t.csv", header, *lines))


@pytest.mark.parametrize(("period_us", "expected"), [(50, [9 * 40]), (10, [])])
def test_host_bound(tmp_path, period_us, expected):
    assert savings_us(host_run(tmp_path, period_us=period_us), "host_bound") == expected


@pytest.mark.parametrize(
    ("rule", "call"),
    [
        ("data_loader", "enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__"),
        ("garbage_collection", "Python GC"),
        ("compilation", "opCompile"),
    ],
)
def test_a_pause_counts_only_if_the_device_runs_dry(tmp_path, rule, call):
    trace = host_run(tmp_path, call)
    assert (savings_us(trace, rule), savings_us(trace, "host_bound")) == ([500], [])
    assert savings_us(host_run(tmp_path, call, kernel_us=200), rule) == []


def test_a_collection_on_a_lane_of_its_own_stops_the_thread(tmp_path):
    events = [launch(1, 0), kernel(1, 2, 10), launch(2, 510), kernel(2, 512, 10), span("GC", 10, 500, 0, 9)]
    assert savings_us(viewer.load(write_trace(tmp_path / "t.json", events)), "garbage_collection") == [500]


def test_synchronisation(tmp_path):
    """The host's 300 µs after the wait would have run behind the queued kernels."""
    trace = host_run(tmp_path, "cudaStreamSynchronize", 300, kernel_us=200)
    (advice,) = viewer.advise(trace)["advice"]  # and the host is not blamed too
    assert (advice["rule"], advice["saving_ns"], advice["sources"]) == ("synchronisation", 303_000, ["train.py:7"])
    assert savings_us(host_run(tmp_path, "cudaStreamSynchronize", 1, kernel_us=200), "synchronisation") == []


@pytest.mark.parametrize(
    ("rule", "row", "expected", "words"),
    [
        ("ai_cpu", ("Index", "AI_CPU", 50, 1), [50], "Index (int64)"),
        ("ai_cpu", ("Index", "AI_CPU", 1, 1), [], ""),
        ("ai_cpu", ("DynTileFwkKernelServer", "AI_CPU", 50, 1), [], ""),
        ("conversions", ("TransData", "AI_VECTOR_CORE", 50, 48), [50], "between Pad and Sum"),
        ("conversions", ("BroadcastTo", "AI_VECTOR_CORE", 50, 48), [], ""),
        ("few_blocks", ("Scan", "AI_VECTOR_CORE", 480, 4), [440], "4 of the 48 cores"),
        ("few_blocks", ("Scan", "AI_VECTOR_CORE", 480, 25), [], ""),
        ("few_blocks", ("Scan", "AI_VECTOR_CORE", 15, 1), [], ""),
        ("block_imbalance", ("Scan", "AI_VECTOR_CORE", 960, 50), [460], "50 blocks for 48 cores"),
        ("block_imbalance", ("Scan", "AI_VECTOR_CORE", 960, 90), [], ""),
        ("low_efficiency", ("MatMul", "AI_CORE", 1000, 24, "4096,4096;4096,2048", "4096,2048"), [817], "18.3%"),
        ("low_efficiency", ("MatMul", "AI_CORE", 360, 24, "4096,4096;4096,2048", "4096,2048"), [], ""),
    ],
)
def test_kernel_rules(tmp_path, rule, row, expected, words):
    trace = table(tmp_path, row)
    assert savings_us(trace, rule) == expected
    assert all(words in piece["title"] + piece["fix"] and piece["tasks"] == ["1"] for piece in advice_of(trace, rule))


@pytest.mark.parametrize(("blocks_us", "expected"), [((100, 20), [40]), ((100, 90), [])])
def test_measured_blocks(tmp_path, blocks_us, expected):
    assert savings_us(viewer.load(write_launch(tmp_path, blocks_us=blocks_us)), "block_imbalance") == expected


def test_many_slow_shapes_count_together(tmp_path):
    rows = (("MatMul", "AI_CORE", 100, 24, f"{m},64;64,32", f"{m},32") for m in range(100, 300))
    assert savings_us(table(tmp_path, *rows), "low_efficiency") == [pytest.approx(200 * 100, rel=0.001)]


def test_one_odd_kernel_does_not_change_the_device(tmp_path):
    assert savings_us(table(tmp_path, ("Odd", "AI_CORE", 96, 28)), "block_imbalance") == [96 - 2 * 28]


def test_a_loaded_sweep_gives_its_best_case(tmp_path):
    analyses = table(tmp_path, ("MatMul", "AI_CORE", 50, 24, "256,1024;1024,512", "256,512")).analysed(None).analyses
    sweep = load_sweep([write_sweep(tmp_path / "sweep.csv", case("20.000"))])
    _to_the_roofline, advice = advise(AdviceContext(analyses, sweep=sweep)).advice
    assert (advice.saving_ns, "L1 64x128x128" in advice.suggestion.fix.how) == (30_000, True)


@pytest.mark.parametrize(("mhz", "expected"), [(900, [50]), (1750, [])])
def test_frequency_drop(tmp_path, mhz, expected):
    path = write_timeline(tmp_path, [Task("a", 1, 100), Task("b", 101, 100), Task("c", 201, 100)])
    clock = [(0, 1800), (101, mhz), (201, 1800), (400, 800)]
    samples = [{"ph": "C", "name": "AI Core Freq", "pid": 3, "ts": ts, "args": {"MHz": value}} for ts, value in clock]
    write_json(path, [*json.loads(path.read_text()), process(3, "AI Core Freq"), *samples])
    assert savings_us(viewer.load(path), "frequency_drop") == expected


def test_a_late_peer_is_told_from_a_transfer(tmp_path):
    job = SimulatedJob(2, 1, device={1: 1.5})
    trace = viewer.load(job.write(tmp_path, table=True))
    (late,) = advice_of(trace, "late_peer", part="rank0")
    assert (late["saving_ns"] / 1000, "for rank 1," in late["title"]) == (
        pytest.approx(job.waited_us(0), rel=0.001),
        True,
    )
    assert savings_us(trace, "exposed_transfer", part="rank0") == pytest.approx([4 * 4.2 * TRANSFER_US], rel=0.02)
    assert savings_us(trace, "late_peer", part="rank1") == []


@pytest.mark.parametrize(("elements", "words"), [(2**20, ""), (256, "larger buckets"), (2**20 + 1, "512 bytes")])
@pytest.mark.parametrize(("start_us", "expected"), [(100, [80]), (10, [])])
def test_exposed_transfer(tmp_path, elements, words, start_us, expected):
    described = {"Collective name": "allreduce", "dtype": "Half", "In msg nelems": elements, "Out msg nelems": elements}
    collective = span("ncclKernel_AllReduce", start_us, 80, 8, 0, cat="kernel", args=described)
    trace = viewer.load(write_trace(tmp_path / "t.json", [kernel(1, 0, 100), collective]))
    assert savings_us(trace, "exposed_transfer") == expected
    for piece in advice_of(trace, "exposed_transfer"):
        assert [phrase for phrase in ("larger buckets", "512 bytes") if phrase in piece["fix"]] == [words] * bool(words)


def test_savings_do_not_add_up(tmp_path):
    """One kernel is both a conversion and on too few cores."""
    analyses = table(tmp_path, ("Cast", "AI_VECTOR_CORE", 480, 4)).analysed(None).analyses
    advice = advise(AdviceContext(analyses)).advice
    assert [(piece.rule, piece.saving_ns) for piece in advice] == [("conversions", 480_000), ("few_blocks", 440_000)]
    assert together(analyses, advice).predicted_ns == 200_000


def test_a_real_rank_is_told_whom_it_waits_for(samples):
    first = viewer.advise(viewer.load(samples / "msprof/pt-level2"), part="rank0")["advice"][0]
    assert (first["rule"], "for rank 5," in first["title"]) == ("late_peer", True)
    assert first["saving_ns"] == pytest.approx(85e6, rel=0.02)


def test_only_a_lighter_stage_is_told_to_lighten_the_heaviest(samples):
    trace = viewer.load(samples / "msprof/pt-pipeline-4rank")
    light, heavy = (str(advice_of(trace, "late_peer", part=rank)[0]) for rank in ("rank0", "rank2"))
    assert ("layers off stage 1" in light, "layers off stage 1" in heavy) == (True, False)
