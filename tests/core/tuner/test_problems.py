"""What counts as a matmul to tune, and which cases solve the same problem."""

import pytest

import viewer
from tests.builders import chrome, load_sweep, span, write
from viewer.core.analysis.efficiency.workloads import workloads_of
from viewer.core.tuner.from_trace import sweep_of_part
from viewer.core.tuner.ranking import ranking_of


def simulated(tmp_path, *ops):
    return chrome(tmp_path, *(span(op, at, 1, args={"simulation_shapes": "[]"}) for at, op in enumerate(ops)))


def test_only_linear_layers_are_matmuls(tmp_path):
    layers = ["static_quant_linear", "static_quant_linear_int4_all_reduce", "fp8_linear", "mxfp4_linear_all_reduce"]
    others = ["linear_attn_gated_rmsnorm", "linear_attention", "kimi_linear_attn_decode", "upsample_bilinear"]
    part = simulated(tmp_path, *(f"tensor_cast.{op}.default" for op in layers + others)).part()
    assert [
        name.split(".")[1] for name in sweep_of_part(part, workloads_of(part)).cells["description"].tolist()
    ] == layers


def test_linear_attention_exports_no_case(tmp_path):
    viewer.export(simulated(tmp_path, "tensor_cast.linear_attn_gated_rmsnorm.default"), "tuner", tmp_path / "out.csv")
    assert len((tmp_path / "out.csv").read_text().splitlines()) == 1


def test_tensorcasts_times_are_simulated(tmp_path):
    assert simulated(tmp_path, "aten.mm.default").part().capture.is_simulated


@pytest.mark.parametrize(
    ("second", "endings"),
    [
        ("f32:column,0", ["D f16:column", "D f32:column"]),
        ("f16:row,0", ["D f16:column", "D f16:row"]),
        ("f16:column,1", ["beta 0", "beta 1"]),
        ("f16:column,0", ["64×64×64"]),
    ],
)
def test_another_output_is_another_problem(tmp_path, second, endings):
    header = "Provider,OperationKind,Operation,Disposition,m,n,k,A,B,C,D,beta,Runtime"
    rows = (
        f"CUTLASS,gemm,k,passed,64,64,64,f16:row,f16:row,void:row,{output},0.01" for output in ("f16:column,0", second)
    )
    names = ranking_of(load_sweep([write(tmp_path / "r.gemm.csv", header, *rows)])).problem_names
    assert [name.split(", ")[-1] for name in names] == endings
