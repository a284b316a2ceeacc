import gc
import json
import weakref

import pytest

import viewer
from tests.builders import KERNEL_HEADER, opened_workspace, write, write_graph, write_job
from viewer.core.workspace import run as run_module
from viewer.core.workspace.opening import read_part_group
from viewer.core.workspace.source import Source
from viewer.core.workspace.workspace import MOST_SPARE_PART_GROUPS


@pytest.fixture
def readings(monkeypatch):
    done, read = [], Source.read
    monkeypatch.setattr(Source, "read", lambda self, plan, notes: done.append(plan.name) or read(self, plan, notes))
    return done


@pytest.fixture
def job(tmp_path):
    return write_job(tmp_path / "job", 20)


def table_of(job, rank):
    return job / f"w{rank}_ascend_pt/ASCEND_PROFILER_OUTPUT/kernel_details.csv"


@pytest.mark.parametrize(("words", "read"), [([], "rank0"), (["--part", "rank17"], "rank17")])
def test_summary_reads_one_rank_of_many(cli, job, readings, words, read):
    summary = json.loads(cli("summary", job, "--json", *words)[1])
    assert (readings, summary["part"], len(summary["parts"])) == ([read], read, 20)


def test_a_few_small_ranks_are_read_together_and_large_ones_are_not(tmp_path, readings, monkeypatch):
    opened_workspace(write_job(tmp_path, 3))
    monkeypatch.setattr(run_module, "SMALL_BYTES", 10)
    opened_workspace(tmp_path)
    assert readings == ["rank0", "rank1", "rank2", "rank0"]


def test_notes_are_each_ranks_own(cli, job):
    write(table_of(job, 4), *table_of(job, 4).read_text().splitlines(), "0,1,1,2,k,k,AI_CORE,N/A,1,N/A")
    trace = viewer.load(job)
    assert [len(viewer.summary(trace, part=part)["notes"]) for part in ("rank3", "rank4", None)] == [0, 1, 1]
    assert "was skipped" in cli("summary", job, "--part", "rank4")[2]


def test_a_rank_that_cannot_be_read_is_named_and_the_next_stands_in(cli, job):
    write(table_of(job, 0), KERNEL_HEADER)
    status, out, err = cli("summary", job, "--json")
    assert (status, json.loads(out)["part"], "rank0 was skipped, because it has a header" in err) == (0, "rank1", True)
    status, _, err = cli("summary", job, "--part", "rank0")
    assert (status, err) == (2, f"npuscope: {table_of(job, 0)}: it has a header but no rows\n")
    assert "rank0 was skipped" in cli("check", job)[2]


def test_an_unknown_rank_is_refused_without_reading_any(cli, job, readings):
    status, _, err = cli("summary", job, "--part", "rank99")
    assert (status, readings, err.endswith("rank15 and 4 more\n")) == (2, [], True)


def test_a_lazy_trace_holds_one_rank_at_a_time(job):
    trace = viewer.load(job, lazy=True)
    first = weakref.ref(trace.part("rank3"))
    assert (trace.format, viewer.summary(trace, part="rank5")["span_ns"]) == ("msprof", 6000)
    gc.collect()
    assert first() is None


def test_no_export_overwrites_a_rank_that_was_not_read(cli, job):
    before = table_of(job, 9).read_bytes()
    assert cli("export", "tasks", job, "-o", table_of(job, 9))[0] == 2
    assert table_of(job, 9).read_bytes() == before


def test_stepping_through_every_rank_keeps_few_in_memory_and_those_pinned(job):
    workspace, alive = opened_workspace(job), weakref.WeakSet()
    (run,) = workspace.runs
    for name in run.part_names[1:]:
        workspace.show(read_part_group(run, name), keeping={(run.key, "rank2")})
        alive.update(shown.analysed for shown in workspace.shown_parts())
    gc.collect()
    assert [shown.analysed.part.name for shown in workspace.shown_parts()] == ["rank2", "rank19"]
    assert len(alive) == 2 + MOST_SPARE_PART_GROUPS
    assert (bool(workspace.in_memory(run, "rank18")), bool(workspace.in_memory(run, "rank3"))) == (True, False)


def test_a_folder_of_many_runs_opens_on_the_newest_and_shows_a_bounded_number(tmp_path, readings):
    for day in range(10, 22):
        write_graph(tmp_path / f"output_202601{day}_120000", 1, [])
    workspace = opened_workspace(tmp_path)
    assert (len(workspace.runs), len(readings)) == (12, 1)
    assert [shown.title for shown in workspace.shown_parts()] == ["2026-01-21 12:00:00"]
    for run in workspace.runs[:-1]:
        workspace.show(read_part_group(run))
    assert [shown.analysed.run for shown in workspace.shown_parts()] == workspace.runs[3:-1]


@pytest.mark.parametrize("first_devices", [(0, 1), (0,) * 300 + (1,)], ids=["seen at once", "seen only on reading"])
@pytest.mark.parametrize(("count", "prefix"), [(1, ""), (9, "rank0 ")])
def test_names_that_cannot_be_guessed_are_those_of_a_whole_reading(cli, tmp_path, first_devices, count, prefix):
    for number in range(count):
        rows = (f"{device},1,1,2,k,k,AI_CORE,5,{10 * number + device + 1},N/A" for device in first_devices)
        write(tmp_path / f"rank{number}/kernel_details.csv", f"Device_id,{KERNEL_HEADER}", *rows)
    for words, part, span_ns in (([], "device0", 1000), (["--part", f"{prefix}device1"], "device1", 2000)):
        summary = json.loads(cli("summary", tmp_path, "--json", *words)[1])
        assert (summary["part"], summary["span_ns"], len(summary["parts"])) == (prefix + part, span_ns, 2 * count)
