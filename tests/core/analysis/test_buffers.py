"""Capacity, peak and spills, against the samples' notes, the compiler's own reports and arithmetic."""

import json
import random

import pytest

import viewer
from tests.builders import analyses_of, write_json
from tests.leaves import KERNEL_SAMPLES, ddr, expected_leaves, op, tensor, write_leaves
from viewer.core.analysis.pipes.buffers import buffer_uses, fullest
from viewer.core.model.kernel_draft import AllocationRow, KernelDraft
from viewer.core.pages.buffers import amount_of, basis_of, room_to_grow
from viewer.core.readers.capacities import ASCEND_950, with_capacities

KIB = 1024
A2_KIB = {"UB": 192, "L1": 512, "L0A": 64, "L0B": 64, "L0C": 128}


def rows_of(path, table="buffers"):
    return viewer.table(viewer.load(path), table).to_pylist()


def loads(*boxes, memory="UB"):
    """A load into each (first KiB, last KiB, born, freed)."""
    return [
        op("COPY_IN", [ddr(0)], [tensor(memory, begin * KIB, end * KIB, mem_id=number, life_range=life)])
        for number, (begin, end, *life) in enumerate(boxes, 1)
    ]


def write_report(folder, percent, where="Pass_31_OoOSchedule"):
    path = folder / where / "After_031_OoOSchedule_f_LEAF_program_id_00_100_Block_Graph_Health_Report.json"
    write_json(path, {"memoryUsage": {"MEM_UB_Peak_Usage": percent}})
    return path


def kernel_with(*allocations, **details):
    draft = KernelDraft()
    draft.allocations = [AllocationRow(*row) for row in allocations]
    return draft.finished("k", "k", **details)


@pytest.mark.parametrize("folder", KERNEL_SAMPLES)
def test_the_samples_agree_with_their_notes_and_health_reports(samples, folder):
    rows = rows_of(samples / folder)
    for key, leaf in expected_leaves(samples, folder).items():
        own = {row["buffer"]: row for row in rows if row["kernel"] == key}
        assert {buffer: row["peak_bytes"] for buffer, row in own.items()} == leaf["peak_live_bytes"]
        assert {buffer: row["highest_address"] for buffer, row in own.items()} == leaf["top_address"]
        report = json.loads(next((samples / folder).glob(f"*/*_{key}_Block_Graph_Health_Report.json")).read_text())
        for buffer, row in own.items():
            assert (row["capacity_bytes"], row["assumed_chip"]) == (A2_KIB[buffer] * KIB, None)
            assert 100 * row["share"] == pytest.approx(report["memoryUsage"][f"MEM_{buffer}_Peak_Usage"], abs=1e-4)
        spills = [spill["spillCopyoutSize"] for spill in report.get("spillDetails", [])]
        assert sum(row["spills"] for row in own.values()) == report["spillCount"]
        assert sum(row["spilled_bytes"] for row in own.values()) == sum(spills)


def test_an_operator_shows_its_peak_use_and_spills(samples):
    [row] = [row for row in rows_of(samples / "kernels/sim-spill", "operators") if row["fullest_buffer"]]
    assert (row["fullest_buffer"], row["buffer_share"], row["spilled_bytes"]) == ("UB", 1, 6 * 32768)


def test_the_peak_is_what_is_alive_at_once_and_not_the_highest_address(tmp_path):
    [row] = rows_of(write_leaves(tmp_path, loads((0, 8, 0, 10), (8, 12, 5, 20), (100, 106, 10, 30))))
    assert (row["peak_bytes"], row["highest_address"], row["share"]) == (12 * KIB, 106 * KIB, 12 / 192)


@pytest.mark.parametrize("seed", range(20))
def test_the_peak_against_counting_each_cycle(seed):
    rng = random.Random(seed)
    boxes = [
        (rng.choice(["UB", "L1"]), 10 * number, 10 * number + rng.randint(1, 10), *sorted(rng.choices(range(9), k=2)))
        for number in range(12)
    ]
    for use in buffer_uses(kernel_with(*boxes)):
        own = [box[1:] for box in boxes if box[0] == use.buffer]
        alive = (sum(end - begin for begin, end, born, freed in own if born <= now < freed) for now in range(9))
        assert use.peak_bytes == max(alive)


