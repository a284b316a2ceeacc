"""`compare --fail-above` covers every rank, and passes only what it could compare."""

import gc
import json
import shutil
from dataclasses import replace
from fractions import Fraction

import pytest

from tests.builders import write, write_graph, write_json, write_kernels, write_rank
from tests.core.compare.test_steps import write_steps
from viewer.core.analysis.analyses import Analyses
from viewer.core.compare.comparison import compare_sides
from viewer.core.compare.gate import gate_of
from viewer.core.model.part import Part
from viewer.core.workspace import comparing_parts
from viewer.core.workspace.comparing import StepChoice, chosen_sides, side_choices, traces_in
from viewer.core.workspace.source import Source

HEADER = "Step Id,Name,Type,Accelerator Core,Start Time(us),Duration(us)"


def write_ranks(folder, *times_us):
    for rank, time_us in enumerate(times_us):
        write_rank(folder / f"w{rank}_ascend_pt", rank, ("MatMul", 1000, time_us, 1))
    return folder


def table_of(job, rank):
    return job / f"w{rank}_ascend_pt/ASCEND_PROFILER_OUTPUT/kernel_details.csv"


def test_another_rank_that_got_slower_fails_and_is_named_first(tmp_path, gate, cli):
    runs = write_ranks(tmp_path / "base", 100, 100), write_ranks(tmp_path / "new", 100, 200)
    status, comparison = gate(*runs)
    assert (status, comparison["part"], comparison["delta_ns"]) == (1, "rank1", 100_000)
    assert [(part["part"], part["delta_ns"]) for part in comparison["parts"]] == [("rank0", 0), ("rank1", 100_000)]
    assert "rank1: 100 µs slower a step, 100%" in cli("compare", *runs)[1]
    assert "rank1 of new is over 3% slower" in cli("compare", *runs, "--fail-above", "3")[2]
    assert [gate(*runs, "--part", name)[0] for name in ("rank0", "rank1")] == [0, 1]
    assert gate(runs[0], runs[0])[1]["verdict"] == "No change."


def test_a_gain_on_one_rank_hides_no_loss_on_another(tmp_path, gate):
    base, new = write_ranks(tmp_path / "base", 1000, 1000, 100), write_ranks(tmp_path / "new", 500, 1020, 104)
    status, comparison = gate(base, new)
    assert (status, comparison["part"]) == (1, "rank2")


def test_every_device_of_one_file_is_compared(tmp_path, gate):
    def write_devices(name, *times_us):
        rows = (f"{device},1,mm,MatMul,AI_CORE,1000,{time_us}" for device, time_us in enumerate(times_us))
        return write(tmp_path / name, f"Device_id,{HEADER}", *rows)

    status, comparison = gate(write_devices("a.csv", 100, 100), write_devices("b.csv", 100, 150))
    assert (status, comparison["part"]) == (1, "device1")


def test_each_of_several_runs_is_judged_by_its_own_worst_rank(tmp_path, cli):
    runs = [
        write_ranks(tmp_path / name, *times_us)
        for name, times_us in zip("abc", ((100, 200), (101, 200), (100, 300)), strict=True)
    ]
    status, printed, _complaint = cli("compare", *runs, "--json", "--fail-above", "3")
    found = [(entry["part"], entry["base_ns"], entry["new_ns"]) for entry in json.loads(printed)["comparisons"]]
    assert (status, found) == (1, [("rank0", 100_000, 101_000), ("rank1", 200_000, 300_000)])


def test_a_large_job_is_held_a_few_ranks_at_a_time(tmp_path, gate, monkeypatch):
    def count_parts():
        return sum(isinstance(thing, Part) for thing in gc.get_objects())

    def counting(*arguments):
        counts.append(count_parts())
        return compare_sides(*arguments)

    base, new = write_ranks(tmp_path / "base", *[100] * 12), write_ranks(tmp_path / "new", *range(100, 112))
    gc.collect()
    counts, before = [], count_parts()
    monkeypatch.setattr(comparing_parts, "compare_sides", counting)
    status, comparison = gate(base, new)
    assert (status, comparison["part"], len(counts)) == (1, "rank11", 12)
    assert max(counts) - before <= 4


def _remove(job):
    shutil.rmtree(job / "w1_ascend_pt")


def _keep_only_the_header(job):
    write(table_of(job, 1), HEADER)


def _cut(job):
    table_of(job, 1).write_text(table_of(job, 1).read_text() + "0,1,1,2,Mat")


