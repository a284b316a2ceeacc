import itertools

import numpy as np
import pytest

from viewer.core.analysis.timeline.names import short_forms, without_twin_number
from viewer.core.analysis.timeline.pills import name_runs, place_pills

NAMES = ("q_proj", "gate_proj", "up_proj", "a_very_long_name_of_a_kernel")
HEIGHT_PX = 15


def pills_of(picture):
    """A cell is 4 by 5 pixels, and a letter 6 wide."""
    room_px = 4 * picture.shape[1], 5 * len(picture)
    return place_pills(name_runs(picture), NAMES.__getitem__, lambda text: 6 * len(text), (4, 5), room_px, HEIGHT_PX)


def test_a_block_gets_its_name_and_a_mixture_both_names():
    picture = np.full((20, 200), -1)
    picture[:10, 10:50] = 0
    picture[:, 100:180] = 1
    picture[::3, 100:180] = 2
    middles = {pill.text: (pill.left_px + pill.width_px / 2, pill.top_px + HEIGHT_PX / 2) for pill in pills_of(picture)}
    assert middles == {"q_proj": (4 * 30, 5 * 5), "gate_proj · up_proj": (4 * 140, 5 * 10)}


def test_a_pill_that_leaves_a_name_out_says_so_and_a_narrow_run_gets_none():
    picture = np.full((20, 200), -1)
    picture[:12, 10:20], picture[12:, 10:20] = 1, 2
    picture[:, 100:110] = 3
    assert [pill.text for pill in pills_of(picture)] == ["gate_proj +1"]


@pytest.mark.parametrize("seed", range(10))
def test_pills_stay_inside_and_apart(seed):
    picture = np.random.default_rng(seed).integers(-1, 3, (2, 25)).repeat(8, axis=0).repeat(8, axis=1)
    pills = pills_of(picture)
    assert len(pills) > 1
    assert all(0 <= pill.left_px <= 800 - pill.width_px and 0 <= pill.top_px <= 80 - HEIGHT_PX for pill in pills)
    for one, other in itertools.combinations(sorted(pills, key=lambda pill: pill.left_px), 2):
        assert one.left_px + one.width_px <= other.left_px or abs(one.top_px - other.top_px) >= HEIGHT_PX


@pytest.mark.parametrize(
    ("name", "telling"),
    [
        ("Group 0 Communication", "Group 0"),
        ("Notify Wait", "Wait"),
        ("hcom_allReduce__271_0_1", "allReduce"),
        ("aclnnMatmul_MatMulV3Common_MatMulV3", "MatMulV3"),
        ("void at::native::reduce_kernel<4, float>(float*)", "reduce_kernel"),
        ("torch/nn/modules/module.py(1501): _call_impl", "_call_impl"),
        ("thread 2910249 (pt_main_thread)", "pt_main_thread"),
        ("Stream 2", "Stream 2"),
        ("q_proj", "q_proj"),
    ],
)
def test_the_shortest_form_is_the_telling_part(name, telling):
    assert short_forms(name)[-1] == telling


def test_only_a_number_that_is_set_off_makes_a_twin():
    assert list(map(without_twin_number, ["qk_norm_6", "Step#3", "leaf21", "_7"])) == [
        "qk_norm",
        "Step",
        "leaf21",
        "_7",
    ]
