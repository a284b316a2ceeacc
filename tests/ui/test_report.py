import base64
import re
from html.parser import HTMLParser

from PySide6.QtGui import QImage

from tests.builders import write_kernels, write_one_case
from viewer.core.demo.files import write_demo
from viewer.core.demo.kinds import Demo
from viewer.core.workspace.marks import Mark
from viewer.core.workspace.source import Source

HOSTILE = '<script>alert(1)</script><img src="http://x/y">{{ 7 * 7 }}'


class Report(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.addresses, self.sections, self._title = set(), [], {"": ""}, ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        if self.lasttag == "h2" and data.strip():
            self._title, self.sections[data] = data, ""
        elif self.lasttag != "style":
            self.sections[self._title] += f" {data}"

    def __getitem__(self, title):
        return " ".join(self.sections[title].split())

    @property
    def pictures(self):
        encoded = (address.partition(",")[2] for address in self.addresses if address.startswith("data:image/png"))
        return [QImage.fromData(base64.b64decode(picture)) for picture in encoded]


def report(cli, tmp_path, *words):
    assert cli("report", *words, "-o", tmp_path / "report.html")[0] == 0
    return Report(tmp_path / "report.html")


def test_the_demos_report_has_each_finding_with_its_witness_and_source_lines(cli, tmp_path):
    run = write_demo(tmp_path / "run")
    source = re.search(r"(\S+\.py):23", cli("check", run)[1])[1]
    (tmp_path / "src").mkdir()
    (tmp_path / "src" / source.rpartition("/")[2]).write_text("".join(f"line_{n} < 1\n" for n in range(1, 50)))
    page = report(cli, tmp_path, run, "--source-folder", tmp_path / "src")
    titles = ["How long, and why", "Findings", "What to change", "Timeline", "Dependencies", "Details", "Operators"]
    assert list(page.sections)[1:] == [*titles, "Load Notes"]
    assert all(words in page["Findings"] for words in ("Write race", "Missing edge", "line_23 < 1"))
    assert "softmax" in page["Timeline"]  # the legend
    assert [picture.width() > 300 for picture in page.pictures] == [True] * (5 + 2)  # the lost edge breaks two rules
    assert all(address.startswith(("data:", "#")) for address in page.addresses)


def test_names_and_marks_stay_text(ui, tmp_path, save_as):
    write_kernels(tmp_path / "<b>run/kernel_details.csv", ("<i>Add", 0, 10), (HOSTILE.replace('"', ""), 10, 5))
    ui.open(tmp_path / "<b>run")
    ui.state.viewport.put_mark(Mark((1000, 3000), HOSTILE))
    path = save_as("report.html")
    ui.trigger("Write a Report…")
    page = Report(path)
    assert page["Marks"].endswith(f"1.000 µs 2 µs {HOSTILE}")
    assert "<i>Add 10 µs 66.7% 1" in page["Operators"]
    assert "<b>run" in page[""]
    assert page["How long, and why"].startswith("15 µs from first task to last Computing 100% 15 µs")
    assert "<i>Add" in page["How long, and why"]
    assert "Findings" not in page.sections  # a profile can have no races
    assert "script" not in page.tags
    assert all(address.startswith(("data:", "#")) for address in page.addresses)


def test_two_runs_are_compared_with_the_first_as_the_base(cli, tmp_path):
    runs = [
        write_kernels(tmp_path / name / "kernel_details.csv", ("Add", 0, us)) for name, us in (("z", 30), ("a", 20))
    ]
    page = report(cli, tmp_path, *runs)
    assert "10 µs" in page["Comparison"]
    assert "faster" in page["Comparison"].partition("Run")[0]
    assert "Add 20 µs 100.0% 1" in page["Operators"]


def test_a_job_is_reported_from_its_slow_rank(cli, tmp_path):
    page = report(cli, tmp_path, Source.of_demo(Demo.SLOW_RANK).path)
    assert "100.0% communication" in page["Operators"]  # and no part of the computing, as in the window
    slow = re.search(r"[Rr]ank ?(\d)", page["Cluster"])[1]
    assert f"rank{slow} alone" in page["How long, and why"]


def test_a_sweep_alone(cli, tmp_path):
    page = report(cli, tmp_path, write_one_case(tmp_path / "sweep.csv", 12))
    assert (list(page.sections)[1:], "12" in page["Sweep"]) == (["Sweep", "Load Notes"], True)


def test_it_is_chinese_when_asked(cli, tmp_path):
    page = report(cli, tmp_path, "--demo", "--language", "zh")
    assert "写竞争" in page["问题"]
    assert "合成" in page[""]


def test_it_never_overwrites_an_input(cli, tmp_path):
    table = write_kernels(tmp_path / "kernel_details.csv", ("Add", 0, 10))
    status, _out, error = cli("report", table, "-o", table)
    assert (status, "one of the input files" in error, "Add" in table.read_text()) == (2, True, True)
