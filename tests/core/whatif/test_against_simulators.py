"""A prediction from one simulated run, against the simulator run again with the change."""

import pytest

import viewer
from tests.core.whatif.simulators import AscendJob, CudaJob, GraphRun

HOST_BOUND_US, BALANCED_US, DEVICE_BOUND_US = 8, 30, 100
JOB_CHANGES = (
    {"host": 0.2},
    {"host": 3},
    {"scale": {"MatMul": 0.3}},
    {"scale": {"MatMul": 3}},
    {"communication": 0.3},
    {"communication": 4, "host": 0.5},
)


@pytest.mark.parametrize("machine", [CudaJob, AscendJob])
@pytest.mark.parametrize("kernel_us", [HOST_BOUND_US, 18, BALANCED_US, DEVICE_BOUND_US])
def test_a_profile(tmp_path, machine, kernel_us):
    trace = viewer.load(machine(kernel_us).write(tmp_path))
    for change in JOB_CHANGES:
        again = machine(kernel_us, **change)
        assert viewer.whatif(trace, **change)["predicted_ns"] == pytest.approx(again.span_ns, rel=0.02), change


@pytest.mark.parametrize("machine", [CudaJob, AscendJob])
def test_those_changes_do_move_the_bottleneck(machine):
    def ratio(kernel_us, **change):
        return machine(kernel_us, **change).span_ns / machine(kernel_us).span_ns

    assert 0.4 < ratio(HOST_BOUND_US, host=0.2) < 0.6
    assert ratio(BALANCED_US, host=0.2) > 0.99
    assert 1.5 < ratio(BALANCED_US, host=3) < 2


@pytest.mark.parametrize("seed", range(3))
def test_a_task_graph(tmp_path, seed):
    run = GraphRun(seed=seed)
    trace = viewer.load(run.write(tmp_path), ticks_per_us=1000)
    for change in ({"dispatch": 0.2}, {"dispatch": 5}, {"scale": {"root 0 leaf2": 0.5, "root 0 leaf0": 2}}):
        again = GraphRun(seed=seed, placed_as=run, **change)
        assert viewer.whatif(trace, **change)["predicted_ns"] == pytest.approx(again.span_ns, rel=0.02), change
    for cores in (8, 14):
        again = GraphRun(seed=seed, cores=cores)
        assert viewer.whatif(trace, cores={"AIV": cores})["predicted_ns"] == pytest.approx(again.span_ns, rel=0.02)
