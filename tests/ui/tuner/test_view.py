import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFileDialog, QWidget

from tests.builders import load_sweep
from tests.core.tuner.synthetic import HEADER, case, description, read_rows, write_sweep
from viewer.ui.state.view_state import ViewState
from viewer.ui.tuner.view import TunerView
from viewer.ui.widgets.saving import Saver

LEFT = Qt.MouseButton.LeftButton
CASES = [
    case("30.000", "32x128x128"),
    case("10.400", "32x256x128"),
    case("0.000", "128x128x128"),
    case("12.000", "128x128x256"),
    case("10.000", "128x256x128"),
    case("20.000", "128x256x256"),
]


class Bench:
    """A shown view, and what a user does to it."""

    def __init__(self, qtbot, folder):
        self.qtbot, self.folder, self.owner, self.errors = qtbot, folder, QWidget(), []
        state = ViewState(self.owner)
        self.runner = state.runner
        state.saver = Saver(self.runner, lambda: (str(folder / "trace.json"),))
        self.runner.failed.connect(self.errors.append)
        self.view = TunerView(state)
        self.target = folder / "out.csv"
        qtbot.addWidget(self.view)
        self.view.resize(1366, 700)
        self.view.show()

    def open(self, *cases, **options):
        self.show(write_sweep(self.folder / "sweep.csv", *cases, **options))

    def show(self, path):
        self.view.show_sweep(load_sweep([path]))
        self.runner.settle()

    def column(self, title):
        self.runner.settle()
        model = self.view.table.model()
        place = [column.title for column in model.columns].index(title)
        return [model.index(row, place).data() for row in range(model.rowCount())]

    @property
    def case_ids(self):
        return list(map(int, self.column("Case")))

    def type_filter(self, text):
        self.view.focus_filter()
        self.qtbot.keyClicks(self.view.filter_bar.text, text)
        self.runner.settle()

    def click_row(self, row, modifier=Qt.KeyboardModifier.NoModifier):
        table = self.view.table
        self.qtbot.mouseClick(table.viewport(), LEFT, modifier, table.visualRect(table.model().index(row, 1)).center())

    def export(self, which):
        menu = self.view.export_menu
        menu.popup(QPoint(0, 0))
        self.qtbot.mouseClick(menu, LEFT, pos=menu.actionGeometry(self.view.export_actions[which]).center())
        self.runner.settle()


@pytest.fixture
def bench(qtbot, tmp_path, monkeypatch):
    bench = Bench(qtbot, tmp_path)
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(bench.target), ""))
    bench.open(*CASES)
    yield bench
    bench.runner.stop()


def test_opens_fastest_first_with_the_best_selected(bench, qtmodeltester):
    assert bench.case_ids == [5, 2, 4, 6, 1, 3]
    assert bench.column("Behind") == ["best", "+4.0%", "+20.0%", "+100.0%", "+200.0%", ""]
    assert bench.column("Time (µs)")[-1] == "not measured"
    assert bench.view.details.block.toPlainText().startswith("             case_id : 5\n   task_duration(us) : 10.000")
    qtmodeltester.check(bench.view.table.model())


def test_filter_export_and_read_back(bench):
    bench.type_filter("l1m=128 time<15")
    bench.export("filtered")
    assert bench.target.read_text() == f"{HEADER}\n5,{CASES[4]}\n4,{CASES[3]}\n"
    bench.show(bench.target)
    assert bench.case_ids == [5, 4]
    assert not bench.view.filter_bar.text.text()


def test_export_of_all_ignores_filter_and_order(bench):
    bench.type_filter("32x128")
    bench.export("all")
    assert bench.target.read_bytes() == (bench.folder / "sweep.csv").read_bytes()


def test_export_of_selected_rows_with_tiles(bench):
    bench.click_row(1)
    bench.click_row(3, Qt.KeyboardModifier.ControlModifier)
    bench.view.with_tiles.trigger()
    bench.export("selected")
    rows = read_rows(bench.target)
    assert [(row["case_id"], row["l1_tile_shape"]) for row in rows] == [("2", "32x256x128"), ("6", "128x256x256")]


