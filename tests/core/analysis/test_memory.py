import csv

import pytest

import viewer
from tests.builders import messages, span, write, write_rank
from tests.core.readers.profiles import kernel, launch, write_tables, write_trace
from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.breakdown.memory import alive_at, never_released, peak_of
from viewer.core.model.memory import MIB, Memory
from viewer.core.tables.memory import MEMORY_AT_PEAK, NEVER_RELEASED
from viewer.core.tables.spec import Request

OPERATORS = (
    "Name,Size(KB),Allocation Time(us),Release Time(us),Active Release Time(us),Duration(us),Active Duration(us),"
    "Allocation Total Allocated(MB),Allocation Total Reserved(MB),Allocation Total Active(MB),"
    "Release Total Allocated(MB),Release Total Reserved(MB),Release Total Active(MB),Stream Ptr,Device Type",
    "aten::mm,2048.0,10.5\t,30\t,30\t,19.5,19.5,102.0,200.0,102.0,101.0,220.0,101.0,7,NPU:0",
    "aten::add,1024.0,20\t,,,,,103.0,220.0,103.0,,,,7,NPU:0",
    "cann::Conv,8192.0,21\t,22\t,,1,,900.0,900.0,,0.0,900.0,,,NPU:0",
    ",512.0,,40\t,40\t,,,,,,100.5,220.0,100.5,7,NPU:0",
)
RECORDS = (
    "Component,Timestamp(us),Total Allocated(MB),Total Reserved(MB),Total Active(MB),Stream Ptr,Device Type",
    "APP,5\t,,4000.0,,,NPU:0",
    "PTA,10.5\t,102.0,200.0,102.0,7,NPU:0",
    "PTA,20\t,103.0,220.0,103.0,7,NPU:0",
    "PTA+GE,21\t,1003.0,1120.0,1003.0,7,NPU:0",
    "GE,21\t,900.0,900.0,900.0,,NPU:0",
    "PTA,30\t,101.0,220.0,101.0,7,NPU:0",
)
PEAKS = {"peak_allocated_bytes": 103 * MIB, "peak_reserved_bytes": 220 * MIB}


def write_text(folder, operators=OPERATORS, records=RECORDS):
    output = write_rank(folder, 0).parent
    for name, lines in (("operator_memory.csv", operators), ("memory_record.csv", records)):
        if lines:
            write(output / name, *lines)
    return folder


def sizes(table):
    return {row["name"]: row["size_bytes"] / MIB for row in table.to_pylist()}


@pytest.mark.parametrize("lacking", [{}, {"operators": ()}, {"records": ()}])
def test_either_text_file_gives_the_frameworks_own_peak(tmp_path, lacking):
    assert viewer.summary(viewer.load(write_text(tmp_path, **lacking)))["memory"] == PEAKS


def test_the_hosts_allocations_and_a_total_row_do_not_count(tmp_path):
    others = "aten::empty,9.0,25\t,,,,,999.0,999.0,999.0,,,,,CPU", "Total,11776.0,,,,,,,,,,,,,"
    trace = viewer.load(write_text(tmp_path, (*OPERATORS, *others), ()))
    assert (viewer.summary(trace)["memory"], len(trace.part().tables.get(Memory).allocations.operator)) == (PEAKS, 4)


def test_what_is_alive_and_what_is_never_released(tmp_path):
    part = viewer.load(write_text(tmp_path)).part()
    memory = part.tables.get(Memory)
    assert peak_of(memory).time_ns == 20_000
    assert peak_of(memory, (31_000, 35_000)).allocated_bytes == 101 * MIB
    alive = MEMORY_AT_PEAK.rows(Request(Analyses(part), moment_ns=20_000)).table
    assert sizes(alive) == {"(from before the capture)": 99.5, "aten::mm": 2, "aten::add": 1, "(unknown)": 0.5}
    assert sizes(MEMORY_AT_PEAK.rows(Request(Analyses(part), grouping=NEVER_RELEASED)).table) == {"aten::add": 1}
    assert [(counter.name, counter.value.max()) for counter in part.counters] == [
        ("Allocated (MiB)", 103),
        ("Reserved (MiB)", 220),
    ]


