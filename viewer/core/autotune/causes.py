"""Says why a command failed. PyPTO prints only that a pass failed, and leaves the reason in its own log."""

import os
import re
import signal
import textwrap
from pathlib import Path

from viewer.core.autotune.running import CommandExit
from viewer.core.errors import as_message
from viewer.core.messages import Message

_MOST_BYTES, _MOST_CHARACTERS = 1 << 18, 300
_LOGGED_ERROR = re.compile(r"^\[ERROR\] *(?:\w+\([^)]*\):\S*(?: [\d:.]+)?)? *(?:\[[^]]*\]:? ?)*(\S.*)", re.MULTILINE)
"""Without the process, the time and the module that come first."""
_EXCEPTION = re.compile(r"^(?:\w+\.)*(\w*(?:Error|Exception)\b.*)((?:\n(?!lib\w).+){0,3})", re.MULTILINE)
"""Its first line, and the next few unless they are a native stack."""
_CLUTTER = re.compile(r"(?i:err(or)? ?code): ?\w+!?|(, Dump tensor: .*)?, func \w+, file \S+, line \d+.*")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_TRACEBACK = "Traceback (most recent call last):\n"
_PYPTOS_ERROR, _SAYS_NOTHING = "RenderedParserError: ", "Run pass failed"
_HARMLESS = ("cmd error:", "ModuleNotFoundError: No module named 'matplotlib'")
"""What PyPTO logs and prints where it only cannot draw its own pictures."""


def cause_of_failure(ended: CommandExit, output: Path, logs: Path) -> str:
    if ended.error:
        return Message("it cannot be started ({error})", error=as_message(ended.error))
    printed = _COLOUR.sub("", _text_of(output, from_end=True))
    raised = _exception_in(printed)
    texts = [*(_text_of(file) for file in sorted(logs.rglob("*")) if file.is_file()), printed]
    errors = (error for text in texts for error in _LOGGED_ERROR.findall(text))
    logged = next((_tidy(error) for error in errors if not error.startswith(_HARMLESS)), "")
    if ended.status is None or ended.status < 0:
        name = signal.strsignal(-ended.status) if ended.status else None
        killed = Message("it was killed by signal {number} ({name})", number=-(ended.status or 0), name=name)
        return logged or (killed if name else Message("it was killed"))
    if raised and logged and _SAYS_NOTHING not in raised and logged not in raised:
        return Message("{cause}; {other_causes}", cause=raised, other_causes=logged)
    if logged or raised:
        return logged or raised
    exited = Message("it exited with status {status}", status=ended.status)
    last_line = _tidy(printed.strip().rpartition("\n")[2])
    return Message("{place}: {what}", place=exited, what=last_line) if last_line else exited


def _exception_in(printed: str) -> str:
    """The last that Python printed. Only PyPTO's are known to take several lines."""
    match = _EXCEPTION.search(printed.rpartition(_TRACEBACK)[2])
    if match is None or match[1].startswith(_HARMLESS):
        return ""
    first, more = match.groups()
    return _tidy(first.removeprefix(_PYPTOS_ERROR) + more if first.startswith(_PYPTOS_ERROR) else first)


def _tidy(text: str) -> str:
    text = _CLUTTER.sub("", text[: 10 * _MOST_CHARACTERS])
    return textwrap.shorten(text, _MOST_CHARACTERS, placeholder=" ...").rstrip("!")


def _text_of(file: Path, *, from_end: bool = False) -> str:
    with file.open("rb") as stream:
        if from_end:
            stream.seek(max(0, stream.seek(0, os.SEEK_END) - _MOST_BYTES))
        return stream.read(_MOST_BYTES).decode(errors="replace")
