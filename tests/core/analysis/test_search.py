import pytest

from tests.builders import chrome, span
from viewer.core.analysis.lookup.search import search
from viewer.core.errors import NpuscopeError

NAMES = ["aten::" + "very_long_name_" * 8, "LayerNormGrad", "Über(1+1)", "矩阵乘"]


@pytest.fixture
def found(tmp_path):
    part = chrome(tmp_path, *(span(name, 10 * n, 5) for n, name in enumerate(NAMES))).part()
    return lambda text, as_regex: [part.slices.name[row] for row in search(part, text, as_regex).slices]


def test_a_pattern_that_would_backtrack_for_ever_finds_its_match(found):
    assert found(r"(\w+_?)+Grad", True) == ["LayerNormGrad"]


@pytest.mark.parametrize(("text", "as_regex"), [("üBER(1+", False), (r"^üBER\(1\+", True)])
def test_case_is_ignored_beyond_ascii(found, text, as_regex):
    assert found(text, as_regex) == ["Über(1+1)"]


def test_plain_text_is_no_pattern(found):
    assert (found(".", False), found("^矩.乘$", True)) == ([], ["矩阵乘"])


@pytest.mark.parametrize("pattern", ["(a", "a)|(b", "(?=a)"])
def test_a_bad_pattern_says_so(found, pattern):
    with pytest.raises(NpuscopeError, match="regular expression"):
        found(pattern, True)
