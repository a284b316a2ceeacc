"""A pass says how far races were checked, and lost evidence is never a pass."""

import json
import os
import random
import re
import shutil

import pytest

import viewer
from tests.builders import (
    argument,
    case,
    messages,
    opened_workspace,
    span,
    write_cell_accesses,
    write_deps,
    write_graph,
    write_job,
    write_json,
    write_memory_accesses,
)
from tests.core.pages.reading import text_of, texts_of
from viewer.core.demo.files import write_demo
from viewer.core.pages.coverage import coverage_page, race_status
from viewer.core.pages.text import Hue

WRITE = argument("INOUT", [8])
BOX = (64, 128, [0, 0], [4, 4], [4, 4])


def check(path, *, require_races=False, **options):
    """Lost evidence is no pass even for a script that accepts less, so most tests here ask as that one does."""
    return viewer.check(viewer.load(path), require_races=require_races, **options)


def verdict(path, **options):
    report = check(path, **options)
    return report["status"], report["races"]


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


@pytest.fixture
def ordered_writers(tmp_path):
    folder = write_graph(tmp_path / "run", 2, [(0, 1)])
    write_cell_accesses(folder, [(0, "W", 0), (1, "W", 0)])
    write_memory_accesses(folder, [(0, "W", *BOX), (1, "W", *BOX)])
    assert verdict(folder) == ("pass", "checked")
    return folder


def test_a_graph_alone_passes_only_for_a_script_that_accepts_less(cli, tmp_path):
    write_graph(tmp_path, 2, [(0, 1)])
    status, out, _ = cli("check", tmp_path)
    assert (status, verdict(tmp_path, require_races=True)) == (3, ("unchecked", "unchecked"))
    assert out.startswith("Races not checked.")
    assert out.splitlines()[-1] == "UNCHECKED: 0 errors, 0 warnings. Races not checked."
    assert cli("check", tmp_path, "--require-races")[0] == 3
    status, out, _ = cli("check", tmp_path, "--no-require-races")
    assert (status, out.splitlines()[-1]) == (0, "PASS: 0 errors, 0 warnings. Races not checked.")
    assert check(tmp_path, require_races=False)["status"] == "pass"


def test_a_race_that_cannot_be_decided_is_no_pass(tmp_path):
    write_cell_accesses(write_graph(tmp_path, 2, []), [(0, "W", 0), (1, "W", 0)])
    edit(tmp_path / "dep_verify_dump/dyn_slot_access.csv", "[0],1", "[0],0")
    assert verdict(tmp_path, require_races=True) == ("unchecked", "unchecked")


def test_a_warning_of_a_missing_dependency_is_no_pass(cli, tmp_path):
    """Task 1 starts 90 µs before its producer ends."""
    write_deps(tmp_path, [[WRITE], [WRITE]], [(0, 1)])
    records = {"metadata": {"clock_freq_hz": 10**6}, "aicore_tasks": [[0, 0, 0, 10, 110], [1, 1, 1, 20, 120]]}
    write_json(tmp_path / "chip_swimlane_records.json", records)
    status, out, _ = cli("check", tmp_path)
    assert (status, verdict(tmp_path, require_races=True)) == (3, ("unchecked", "checked"))
    assert out.splitlines()[-1] == "UNCHECKED: 0 errors, 1 warning. A warning points at a missing dependency."
    assert [cli("check", tmp_path, flag)[0] for flag in ("--no-require-races", "--strict")] == [0, 1]


def test_an_excerpt_is_called_one_and_not_damaged(cli, tmp_path):
    write_graph(tmp_path / "run", 2, [(0, 1)], times={0: (0, 0, 100), 1: (0, 100, 200)})
    cli("export", "trace", tmp_path / "run", "-o", tmp_path / "cut.json")
    status, out, _ = cli("check", tmp_path / "cut.json", "--no-require-races")
    assert (status, "It is an excerpt" in out, "damaged" in out) == (3, True, False)


