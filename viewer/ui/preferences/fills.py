"""The colours of data, which are the same in either theme."""

import math

import numpy as np
from PySide6.QtGui import QColor

from viewer.core.model.arrays import Flags, Ints

FILLS = ("#3C66B7", "#2AA184", "#9670DE", "#50B1E5", "#E17CB5", "#84A63D", "#A07145")
"""For the largest names. Colour-blind eyes tell each from the others, from NEUTRAL_FILL and from waiting's amber."""
HOST_FILLS = ("#D3D8E0", "#DEE2E9", "#C8CED8")
"""Quiet greys, so that what the host does never looks like work on the device."""
AMOUNT_FILL = "#8FAADC"
"""For bars and points that mean no bound."""
NEUTRAL_FILL = "#B8BFCA"
BACKGROUND_FILL = "#DDE1E6"
"""For slices that are no task."""
BOUND_FILLS = (FILLS[4], FILLS[3], FILLS[0], FILLS[1], NEUTRAL_FILL)
PIPE_FILLS = (FILLS[0], FILLS[3], FILLS[5], FILLS[4], FILLS[1], FILLS[6], FILLS[2])
"""By `CorePipe`. Loads are blue, and computing is green."""
ACCESS_FILLS = FILLS[3], FILLS[4]
"""For the two regions of a conflict."""
RAMP_FILLS = ("#CDE9F0", "#98D0E8", "#6BB0E2", "#6A8FDB", "#8A6AD4")
INK_ON_FILL = "#000000"
"""For all but the darkest fills: see `ink_on`. The timeline's labels count on its being black."""
INK_ON_DARK_FILL = "#FFFFFF"
WAITING_FILLS = ("#FDB022", "#F58A0B", "#FED780")
"""Amber is only for waiting. Causes that stand side by side take these in turn."""
BUSY_FILL = "#4A78CF"
STEP_FILL = "#566278"
PHASE_FILLS = (FILLS[0], FILLS[2], FILLS[4], FILLS[1], FILLS[0], FILLS[3], FILLS[2])
"""By `Phase`. Training's and serving's never meet."""


def argb(*fills: str) -> Ints:
    """The fills as 0xAARRGGBB."""
    return np.array([0xFF000000 | int(fill[1:], 16) for fill in fills], np.uint32)


def are_dark(colours: Ints) -> Flags:
    """Which of these 0xAARRGGBB show white text better than black, by their relative luminance."""
    red, green, blue = (((colours >> shift & 0xFF) / 255) ** 2.2 for shift in (16, 8, 0))
    is_dark: Flags = 0.2126 * red + 0.7152 * green + 0.0722 * blue < 0.18
    return is_dark


def ink_on(fill: str | QColor) -> str:
    """The colour for text on a fill."""
    return INK_ON_DARK_FILL if are_dark(np.array([QColor(fill).rgb()]))[0] else INK_ON_FILL


def ramp_colour(fraction: float) -> QColor:
    """A colour on the ramp, from the palest of RAMP_FILLS at 0 to the strongest at 1."""
    place = min(max(fraction, 0), 1) * (len(RAMP_FILLS) - 1)
    low, high = QColor(RAMP_FILLS[math.floor(place)]), QColor(RAMP_FILLS[math.ceil(place)])
    channels = ((low.red(), high.red()), (low.green(), high.green()), (low.blue(), high.blue()))
    red, green, blue = (round(one + (other - one) * (place % 1)) for one, other in channels)
    return QColor(red, green, blue)
