"""What is offered of a capture while it is read."""

import json

import numpy as np
import pytest

from tests.builders import span, write_job, write_json, write_kernels
from viewer.core.readers.msprof import run as msprof
from viewer.core.workspace import cache, previews
from viewer.core.workspace.opening import open_sources
from viewer.core.workspace.source import Source


@pytest.fixture(autouse=True)
def every_run_is_large(monkeypatch):
    monkeypatch.setattr(previews, "LEAST_BYTES", 0)


def read(path):
    """The previews, and the first part."""
    offered = []
    with previews.previewing(offered.append):
        return offered, open_sources([Source(path)]).part_groups[0][0].part


def groups(part):
    return {lane.group for lane in part.lanes}


def kernel_times(part):
    tasks = part.tasks
    return sorted(zip(tasks.start_ns.tolist(), tasks.name.tolist(), tasks.busy_ns.tolist(), strict=True))


def test_a_long_trace_shows_its_first_events_under_the_names_that_come_last(tmp_path):
    count, naming = 40_000, {"ph": "M", "name": "process_name", "pid": 1, "args": {"name": "Trainer"}}
    events = [span(f"op{number}", number, 1, args={"padding": "x" * 200}) for number in range(count)]
    (first, *_, last), whole = read(write_json(tmp_path / "t.json", [*events, naming]))
    (early,) = first.parts
    assert ("t.json" in first.loading.missing, groups(early), 0 < len(early.slices) < count / 2) == (
        True,
        {"Trainer"},
        True,
    )
    assert early.slices.name.tolist() == [f"op{number}" for number in range(len(early.slices))]
    assert (last.loading, len(last.parts[0].slices), len(whole.slices)) == (None, count, count)


@pytest.mark.parametrize("sample", ["pt-level2", "pt-db-level2", "prof-matmul"])
def test_a_profile_shows_all_its_kernels_before_its_host(samples, sample):
    (first, *_), whole = read(samples / "msprof" / sample)
    assert (first.loading.has_all_kernels, kernel_times(first.parts[0])) == (True, kernel_times(whole))
    assert groups(first.parts[0]) <= {"Ascend Hardware", "Communication"}
    assert any(group.startswith("CANN") for group in groups(whole))


def test_a_long_kernel_table_shows_its_first_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(msprof, "_SLOW_TABLE_BYTES", 0)
    monkeypatch.setattr(msprof, "_FIRST_BYTES", 1000)
    (first, *_), whole = read(
        write_kernels(tmp_path / "kernel_details.csv", *(("Add", 10 * n, 5) for n in range(1, 99)))
    )
    count = len(first.parts[0].tasks)
    assert (first.loading.has_all_kernels, 10 < count < 30) == (False, True)
    assert kernel_times(first.parts[0]) == kernel_times(whole)[:count]


def test_of_ranks_that_are_read_together_the_first_is_shown(tmp_path):
    offered, _whole = read(write_job(tmp_path, 3))
    assert [([part.name for part in one.parts], one.loading is None) for one in offered] == [
        (["rank0"], False),
        (["rank0"], True),
    ]


@pytest.mark.parametrize(
    "sample", ["msprof/pt-level2", "msprof/pt-db-level2", "pypto/simpler-decode", "chrome/kineto-mtia.json.gz"]
)
def test_previews_change_nothing_in_the_whole_nor_in_the_cache(samples, sample, monkeypatch, cli):
    expected = cli("summary", samples / sample, "--json", "--no-cache")
    monkeypatch.setattr(cache, "MIN_SOURCE_BYTES", 0)
    (offered, first_time), (again, from_cache) = read(samples / sample), read(samples / sample)
    assert (bool(offered), again[-1].loading) == (True, None)
    assert np.array_equal(first_time.slices.start_ns, from_cache.slices.start_ns)
    assert json.loads(cli("summary", samples / sample, "--json")[1]) == json.loads(expected[1])