def test_only_races_that_were_checked_in_full_pass(cli, tmp_path, ordered_writers):
    partly = write_deps(tmp_path / "partly", [[WRITE, argument("INPUT", [8], tensor=1)], [WRITE]], manual=[1])
    cycle = write_graph(tmp_path / "cycle", 2, [(0, 1), (1, 0)])
    assert [cli("check", path)[0] for path in (ordered_writers, partly, cycle)] == [0, 3, 1]
    assert [cli("check", path, "--no-require-races")[0] for path in (ordered_writers, partly, cycle)] == [0, 0, 1]


def test_only_checked_races_are_green(tmp_path, ordered_writers):
    def shown(path):
        analysed = opened_workspace(path).shown_parts()[0].analysed
        page = coverage_page(analysed.report)
        is_green = any(span.hue is Hue.GOOD for text in texts_of(page) for span in text.spans)
        return text_of(page).split(".")[0], is_green, race_status(analysed)[0]

    assert shown(ordered_writers) == ("Races checked", True, "No races")
    assert shown(write_graph(tmp_path / "bare", 2, [(0, 1)])) == ("Races not checked", False, "Races: not checked")
    edit(ordered_writers / "dep_verify_dump/dyn_slot_access.csv", "[0],1\n", "[0],1\n0,1,0,0,0,W,[1],0\n")
    assert shown(ordered_writers) == ("Races only partly checked", False, "Races: partly checked")


def test_advice_names_the_options_of_the_open_line(cli, tmp_path):
    timings_alone = write_graph(tmp_path / "timed", 1, [], times={0: (0, 1, 2)})
    (timings_alone / "dyn_topo.txt").unlink()
    for path in (timings_alone, write_graph(tmp_path / "graph", 1, [])):
        printed = "".join(cli("check", path)[1:])
        assert "runtime_debug_mode" in printed
        assert not re.search("dep.gen|deps.json", printed)
    for path in (case("l2perf-no-fanout", tmp_path), case("l2perf-with-phases", tmp_path)):
        printed = "".join(cli("check", path)[1:])
        assert "--enable-dep-gen" in printed
        assert not re.search("runtime_debug_mode|dep_verify_dump|program.json", printed)


def test_the_least_checked_rank_decides_races(cli, tmp_path):
    write_deps(tmp_path / "rank0/d0", [[WRITE]], [(0, 9)])
    write_deps(tmp_path / "rank1/d0", [[]])
    report = check(tmp_path, require_races=False)
    assert (report["part"], report["races"], report["races_reason"][:6]) == ("rank0", "unchecked", "rank1:")
    assert [cli("check", tmp_path, *part)[0] for part in ([], ["--part", "rank0"])] == [3, 0]


def test_strict_applies_before_the_worst_part_is_chosen(cli, tmp_path):
    folder = case("strict-two-ranks", tmp_path)
    assert cli("check", folder)[0] == 3
    status, out, _ = cli("check", folder, "--strict", "--json")
    assert (status, json.loads(out)["part"]) == (1, "rank0")


@pytest.mark.parametrize("name", ["mem-unchecked-rows", "mem-second-launch", "l2perf-no-fanout"])
def test_unchecked_with_no_finding(tmp_path, name):
    report = check(case(name, tmp_path))
    assert (report["status"], report["races"], report["findings"]) == ("unchecked", "unchecked", [])


@pytest.mark.parametrize(
    ("launches", "expected"),
    [
        ([(0, 1), (1, 0)], ("unchecked", 0)),
        ([(0, 1), (1, 0), (0, 1), (1, 0)], ("unchecked", 0)),
        ([(0, 1), (0, 1)], ("pass", 0)),
        ([(0, 0), (0, 0)], ("fail", 1)),
    ],
    ids=["swapped", "swapped twice", "alike", "alike with a race"],
)
def test_cells_of_different_launches_do_not_race(tmp_path, launches, expected):
    """Each launch gives the cell that each of two unordered tasks writes."""
    graph = write_graph(tmp_path, 2, []) / "dyn_topo.txt"
    header, *rows = graph.read_text().splitlines(keepends=True)
    graph.write_text("".join([header, *rows * len(launches)]))
    write_cell_accesses(tmp_path, [(task, "W", cell) for cells in launches for task, cell in enumerate(cells)])
    report = check(tmp_path)
    assert (report["status"], len(report["findings"])) == expected