def test_what_has_been_released_is_not_alive(tmp_path):
    memory = viewer.load(write_text(tmp_path)).part().tables.get(Memory)
    assert memory.allocations.operator.take(alive_at(memory, 35_000)).tolist() == ["aten::add", ""]


def test_the_export_and_the_comparison(tmp_path):
    trace = viewer.load(write_text(tmp_path / "new"))
    viewer.export(trace, "memory", tmp_path / "out.csv")
    rows = list(csv.reader((tmp_path / "out.csv").read_text().splitlines()))
    assert rows[1] == ["aten::mm", str(2 * MIB), "10500", "30000", "19500", "True", "framework"]
    assert rows[4] == ["", str(MIB // 2), "", "40000", "", "True", "framework"]
    runs = viewer.compare(write_rank(tmp_path / "base", 0), trace)["runs"]
    assert [run["memory"] for run in runs] == [None, PEAKS]


def test_a_damaged_memory_file_costs_only_itself(tmp_path):
    trace = viewer.load(write_text(tmp_path, records=["garbage"]))
    assert "memory_record.csv: skipped" in messages(trace)
    assert viewer.summary(trace)["memory"] == PEAKS


@pytest.mark.parametrize(
    "columns", ["timestamp totalAllocated totalReserved", "time_stamp total_allocated total_reserved"]
)
def test_a_database_in_either_spelling(tmp_path, columns):
    call = {"startNs": 1, "endNs": 9, "globalTid": 1, "name": "call"}
    record = {"component": "PTA", **dict(zip(columns.split(), (5, 103 * MIB, 220 * MIB), strict=True))}
    sample = {"deviceId": 0, "timestampNs": 7, "txThroughput": 3_000_000, "rxThroughput": 0}
    trace = viewer.load(write_tables(tmp_path / "msprof_1.db", CANN_API=[call], MEMORY_RECORD=[record], HCCS=[sample]))
    assert viewer.summary(trace)["memory"] == PEAKS
    assert {counter.name: counter.value.tolist() for counter in trace.part().counters if counter.group == "HCCS"} == {
        "Receive (MB/s)": [0],
        "Send (MB/s)": [3],
    }


def test_kineto_pairs_by_address_and_shows_growth(tmp_path):
    def event(ts, address, size, total, device_type=1):
        args = {"Addr": address, "Bytes": size, "Total Allocated": total, "Total Reserved": 1000}
        args |= {"Device Type": device_type, "Device Id": 0}
        return {
            "ph": "i",
            "cat": "cpu_instant_event",
            "name": "[memory]",
            "pid": 100,
            "tid": 100,
            "ts": ts,
            "args": args,
        }

    calls = [("ProfilerStep#1", 0, 50), ("ProfilerStep#2", 50, 50), ("aten::mm", 5, 10), ("aten::empty", 6, 3)]
    events = [span(*call, 100, 100, cat="cpu_op" if "::" in call[0] else "user_annotation") for call in calls]
    events += [event(7, 64, 300, 400), event(20, 64, -300, 100), event(60, 64, 50, 150), event(70, 8, 9999, 9999, 0)]
    trace = viewer.load(write_trace(tmp_path / "t.json", [*events, launch(1, 10), kernel(1, 12, 5)]))
    memory = trace.part().tables.get(Memory)
    assert viewer.summary(trace)["memory"] == {"peak_allocated_bytes": 400, "peak_reserved_bytes": 1000}
    assert (memory.allocations.operator.tolist(), never_released(memory).tolist()) == (["aten::mm", ""], [False, True])
    steps = viewer.table(trace, "memory-by-step").to_pydict()
    assert (steps["peak_bytes"], steps["growth_bytes"]) == ([400, 150], [None, 50])


def test_the_real_database(samples):
    trace = viewer.load(samples / "msprof/pt-db-level2")
    memory = trace.part().tables.get(Memory)
    assert viewer.summary(trace)["memory"] == {
        "peak_allocated_bytes": 1_245_688_832,
        "peak_reserved_bytes": 1_522_532_352,
    }
    assert (len(memory.allocations), never_released(memory).sum()) == (184, 24)
    assert sum(len(counter.time_ns) for counter in trace.part().counters if counter.group == "HBM") == 104
