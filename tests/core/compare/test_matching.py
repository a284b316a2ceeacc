"""Like is set against like, whatever each tool or compilation calls it."""

import shutil

import pytest

import viewer
from tests.builders import span, write, write_deps, write_graph, write_job, write_json, write_kernels
from viewer.core.demo.files import write_demo
from viewer.core.readers.traits import exchange_of, family_of

HEADER = "Name,Type,Accelerator Core,Start Time(us),Duration(us),Input Shapes,Output Shapes"


def write_operators(path, *operators):
    """Each is a name, a type, a duration in µs, and its input and output shapes."""
    rows = (
        f'{name},{op_type},{"HCCL" if "hcom" in name else "AI_CORE"},{100 * place + 1},{us},"{inputs}","{outputs}"'
        for place, (name, op_type, us, inputs, outputs) in enumerate(operators)
    )
    return write(path, HEADER, *rows)


def compared(*runs, **options):
    return viewer.compare(*runs, **options)["comparisons"][0]


def statuses(rows):
    return {row["name"]: row["status"] for row in rows}


@pytest.mark.parametrize(
    ("by", "expected"),
    [
        ("type", {"Add": "same", "hcom_allReduce_": "same"}),
        ("name", {"x": "same", "y": "gone", "z": "new", "hcom_allReduce_": "same"}),
        ("shape", {"Add [8]": "changed", "Add [9]": "new", "hcom_allReduce_": "same"}),
        ("family", {"elementwise": "same", "all_reduce": "same"}),
    ],
)
def test_each_way_to_match(tmp_path, by, expected):
    base = ("x", "Add", 1, "8", ""), ("y", "Add", 2, "8", ""), ("hcom_allReduce__86_0_1", "hcom_allReduce_", 3, "", "")
    new = ("x", "Add", 1, "8", ""), ("z", "Add", 2, "9", ""), ("hcom_allReduce__27_0_1", "hcom_allReduce_", 3, "", "")
    paths = write_operators(tmp_path / "a.csv", *base), write_operators(tmp_path / "b.csv", *new)
    assert statuses(compared(*paths, by=by)["operators"]) == expected


@pytest.mark.parametrize(
    ("family", "names"),
    [
        ("matmul", "MatMulV3 BatchMatMulV2 GroupedMatmul aten.addmm.default ampere_sgemm_128x64_nn nvjet_tst"),
        (
            "attention",
            "FlashAttentionScoreGrad IncreFlashAttention flash_fwd_kernel fmha_cutlassF attention",
        ),
        (
            "normalisation",
            "RmsNorm AddLayerNorm cudnn::bn_fw_tr_1C11_kernel BNTrainingReduce layer_norm_kernel",
        ),
        ("convolution", "Conv2D Conv2DBackpropInput sm80_xmma_fprop_implicit_gemm aten.convolution.default"),
        ("elementwise", "Add RealDiv SwiGlu aten.mul.Tensor vectorized_elementwise_kernel triton_poi_fused_0"),
        (
            "conversion",
            "Cast TransData prims.convert_element_type.default cudnn::nchwToNhwcKernel aten._to_copy",
        ),
        ("other", "TopKV2 ReduceSum LpNormV2 MemSet tensor_cast.init_routing_v2.default"),
    ],
)
def test_families(family, names):
    assert {name: family_of(name) for name in names.split()} == dict.fromkeys(names.split(), family)


def test_each_collective_is_a_family():
    names = "hcom_allReduce_ ncclDevKernel_ReduceScatter_Sum hcom_alltoallv_ tensor_cast.all_gather ncclKernel_SendRecv"
    expected = ["all_reduce", "reduce_scatter", "all_to_all", "all_gather", "send_recv"]
    assert [exchange_of(name) for name in names.split()] == expected


def test_another_tools_run_is_matched_by_family_and_size(tmp_path):
    npu = write_operators(
        tmp_path / "npu.csv",
        ("k", "MatMulV3", 10, "64,32;16,32", "64,16"),
        ("k", "MatMulV3", 5, "8,32;32,16", "8,16"),
        ("k", "RmsNorm", 4, "2,32,16", ""),
        ("k", "TopKV2", 1, "", ""),
    )
    other = write_operators(
        tmp_path / "other.csv",
        ("k", "aten.mm.default", 13, "64,32;32,16", "64,16"),
        ("k", "rms_norm_kernel", 44, "64,16", ""),
    )
    assert "share almost nothing" in compared(npu, other)["notes"][0]
    comparison = compared(npu, other, by="family")
    assert [(row["name"], row["delta_ns"]) for row in comparison["operators"]] == [
        ("normalisation", 40_000),
        ("matmul", -2000),
        ("other", -1000),
    ]
    assert [(row["name"], row["delta_ns"]) for row in comparison["shapes"]] == [
        ("normalisation 64×16", 40_000),
        ("matmul 64×16×32", 3000),
    ]
    assert statuses(comparison["unmatched"]) == {"matmul 8×16×32": "gone", "other: TopKV2": "gone"}
    assert comparison["notes"] == []


