"""Text that is kept stays English, and can still be translated after whatever it goes through."""

import gettext
import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import viewer
from viewer.core import messages, units
from viewer.core.errors import InputError, NpuscopeError, RefusalError, about, explained
from viewer.core.export.writer import json_text
from viewer.core.messages import Message, _, speaking
from viewer.core.model.notes import Note, NoteKind, at_line
from viewer.core.readers.plan import Reading
from viewer.core.workspace import cache

CHINESE = {
    "{count:,} file": "{count:,} 个文件",
    "{file} was skipped, because {cause}": "因 {cause}跳过 {file}",
    "{items}, {more_items}": "{items}、{more_items}",
    "{items} and {last}": "{items} 和 {last}",
    "{items} and {count:,} more": "{items} 及另外 {count:,} 个",
    "line {number}": "第 {number} 行",
    "it is empty": "文件为空",
}


class TinyCatalogue(gettext.NullTranslations):
    def gettext(self, message):
        return CHINESE.get(message, message)

    def ngettext(self, singular, plural, count):
        return CHINESE[singular]


@pytest.fixture(autouse=True)
def in_chinese(monkeypatch):
    monkeypatch.setattr(messages, "_catalogue", lambda code: TinyCatalogue())
    with speaking("zh"):
        yield


def skipped(file, count):
    cause = Message("{count:,} file", "{count:,} files", count=count)
    return Message("{file} was skipped, because {cause}", file=file, cause=cause)


def test_a_message_is_english_until_it_is_shown():
    assert (skipped("a", 1), skipped("a", 2)) == ("a was skipped, because 1 file", "a was skipped, because 2 files")
    assert _(skipped("a", 1200)) == "因 1,200 个文件跳过 a"
    assert json.loads(json_text({"note": skipped("a", 1)})) == {"note": "a was skipped, because 1 file"}


@pytest.mark.parametrize("name", ["it is empty", "{count}"])
def test_a_name_from_a_trace_is_left_alone(name):
    assert _(skipped(name, 1)) == f"因 1 个文件跳过 {name}"


def test_a_list_of_any_length_is_translated_with_its_items():
    assert [units.listed("abc"[:count]) for count in range(4)] == ["", "a", "a and b", "a, b and c"]
    assert _(units.listed(["a", "b", Message("it is empty")])) == "a、b 和文件为空"
    assert _(units.listed(["a", "b"], 9)) == "a、b 及另外 7 个"
    assert _(pickle.loads(pickle.dumps(units.listed(["a"] * 5000)))).count("、") == 4998


def test_an_error_can_be_translated_after_it_left_a_worker():
    error = pickle.loads(pickle.dumps(InputError(Path("a"), skipped("b", 1))))
    assert (str(error), _(explained(error))) == ("a: b was skipped, because 1 file", "a: 因 1 个文件跳过 b")
    assert _(explained(NpuscopeError("a {brace"))) == "a {brace"


def test_a_refusal_can_be_translated_once_it_has_a_file():
    with pytest.raises(InputError) as caught, about("a"):
        raise RefusalError("it is empty")
    assert _(caught.value.message) == "a: 文件为空"


def test_a_reader_raises_what_can_be_translated(tmp_path):
    (path := tmp_path / "trace.json").touch()
    with pytest.raises(InputError) as caught:
        viewer.load(path)
    assert (str(caught.value), _(caught.value.cause)) == (f"{path}: it is empty", "文件为空")


def test_notes_can_be_translated_after_the_cache(tmp_path):
    name = "caf\udce9 {1}.csv"  # not UTF-8
    notes = (
        Note(NoteKind.SKIPPED, name, skipped(name, np.int64(1200)), where=at_line(7)),
        Note(NoteKind.MISSING, "b", "it is empty"),
    )
    cache.store(tmp_path / "entry", Reading("chrome", (), notes))
    kept = cache.fetch(tmp_path / "entry", Reading).notes
    assert kept == notes
    assert [_(note.message) for note in kept] == [f"{name}, 第 7 行: 因 1,200 个文件跳过 {name}", "b: 文件为空"]
