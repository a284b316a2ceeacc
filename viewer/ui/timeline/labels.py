"""The names inside slices.

A frame can hold thousands, and Qt takes some 25 us to fit and draw each. So a name is drawn once, into an atlas,
and a track's labels are then one gather of pixel columns.
"""

from functools import lru_cache

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QFontMetricsF, QImage, QPainter

from viewer.core import units
from viewer.core.model.arrays import Flags, Ints, ranges
from viewer.core.model.columns import Text
from viewer.ui.preferences.fills import INK_ON_FILL
from viewer.ui.preferences.theme import canvas_font, translucent

_ATLAS_COLUMNS, _WIDEST_PX, _LONGEST_NAME = 1 << 20, 900, 300
_INSET_PX, _FADE_PX = 3, 9
_LEVELS = 128
"""Of coverage, where some slices are dimmed. The byte's top bit says that the slice is dimmed."""


class LabelAtlas:
    def __init__(self, height_px: int, pixel_ratio: float) -> None:
        self._ratio, self._font = pixel_ratio, canvas_font()
        self._metrics = QFontMetricsF(self._font)
        self._baseline = round((height_px + self._metrics.ascent() - self._metrics.descent()) / 2)
        self._height = round(height_px * pixel_ratio)
        self._coverage = np.zeros((_ATLAS_COLUMNS, self._height), np.uint8)
        """Column after column, so that each is copied in one piece."""
        self._places: dict[str, tuple[int, int, int, int]] = {}
        self._used = 1  # column 0 stays blank

    def strips(self, names: Text, lefts: Ints, widths: Ints, is_lit: Flags, width: int, dim_ink: str) -> QImage:
        """One below another, a strip for each `width` device pixels that `lefts` run through. A long name fades out."""
        if self._used > _ATLAS_COLUMNS // 2:
            self._places, self._used = {}, 1
        places = np.array([self._places.get(name) or self._add(name) for name in names.values])
        whole_start, whole, bare_start, bare = places[names.ids].T
        inset, fade = round(_INSET_PX * self._ratio), round(_FADE_PX * self._ratio)
        room = widths - inset - 2
        shown = np.where(whole <= room, whole, np.minimum(bare, room))
        pixels = ranges(lefts + inset, shown)
        columns = np.zeros((lefts[-1] // width + 1) * width, np.int64)
        columns[pixels] = pixels + np.repeat(np.where(whole <= room, whole_start, bare_start) - lefts - inset, shown)
        coverage = self._coverage.take(columns, axis=0)

        fading = (lefts + inset + shown)[bare > room][:, None] + np.arange(-fade, 0)
        strength = np.arange(fade, 0, -1, dtype=np.uint16).repeat(self._height).reshape(fade, -1)
        coverage[fading] = coverage.take(fading, axis=0) * strength // (fade + 1)
        is_all_lit = is_lit.all()  # then Qt takes the coverage for black ink, which it blends four times as fast
        if not is_all_lit:
            coverage >>= 1
            coverage[ranges(lefts[~is_lit], widths[~is_lit])] |= _LEVELS
        lines = np.ascontiguousarray(coverage.reshape(-1, width, self._height).swapaxes(1, 2))
        kind = QImage.Format.Format_Alpha8 if is_all_lit else QImage.Format.Format_Indexed8
        image = QImage(lines.data, width, len(lines) * self._height, width, kind)
        if not is_all_lit:
            image.setColorTable(_colour_table(dim_ink))
        return image

    def _add(self, name: str) -> tuple[int, int, int, int]:
        whole, bare_name = self._draw(name), units.bare_name(name)
        self._places[name] = *whole, *(whole if bare_name == name else self._draw(bare_name))
        return self._places[name]

    def _draw(self, name: str) -> tuple[int, int]:
        """Its first column and its width."""
        name = name[:_LONGEST_NAME]
        width = int(min(self._metrics.horizontalAdvance(name) + 1, _WIDEST_PX) * self._ratio)
        width = min(width, _ATLAS_COLUMNS - self._used)
        if width:
            image = QImage(width, self._height, QImage.Format.Format_Alpha8)
            image.setDevicePixelRatio(self._ratio)
            image.fill(Qt.GlobalColor.transparent)
            with QPainter(image) as painter:
                painter.setFont(self._font)
                painter.drawText(QPointF(0, self._baseline), name)
            alpha = np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), -1)[:, :width]
            self._coverage[self._used : self._used + width] = alpha.T
        self._used += width
        return self._used - width, width


@lru_cache(maxsize=2)
def atlas_for(height_px: int, pixel_ratio: float) -> LabelAtlas:
    return LabelAtlas(height_px, pixel_ratio)


@lru_cache(maxsize=2)
def _colour_table(dim_ink: str) -> list[int]:
    return [
        translucent(ink, level * 255 // (_LEVELS - 1)).rgba()
        for ink in (INK_ON_FILL, dim_ink)
        for level in range(_LEVELS)
    ]