def test_a_run_without_types_borrows_them(tmp_path):
    bare = write_kernels(tmp_path / "a.csv", ("Conv2D4", 1, 5), ("aclnnMm_MatMulCommon_MatMulV2", 101, 7))
    typed = write_operators(tmp_path / "b.csv", ("Conv2D4", "Conv2D", 5, "", ""), ("mm", "MatMulV2", 9, "", ""))
    comparison = compared(bare, typed)
    assert statuses(comparison["operators"]) == {"Conv2D": "same", "MatMulV2": "changed"}
    assert "different levels" in comparison["notes"][0]


def test_shapes_that_only_one_side_has_are_not_used(tmp_path):
    shaped = write_operators(tmp_path / "a.csv", ("k", "Add", 5, "8", ""))
    comparison = compared(shaped, write_json(tmp_path / "b.json", [span("Add", 0, 5)]), by="shape")
    assert statuses(comparison["operators"]) == {"Add": "same"}
    assert "matched by type" in comparison["notes"][0]


def compiled(folder, *subgraphs, first_leaf=0):
    """A chain with a task of 100 ns for each label, source line, opcode and tile."""
    leaves, calls, rows, runs = [], [], [], []
    for op, (label, line, opcode, tile) in enumerate(subgraphs):
        leaf, leaf_hash = first_leaf + op, 100 * sum(opcode.encode()) + op
        operation = {"opcode": opcode, "ooperands": [1], "tile": tile}
        tensors = [{"magic": 1, "mem_type": {"asis": 0}}]
        leaves.append({"hash": leaf_hash, "rawname": f"leaf{leaf}", "operations": [operation], "tensors": tensors})
        source = {"file": f"/{folder.name}/k.py", "line": line} if line else {}
        calls.append({"opmagic": op, "calleehash": leaf_hash, "semantic_label": label, **source})
        rows.append(f"0,{op},0,7,{op},{leaf},{leaf_hash},0,{leaf}" + (f",{op + 1}" if op + 1 < len(subgraphs) else ""))
        runs.append({"taskId": op, "execStart": 100 * op, "execEnd": 100 * op + 100})
    write(
        folder / "dyn_topo.txt",
        "seqNo,taskId,rootIndex,rootHash,opmagic,leafIndex,leafHash,coreType,psgId,successors",
        *rows,
    )
    root = {"hash": 7, "rawname": "f", "graphtype": 2, "operations": calls}
    write_json(folder / "program.json", {"functions": [root, *leaves]})
    write_json(folder / "tilefwk_L1_prof_data.json", [{"blockIdx": 0, "coreType": "AIV", "tasks": runs}])
    return viewer.load(folder, ticks_per_us=1000)


def test_leaves_are_matched_by_label_then_line_then_operators(tmp_path):
    base = ("qk", 1, "MUL", None), ("", 5, "ADD", None), ("", 0, "EXP", None), ("", 9, "DIV", None)
    new = ("", 0, "EXP", None), ("", 5, "SUB", None), ("qk", 2, "MAX", None), ("", 11, "SQRT", None)
    rows = compared(compiled(tmp_path / "a", *base), compiled(tmp_path / "b", *new))["operators"]
    assert statuses(rows) == {
        "qk": "same",
        "k.py:5": "same",
        "f leaf2": "same",
        "f leaf3": "gone",
        "f leaf3 [2]": "new",
    }


def test_lines_that_an_edit_has_shifted_do_not_mislead(tmp_path):
    tile = {"vec": [8]}
    base = compiled(tmp_path / "a", ("", 5, "ADD", tile), ("", 6, "EXP", None))
    new = compiled(tmp_path / "b", ("", 6, "ADD", tile), ("", 7, "EXP", None), first_leaf=4)
    comparison = compared(base, new)
    assert statuses(comparison["operators"]) == {"f leaf0": "same", "f leaf1": "same"}
    assert comparison["graph"]["tiles"] == [{"name": "f leaf0", "kind": "vector", "base": ["[8]"], "new": ["[8]"]}]


def test_tiles_floors_and_graph_figures(tmp_path):
    def tile(m):
        return {"vec": [16, 512], "cube": [m, 0, m, 0, 64, 0, 128, 0, 128, 0, 32, 0, 32, 0]}

    base = compiled(tmp_path / "a", ("qk", 1, "A_MUL_B", tile(64)))
    new = compiled(tmp_path / "b", ("qk", 1, "A_MUL_B", tile(128)), ("qk", 1, "A_MUL_B", tile(128)))
    graph = compared(base, new)["graph"]
    assert [(row["kind"], row["base"], row["new"]) for row in graph["tiles"]] == [
        ("cube", ["[64, 64], [64, 128], [32, 32]"], ["[128, 128], [64, 128], [32, 32]"])
    ]
    figures = {row["what"]: (row["base"], row["new"]) for row in graph["figures"]}
    assert [figures[what] for what in ("dependency_floor_ns", "depth", "edges")] == [(100, 200), (1, 2), (0, 1)]


