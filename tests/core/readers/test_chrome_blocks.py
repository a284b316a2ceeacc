"""Where a file is cut into blocks must never change what is read."""

import gzip
import json

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.builders import span, write_json
from viewer.core.model.notes import NoteLog
from viewer.core.model.timeline import EventIndex
from viewer.core.progress import Cancelled, Monitor
from viewer.core.readers import json_scan
from viewer.core.readers.chrome import parsing, stream
from viewer.core.readers.chrome.args import read_event
from viewer.core.readers.chrome.decoding import decode_block

tricky_text = st.lists(
    st.sampled_from(['},{"ph":"X"', "}, {", "]", "[", '"', "\\", '\\"', "nan", "é", "矩", "a", ","])
).map("".join)
tricky_values = st.recursive(
    tricky_text | st.integers(0, 9),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["ph", "name", "ts"]), inner, max_size=2)
    ),
    max_leaves=6,
)
lookalikes = st.just([span("x", 1, 1), span("y", 2, 2), span("z", 3, 3)])
events = st.builds(
    lambda name, ts, value: span(name, ts, 1, args={"v": value}),
    tricky_text,
    st.integers(0, 99),
    tricky_values | lookalikes,
)


@given(st.lists(events, max_size=8), st.integers(5, 300), st.sampled_from([None, 1]), st.booleans(), st.booleans())
def test_any_block_size_gives_what_a_plain_parse_does(tmp_path, listed, block_bytes, indent, wrapped, ascii_only):
    document = {"traceEvents": listed, "samples": [span("no event", 0, 1)] * 3} if wrapped else listed
    path = tmp_path / "trace.json"
    path.write_bytes(json.dumps(document, indent=indent, ensure_ascii=ascii_only).encode())
    notes = NoteLog()
    file = stream.read_events([path], notes, block_bytes)
    assert file.events.spans.name.tolist() == [event["name"] for event in listed]
    assert file.events.spans.time_ns.tolist() == [1000 * event["ts"] for event in listed]
    index = EventIndex(tuple(file.blocks), [], [])
    assert [json.loads(bytes(read_event(index, n).args)) for n in file.events.spans.event] == [
        e["args"] for e in listed
    ]
    assert notes.notes == ()


@given(st.lists(events, max_size=8), st.integers(1, 200))
def test_any_piece_size_gives_what_a_plain_parse_does(monkeypatch, listed, piece_bytes):
    monkeypatch.setattr(parsing, "_PIECE_BYTES", piece_bytes)
    spans = decode_block(json.dumps(listed)[1:-1].encode()).spans
    assert spans.name.tolist() == [event["name"] for event in listed]
    assert spans.time_ns.tolist() == [1000 * event["ts"] for event in listed]


def test_rare_fields_stay_with_their_events_in_later_pieces(monkeypatch):
    monkeypatch.setattr(parsing, "_PIECE_BYTES", 1)
    listed = [span("plain", n, 1) for n in range(5)]
    listed[1] |= {"bind_id": 7, "flow_out": True}
    listed[4] |= {"bind_id": "7", "flow_in": True}
    points = decode_block(json.dumps(listed)[1:-1].encode()).flow_points
    assert (points.event.tolist(), bytes(points.phase), len(set(points.key))) == ([1, 4], b"sf", 1)


@given(st.lists(events, min_size=1, max_size=5), st.integers(5, 300), st.data())
def test_a_file_cut_anywhere_keeps_exactly_its_whole_events(tmp_path, listed, block_bytes, data):
    text = json.dumps(listed)
    cut = data.draw(st.integers(1, len(text) - 1))
    (tmp_path / "trace.json").write_text(text[:cut])
    notes = NoteLog()
    file = stream.read_events([tmp_path / "trace.json"], notes, block_bytes)
    whole = sum(len(json.dumps(listed[: count + 1])) - 1 <= cut for count in range(len(listed)))
    assert len(file.events.spans.name) == whole
    assert [note.kind for note in notes.notes] == ["cut_short"]


def workers():
    """Less the helper that loky keeps for cleaning up its semaphores."""
    return [child for child in psutil.Process().children() if "resource_tracker" not in " ".join(child.cmdline())]


