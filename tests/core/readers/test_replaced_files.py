"""Args are read when they are asked for, and never from another file than the one that was opened."""

import os

import pytest

import viewer
from tests.builders import span, write_json
from viewer.core.model.notes import NoteLog
from viewer.core.model.timeline import EventIndex
from viewer.core.progress import Monitor
from viewer.core.readers.chrome.args import args_of, read_event
from viewer.core.readers.chrome.stream import read_events
from viewer.core.workspace import cache


def events(word):
    return [span("a", n, 1, args={"word": word}) for n in range(50)]


def replace(path, renamed):
    """With a file of the same size and modification time."""
    old = path.stat()
    new = write_json(path.with_name("new") if renamed else path, events("new"))
    while new.stat().st_ctime_ns == old.st_ctime_ns:  # the file system's clock is coarse
        new.touch()
    os.utime(new, ns=(old.st_atime_ns, old.st_mtime_ns))
    if renamed:
        new.replace(path)


@pytest.mark.parametrize("renamed", [False, True])
@pytest.mark.parametrize("cached", [False, True])
def test_after_reading(tmp_path, monkeypatch, renamed, cached):
    path = write_json(tmp_path / "t.json", events("old"))
    if cached:
        monkeypatch.setattr(cache, "MIN_SOURCE_BYTES", 0)
        viewer.load(path)
    part = viewer.load(path).part()
    assert args_of(part, 0) == {"word": "old"}
    replace(path, renamed)
    with pytest.raises(viewer.NpuscopeError, match="has changed"):
        args_of(part, 0)
    assert args_of(viewer.load(path).part(), 0) == {"word": "new"}


@pytest.mark.parametrize("renamed", [False, True])
def test_while_reading(tmp_path, renamed):
    path, waiting = write_json(tmp_path / "t.json", events("old")), [True]
    with Monitor(lambda *_: waiting and waiting.pop() and replace(path, renamed)).watching():
        file = read_events([path], NoteLog(), 500)
    for number in (0, 49):
        with pytest.raises(viewer.NpuscopeError, match="has changed"):
            read_event(EventIndex(tuple(file.blocks), [], []), number)
