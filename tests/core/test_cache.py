import gzip
import json
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

import viewer
from tests.builders import span, write_json
from viewer.core import cache, loading
from viewer.core.demo.files import write_demo
from viewer.core.readers.chrome.args import args_of


@pytest.fixture
def readings(monkeypatch):
    """Makes every trace worth caching, and counts how often one is really read."""
    monkeypatch.setattr(cache, "MIN_SOURCE_BYTES", 0)
    done, plan_for = [], loading.plan_for

    def counting(path):
        plan = plan_for(path)
        return replace(plan, read=lambda *arguments: done.append(path) or plan.read(*arguments))

    monkeypatch.setattr(loading, "plan_for", counting)
    return done


@pytest.fixture
def path(tmp_path):
    return write_json(tmp_path / "trace.json", [span("a", 0, 1, args={"x": 1})])


def results(trace):
    return viewer.summary(trace), viewer.check(trace), viewer.bounds(trace)


def test_a_run_comes_back_the_same(readings, tmp_path):
    folder = write_demo(tmp_path / "run")
    assert results(viewer.load(folder)) == results(viewer.load(folder))
    assert len(readings) == 1


@pytest.mark.parametrize(
    "name", ["msprof/pt-level2", "msprof/pt-db-level2", "pypto/simpler-decode", "pypto/sim-overlap"]
)
def test_samples_come_back_the_same(readings, samples, name):
    assert results(viewer.load(samples / name)) == results(viewer.load(samples / name))
    assert len(readings) == 1


def test_args_of_a_gzip_file_survive(readings, path):
    path.write_bytes(gzip.compress(path.read_bytes()))
    viewer.load(path)
    assert (args_of(viewer.load(path).part(), 0), len(readings)) == ({"x": 1}, 1)


def test_a_changed_file_or_option_is_read_again(readings, path):
    viewer.load(path)
    path.write_text(path.read_text().replace('"a"', '"bb"'))
    assert viewer.load(path).part().tasks.name.tolist() == ["bb"]
    viewer.load(path, ticks_per_us=5)
    assert len(readings) == 3


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-20], lambda data: bytes([data[0] ^ 1]) + data[1:]]
)
def test_a_damaged_entry_is_rebuilt_without_a_word(readings, path, damage):
    expected = results(viewer.load(path))
    (entry,) = cache.folder().iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert results(viewer.load(path)) == results(viewer.load(path)) == expected
    assert len(readings) == 2


def test_a_folder_that_cannot_be_written_only_costs_time(readings, path, monkeypatch):
    monkeypatch.setenv("NPUSCOPE_CACHE_DIR", str(path / "not a folder"))
    assert results(viewer.load(path)) == results(viewer.load(path))
    assert len(readings) == 2


def test_no_cache_neither_reads_nor_writes(readings, cli, path):
    assert json.loads(cli("summary", path, "--json", "--no-cache")[1])["tasks"] == 1
    assert not cache.folder().exists()


def test_the_oldest_entries_go_and_other_files_stay(readings, path, monkeypatch):
    viewer.load(path)
    (oldest,) = cache.folder().iterdir()
    os.utime(oldest, (1, 1))
    (cache.folder() / "mine.trace").write_bytes(bytes(100_000))
    monkeypatch.setattr(cache, "MAX_CACHE_BYTES", 1.5 * oldest.stat().st_size)
    viewer.load(path, ticks_per_us=5)
    assert (oldest.exists(), len(list(cache.folder().iterdir()))) == (False, 2)


def test_several_may_open_one_trace_at_once(readings, path):
    with ThreadPoolExecutor(6) as pool:
        assert {len(trace.part().tasks) for trace in pool.map(viewer.load, [path] * 24)} == {1}
    assert len(list(cache.folder().iterdir())) == 1