@pytest.fixture
def large_file(tmp_path, monkeypatch):
    monkeypatch.setattr(stream, "_WORTH_WORKERS_BYTES", 0)
    return write_json(
        tmp_path / "trace.json", [span(f"s{n}", n, 1, args={"v": [span("x", 0, 0)] * 2}) for n in range(3000)]
    )


def test_workers_give_the_same_events_and_end(large_file):
    file = stream.read_events([large_file], NoteLog(), 20_000)
    assert file.events.spans.name.tolist() == [f"s{n}" for n in range(3000)]
    assert workers() == []


def test_workers_read_a_gzipped_file(large_file):
    large_file.write_bytes(gzip.compress(large_file.read_bytes()))
    file = stream.read_events([large_file], NoteLog(), 20_000)
    assert file.events.spans.name.tolist() == [f"s{n}" for n in range(3000)]
    assert read_event(EventIndex(tuple(file.blocks), [], []), 2999).name == "s2999"


def test_a_file_that_grows_under_the_workers_is_read_whole(large_file):
    def grow(_, fraction):
        if fraction and fraction < 0.5:
            with large_file.open("a") as file:
                file.write("\n")

    notes = NoteLog()
    with Monitor(grow).watching():
        file = stream.read_events([large_file], notes, 20_000)
    assert file.events.spans.name.tolist() == [f"s{n}" for n in range(3000)]
    assert notes.notes == ()


def test_cancelling_leaves_no_worker_behind(large_file):
    workers_seen = []

    def cancel_halfway(_, fraction):
        if fraction and fraction > 0.5:
            workers_seen.extend(workers())
            monitor.cancel()

    monitor = Monitor(cancel_halfway)
    with pytest.raises(Cancelled), monitor.watching():
        stream.read_events([large_file], NoteLog(), 20_000)
    assert workers_seen
    assert workers() == []


def test_the_blocks_of_a_worker_that_is_killed_are_decoded_here(large_file):
    killed = []

    def kill_halfway(_, fraction):
        if fraction and fraction > 0.5 and not killed:
            killed.append(workers()[0])
            killed[0].kill()

    with Monitor(kill_halfway).watching():
        file = stream.read_events([large_file], NoteLog(), 20_000)
    assert killed
    assert file.events.spans.name.tolist() == [f"s{n}" for n in range(3000)]


def test_a_script_in_the_current_folder_is_never_run_by_a_worker(large_file, tmp_path, monkeypatch):
    (tmp_path / "random.py").write_text("open('ran', 'w')")
    monkeypatch.chdir(tmp_path)
    assert len(stream.read_events([large_file], NoteLog(), 20_000).events.spans.name) == 3000
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("args", [b'{"stream": 1e999}', b"[1e999]", b"1e999", b'"text"', b"7", b"null"])
def test_odd_args_cost_no_slice(args):
    assert decode_block(b'{"ph": "X", "name": "a", "ts": 1, "dur": 1, "args": %b}' % args).spans.name.tolist() == ["a"]


def test_args_that_go_together_are_picked_even_if_the_first_is_null():
    listed = [span("a", 0, 1, args=args) for args in ({"Task Id": 2}, {"Task Type": None, "Task Id": 3})]
    picked = decode_block(json.dumps(listed)[1:-1].encode()).picked["Task Id"]
    assert (picked.event.tolist(), picked.values.tolist()) == ([1], [3])


def test_a_long_damaged_tail_is_not_mended_once_for_each_bracket(tmp_path, monkeypatch):
    mended_bytes, mended = [], json_scan.mended
    monkeypatch.setattr(json_scan, "mended", lambda text: mended_bytes.append(len(text)) or mended(text))
    damaged = ['{"ph": "X", "ts"1, "args": {"grid": [1], "n": 2}}'] * 500
    text = f'{{"traceEvents": [{json.dumps(span("a", 0, 1))}, {", ".join(damaged)}], "list": [1], "rank": 3}}'
    (tmp_path / "trace.json").write_text(text)
    file = stream.read_events([tmp_path / "trace.json"], NoteLog())
    assert (file.events.spans.name.tolist(), file.properties["list"], file.properties["rank"]) == (["a"], [1], 3)
    assert sum(mended_bytes) < len(text)
