"""The imbalance between ranks in dispatch and combine, on synthetic jobs."""

import pytest

import viewer
from tests.core.cluster.lockstep import Lockstep
from tests.simulated.training import TrainingJob

GROUPED_US, OTHER_US = 2 * 6 * 2 * 200, 2 * 1.5 * 200
"""In a step of two layers: the experts' six matmuls, and their activation with its gradient."""
FORMS = {
    "kernels": ({"experts": "kernels"}, {"timeline": False}),
    "collectives": ({"experts": "alltoall"}, {"timeline": False, "metadata": False}),
    "summaries": ({"experts": "alltoall"}, {"timeline": False, "table": False}),
    "kineto": ({"experts": "alltoall", "cuda": True}, {}),
}


def column(answer, key):
    return [row[key] for row in answer["experts"]]


@pytest.mark.parametrize("form", FORMS)
def test_the_others_wait_in_combine_for_busy_experts(tmp_path, cli, form):
    kind, files = FORMS[form]
    answer = viewer.cluster(TrainingJob(dp=4, expert_load={2: 2}, clocks_us={1: 5e7}, **kind).write(tmp_path, **files))
    experts_us = [GROUPED_US * load + OTHER_US for load in (1, 1, 2, 1)]
    assert column(answer, "experts_ns") == pytest.approx([1000 * us for us in experts_us], rel=0.02)
    assert column(answer, "load") == pytest.approx([4 * us / sum(experts_us) for us in experts_us], rel=0.02)
    assert column(answer, "combine_wait_ns") == pytest.approx([1000 * GROUPED_US * n for n in (1, 1, 0, 1)], rel=0.02)
    assert max(column(answer, "dispatch_wait_ns")) < 100_000
    assert [column(answer, "waits_for")[rank] for rank in (0, 1, 3)] == ["rank2"] * 3
    printed = cli("cluster", tmp_path)[1]
    assert "rank2 is slow: its experts compute longer" in printed
    assert "The longest wait is for rank2, whose experts take 1.5" in printed
    assert ("inferred from their order" in printed) == (form == "summaries")


def test_a_slow_device_is_not_put_down_to_its_experts(tmp_path):
    job = TrainingJob(dp=4, experts="kernels", device={2: 1.5})
    assert "its device computes longer" in viewer.cluster(job.write(tmp_path, timeline=False))["verdict"]


def test_even_experts_blame_nobody(tmp_path, cli):
    printed = cli("cluster", TrainingJob(dp=4, experts="alltoall").write(tmp_path, timeline=False))[1]
    assert "The experts are evenly loaded" in printed


def test_each_group_of_experts_has_its_own_mean(tmp_path):
    job = TrainingJob(tp=2, dp=2, experts="alltoall", expert_load={1: 2, 3: 2})
    assert column(viewer.cluster(job.write(tmp_path, timeline=False)), "load") == pytest.approx([1] * 4, abs=0.02)


def layers(experts):
    """As Megatron's: the tokens' weights follow them in an exchange of their own."""
    job = Lockstep(4)
    for layer in range(8):
        job.compute("FlashAttentionScore", 100)
        job.meet("alltoallv", 50)
        job.meet("alltoallv", 5)
        for rank in job.ranks:
            job.compute(experts, 500 if rank == layer % 4 else 300, [rank])
        job.compute("MoeTokenUnpermute", 10)
        job.meet("alltoallv", 50)
    return job


def test_experts_that_take_turns_at_being_busy(tmp_path, cli):
    answer = viewer.cluster(layers("GroupedMatmul").write_ascend(tmp_path, world_size=4))
    assert column(answer, "experts_ns") == [1000 * (2 * 510 + 6 * 310)] * 4
    assert column(answer, "combine_wait_ns") == [1000 * 6 * 200] * 4
    assert "No one rank is the cause" in cli("cluster", tmp_path)[1]


def test_other_all_to_alls_are_not_the_experts(tmp_path):
    assert viewer.cluster(layers("MatMul").write_ascend(tmp_path, world_size=4))["experts"] == []


def test_a_late_host_is_waited_for_in_dispatch(samples):
    answer = viewer.cluster(samples / "cases/conclusions/moe-dispatch-wait")
    assert column(answer, "dispatch_wait_ns") == [0 if rank == 5 else 3 * 400_000 for rank in range(8)]
    assert set(column(answer, "waits_for")) == {"rank5", None}
