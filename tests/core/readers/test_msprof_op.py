import json

import pytest

import viewer
from tests.builders import messages, span, write, write_json
from tests.core.tuner.synthetic import read_rows
from viewer.core.analysis.breakdown.hot_spots import pipe_loads
from viewer.core.analysis.scope import scope_of
from viewer.core.tables.kernel import BY_LINE, INSTRUCTIONS
from viewer.core.tables.spec import Request

KERNELS = "Op Name,Op Type,Task Duration(us),Block Dim,Mix Block Dim,Device Id,Pid,Current Freq,Rated Freq,"
PIPES = (
    "block_id,sub_block_id,aic_time(us),aic_cube_time(us),aic_cube_ratio,"
    "aiv_time(us),aiv_vec_time(us),aiv_vec_ratio,aiv_mte2_time(us),aiv_mte2_ratio,"
)
FLAG = "PIPE:MTE2,TRIGGERPIPE:VEC,FLAGID:0,"
STACK = "/opt/Ascend/tikcpp/tikcfw/impl/copy.h:9\n/src/add.cpp:{}\n/src/build/auto_gen/add.cpp:22"
PROGRAM = (
    ("MTE2", 1, "MOV_OUT_TO_UB", 0, 4, "", 30),
    ("MTE2", 2, "MOV_OUT_TO_UB", 1, 4, "", 30),
    ("MTE2", 1, "SET_FLAG", 5, 0.001, FLAG, 31),
    ("VECTOR", 1, "WAIT_FLAG", 0.5, 4.501, FLAG, 40),
    ("VECTOR", 1, "VADD", 5.001, 2.999, "", 41),
    ("SCALAR", 1, "ADD", 0.1, 0.1, "", 10),
    ("CACHEMISS", 1, "0x10", 0.2, 0.001, "", 0),
)


def write_launch(folder, name="Add", blocks_us=(100, 20), stamp="", device=0):
    write(folder / f"OpBasicInfo{stamp}.csv", KERNELS, f"{name},mix,{max(blocks_us) + 1},2,4,{device},9,N/A,1800,")
    rows = [f"{n},vector0,NA,NA,NA,{us},{us / 4},0.1,{0.9 * us},0.2," for n, us in enumerate(blocks_us)]
    write(folder / f"PipeUtilization{stamp}.csv", PIPES, "0,cube0,2,1,0.01,N/A,N/A,N/A,N/A,N/A,", *rows)
    hits = ("block_id,sub_block_id,aic_total_hit_rate(%),aiv_total_hit_rate(%),", "0,vector0,N/A,12.5,")
    write(folder / f"L2Cache{stamp}.csv", *hits)
    return folder


def write_simulation(folder, cores=("core0.veccore0",), is_one_file=False):
    def events(core):
        for number, (pipe, tid, name, ts, dur, detail, line) in enumerate(PROGRAM):
            args = {"pc_addr": f"0x{number}", "detail": detail, "code": STACK.format(line)}
            pid = core if is_one_file else sum(pipe.encode())
            yield span(name, ts, dur, pipe if is_one_file else tid, pid, args=args)
            if not is_one_file:
                yield {"ph": "M", "name": "process_name", "pid": pid, "tid": 0, "args": {"name": pipe}}

    for home, in_file in ({"": cores} if is_one_file else {core: [core] for core in cores}).items():
        document = {
            "profilingType": "op",
            "schemaVersion": 1,
            "traceEvents": [e for core in in_file for e in events(core)],
        }
        write_json(folder / "simulator" / home / "trace.json", document)
    return folder


def test_a_kernel_on_a_board(tmp_path):
    trace = viewer.load(write_launch(tmp_path))
    summary = viewer.summary(trace)
    assert (summary["format"], summary["tasks"], summary["task_time_ns"]) == ("msprof-op", 1, 101_000)
    assert (list(summary["bounds"]), summary["limiters"][0]["ratio"]) == (["memory_bound"], 0.9)
    assert "badly balanced: its 2 vector blocks take from 20 µs to 100 µs" in summary["verdict"]
    viewer.export(trace, "blocks", tmp_path / "out.csv")
    cube, first, second = read_rows(tmp_path / "out.csv")
    assert (cube["mac_ratio"], first["total_hit_rate(%)"], second["mte2_ratio"]) == ("0.5", "12.5", "0.9")


@pytest.mark.parametrize("name", ["OpBasicInfo.csv", "L2Cache.csv"])
def test_any_table_stands_for_its_folder(tmp_path, name):
    assert viewer.summary(viewer.load(write_launch(tmp_path) / name))["task_time_ns"] == 101_000


def test_several_kernels_in_launch_order_and_a_comparison(tmp_path):
    for run, slowest_us in (("before", 100), ("after", 60)):
        write_launch(tmp_path / run / "Mul/0", "Mul", (9, 9), "_20260101000000001")
        write_launch(tmp_path / run / "Add/0", "Add", (slowest_us, 20), "_20260101000000002")
        write_launch(tmp_path / run / "Mul/1", "Mul", (9, 9), "_20260101000000003")
    assert viewer.load(tmp_path / "before").part().tasks.name.tolist() == ["Mul", "Add", "Mul"]
    (comparison,) = viewer.compare(tmp_path / "before", tmp_path / "after")["comparisons"]
    assert {row["what"]: row["delta_ns"] for row in comparison["breakdown"]} == {"Add": -40_000, "Mul": 0}