@pytest.mark.parametrize("name", ["sweep.csv", "trace.json"])
def test_export_never_overwrites_an_input(bench, name):
    (bench.folder / "trace.json").write_text("[]")
    bench.target = bench.folder / name
    before = bench.target.read_bytes()
    bench.export("filtered")
    assert bench.target.read_bytes() == before
    assert "one of the input files" in bench.errors[0]


def test_tiles_sort_by_their_numbers_under_a_filter(bench):
    bench.type_filter("l1k=128")
    header, titles = bench.view.table.horizontalHeader(), [column.title for column in bench.view.table.model().columns]
    x = header.sectionViewportPosition(titles.index("L1 tile")) + 20
    bench.qtbot.mouseClick(header.viewport(), LEFT, pos=QPoint(x, 8))
    bench.runner.settle()
    assert bench.column("L1 tile") == ["32x128x128", "32x256x128", "128x128x128", "128x256x128"]


def test_top_ten_and_near_best_stand_out(bench):
    bench.open(*(case(100 + 2 * step) for step in range(12)))
    model, bar = bench.view.table.model(), bench.view.filter_bar
    assert ["★" in rank for rank in bench.column("Rank")] == [True] * 10 + [False] * 2
    tinted = [look.fill is not None for _, look in model.cells(range(12), 0)]
    assert tinted == [True] * 3 + [False] * 9
    bench.qtbot.keyClick(bar.percent, Qt.Key.Key_Up)
    bench.qtbot.keyClick(bar.only_near, Qt.Key.Key_Space)
    assert bench.case_ids == [1, 2, 3, 4]


def test_heat_map_and_table_are_linked(bench):
    canvas = bench.view.heat_map.canvas
    assert canvas.grid.best.tolist() == [[30, 10.4], [12, 10]]
    cell = canvas.cell_rect(1, 0).center().toPoint()
    bench.qtbot.mouseClick(canvas, LEFT, pos=cell)
    assert bench.case_ids == [4, 3]
    assert bench.view.table.selected_cases().tolist() == [3]
    assert "L1 M = 128, L1 N = 128" in bench.view.pick_button.text()
    bench.qtbot.mouseClick(canvas, LEFT, pos=cell)
    bench.type_filter("l1k=256")
    assert canvas.grid.best[1].tolist() == [12, 20]


def test_spread_and_table_are_linked(bench):
    spread = bench.view.spread
    bench.qtbot.keyClick(spread.choice, Qt.Key.Key_Down)
    bench.runner.settle()
    assert spread.spread.quartiles[:, 2].tolist() == [21, 10.4]
    point = spread.plot.mapFromScene(spread.plot.getViewBox().mapViewToScene(QPointF(1, 15)))
    bench.qtbot.mouseClick(spread.plot.viewport(), LEFT, pos=point)
    assert bench.case_ids == [5, 2, 6]
    bench.qtbot.mouseClick(bench.view.pick_button, LEFT)
    assert len(bench.case_ids) == 6


def test_selecting_a_hidden_case_lifts_the_filter(bench):
    bench.type_filter("32x256")
    bench.view.select_case(0)
    assert bench.view.table.selected_cases().tolist() == [0]
    bench.qtbot.mouseClick(bench.view.details.copy_button, LEFT)
    assert f"         description : {description('32x128x128')}\n" in QGuiApplication.clipboard().text()


def test_escape_clears_the_filter(bench):
    bench.type_filter("no such case")
    assert bench.case_ids == []
    bench.view.grab()
    bench.qtbot.keyClick(bench.view.filter_bar.text, Qt.Key.Key_Escape)
    assert len(bench.case_ids) == 6


