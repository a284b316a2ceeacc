"""The compiler's own performance hints. They follow the advice, as no saving was worked out for them."""

import re
from collections.abc import Sequence
from pathlib import PureWindowsPath

from viewer.core.messages import _, ngettext
from viewer.core.model.compiler_hints import CompilerHint, CompilerHints
from viewer.core.model.part import Part
from viewer.core.pages.page import Card
from viewer.core.pages.text import RichText, faint, join, link
from viewer.core.workspace.source_files import SourceLine

_MOST_KINDS, _MOST_PLACES = 20, 40
_CLAUSE_END = re.compile(r"[;.] ")


def hints_of(part: Part) -> Sequence[CompilerHint]:
    table = part.tables.get(CompilerHints)
    return table.hints if table else ()


def hint_cards(part: Part) -> list[Card]:
    """One for each kind of hint. Its detail has the other places."""
    by_kind: dict[tuple[str, str], list[CompilerHint]] = {}
    for hint in hints_of(part):
        by_kind.setdefault((hint.code, hint.name), []).append(hint)
    return [_card(hints) for hints in list(by_kind.values())[:_MOST_KINDS]]


def _card(hints: Sequence[CompilerHint]) -> Card:
    first, count, ending = hints[0], len(hints), _shared_ending([hint.text for hint in hints])
    label = ngettext(
        "The compiler's hint {code}, at {count:,} place. Its saving is not known.",
        "The compiler's hint {code}, at {count:,} places. Its saving is not known.",
        count,
    )
    others = [_at_its_place(hint, hint.text.removesuffix(ending)) for hint in hints[1:_MOST_PLACES]]
    if count > _MOST_PLACES:
        others.append(faint(_("and {count:,} more").format(count=count - _MOST_PLACES)))
    return Card(
        title=first.name,
        gain=faint(label.format(code=first.code, count=count)),
        cause=_at_its_place(first, first.text),
        detail=join(*others, separator="\n"),
    )


def _shared_ending(texts: Sequence[str]) -> str:
    """The recommendation that hints of one kind all end in, which need be read only once."""
    endings = (texts[0][end.start() :] for end in _CLAUSE_END.finditer(texts[0]))
    return next((ending for ending in endings if all(text.endswith(ending) for text in texts)), "")


def _at_its_place(hint: CompilerHint, text: str) -> RichText:
    line, name = SourceLine.of(hint.source), PureWindowsPath(hint.source).name  # it splits at either slash
    repeats = faint(f"×{hint.occurrences:,}") if hint.occurrences > 1 else None
    return join(*filter(None, [link(name, line) if line else name, text, repeats]), separator=" ")
