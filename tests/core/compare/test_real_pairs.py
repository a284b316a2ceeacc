"""Real runs before and after a change, held against their notes."""

import pytest

import viewer


def test_a_tile_that_the_file_stamps_wrongly_is_seen_to_change(samples):
    runs = samples / "tuning/runs"
    (comparison,) = viewer.compare(runs / "attention", runs / "attention-larger-qk")["comparisons"]
    changed = [
        (row["name"], row["base"], row["new"]) for row in comparison["graph"]["tiles"] if row["base"] != row["new"]
    ]
    assert changed == [("qk", ["[64, 64], [128, 128], [64, 64]"], ["[128, 128], [128, 128], [128, 128]"])]


def test_the_last_step_of_a_run_that_waits_for_its_loader_is_as_long_as_the_others(samples):
    """On the host, its mean step takes 174.8 ms, of which the device idles for a third."""
    base, _new = viewer.compare(*sorted((samples / "models/resnet50-workers").glob("*.gz")))["runs"]
    assert base["time_ns"] == pytest.approx(174_829_333, rel=0.01)


def test_a_swap_of_convolution_kernels_gets_no_advice_and_copies_are_accounted_for(samples, cli):
    """Its notes say that the gain is in data loading, and that only the choice of convolution kernels differs."""
    printed = " ".join(cli("compare", *sorted((samples / "models/resnet50-workers").iterdir()))[1].split())
    assert "No slowdown to mend" in printed
    assert "Copies changed by +" in printed
