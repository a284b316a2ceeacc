import re

import pytest
from rich.cells import cell_len

from viewer.cli.arguments import COMMANDS

HAN = re.compile("[\u4e00-\u9fff]")
ENGLISH_PROSE = re.compile(r"\b(usage|options|arguments?|the|of|to|and|show|print)\b(?![-\w])(?<!-to)")


@pytest.fixture(autouse=True)
def plain_terminal(monkeypatch):
    for variable in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("COLUMNS", "80")


@pytest.mark.parametrize("words", [[], *([command] for command in COMMANDS)], ids=str)
def test_every_help_is_in_chinese_when_asked(cli, words):
    status, text, _errors = cli(*words, "--help", "--language", "zh")
    assert (status, text[:3], ENGLISH_PROSE.findall(text)) == (0, "用法\uff1a", [])
    assert not HAN.search(cli(*words, "--help")[1])


def test_chinese_help_fits_the_terminal(cli):
    assert max(map(cell_len, cli("compare", "--language=zh", "-h")[1].partition("位置参数")[2].splitlines()[:-1])) <= 80


def test_help_follows_the_locale_unless_a_language_is_given(cli, monkeypatch):
    monkeypatch.setenv("LANG", "zh_CN.UTF-8")
    assert HAN.search(cli("check", "--help")[1])
    assert not HAN.search(cli("check", "--help", "--language", "en")[1])
    monkeypatch.setenv("LC_ALL", "C")
    assert not HAN.search(cli("check", "--help")[1])


@pytest.mark.parametrize(
    "words",
    [
        ["check"],
        ["check", "--demo", "--nothing"],
        ["check", "--demo", "--tolerance-ns", "soon"],
        ["check", "--demo", "--csv"],
        ["check", "--demo", "--strict=yes"],
        ["report", "--demo"],
        ["screenshot", "--demo", "-o", "x.png", "--theme", "pink"],
        ["cluster", "--demo", "--workers", "1", "--scheduler", "x"],
    ],
    ids=" ".join,
)
def test_complaints_are_in_chinese_too(cli, words):
    status, _text, complaint = cli(*words, "--language", "zh")
    assert (status, bool(HAN.search(complaint.partition("参见")[0])), ENGLISH_PROSE.findall(complaint)) == (2, True, [])


def test_a_program_that_asks_for_json_gets_its_complaint_in_english(cli):
    assert cli("check", "--json", "--language", "zh")[2].startswith("npuscope check: a PATH is required")
