from tests.core.whatif.test_faster_link import late_rank
from viewer.core.tables.operators import SAVING
from viewer.core.whatif.changes import ScaleCommunication


def savings_ns(ui):
    table = ui.show_tab(ui.metrics.by_name["operators"]).table.source.table
    return dict(zip(table["name"].to_pylist(), table[SAVING].to_pylist(), strict=True))


def test_the_window_halves_only_transfers(ui, tmp_path):
    ui.open(late_rank().write_kineto(tmp_path))
    assert (ui.state.current.part.name, savings_ns(ui)["ncclDevKernel_AllReduce"]) == ("rank0", 6 * 100_000)
    tab = ui.trigger("What If…").bench.what_if_view
    tab.changes.add(ScaleCommunication(0.5))
    assert "600 µs faster" in ui.settle().prediction


def test_one_rank_alone_gets_no_figure_for_its_collectives(ui, tmp_path):
    ui.open(late_rank().write_kineto(tmp_path) / "0.json")
    assert savings_ns(ui) == {"ncclDevKernel_AllReduce": None, "gemm": 6 * 100_000}
    ui.trigger("What If…").bench.what_if_view.changes.add(ScaleCommunication(0.5))
    assert "cannot be told from waits" in ui.settle().prediction
