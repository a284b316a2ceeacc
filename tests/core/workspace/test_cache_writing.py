"""Nothing waits for the cache to be written, but the end of a command."""

import json
import subprocess
import sys
import threading
from functools import partial

import pytest

import viewer
from tests.builders import span, write_json
from viewer.cli import main
from viewer.core import side_work
from viewer.core.progress import checkpoint
from viewer.core.storage import cache_folder
from viewer.core.workspace import cache, source

PATIENCE_S = 20


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "MIN_SOURCE_BYTES", 0)
    return write_json(tmp_path / "trace.json", [span("a", 0, 1)])


@pytest.fixture
def disk(monkeypatch):
    """A disk that stalls in the middle of an entry, until `go_on` is set."""

    class SlowDisk:
        stalled, go_on = threading.Event(), threading.Event()

    def write(file, *contents, usual=cache._write):
        SlowDisk.stalled.set()
        for _ in range(PATIENCE_S * 100):
            if SlowDisk.go_on.wait(0.01):
                return usual(file, *contents)
            checkpoint()
        raise OSError

    monkeypatch.setattr(cache, "_write", write)
    return SlowDisk


def kept():
    return [file.suffix for file in cache_folder.location().iterdir()]


def test_the_output_comes_first_and_the_command_ends_with_the_entry(path, disk, cli, monkeypatch):
    monkeypatch.setattr(main, "flush_stdout", lambda: sys.stdout.flush() or disk.go_on.set())
    status, out, _err = cli("summary", path, "--json")
    assert (status, json.loads(out)["slices"], kept()) == (0, 1, [".trace"])


def test_a_command_that_fails_keeps_what_it_read(path, cli, tmp_path):
    assert cli("export", "slices", path, "-o", tmp_path / "no" / "such.csv")[0] == 2
    assert kept() == [".trace"]


def test_ctrl_c_leaves_nothing_behind(path, disk, cli, monkeypatch):
    def interrupt():
        disk.stalled.wait(PATIENCE_S)
        raise KeyboardInterrupt

    monkeypatch.setattr(main, "flush_stdout", interrupt)
    monkeypatch.setattr(side_work, "_PATIENCE_S", PATIENCE_S)
    assert (cli("summary", path)[0], kept()) == (130, [])


def test_closing_the_window_leaves_nothing_behind(path, disk, cli, monkeypatch):
    def open_and_close(*_options):
        viewer.load(path)
        assert disk.stalled.wait(PATIENCE_S)
        assert kept() == [".partial"]
        threading.Timer(2, disk.go_on.set).start()  # whoever waited would find an entry
        return 0

    monkeypatch.setattr("viewer.ui.app.application.run_window", open_and_close)
    monkeypatch.setattr(side_work, "_PATIENCE_S", PATIENCE_S)
    assert (cli(path)[0], kept()) == (0, [])


def test_an_entry_that_is_being_written_is_not_read_afresh(path, disk, monkeypatch):
    with side_work.on_a_thread():
        viewer.load(path)
        monkeypatch.setattr(source, "read_or_fall_back", partial(pytest.fail, "it was read again"))
        threading.Timer(0.05, disk.go_on.set).start()
        assert len(viewer.load(path).part().slices) == 1


FORKS_BESIDE_SIDE_WORK = """
import sys, time
from viewer.core import side_work
from viewer.core.processes import map_in_processes

def in_a_worker(_item):
    done = []
    side_work.start("key", lambda: time.sleep(0.05) or done.append(True))
    return hasattr(sys, "is_inherited"), bool(done)

sys.is_inherited = True
with side_work.on_a_thread():
    side_work.start("key", lambda: time.sleep(0.5))
    print(*next(map_in_processes(in_a_worker, [0], 1))[1])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="nothing is forked elsewhere")
def test_workers_are_still_forked_and_do_their_own_side_work_at_once():
    assert subprocess.check_output([sys.executable, "-c", FORKS_BESIDE_SIDE_WORK], text=True) == "True True\n"