def test_batches_that_ran_side_by_side_are_only_partly_checked(tmp_path):
    folder = case("device-parallel-batches", tmp_path)
    write_memory_accesses(folder, [(0, "W", *BOX)])
    report = viewer.check(viewer.load(folder, ticks_per_us=50))
    assert (report["races"], report["races_reason"][:24]) == ("partly", "Batches ran side by side")


def test_only_write_rows_decide_whether_a_writer_is_concrete(tmp_path):
    findings = check(case("cell-first-row-is-read", tmp_path))["findings"]
    assert [(f["rule"], f["severity"]) for f in findings] == [("rule_cell_write_conflict", "error")]


def test_a_stray_quote_hides_no_race(tmp_path):
    assert check(case("dump-stray-quote", tmp_path))["status"] != "pass"


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("dep_verify_dump/dyn_slot_access.csv", "[0],1", "[0],yes"),
        ("dep_verify_dump/dyn_slot_access.csv", "[0],1", "[0],"),
        ("dep_verify_dump/dyn_slot_access.csv", "[0],1", ",1"),
        ("dep_verify_dump/dyn_slot_access.csv", "[0],1", "[-4],1"),
        ("dep_verify_dump/slot_cell_table.csv", "partial", "partail"),
        ("dep_verify_dump/mem_rawtensor_access.csv", "LOCAL,1", "LOCAL,?"),
        ("dep_verify_dump/mem_rawtensor_access.csv", "LOCAL,1", "LOCAL,0"),
        ("dep_verify_dump/mem_rawtensor_access.csv", "0,1,0,65536", "0,2,0,65536"),
        ("dep_verify_dump/mem_rawtensor_access.csv", "65536,0,W", "65536,x,W"),
        ("dep_verify_dump/mem_rawtensor_access.csv", "location", "place"),
        ("dyn_topo.txt", ",65536\n", ",65536,17\n"),
        ("dyn_topo.txt", "0,0,0,7", "0,0,N/A,7"),
        ("dyn_topo.txt", "0,0,0,7", "0,0,-1,7"),
    ],
)
def test_garbage_and_what_pypto_refuses_is_unchecked(ordered_writers, name, old, new):
    edit(ordered_writers / name, old, new)
    assert verdict(ordered_writers)[0] == "unchecked"
    assert verdict(ordered_writers)[1] != "checked"


def test_a_race_that_a_lost_edge_may_order_is_only_a_warning(ordered_writers):
    edit(ordered_writers / "dyn_topo.txt", ",65536\n", ",6?536\n")
    report = check(ordered_writers)
    assert (report["status"], {finding["severity"] for finding in report["findings"]}) == ("unchecked", {"warning"})


def test_a_lost_edge_elsewhere_excuses_no_race(tmp_path):
    write_cell_accesses(write_graph(tmp_path, 4, [(2, 3), (3, 99)]), [(0, "W", 0), (1, "W", 0)])
    assert check(tmp_path)["status"] == "fail"


def empty(folder):
    shutil.rmtree(folder)
    folder.mkdir()


def link_to_nowhere(path):
    shutil.rmtree(path) if path.is_dir() else path.unlink()
    path.symlink_to(path.with_name("gone"))


def folder_in_its_place(file):
    file.unlink()
    file.mkdir()


@pytest.mark.parametrize(
    ("name", "lose"),
    [
        ("dep_verify_dump", link_to_nowhere),
        ("dep_verify_dump/mem_rawtensor_access.csv", link_to_nowhere),
        ("dep_verify_dump/mem_rawtensor_access.csv", folder_in_its_place),
        ("dep_verify_dump/slot_cell_table.csv", os.remove),
    ],
)
@pytest.mark.parametrize("opened", ["", "dyn_topo.txt"])
def test_a_lost_file_of_the_dump(ordered_writers, name, lose, opened):
    lose(ordered_writers / name)
    for report in (check(ordered_writers / opened), check(ordered_writers / opened, part="main")):
        assert report["status"] == "unchecked"