@pytest.mark.parametrize(
    ("end_kib", "capacity", "chip"),
    [(192, 192 * KIB, "Ascend A2/A3"), (193, 248 * KIB, "Ascend 950"), (249, None, None)],
)
def test_an_assumed_capacity_is_named_and_never_below_what_any_kernel_uses(tmp_path, end_kib, capacity, chip):
    rows = rows_of(write_leaves(tmp_path, loads((0, 8, 0, 10)), loads((0, end_kib, 0, 10))))
    assert [(row["capacity_bytes"], row["assumed_chip"]) for row in rows] == [(capacity, chip)] * 2


@pytest.mark.parametrize("where", ["Pass_31_OoOSchedule", "computation_graph/Strategy_00_PVC2/Pass_35_OoOSchedule"])
def test_a_health_report_states_the_capacity_and_tells_the_chip(tmp_path, where):
    write_leaves(tmp_path, loads((0, 31, 0, 10)), loads((0, 8, 0, 10), memory="L0C"))
    assert rows_of(tmp_path)[0]["assumed_chip"]
    write_report(tmp_path, 12.5, where)
    found = [(row["capacity_bytes"], row["assumed_chip"]) for row in rows_of(tmp_path)]
    assert found == [(248 * KIB, None), (256 * KIB, "Ascend 950")]


@pytest.mark.parametrize("percent", [13.37, 200, 1e300, "damaged"])
def test_a_report_that_does_not_fit_is_noted_and_not_used(tmp_path, percent):
    write_report(write_leaves(tmp_path, loads((0, 31, 0, 10))), percent)
    assert rows_of(tmp_path)[0]["assumed_chip"] == "Ascend A2/A3"
    assert any("Health_Report" in str(note.path) for note in viewer.load(tmp_path).notes)


def test_the_likely_chip_comes_first_and_the_compiler_may_withhold_some():
    [kernel] = with_capacities([kernel_with(("UB", 0, 64))], {}, likely_chip=ASCEND_950, withheld={"UB": 8 * KIB})
    assert buffer_uses(kernel)[0].capacity_bytes == 240 * KIB


@pytest.mark.parametrize(("ticks_per_us", "chip"), [(50, "Ascend A2/A3"), (1000, "Ascend 950")])
def test_the_clock_rate_tells_the_chip(tmp_path, ticks_per_us, chip):
    write_leaves(tmp_path, loads((0, 8, 0, 10)))
    records = [{"blockIdx": 0, "coreType": "AIV", "tasks": [{"taskId": 0, "execStart": 1, "execEnd": 9}]}]
    write_json(tmp_path / "tilefwk_L1_prof_data.json", records)
    assert viewer.table(viewer.load(tmp_path, ticks_per_us=ticks_per_us), "buffers")["assumed_chip"].to_pylist() == [
        chip
    ]


def test_without_lifetimes_the_peak_is_unknown(tmp_path):
    [[use]] = analyses_of(write_leaves(tmp_path, loads((0, 8, -1, -1), (88, 96, -1, -1)))).buffer_uses
    assert (use.peak_bytes, use.share) == (None, 0.5)
    assert "no lifetimes" in basis_of([use], has_fixed_slots=False)[0]


def test_fixed_slots_need_their_highest_address():
    slots = ("UB", 0, 8 * KIB, 0, 1), ("UB", 32 * KIB, 46 * KIB, 1, 2)
    [use] = buffer_uses(kernel_with(*slots, has_fixed_slots=True, capacity_bytes={"UB": 184 * KIB}))
    assert (use.peak_bytes, amount_of(use)) == (14 * KIB, "46 of 184 KiB")
    assert "about 4× their size" in room_to_grow(use)


def test_the_fullest_buffer_goes_by_share():
    boxes = ("L1", 0, 256 * KIB, 0, 1), ("L0A", 0, 64 * KIB, 0, 1)
    use = fullest(buffer_uses(with_capacities([kernel_with(*boxes)], {})[0]))
    assert room_to_grow(use).startswith("L0A is 100% full")


def test_reloading_a_spill_is_no_reason_to_enlarge_a_tile(samples):
    assert "repeated_copy" not in {row["rule"] for row in rows_of(samples / "kernels/sim-spill", "advice")}