def test_each_device_is_a_part(tmp_path):
    for device in (0, 3):
        write_launch(tmp_path / f"OPPROF_1/device{device}/Add/0", blocks_us=(5 + device,), device=device)
    trace = viewer.load(tmp_path)
    assert trace.part_names == ["device0", "device3"]
    assert viewer.summary(trace, part="device3")["time_spent_ns"]["block_work"] == 8000


@pytest.mark.parametrize(("lost", "time_ns"), [("OpBasicInfo.csv", 100_000), ("PipeUtilization.csv", 101_000)])
def test_a_damaged_table_costs_only_itself(tmp_path, lost, time_ns):
    (write_launch(tmp_path) / lost).write_text("")
    trace = viewer.load(tmp_path)
    assert viewer.summary(trace)["task_time_ns"] == time_ns
    assert f"{lost}: skipped, because" in messages(trace)


@pytest.mark.parametrize("is_one_file", [False, True])
def test_instructions_flags_and_the_chain(tmp_path, is_one_file):
    trace = viewer.load(write_simulation(tmp_path, ("core0.veccore0", "core1.veccore0"), is_one_file))
    summary, analyses, part = viewer.summary(trace), trace.analysed(None).analyses, trace.part()
    assert [summary[key] for key in ("format", "slices", "tasks", "edges")] == ["msprof-op", 14, 12, 2]
    assert part.tasks.name.take(analyses.chain.tasks).tolist() == [name for _, _, name, *_ in PROGRAM[:5]]
    loads = {load.pipe: load.share for load in pipe_loads(part, scope_of(part)) if load.core == "core1.veccore0"}
    assert loads == pytest.approx({"MTE2": 5.001 / 8, "VECTOR": 2.999 / 8, "SCALAR": 0.1 / 8})
    hottest = INSTRUCTIONS.rows(Request(analyses, grouping=BY_LINE)).table.to_pylist()[0]
    assert (hottest["source"], hottest["count"], hottest["total_ns"]) == ("/src/add.cpp:30", 4, 16_000)
    assert viewer.whatif(trace, scale={"MOV_OUT_TO_UB": 0.5})["predicted_ns"] == 5500
    assert viewer.check(trace)["findings"] == []  # a wait begins before its flag is set
    assert trace.analysed(None).args_of(int(part.tasks.first_slice[-1]))["pc_addr"] == "0x4"


def test_a_renamed_trace_and_a_core_without_one(tmp_path):
    trace = write_simulation(tmp_path / "run") / "simulator/core0.veccore0/trace.json"
    assert viewer.load(write_json(tmp_path / "mine.json", json.loads(trace.read_text()))).format == "msprof-op"
    write(tmp_path / "run/simulator/core1.veccore0/core1.veccore0_instr_exe.csv", "instr,addr")
    assert "only its sums" in messages(viewer.load(tmp_path / "run"))


def test_the_real_board(samples):
    summary = viewer.summary(viewer.load(next((samples / "msprof-op").glob("*JD"))))
    assert (summary["tasks"], summary["task_time_ns"]) == (1, 494_240)
    assert "from 2.774 µs to 490.2 µs. Spread evenly, each block would take 163 µs" in summary["verdict"]


def test_the_real_simulator(samples):
    folder = next((samples / "msprof-op").glob("*UT"))
    for core, slices, time_ns in (("cubecore0", 499, 8968), ("veccore0", 455, 14_459), ("veccore1", 455, 14_098)):
        part = viewer.load(folder / f"simulator/core6.{core}/trace.json").part()
        assert len(part.slices) == slices
        assert (part.slices.end_ns - part.slices.start_ns).sum() == pytest.approx(time_ns, abs=6)
    part = viewer.load(folder).part()
    ends = [part.tasks.name.take(end).compact().values for end in (part.edges.source, part.edges.target)]
    assert (len(part.edges), ends) == (15, [("SET_FLAG",), ("WAIT_FLAG",)])


def test_a_kernels_limiter_is_that_of_all_its_blocks(tmp_path):
    """The slowest block is scalar-bound, and three others load data for 90% of 80 µs each."""
    write(tmp_path / "OpBasicInfo.csv", KERNELS, "Add,vector,101,4,4,0,9,N/A,1800,")
    rows = ["0,vector0,100,90,10", *(f"{block},vector0,80,8,72" for block in (1, 2, 3))]
    header = "block_id,sub_block_id,aiv_time(us),aiv_scalar_time(us),aiv_mte2_time(us)"
    summary = viewer.summary(viewer.load(write(tmp_path / "PipeUtilization.csv", header, *rows).parent))
    assert (summary["limiters"][0]["pipes"], summary["limiters"][0]["ratio"]) == (["aiv mte2"], round(226 / 340, 3))
    assert summary["verdict"].endswith("is mte2 (66%) over all blocks, and scalar (90%) in the slowest.")


def test_rows_with_no_block_are_for_whole_kernels(tmp_path):
    write(tmp_path / "OpBasicInfo.csv", KERNELS, "Add,AiCore,100,8,,0,9,1080,1080,", "Exp,AiCore,50,8,,0,9,1080,1080,")
    write(tmp_path / "PipeUtilization.csv", "aic_time(us),aic_vec_time(us),aic_mte2_time(us)", "100,10,92", "50,45,5")
    trace = viewer.load(tmp_path)
    summary = viewer.summary(trace)
    assert [(row["limiter"], row["ratio"]) for row in summary["limiters"]] == [("mte2", 0.92), ("vec", 0.9)]
    assert (summary["verdict"], viewer.advise(trace)["advice"]) == (None, [])