def test_several_sizes(bench):
    bench.open(case(10), case(11, "32x32x32"), case(300, size="8,8,8"), case(200, "32x32x32", "8,8,8"))
    text = bench.view.details.problems.toPlainText()
    assert "L1 32x32x32, L0 32x32x32, swizzle3x0 is at most 10.0% behind the best, and 5.0% on average" in text
    assert "200.000" in text
    bench.qtbot.keyClick(bench.view.filter_bar.problem, Qt.Key.Key_Down)
    assert bench.case_ids == [4, 3]


def test_markup_in_a_file_stays_text(bench):
    cases = [f"{time},0,Gemm,<b>k</b>,{time},8,8,<i>a,b,c,<u>{time}" for time in (1, 2)]
    bench.open(*cases, extras=",<s>x")
    assert "<b>k</b>" in bench.view.details.problems.toPlainText()
    bench.view.spread.choice.setCurrentText("<s>x")
    bench.runner.settle()
    assert bench.view.spread.plot.getAxis("bottom").label.toPlainText().strip() == "<s>x"


@pytest.mark.parametrize("cases", [[], [case("0"), case("0.000")], [case(1)], ["1,0,Add,plain,0,0,0,:,:,:"]])
def test_sweeps_with_little_to_show(bench, cases):
    bench.open(*cases)
    bench.view.refresh_theme()
    bench.view.grab()
    assert len(bench.case_ids) == len(cases)


def test_every_parameter_of_every_sample_draws(bench, samples):
    bench.show(samples / "tuner")
    assert len(bench.case_ids) == 1210 + 2 + 1701 + 52 - 1  # two files time one case
    for place in range(len(bench.view.state.parameters)):
        bench.view.heat_map.x_choice.setCurrentIndex(place)
        bench.view.spread.choice.setCurrentIndex(place)
        bench.runner.settle()
        bench.view.grab()
    assert bench.view.width() == 1366


def test_my_configuration_is_the_baseline_at_every_size(bench):
    bench.open(*CASES, case("50.000", "128x256x256", size="8,8,8"), case("40.000", "32x128x128", size="8,8,8"))
    bench.view.select_case(5)
    bench.view.details.mark_button.click()
    assert dict(zip(bench.case_ids, bench.column("Saves"), strict=True)) == {
        1: "-50.0%",
        2: "+48.0%",
        3: "",
        4: "+40.0%",
        5: "+50.0%",
        6: "◆ mine",
        7: "◆ mine",
        8: "+20.0%",
    }
    assert bench.view.tally.text().endswith("the best saves up to 50.0% on yours")
    bench.view.details.mark_button.click()
    bench.runner.settle()
    assert "yours" not in bench.view.tally.text()


def test_a_case_is_copied_as_catlass_types(bench):
    bench.open(*CASES)
    bench.view.details.code_button.click()
    assert QGuiApplication.clipboard().text().splitlines() == [
        "using L1TileShape = GemmShape<128, 256, 128>;",
        "using L0TileShape = GemmShape<128, 256, 32>;",
        "using BlockScheduler = typename Gemm::Block::GemmIdentityBlockSwizzle<3, 0>;",
    ]


def test_the_table_is_exported_as_shown(bench):
    bench.open(*CASES)
    bench.type_filter("time<11")
    bench.view.export_table()
    bench.runner.settle()
    best, second = read_rows(bench.target)
    assert (best["L1 tile"], second["Rank"]) == ("128x256x128", "2")
    assert [float(second["Behind"]), float(best["TFLOP/s"])] == pytest.approx([4, 2 * 256 * 512 * 1024 / 10e6])


def test_hiding_the_rest_leaves_the_heat_map_its_axes(bench):
    bench.open(*CASES)
    bench.view.filter_bar.percent.setValue(1)
    bench.view.filter_bar.only_near.setChecked(True)
    bench.runner.settle()
    assert bench.view.heat_map.canvas.grid.case_count.tolist() == [[0, 0], [0, 1]]


def test_each_type_has_its_own_best_in_the_heat_map(bench):
    bench.open(case("10.000", "32x128x128"), case("2.000", "128x128x128", operands="int8:row,int8:row,int32:row"))
    assert bench.view.heat_map.canvas.grid.best.ravel().tolist() == [0, 0]
