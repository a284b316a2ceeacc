"""Kernels that seem to start before their launches. Times are in µs."""

import pytest

import viewer
from tests.builders import messages
from tests.core.readers.profiles import kernel, launch, write_trace


def launches(folder, early_us):
    """40 launches 100 µs apart, each of a 10 µs kernel whose stamp is so much before it."""
    events = [
        event for n in range(40) for event in (launch(n, 9000 + 100 * n), kernel(n, 9000 + 100 * n - early_us(n), 10))
    ]
    return viewer.load(write_trace(folder / "t.json", events))


@pytest.mark.parametrize(("early_us", "is_noted"), [(30, True), (5000, True), (4, False)])
def test_launches_still_count_when_the_devices_clock_is_behind(tmp_path, early_us, is_noted):
    trace = launches(tmp_path, lambda _: early_us)
    assert viewer.whatif(trace, host=0.5)["predicted_ns"] == (39 * 50 + 10) * 1000
    assert viewer.summary(trace)["start_ns"] == (9000 - early_us) * 1000
    assert ("before their launches" in messages(trace)) is is_noted


def test_a_clock_that_drifts(tmp_path):
    """The device's clock loses 1 µs for each launch, and that stays in the prediction."""
    predicted_ns = viewer.whatif(launches(tmp_path, lambda n: 20 + n), host=0.5)["predicted_ns"]
    assert predicted_ns == pytest.approx((39 * 49 + 10) * 1000, abs=1000)


def test_one_stray_stamp_moves_nothing(tmp_path):
    assert "before their launches" not in messages(launches(tmp_path, lambda n: 50 if n == 7 else -2))
