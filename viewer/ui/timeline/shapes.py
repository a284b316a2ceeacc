"""What the timeline's painters share."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter

from viewer.core.model.arrays import Flags, Ints
from viewer.ui.preferences.theme import theme


@contextmanager
def solid(painter: QPainter, fill: QColor) -> Iterator[None]:
    """Draw smooth shapes of one colour, with no outline."""
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(fill)
    yield
    painter.restore()


def dimmed_unless(is_lit: Flags, fills: Ints) -> Ints:
    if is_lit.all():
        return fills
    dimmed = (fills >> 2 & 0x3F3F3F) + 3 * (QColor(theme().base).rgb() >> 2 & 0x3F3F3F) | 0xFF000000
    return np.where(is_lit, fills, dimmed)
