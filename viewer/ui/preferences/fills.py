"""The colours of data, which are the same in either theme."""

import math

from PySide6.QtGui import QColor

FILLS = ("#77AADD", "#44BB99", "#EEDD88", "#99DDFF", "#FFAABB", "#BBCC33", "#EE8866", "#BBAAEE", "#AAAA00")
"""For slices, nodes and bars, in either theme. Text on them is INK_ON_FILL."""
HOST_FILLS = ("#D9CFF0", "#F5D5DC", "#DDE6B8", "#F3DCC4", "#CDE6E0", "#E6D9CB", "#E9D3EC")
"""Paler, so that what the host does never looks like work on the device."""
AMOUNT_FILL = "#9E8FD0"
"""For bars and points that mean no bound."""
NEUTRAL_FILL = "#B4BAC2"
BACKGROUND_FILL = "#DDE1E6"
"""For slices that are no task."""
BOUND_FILLS = ("#77AADD", "#EE8866", "#44BB99", "#EEDD88", NEUTRAL_FILL)
ACCESS_FILLS = FILLS[0], FILLS[2]
"""For the two regions of a conflict."""
RAMP_FILLS = ("#FFF7BC", "#FEE391", "#FEC44F", "#FB9A29", "#EC7014")
INK_ON_FILL = "#000000"
"""The timeline's labels count on its being black."""
WAITING_FILLS = ("#FDB022", "#F58A0B", "#FED780")
"""Amber is only for waiting. Causes that stand side by side take these in turn."""
BUSY_FILL = "#4A78CF"


def ramp_colour(fraction: float) -> QColor:
    """A colour on the ramp, from the palest of RAMP_FILLS at 0 to the strongest at 1."""
    place = min(max(fraction, 0), 1) * (len(RAMP_FILLS) - 1)
    low, high = QColor(RAMP_FILLS[math.floor(place)]), QColor(RAMP_FILLS[math.ceil(place)])
    channels = ((low.red(), high.red()), (low.green(), high.green()), (low.blue(), high.blue()))
    red, green, blue = (round(one + (other - one) * (place % 1)) for one, other in channels)
    return QColor(red, green, blue)