def test_findings_that_came_and_went(tmp_path):
    whole, without_dump = write_demo(tmp_path / "a"), write_demo(tmp_path / "b")
    shutil.rmtree(without_dump / "dep_verify_dump")
    need_no_dump = ("rule_region_conflict", "rule_pipe_race")
    findings = [item for item in viewer.check(viewer.load(whole))["findings"] if item["rule"] not in need_no_dump]
    assert len(findings) == 3
    graph = compared(whole, without_dump)["graph"]
    assert (graph["findings_came"], graph["findings_went"]) == ([], findings)
    assert compared(without_dump, whole)["graph"]["findings_came"] == findings
    assert compared(whole, whole)["graph"]["findings_came"] == []


def test_what_runs_on_a_cube_core_is_a_matmul_whatever_its_name(samples):
    run = samples / "pypto/sim-attention"
    rows = compared(run, run, by="family")["operators"]
    # Each of 16 heads has 8 qk and 2 pv on cube cores, and 8 softmax.
    assert {row["name"]: row["base_count"] for row in rows} == {"matmul": 16 * 10, "normalisation": 16 * 8}


@pytest.mark.parametrize(
    ("by", "expected"),
    [("type", {"Cast": 3000}), ("name", {"Default/net/fc1/Cast": 0, "Default/net/fc2/Cast": 3000})],
)
def test_scoped_names_match_though_an_edit_renumbered_them(tmp_path, by, expected):
    base = write_kernels(tmp_path / "a.csv", ("Default/net/fc1/Cast-op7", 1, 5), ("Default/net/fc2/Cast-op8", 11, 5))
    new = write_kernels(tmp_path / "b.csv", ("Default/net/fc1/Cast-op8", 1, 5), ("Default/net/fc2/Cast-op9", 11, 8))
    assert {row["name"]: row["delta_ns"] for row in compared(base, new, by=by)["operators"]} == expected


def test_an_input_that_only_lists_sizes_is_not_the_size(tmp_path):
    run = write_operators(
        tmp_path / "a.csv", ("k", "Conv2DBackpropInput", 5, "4;6,3,3,16", ""), ("k", "Add", 1, "4;4", "")
    )
    assert set(statuses(compared(run, run, by="family")["shapes"])) == {"convolution 54×16", "elementwise 1×4"}


def on_cores(folder, count, each_ns):
    records = [{"taskId": 0, "execStart": 1, "execEnd": 1 + each_ns}]
    cores = [{"blockIdx": core, "coreType": "AIV", "tasks": records} for core in range(count)]
    return write_json(write_graph(folder, 1, []) / "tilefwk_L1_prof_data.json", cores).parent


def test_a_task_spread_over_more_cores_is_not_called_slower(tmp_path, cli):
    runs = on_cores(tmp_path / "a", 2, 100), on_cores(tmp_path / "b", 4, 60)
    (row,) = compared(*(viewer.load(run, ticks_per_us=1000) for run in runs))["operators"]
    assert (row["base_executions"], row["new_executions"], row["delta_ns"]) == (2, 4, 4 * 60 - 2 * 100)
    printed = " ".join(cli("compare", *runs, "--ticks-per-us", 1000)[1].split())
    assert "1 (2 executions) → 1 (4 executions)" in printed
    assert "more executions, each faster" in printed


def test_idle_time_that_only_one_side_explains_is_one_row(samples, cli):
    printed = cli("compare", samples / "msprof/pt-level0", samples / "msprof/pt-level2")[1]
    assert {line.split("  ")[0] for line in printed.splitlines() if line.startswith(("idle", "waiting"))} == {"idle"}


def test_families_are_not_said_to_match_by_shapes_that_are_missing(tmp_path, cli):
    run = write_kernels(tmp_path / "a.csv", ("Add", 1, 5))
    assert "Matched, without shapes" in cli("compare", run, run, "--by", "family")[1]


def test_a_cause_that_the_rest_nearly_cancels(tmp_path):
    base = write_kernels(tmp_path / "a.csv", ("Add", 1, 10), ("Mul", 11, 20))
    new = write_kernels(tmp_path / "b.csv", ("Add", 1, 20), ("Mul", 21, 11))
    assert compared(base, new)["verdict"].endswith("Add is +10 µs, and everything else together −9 µs.")


def test_one_run_alone_is_told_how_to_become_two(tmp_path, cli):
    assert "such as rank0 and rank1" in cli("compare", write_job(tmp_path / "job", 2))[2]
    write_deps(tmp_path / "mixed/a", [[]])
    on_cores(tmp_path / "mixed/b", 1, 5)
    assert "not of the same kind as a, so name each run" in cli("compare", tmp_path / "mixed")[2]


def test_no_run_at_all():
    with pytest.raises(viewer.NpuscopeError, match="no run"):
        viewer.compare()
