import ast
import json
import pickle
import re

import msgspec
import pytest

import viewer
from scripts.update_translations import ROOT, marked_messages, read_catalogue
from viewer.core.demo.files import write_demo
from viewer.core.messages import ENGLISH, LANGUAGES, Message, Term, _, in_a_row, speaking
from viewer.core.pages.text import bold, join, sentence
from viewer.core.units import listed

HAN = re.compile("[\u4e00-\u9fff]")
PLACEHOLDER = re.compile(r"\{[^{}]*\}")


@pytest.fixture(scope="module", params=sorted(LANGUAGES.keys() - {ENGLISH}))
def translated(request):
    """By the English: a singular with its plural or None, and its meaning or None."""
    entries = [entry for entry in read_catalogue(ROOT / f"resources/translations/{request.param}.po") if entry.id]
    return {
        (*(entry.id if entry.pluralizable else (entry.id, None)), entry.context): "".join(entry.string)
        for entry in entries
    }


def test_every_message_is_translated_and_none_is_left_over(translated):
    """If this fails, run scripts/update_translations.py, and fill in the empty entries."""
    marked = {(one, many, meaning) for (one, meaning), many in marked_messages().items()}
    assert len(marked) > 1000
    assert marked - {english for english, text in translated.items() if text} == set()
    assert translated.keys() - marked == set()


def test_placeholders_emphasis_and_accelerators_match(translated):
    def shape(text):
        return set(PLACEHOLDER.findall(text)), text.count("**"), bool(re.search(r"&\w", text))

    assert [
        (one, text) for (one, many, _meaning), text in translated.items() if shape(text) != shape(many or one)
    ] == []


def test_nothing_is_translated_before_the_language_is_chosen():
    def calls_on_import(node):
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("_", "ngettext"):
            yield node.lineno
        is_function = isinstance(node, ast.FunctionDef | ast.Lambda)
        for child in [node.args] if is_function else ast.iter_child_nodes(node):
            yield from calls_on_import(child)

    files = (ROOT / "viewer").rglob("*.py")
    assert [(file.name, line) for file in files for line in calls_on_import(ast.parse(file.read_bytes()))] == []


@pytest.mark.parametrize("command", ["summary", "check", "advise"])
def test_the_terminal_is_english_unless_asked_and_json_always(cli, monkeypatch, command):
    for variable in ("LANG", "LANGUAGE", "LC_ALL"):
        monkeypatch.setenv(variable, "zh_CN.UTF-8")
    assert not HAN.search("".join(cli(command, "--demo")[1:]))
    assert all(map(HAN.search, cli(command, "--demo", "--language", "zh")[1:]))
    assert json.loads(cli(command, "--demo", "--json", "--language", "zh")[1]) == json.loads(
        cli(command, "--demo", "--json")[1]
    )


@pytest.mark.parametrize("words", [("check", "--csv"), ("export", "tasks", "-o"), ("export", "critical-path", "-o")])
def test_csv_is_english_when_the_terminal_is_not(cli, tmp_path, words):
    cli(*words, tmp_path / "zh.csv", "--demo", "--language", "zh")
    cli(*words, tmp_path / "en.csv", "--demo")
    assert (tmp_path / "zh.csv").read_bytes() == (tmp_path / "en.csv").read_bytes()


def test_the_api_gives_ordinary_strings(tmp_path):
    trace = viewer.load(write_demo(tmp_path / "run"))
    for document in (viewer.summary(trace), viewer.check(trace), viewer.advise(trace), viewer.whatif(trace, host=2)):
        assert json.loads(msgspec.json.encode(document)).keys() == document.keys()  # msgspec refuses a str's subclass


def test_a_word_with_two_meanings_has_two_translations():
    bound = pickle.loads(pickle.dumps(Term("Memory", "as a bound")))
    assert _(bound) == "Memory"
    with speaking("zh"):
        assert (_(bound), _("Memory")) == ("访存", "内存")


def test_chinese_has_spaces_only_beside_latin():
    with speaking("zh"):
        assert _(listed([Message("Computing"), Message("Idle")])) == "计算和空闲"
        assert _(listed(["Add", "我的 算子"])) == "Add 和我的 算子"
    assert str(sentence("等待 {one} 和 {other} 结束", one=bold("通信"), other="Add")) == "等待通信和 Add 结束"
    assert str(join(bold("甲。"), "Two.", "Three.", separator=" ")) == in_a_row("甲。", "", "Two.", "Three.")
    assert in_a_row("甲。", "Two.", "Three.") == "甲。Two. Three."