@pytest.mark.parametrize("opened", ["", "dyn_topo.txt"])
def test_a_folder_that_may_not_be_read(ordered_writers, monkeypatch, opened):
    def scandir(folder, real=os.scandir):
        if folder.name == "dep_verify_dump":
            raise PermissionError(13, "Permission denied")
        return real(folder)

    with monkeypatch.context() as patched:
        patched.setattr(os, "scandir", scandir)
        report = check(ordered_writers / opened)
    assert report["status"] == "unchecked"
    assert "dep_verify_dump: this folder cannot be read (Permission denied)" in report["caveat"]


@pytest.mark.parametrize(
    ("name", "lose"),
    [
        ("rank1", empty),
        ("rank1/d0", empty),
        ("rank1", link_to_nowhere),
        ("rank1", shutil.rmtree),
        ("rank1/d0/deps.json", lambda file: file.write_text("Killed")),
        ("rank1/d0/deps.json", lambda file: file.write_bytes(b"")),
    ],
)
def test_a_lost_rank(tmp_path, name, lose):
    for rank in range(3):
        write_deps(tmp_path / f"rank{rank}/d0", [[WRITE]])
    assert verdict(tmp_path) == ("pass", "checked")
    lose(tmp_path / name)
    assert verdict(tmp_path) == ("unchecked", "partly")
    assert "rank1" in check(tmp_path)["caveat"]
    assert check(tmp_path, part="rank0")["status"] == "pass"


def test_the_rank_that_crashed_is_named(tmp_path):
    report = check(case("pypto3-lost-rank", tmp_path))
    assert (report["status"], "rank1" in report["caveat"]) == ("unchecked", True)


def test_a_gap_among_the_ranks_is_noted(tmp_path):
    for rank in (0, 2):
        write_deps(tmp_path / f"rank{rank}/d0", [[WRITE]])
    assert "gap, first at rank1" in messages(viewer.load(tmp_path))


@pytest.mark.parametrize("lose", [empty, lambda rank: (rank / "dyn_topo.txt").unlink()], ids=["all", "graph"])
def test_a_lost_rank_of_the_older_line(tmp_path, lose):
    for rank in ("rank0", "rank1"):
        write_cell_accesses(write_graph(tmp_path / rank, 2, [(0, 1)]), [(0, "W", 0), (1, "W", 0)])
    assert verdict(tmp_path) == ("pass", "checked")
    lose(tmp_path / "rank1")
    assert verdict(tmp_path) == ("unchecked", "partly")
    assert "rank1" in check(tmp_path)["caveat"]


def test_a_profile_s_empty_rank_folder_is_noted(tmp_path):
    empty(write_job(tmp_path, 3) / "w2_ascend_pt")
    assert "w2_ascend_pt: it should be a part of this run" in messages(viewer.load(tmp_path))


@pytest.mark.parametrize(("link", "target"), [("rank7", "rank1"), ("rank1/d1", "d0"), ("rank1/latest", "d0")])
def test_a_second_way_to_a_rank_is_neither_a_rank_nor_a_loss(tmp_path, link, target):
    for rank in range(2):
        write_deps(tmp_path / f"rank{rank}/d0", [[WRITE]])
    (tmp_path / link).symlink_to(target)
    assert (viewer.load(tmp_path).part_names, verdict(tmp_path)) == (["rank0", "rank1"], ("pass", "checked"))


def test_two_links_to_one_rank_elsewhere_count_once(tmp_path):
    write_deps(tmp_path / "store/d0", [[WRITE]])
    job = write_deps(tmp_path / "job/rank0/d0", [[WRITE]]).parent.parent
    for link in ("rank1", "rank5"):
        (job / link).symlink_to(tmp_path / "store")
    assert (viewer.load(job).part_names, verdict(job)) == (["rank0", "rank1"], ("pass", "checked"))


