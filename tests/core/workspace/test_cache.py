import gzip
import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields, is_dataclass
from pathlib import Path

import numpy as np
import pytest

import viewer
from tests.builders import span, write_job, write_json, write_rank
from viewer.core.demo.files import write_demo
from viewer.core.model.extra_tables import ExtraTables
from viewer.core.readers.chrome.args import args_of
from viewer.core.storage import cache_folder
from viewer.core.workspace import cache, source


@pytest.fixture
def readings(monkeypatch):
    """Makes every trace worth caching, and lists each part that is really read."""
    monkeypatch.setattr(cache, "MIN_SOURCE_BYTES", 0)
    done, finished = [], source.finished
    monkeypatch.setattr(source, "finished", lambda part: done.append(part.name) or finished(part))
    return done


@pytest.fixture
def path(tmp_path):
    return write_json(tmp_path / "trace.json", [span("a", 0, 1, args={"x": 1})])


def plain(value):
    """Every column and field, in a form that `==` compares in full."""
    if isinstance(value, np.ndarray):
        return value.dtype.str, value.shape, value.tobytes()
    if isinstance(value, ExtraTables):
        return plain(value.by_schema)
    if is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, dict):
        return {key: plain(inner) for key, inner in value.items()}
    return [plain(inner) for inner in value] if isinstance(value, tuple | list) else value


def results(trace):
    return plain(list(trace.parts)), viewer.summary(trace), viewer.check(trace)


def test_a_run_comes_back_the_same(readings, tmp_path):
    folder = write_demo(tmp_path / "run")
    assert results(viewer.load(folder)) == results(viewer.load(folder))
    assert len(readings) == 1


def test_counters_and_links_come_back(readings, tmp_path):
    flow = {"name": "launch", "cat": "ac2g", "id": 1, "bp": "e", "tid": 1}
    events = [span("call", 0, 2, cat="cpu_op"), span("kernel", 5, 1, pid=2, cat="kernel")]
    events += [flow | {"ph": "s", "pid": 1, "ts": 1}, flow | {"ph": "f", "pid": 2, "ts": 5}]
    events += [
        {"ph": "C", "name": "power", "pid": 2, "ts": ts, "args": {"value": watts}} for ts, watts in ((1, 70), (4, 95.5))
    ]
    path = write_json(tmp_path / "trace.json", events)
    viewer.load(path)
    part = viewer.load(path).part()
    assert len(readings) == 1
    assert [(counter.name, counter.time_ns.tolist(), counter.value.tolist()) for counter in part.counters] == [
        ("power", [1000, 4000], [70, 95.5])
    ]
    assert [part.slices.name.take(end).tolist() for end in (part.links.source, part.links.target)] == [
        ["call"],
        ["kernel"],
    ]


@pytest.mark.parametrize(
    "name", ["msprof/pt-level2", "msprof/pt-db-level2", "pypto/simpler-decode", "pypto/sim-overlap"]
)
def test_samples_come_back_the_same(readings, samples, name):
    first = viewer.load(samples / name)
    assert results(first) == results(viewer.load(samples / name))
    assert readings == first.part_names


def test_each_rank_has_an_entry_of_its_own(readings, tmp_path):
    viewer.load(write_job(tmp_path, 3))
    write_rank(tmp_path / "w1_ascend_pt", 1, ("Mul", 0, 50))
    assert viewer.summary(viewer.load(tmp_path), part="rank1")["span_ns"] == 50_000
    assert readings == ["rank0", "rank1", "rank2", "rank1"]


def test_an_entry_over_the_cap_is_not_written_and_evicts_nothing(readings, path, tmp_path, monkeypatch):
    viewer.load(path)
    (small,) = cache_folder.location().iterdir()
    monkeypatch.setattr(cache_folder, "MAX_BYTES", 2 * small.stat().st_size)
    monkeypatch.setattr(cache, "_write", lambda *_: pytest.fail("it was written"))
    viewer.load(write_json(tmp_path / "large.json", [span("a", n, 1) for n in range(1000)]))
    assert list(cache_folder.location().iterdir()) == [small]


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


def test_a_change_anywhere_in_the_core_is_read_again(readings, path, tmp_path, monkeypatch):
    core = Path(viewer.__file__).parent / "core"
    upgraded = shutil.copytree(core, tmp_path / "core", ignore=shutil.ignore_patterns("__pycache__"))
    viewer.load(path)
    monkeypatch.setattr(cache, "_CORE", upgraded)
    viewer.load(path)
    assert len(readings) == 1, "the same code, installed elsewhere"
    modules = [max(folder.rglob("*.py")) for folder in [upgraded, *upgraded.iterdir()] if folder.is_dir()]
    for module in modules:
        module.write_bytes(module.read_bytes() + b"# changed\n")
        cache._digest_of_code.cache_clear()
        viewer.load(path)
    assert len(readings) == 1 + len(modules) > 10


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-20], lambda data: bytes([data[0] ^ 1]) + data[1:]]
)
def test_a_damaged_entry_is_rebuilt_without_a_word(readings, path, damage):
    expected = results(viewer.load(path))
    (entry,) = cache_folder.location().iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert results(viewer.load(path)) == results(viewer.load(path)) == expected
    assert len(readings) == 2


def test_a_folder_that_cannot_be_written_only_costs_time(readings, path, monkeypatch):
    monkeypatch.setenv("NPUSCOPE_CACHE_DIR", str(path / "not a folder"))
    assert results(viewer.load(path)) == results(viewer.load(path))
    assert len(readings) == 2


def test_no_cache_neither_reads_nor_writes(readings, cli, path):
    assert json.loads(cli("summary", path, "--json", "--no-cache")[1])["tasks"] == 1
    assert not cache_folder.location().exists()


def test_the_oldest_entries_go_and_other_files_stay(readings, path, monkeypatch):
    viewer.load(path)
    (oldest,) = cache_folder.location().iterdir()
    os.utime(oldest, (1, 1))
    (cache_folder.location() / "mine.trace").write_bytes(bytes(100_000))
    monkeypatch.setattr(cache_folder, "MAX_BYTES", 1.5 * oldest.stat().st_size)
    viewer.load(path, ticks_per_us=5)
    assert (oldest.exists(), len(list(cache_folder.location().iterdir()))) == (False, 2)


def test_several_may_open_one_trace_at_once(readings, path):
    with ThreadPoolExecutor(6) as pool:
        assert {len(trace.part().tasks) for trace in pool.map(viewer.load, [path] * 24)} == {1}
    assert len(list(cache_folder.location().iterdir())) == 1
