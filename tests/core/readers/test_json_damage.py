"""Damage in JSON costs its own record, and is counted."""

import gzip
import json
from random import Random

import msgspec
import pytest

import viewer
from tests.builders import span, write_graph, write_json
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.model.timeline import EventIndex
from viewer.core.readers.chrome import stream
from viewer.core.readers.chrome.args import read_event
from viewer.core.readers.documents import read_json

IN_A_STRING = {"quote": '"', "quotes": '"""', "backslash": "\\ ", "last backslash": "\\", "zeros": "\0" * 40}
COUNT = 6


def lost(notes):
    return sum(note.count for note in notes.notes if note.kind.loses_data)


def damaged(record, how):
    """`record` has a string that ends in `@`, and an object inside."""
    if how in IN_A_STRING:
        return record.replace("@", IN_A_STRING[how])
    return {
        "no opening brace": record[1:],
        "no closing brace": record[:-1],
        "no inner brace": "".join(record.rsplit("{", 1)),
        "no inner bracket": record.replace("[", "", 1),
        "no comma inside": record.replace(",", "", 1),
        "no first quote": record.replace('"', "", 1),
        "stray bracket": record.replace(":", ":]", 1),
        "wrong type": record.replace('"X"', "[7]"),
    }[how]


DAMAGE = [*IN_A_STRING, "no opening brace", "no closing brace", "no inner brace", "no inner bracket"]
DAMAGE += ["no comma inside", "no first quote", "stray bracket", "wrong type"]


def trace_text(records, separator=",\n"):
    return f'{{"before": 1, "traceEvents": [{separator.join(records)}], "after": [2]}}'


def events(indent=None, marked="name"):
    return [
        json.dumps(
            span(f"s{n}" + "@" * (marked == "name"), n, 1, args={"n": n, "v": [{"a": "@" * (marked == "args")}, {}]}),
            indent=indent,
        )
        for n in range(COUNT)
    ]


