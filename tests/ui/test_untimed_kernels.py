import pytest

from tests.core.readers.profiles import EPOCH_US, Task, write_folder, write_kineto
from viewer.ui.state.colouring import ColourBy


@pytest.mark.parametrize("write", [write_folder, write_kineto])
@pytest.mark.parametrize("timed", [[], [Task("a", EPOCH_US, 10), Task("MatMul", EPOCH_US + 30, 10)]])
def test_the_window_shows_a_profile_with_unstamped_kernels(ui, tmp_path, write, timed):
    ui.open(write(tmp_path, [*timed, *[Task("MatMul", 0, 5, stream=9)] * 2]))
    assert ui.in_view[1] - ui.in_view[0] < 10**9
    ui.state.select_task(len(timed))
    assert "never timed" in ui.settle().details
    assert "File's clock" not in ui.details
    tabs = ui.metrics.tabs
    for place in filter(tabs.isTabVisible, range(tabs.count())):
        ui.show_tab(tabs.widget(place))
        ui.window.grab()
    for colour_by in ColourBy:
        ui.state.set_colour_by(colour_by)
        ui.settle().window.grab()