def _leave_untimed(job):
    write_kernels(table_of(job, 1), ("MatMul", 0, 0, 1))


@pytest.mark.parametrize("rank_count", [2, 10])
@pytest.mark.parametrize("spoil", [_remove, _keep_only_the_header, _cut, _leave_untimed])
def test_a_rank_that_cannot_be_compared_is_no_pass(tmp_path, gate, spoil, rank_count):
    whole, spoilt = (write_ranks(tmp_path / name, *[100] * rank_count) for name in ("whole", "spoilt"))
    spoil(spoilt)
    for runs in ((whole, spoilt), (spoilt, whole)):
        status, comparison = gate(*runs)
        assert status == 3
        assert comparison["verdict"].startswith("rank1 could not be compared.")
    assert gate(whole, spoilt, "--part", "rank0")[0] == 0


def test_a_rank_that_both_runs_lost_is_no_pass(tmp_path, gate):
    _keep_only_the_header(job := write_ranks(tmp_path, 100, 100))
    assert gate(job, job)[0] == 3


def test_a_cut_capture_has_no_time(tmp_path, gate, cli):
    base = write(tmp_path / "base.csv", HEADER, ",a,Add,AI_CORE,1000,100", ",mm,MatMul,AI_CORE,1100,100")
    (new := tmp_path / "new.csv").write_text(f"{HEADER}\n,a,Add,AI_CORE,1000,150\n,mm,MatMul,AI_CO")
    status, comparison = gate(base, new)
    assert (status, comparison["base_ns"], comparison["new_ns"], comparison["delta_ns"]) == (3, 200_000, None, None)
    assert (comparison["breakdown"], comparison["operators"]) == ([], [])
    printed = cli("compare", base, new)[1]
    assert "Cannot be compared: the time of new.csv is unknown." in printed
    assert "150" not in printed
    assert "best" not in printed


def test_a_cut_timeline_is_no_pass(tmp_path, gate):
    events = [{"ph": "X", "name": "a", "pid": 1, "tid": 1, "ts": 10 * place, "dur": 10} for place in range(1, 9)]
    base = write_json(tmp_path / "base.json", {"traceEvents": events})
    (new := tmp_path / "new.json").write_text(base.read_text()[:-90])
    assert gate(base, new)[0] == 3


@pytest.mark.parametrize("last_row", [",b,Mul,AI_CORE,1100,1", ",b,Mul,AI_CORE,1100,1#0\n", ",b,Mul,AI_CORE,0,0\n"])
def test_a_kernel_whose_time_is_spoilt_is_no_pass(tmp_path, gate, last_row):
    rows = HEADER, ",a,Add,AI_CORE,1000,100"
    (new := tmp_path / "new.csv").write_text("\n".join([*rows, last_row]))
    assert gate(write(tmp_path / "base.csv", *rows, ",b,Mul,AI_CORE,1100,100"), new)[0] == 3


def test_what_has_no_timings_is_unchecked_and_bad_usage_is_not(tmp_path, cli):
    timed, graph = write_steps(tmp_path / "a.csv", [90]), write_graph(tmp_path / "graph", 2, [(0, 1)])
    others = [graph], [write(tmp_path / "empty.csv", HEADER)], [tmp_path / "absent"], [timed, "--part", "x"]
    assert [cli("compare", timed, *words, "--fail-above", "3")[0] for words in others] == [3, 3, 2, 2]
    assert cli("compare", timed, graph)[0] == 2


def test_unrelated_runs_are_no_pass(tmp_path, gate):
    runs = write_kernels(tmp_path / "a.csv", ("Conv", 1, 100)), write_kernels(tmp_path / "b.csv", ("Sort", 1, 50))
    assert gate(*runs)[0] == 3


@pytest.mark.parametrize("otherwise", [{"is_simulated": True}, {"profiler_level": "Level0"}])
def test_times_that_were_taken_otherwise_are_no_pass(tmp_path, otherwise):
    def captured(side, **settings):
        capture = replace(side.part.capture, **{"profiler_level": "Level1"} | settings)
        return replace(side, analyses=Analyses(replace(side.part, capture=capture)))

    base, new = chosen_sides(
        side_choices(traces_in(Source(write_steps(tmp_path / "a.csv", [90]))) * 2, [], StepChoice()), StepChoice()
    )
    gates = (gate_of([compare_sides(captured(base), captured(new, **how))], Fraction(3)) for how in ({}, otherwise))
    assert [gate.status for gate in gates] == ["pass", "unchecked"]
