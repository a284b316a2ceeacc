"""The operations of convolutions. The shapes are AlexNet's, with a batch of 32."""

import pytest

import viewer
from tests.builders import write
from tests.core.analysis.test_group_times import HEADER
from viewer.core.analysis.efficiency.workloads import workloads_of

X, Y, FILTER = ("32,1,224,224,16", "NC1HWC0"), ("32,4,55,55,16", "NC1HWC0"), ("121,4,16,16", "FRACTAL_Z")
PLAIN_FILTER, SIZES = ("64,3,11,11", "NCHW"), ("4", "NCHW")
FIRST_LAYER = 2 * 32 * 55 * 55 * 64 * 3 * 11 * 11


def workload(folder, *kernels):
    """That of the first. Each is a type, its inputs and its output."""

    def cells(tensors):
        shapes, formats = (";".join(column) for column in zip(*tensors, strict=True))
        return f'"{shapes}",{";".join(["FLOAT16"] * len(tensors))},{formats}'

    rows = (
        f"{task},2,{name},{name},AI_CORE,{1000 + 10 * task},5,{cells(inputs)},{cells([output])}"
        for task, (name, *inputs, output) in enumerate(kernels)
    )
    return workloads_of(viewer.load(write(folder / "kernel_details.csv", HEADER, *rows)).part()).of(0)


@pytest.mark.parametrize(
    "kernel",
    [
        ("Conv2D", X, FILTER, Y),
        ("Conv2DBackpropInput", SIZES, FILTER, Y, X),
        ("Conv2DBackpropFilter", X, SIZES, Y, FILTER),
        ("Conv2D", ("32,3,224,224", "NCHW"), PLAIN_FILTER, ("32,64,55,55", "NCHW")),
        ("Conv2D", ("32,224,224,3", "NHWC"), ("11,11,3,64", "HWCN"), ("32,55,55,64", "NHWC")),
    ],
)
def test_a_convolution_and_each_of_its_gradients_do_the_same_work(tmp_path, kernel):
    found = workload(tmp_path, kernel, ("TransData", PLAIN_FILTER, FILTER))
    assert (found.operations, found.assumption) == (FIRST_LAYER, "")


def test_padding_counts_and_is_labelled_where_nothing_gives_the_filters_own_shape(tmp_path):
    found = workload(tmp_path, ("Conv2D", X, FILTER, Y))
    assert found.operations == FIRST_LAYER // 3 * 16
    assert "pad" in found.assumption


def test_a_filter_that_cannot_be_told_from_the_feature_maps_is_not_guessed(tmp_path):
    assert not workload(
        tmp_path, ("Conv2D", ("64,3,224,224", "NCHW"), PLAIN_FILTER, ("64,64,55,55", "NCHW"))
    ).operations


def test_all_of_a_real_alexnets_operations_are_known_and_none_beats_its_peak(samples):
    trace = viewer.load(samples / "models/pt-alexnet-memory")
    assert viewer.summary(trace)["mfu_basis"]["known_share"] == pytest.approx(1, abs=0.01)
    rows = [row for row in viewer.table(trace, "efficiency").to_pylist() if row["type"].startswith("Conv2D")]
    assert len(rows) == 5 + 5 + 4  # the image needs no gradient
    assert all(0 < row["share_of_peak"] < 1 for row in rows)
