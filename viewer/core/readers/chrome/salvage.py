"""Finds the sound events in damaged text, one at a time."""

import re
from dataclasses import dataclass, field

from viewer.core.readers.chrome.parsing import is_event
from viewer.core.readers.json_scan import UnfinishedError, mended, value_end

_SEPARATORS = re.compile(rb"[,\s]*")
AFTER_AN_EVENT = re.compile(rb"\s*([,{\]\0\x1a]|\Z)")
"""Anything else means that a stray brace has closed it early."""
_PHASE_KEY = re.compile(rb'"ph"\s*:')
_OBJECT_IN_A_LIST = re.compile(rb'[^:\[\s]\s*(?=\{\s*")')


@dataclass
class Salvage:
    events: list[bytes] = field(default_factory=list)
    used: int = 0
    """The rest is an unfinished event, the end of the array, or damage with no sound event after it."""
    mended: int = 0
    lost: int = 0
    first_loss: int = 0


def salvage(text: bytes, past_bracket: bool) -> Salvage:
    """The text must start between two events. A `]` between two ends it, except at the start if `past_bracket`."""
    found = Salvage()
    while True:
        start = skip_separators(text, found.used)
        found.mended += text[found.used : start + 1].lstrip().startswith(b"{") and bool(found.events)  # no comma
        found.used = start
        if start == len(text) or (text.startswith(b"]", start) and (start or not past_bracket)):
            return found
        try:
            end = _take_event(text, start, found)
        except UnfinishedError:
            return found
        if end is None:
            resumed = _take_next_event(text, start, found)
            if resumed is None:
                return found
            found.first_loss = found.first_loss if found.lost else start
            found.lost += events_in(text[start : resumed.start])
            end = resumed.stop
        found.used = end


def skip_separators(text: bytes, start: int = 0) -> int:
    match = _SEPARATORS.match(text, start)
    return match.end() if match else start


def events_in(damaged: bytes) -> int:
    """How many the text still shows signs of."""
    return max(1, len(_PHASE_KEY.findall(damaged)))


def _take_event(text: bytes, start: int, found: Salvage, needs_phase: bool = False) -> int | None:
    """Its end, if a sound one begins here."""
    end = value_end(text, start) if text.startswith(b"{", start) else None
    if end is None or not AFTER_AN_EVENT.match(text, end) or (needs_phase and not _PHASE_KEY.search(text, start, end)):
        return None
    event = text[start:end]
    if not is_event(event):
        event = mended(event)
        if not is_event(event):
            return None
        found.mended += 1
    found.events.append(event)
    return end


def _take_next_event(text: bytes, damage: int, found: Salvage) -> slice | None:
    """Only a phase tells an event from an object in the damaged one's args."""
    try:
        whole_end = value_end(text, damage) if text.startswith(b"{", damage) else None
        for match in _OBJECT_IN_A_LIST.finditer(text, whole_end - 1 if whole_end else damage):
            if end := _take_event(text, match.end(), found, needs_phase=True):
                return slice(match.end(), end)
    except UnfinishedError:
        pass
    return None