def read(path, content, block_bytes=1 << 20):
    """The numbers of the events that were read, each checked against its args; the file; and the notes."""
    path.write_bytes(content)
    notes = NoteLog()
    file = stream.read_events([path], notes, block_bytes)
    index, numbers = EventIndex(tuple(file.blocks), [], []), (file.events.spans.time_ns // 1000).tolist()
    assert [json.loads(bytes(read_event(index, event).args))["n"] for event in file.events.spans.event] == numbers
    return numbers, file, notes


@pytest.mark.parametrize("how", DAMAGE)
@pytest.mark.parametrize("indent", [None, 1])
def test_a_damaged_event_costs_only_itself(tmp_path, how, indent):
    for victim, marked, pack in [
        (0, "name", bytes),
        (2, "args", gzip.compress),
        (3, "name", bytes),
        (5, "args", bytes),
    ]:
        records = events(indent, marked)
        records[victim] = damaged(records[victim], how)
        for block_bytes in (23, 150, 333, 1 << 20):
            numbers, file, notes = read(tmp_path / "t", pack(trace_text(records).encode()), block_bytes)
            assert (numbers, lost(notes)) == ([n for n in range(COUNT) if n != victim], 1)
            assert (file.properties["before"], file.properties["after"]) == (1, [2])


def test_neighbours_that_are_damaged_are_each_counted(tmp_path):
    records = [damaged(record, "quote") if n in (1, 2, 3) else record for n, record in enumerate(events())]
    numbers, _, notes = read(tmp_path / "t", trace_text(records).encode())
    assert (numbers, lost(notes)) == ([0, 4, 5], 3)


@pytest.mark.parametrize("control", ["\0", "\x01", "\t", "\n", "\x1b"])
@pytest.mark.parametrize("marked", ["name", "args"])
def test_a_control_byte_costs_nothing(tmp_path, control, marked):
    numbers, file, notes = read(tmp_path / "t", trace_text(events(1, marked)).replace("@", control).encode(), 200)
    assert numbers == list(range(COUNT))
    assert file.events.spans.name[0] == "s0" + control * (marked == "name")
    assert [(note.kind, note.count) for note in notes.notes] == [(NoteKind.REPAIRED, COUNT)]


def test_lost_commas_cost_nothing(tmp_path):
    numbers, _, notes = read(tmp_path / "t", trace_text(events(), "\n").encode())
    assert (numbers, [(note.kind, note.count) for note in notes.notes]) == ([*range(COUNT)], [("repaired", COUNT - 1)])


def test_zeros_from_one_name_to_another_make_no_event_of_the_two(tmp_path):
    text = trace_text(events())
    start, end = text.index("s1@"), text.index("s3@")
    numbers, _, notes = read(tmp_path / "t", (text[:start] + "\0" * (end - start) + text[end:]).encode())
    assert (numbers, [note.kind for note in notes.notes]) == ([0, 4, 5], ["damaged", "suspect"])


@pytest.mark.parametrize("frame", ['"before": 1', '"after": [2]'])
def test_damage_beside_the_events_costs_no_event(tmp_path, frame):
    numbers, _, notes = read(tmp_path / "t", trace_text(events()).replace(frame, '"name": "a"b"').encode())
    assert (numbers, lost(notes)) == (list(range(COUNT)), 1)


def test_no_single_byte_among_the_events_costs_more_than_one(tmp_path):
    text, random = trace_text(events(), ","), Random(0)
    for place in range(text.index("[") + 1, text.rindex("}]")):
        mutated = text[:place] + random.choice(["", *'"\\{}[],:\0']) + text[place + random.randint(0, 1) :]
        (tmp_path / "t").write_text(mutated)
        notes = NoteLog()
        file = stream.read_events([tmp_path / "t"], notes, random.choice([90, 1 << 20]))
        assert file.events.count >= COUNT - 1, mutated
        assert file.events.count == COUNT or lost(notes), mutated


class Record(msgspec.Struct):
    ph: str
    ts: int
    name: str = ""


class Core(msgspec.Struct):
    core: int
    tasks: list[Record] | None = None


class Document(msgspec.Struct):
    tasks: list[Record] = []
    rows: list[list[int]] = []
    more_rows: list[list[int]] = []
    edges: list[Record] = []


def document(tmp_path, text, schema, depth):
    (tmp_path / "d.json").write_text(text)
    notes = NoteLog()
    return read_json(tmp_path / "d.json", schema, notes, record_depth=depth), notes


def times(records):
    return [record.ts for record in records]


@pytest.mark.parametrize("how", DAMAGE)
@pytest.mark.parametrize("victim", [0, 2, COUNT - 1])
@pytest.mark.parametrize("indent", [None, 1])
def test_a_damaged_record_costs_only_itself(tmp_path, how, victim, indent):
    records, everything = events(indent), list(range(COUNT))
    sound = ",".join(records)
    records[victim] = damaged(records[victim], how)
    faulty, kept = ",".join(records), [n for n in everything if n != victim]

    found, notes = document(tmp_path, f"[{faulty}]", list[Record] | None, 1)
    assert (times(found), lost(notes)) == (kept, 1)
    found, notes = document(tmp_path, f'{{"tasks": [{faulty}], "other": [{sound}], "edges": [{sound}]}}', Document, 2)
    assert (times(found.tasks), times(found.edges), lost(notes)) == (kept, everything, 1)
    cores = ",".join(f'{{"core": {n}, "tasks": [{text}]}}' for n, text in enumerate([sound, faulty, sound]))
    found, notes = document(tmp_path, f"[{cores}]", list[Core], 3)
    assert ([times(core.tasks) for core in found], lost(notes)) == ([everything, kept, everything], 1)


@pytest.mark.parametrize("row", ["[7, 8", "7, 8]", '[7, "x"]', '[7", 8]', "[7 8]", "[7, \0\0\0\0]", "null", "{}"])
@pytest.mark.parametrize("victim", range(3))
def test_a_damaged_row_costs_only_itself(tmp_path, row, victim):
    rows = ", ".join(row if n == victim else f"[{n}, 1]" for n in range(3))
    found, notes = document(tmp_path, f'{{"rows": [{rows}], "more_rows": [[5], [6]]}}', Document, 2)
    others = [row for row in found.rows if row != [7, 8]]  # unclosed and last, it takes the list's bracket
    assert (others, found.more_rows) == ([[n, 1] for n in range(3) if n != victim], [[5], [6]])
    assert lost(notes) >= 1


@pytest.mark.parametrize("place", range(3))
def test_a_stray_bracket_between_records_costs_nothing(tmp_path, place):
    def with_stray(items):
        return ",".join(items[:place]) + "]" + "," * bool(place) + ",".join(items[place:])

    everything, sound, faulty = list(range(COUNT)), ",".join(events()), with_stray(events())
    found, notes = document(tmp_path, f"[{faulty}]", list[Record] | None, 1)
    assert (times(found), [note.kind for note in notes.notes]) == (everything, ["repaired"])
    rows = with_stray(["[1]", "[2]", "[3]"])
    found, notes = document(tmp_path, f'{{"tasks": [{faulty}], "rows": [{rows}], "edges": [{sound}]}}', Document, 2)
    assert (times(found.tasks), found.rows, times(found.edges)) == (everything, [[1], [2], [3]], everything)
    assert [(note.kind, note.count) for note in notes.notes] == [("repaired", 2)]
    cores = [f'{{"core": {n}, "tasks": [{sound}]}}' for n in range(3)]
    for text in (with_stray(cores), ",".join(cores).replace(sound, faulty)):
        found, notes = document(tmp_path, f"[{text}]", list[Core], 3)
        assert ([times(core.tasks) for core in found], lost(notes)) == ([everything] * 3, 0)


def test_a_core_that_is_lost_counts_its_records(tmp_path):
    sound = ",".join(events())
    text = f'[{{"core": "x", "tasks": [{sound}]}}, {{"core": 1, "tasks": [{sound}]}}]'
    found, notes = document(tmp_path, text, list[Core], 3)
    assert ([core.core for core in found], notes.notes[0].count) == ([1], COUNT)


def test_a_control_byte_in_a_document_costs_nothing(tmp_path):
    found, notes = document(tmp_path, f"[{','.join(events())}]".replace("@", "\x01"), list[Record], 1)
    assert (found[0].name, len(found), lost(notes)) == ("s0\x01", COUNT, 0)


def test_a_document_cut_anywhere_keeps_its_whole_records(tmp_path):
    records = events()
    text = f'{{"tasks": [{",".join(records)}]}}'
    for cut in range(text.index(records[1]), len(text)):
        found, notes = document(tmp_path, text[:cut], Document, 2)
        assert len(found.tasks) == sum(record in text[:cut] for record in records)
        assert [note.kind for note in notes.notes] == ["cut_short"], text[:cut]


def test_no_single_byte_of_a_document_loses_a_record_without_a_note(tmp_path):
    listed, random = ",".join(events()[:3]), Random(0)
    text = f'{{"tasks":[{listed}],"rows":[[1,2],[3,4],[5,6]],"edges":[{listed}]}}'
    for place in range(1, len(text)):
        mutated = text[:place] + random.choice('"{}[],:') + text[place + random.randint(0, 1) :]
        found, notes = document(tmp_path, mutated, Document, 2)
        count = len(found.tasks) + len(found.rows) + len(found.edges)
        is_in_a_key = any(0 <= place - text.index(key) < len(key) for key in ('"tasks":[', '"rows":[', '"edges":['))
        assert is_in_a_key or (count >= 8 and (count >= 9 or lost(notes))), mutated


def test_a_document_with_no_sound_record_is_refused(tmp_path):
    with pytest.raises(viewer.NpuscopeError, match="expected layout"):
        document(tmp_path, '[{"a": 1}, {"a": 2}]', list[Record], 1)


def test_a_wrongly_typed_timing_costs_one_task_its_time(tmp_path):
    folder = write_graph(tmp_path, 3, [], times={n: (0, 10 * n + 10, 10 * n + 15) for n in range(3)})
    cores = json.loads((folder / "tilefwk_L1_prof_data.json").read_text())
    cores[0]["tasks"][1]["execEnd"] = "soon"
    write_json(folder / "tilefwk_L1_prof_data.json", cores)
    assert viewer.summary(viewer.load(folder, ticks_per_us=1000))["task_time_ns"] == 10


def records_with(folder, old, new):
    """Six rows on a core, six dispatches, and six phases on each of two threads."""
    ticks = [(100 * number + 100, 100 * number + 150) for number in range(COUNT)]
    document = {
        "metadata": {"clock_freq_hz": 50_000_000, "core_types": ["aiv"]},
        "aicore_tasks": [[0, number, number, start, end] for number, (start, end) in enumerate(ticks)],
        "scheduler_tasks": {"records": [[0, number, start - 9, end + 9] for number, (start, end) in enumerate(ticks)]},
        "aicpu_scheduler_phases": [
            [{"kind": kind, "start_cycles": start + 1, "end_cycles": end + 1} for start, end in ticks]
            for kind in ("wire", "release")
        ],
    }
    text = json.dumps(document)
    assert old in text
    (folder / "chip_swimlane_records.json").write_text(text.replace(old, new, 1))
    return viewer.load(folder)


@pytest.mark.parametrize("garbage", ['"', "{", "\\", "x", "\0" * 8])
@pytest.mark.parametrize(
    ("old", "task_count", "slices_lost"),
    [("300, 350", COUNT - 1, 2), ("291, 359", COUNT, 1), ("301, ", COUNT, 1)],
    ids=["row, with its dispatch", "dispatch", "phase"],
)
def test_damage_in_swimlane_records_costs_one(tmp_path, garbage, old, task_count, slices_lost):
    trace = records_with(tmp_path, old, garbage + old)
    assert (len(trace.part().tasks), len(trace.part().slices)) == (task_count, 4 * COUNT - slices_lost)
    assert sum(note.count for note in trace.notes if note.kind is NoteKind.DAMAGED) == 1


def test_a_run_of_nul_bytes_may_hide_more_than_is_counted(tmp_path):
    trace = records_with(tmp_path, "300, 350], [0, 3, 3, 400", "\0" * 24)
    assert len(trace.part().tasks) == COUNT - 2
    assert any("may hide more records" in note.what for note in trace.notes)