def test_a_link_to_a_rank_s_file_is_no_further_trace(tmp_path):
    for rank in range(2):
        trace = {"schemaVersion": 1, "distributedInfo": {"rank": rank}, "traceEvents": [span("k", 5, 1, cat="kernel")]}
        write_json(tmp_path / f"worker{rank}.json", trace)
    (tmp_path / "latest.json").symlink_to("worker0.json")
    assert viewer.load(tmp_path).part_names == ["rank0", "rank1"]


def test_links_add_nothing_and_lose_nothing(ordered_writers):
    root = ordered_writers.parent
    (root / "latest").symlink_to(ordered_writers)
    (ordered_writers / "up").symlink_to(root)
    (ordered_writers / "itself").symlink_to("itself")
    for one, other in ("ab", "ba"):
        (root / one).mkdir(exist_ok=True)
        (root / one / "over").symlink_to(root / other)
    assert (viewer.load(root).part_names, verdict(root)) == (["main"], ("pass", "checked"))


def cell_race(folder):
    case("dump-stray-quote", folder.parent).rename(folder)
    edit(folder / "dep_verify_dump/dyn_slot_access.csv", '"', "")
    return r"^0,1,.*,W,\[0\]"


def memory_race(folder):
    write_memory_accesses(write_graph(folder, 3, [(0, 2)]), [(0, "W", *BOX), (1, "R", *BOX), (2, "R", *BOX)])
    return r",[RW],64"


def argument_race(folder):
    write_deps(folder, [[argument("INPUT", [8])], [WRITE], []], [(0, 2)], addresses={55: 4096})
    return "^$"


def region_race(folder):
    write_demo(folder)
    shutil.rmtree(folder / "dep_verify_dump")
    return "^$"


GARBAGE = ['"', "?", "\0", "x y", "N/A", "", "1e", "{", "[", "\\", "\ufffd", "null", "0x"]


def damaged(text, faulty_row, random):
    """None for a file that is gone. No damage turns a value into another that is valid, which nothing could notice."""
    lines, place = text.splitlines(keepends=True), random.randrange(len(text))
    line = random.randrange(len(lines))
    token = random.choice(list(re.finditer(r"[\w-]+", text)))
    garbage = random.choice(GARBAGE)
    is_in_list = text[token.start() - 1] in "[;" or text[token.end()] in "];\n"
    return random.choice(
        [
            text[: token.start()] + (garbage or "?" * is_in_list) + text[token.end() :],
            text[: token.start()] + (garbage or "?") + text[token.start() :],
            text[:place] + '"' + text[place:],
            text[:place] + "\0" * 40 + text[place + 40 :],
            text[:place].rstrip("\n"),
            text if re.search(faulty_row, lines[line]) else "".join(lines[:line] + lines[line + 1 :]),
            text + text,
            None,
        ]
    )


@pytest.mark.parametrize("write_run", [cell_race, memory_race, argument_race, region_race])
def test_no_single_damage_makes_a_failing_run_pass_without_a_note(tmp_path, write_run):
    folder, seeded = tmp_path / "run", random.Random(12)
    faulty_row = write_run(folder)
    usual_notes = {note.what for note in viewer.load(folder).notes}
    assert check(folder)["status"] == "fail"
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    for _ in range(int(os.environ.get("NPUSCOPE_DAMAGE_TRIALS", "120"))):
        path = seeded.choice(files)
        whole = path.read_text()
        text = damaged(whole, faulty_row, seeded)
        path.unlink() if text is None else path.write_text(text)
        try:
            trace = viewer.load(folder)
        except viewer.NpuscopeError:
            trace = None
        if trace and (report := viewer.check(trace, require_races=False))["status"] == "pass":
            is_said = {note.what for note in trace.notes} - usual_notes or (
                text is None and report["races"] != "checked"
            )
            assert is_said, f"{path.name}: {difference(whole, text or '')}"
        path.write_text(whole)


def difference(one, other):
    place = next((place for place, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), len(other))
    return f"{one[max(0, place - 60) : place + 30]!r} became {other[max(0, place - 60) : place + 30]!r}"
