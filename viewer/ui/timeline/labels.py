"""The names inside slices.

A frame can hold thousands, and Qt takes some 25 us to fit and draw each. So a name is drawn once, into an atlas,
and a track's labels are then one gather of pixel columns.
"""

from functools import lru_cache

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QFontMetricsF, QImage, QPainter

from viewer.core.analysis.timeline.names import short_forms
from viewer.core.model.arrays import Ints, ranges
from viewer.core.model.columns import Text
from viewer.ui.preferences.fills import INK_ON_DARK_FILL, INK_ON_FILL
from viewer.ui.preferences.theme import canvas_font, translucent

DIM = 2
"""A label's ink, after 0 for that on a light fill and 1 for that on a dark one."""

_ATLAS_COLUMNS, _WIDEST_PX = 1 << 20, 900
_INSET_PX, _FADE_PX = 3, 9
_LEAST_CUT_PX = 44
"""Less of a name than this tells nothing, and is left out."""
_LEVELS = 64
"""Of coverage, where not all ink is black. The byte's two top bits say which ink it is."""


class LabelAtlas:
    def __init__(self, height_px: int, pixel_ratio: float) -> None:
        self._ratio, self._font = pixel_ratio, canvas_font()
        self._metrics = QFontMetricsF(self._font)
        self._baseline = round((height_px + self._metrics.ascent() - self._metrics.descent()) / 2)
        self._height = round(height_px * pixel_ratio)
        self._coverage = np.zeros((_ATLAS_COLUMNS, self._height), np.uint8)
        """Column after column, so that each is copied in one piece."""
        self._places: dict[str, list[tuple[int, int]]] = {}
        self._used = 1  # column 0 stays blank

    def strips(self, names: Text, lefts: Ints, widths: Ints, inks: Ints, width: int, dim_ink: str) -> QImage:
        """One below another, a strip for each `width` device pixels that `lefts` run through.

        Each name takes its longest form that fits. If none does, the shortest fades out.
        """
        if self._used > _ATLAS_COLUMNS // 2:
            self._places, self._used = {}, 1
        places = np.array([self._places.get(name) or self._add(name) for name in names.values])
        inset, fade = round(_INSET_PX * self._ratio), round(_FADE_PX * self._ratio)
        room, forms = widths - inset - 2, places[names.ids]
        too_long = (forms[:, :-1, 1] > room[:, None]).sum(axis=1)
        start, length = forms[np.arange(len(forms)), too_long].T
        is_cut = (length > room) & (room >= _LEAST_CUT_PX * self._ratio)
        shown = np.where(is_cut, room, length * (length <= room))
        pixels = ranges(lefts + inset, shown)
        columns = np.zeros((lefts[-1] // width + 1) * width, np.int64)
        columns[pixels] = pixels + np.repeat(start - lefts - inset, shown)
        coverage = self._coverage.take(columns, axis=0)

        fading = (lefts + inset + shown)[is_cut][:, None] + np.arange(-fade, 0)
        strength = np.arange(fade, 0, -1, dtype=np.uint16).repeat(self._height).reshape(fade, -1)
        coverage[fading] = coverage.take(fading, axis=0) * strength // (fade + 1)
        is_all_black = not inks.any()  # then Qt takes the coverage for ink, which it blends four times as fast
        lines = np.ascontiguousarray(coverage.reshape(-1, width, self._height).swapaxes(1, 2))
        if not is_all_black:
            ink_of_column = np.zeros(len(columns), np.uint8)
            ink_of_column[pixels] = np.repeat(inks * _LEVELS, shown)
            lines >>= 2
            lines |= ink_of_column.reshape(-1, 1, width)
        kind = QImage.Format.Format_Alpha8 if is_all_black else QImage.Format.Format_Indexed8
        image = QImage(lines.data, width, len(lines) * self._height, width, kind)
        if not is_all_black:
            image.setColorTable(_colour_table(dim_ink))
        return image

    def _add(self, name: str) -> list[tuple[int, int]]:
        forms = short_forms(name)
        drawn = {form: self._draw(form) for form in dict.fromkeys(forms)}
        self._places[name] = [drawn[form] for form in forms]
        return self._places[name]

    def _draw(self, name: str) -> tuple[int, int]:
        """Its first column and its width."""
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


@lru_cache(maxsize=4)
def atlas_for(height_px: int, pixel_ratio: float) -> LabelAtlas:
    return LabelAtlas(height_px, pixel_ratio)


@lru_cache(maxsize=2)
def _colour_table(dim_ink: str) -> list[int]:
    return [
        translucent(ink, level * 255 // (_LEVELS - 1)).rgba()
        for ink in (INK_ON_FILL, INK_ON_DARK_FILL, dim_ink)
        for level in range(_LEVELS)
    ]
