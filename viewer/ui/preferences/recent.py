"""A recent capture, with as much of its headline as the start screen shows."""

import json
from pathlib import Path
from typing import NamedTuple

import msgspec

from viewer.core.pages.page import Headline
from viewer.core.pages.text import Hue

_Stored = tuple[str, str, list[tuple[str, float]]]


class RecentCapture(NamedTuple):
    path: Path
    figure: str = ""
    why: str = ""
    shares: tuple[tuple[Hue, float], ...] = ()


def stored_headline(headline: Headline) -> str:
    shares = [(share.hue.name, share.fraction) for share in headline.shares]
    return json.dumps([headline.figure, str(headline.why) or headline.caption, shares])


def recent_capture(path: Path, stored: str) -> RecentCapture:
    try:
        figure, why, shares = msgspec.json.decode(stored, type=_Stored)
        return RecentCapture(path, figure, why, tuple((Hue[name], fraction) for name, fraction in shares))
    except (msgspec.DecodeError, KeyError):  # it comes back when the capture is next opened
        return RecentCapture(path)
