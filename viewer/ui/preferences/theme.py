"""Colours. The hues are Paul Tol's, which stay apart for colour-blind eyes."""

import math
from dataclasses import dataclass

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication

from viewer.core.checks.findings import Category
from viewer.core.pages.evidence import BOUND_HUES, CATEGORY_HUES
from viewer.core.pages.html import Palette
from viewer.core.pages.text import Hue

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
MODES = ("system", "light", "dark")


@dataclass(frozen=True)
class Theme:
    window: str
    base: str
    stripe: str
    line: str
    ink: str
    faint: str
    accent: str
    good: str
    categories: tuple[str, str, str]

    def of_category(self, category: Category) -> str:
        return self.categories[list(Category).index(category)]

    @property
    def palette(self) -> Palette:
        return {
            Hue.FAINT: self.faint,
            Hue.LINK: self.accent,
            Hue.GOOD: self.good,
            Hue.BAD: self.of_category(Category.OVERLAP),
            Hue.DOUBTFUL: self.of_category(Category.MISSING),
            **{hue: self.of_category(category) for category, hue in CATEGORY_HUES.items()},
            Hue.EMPTY: self.window,
            Hue.AMOUNT: AMOUNT_FILL,
            Hue.BUSY: FILLS[1],
            Hue.WAITING: FILLS[6],
            **{hue: BOUND_FILLS[bound] for bound, hue in BOUND_HUES.items()},
            Hue.FIRST_ACCESS: ACCESS_FILLS[0],
            Hue.SECOND_ACCESS: ACCESS_FILLS[1],
        }


LIGHT = Theme("#F1F3F5", "#FFFFFF", "#F6F8FA", "#D5DAE0", "#1B1F24", "#5C6670", "#0B63C5", "#117733",
              ("#CC2211", "#C96A00", "#8833BB"))  # fmt: skip
DARK = Theme("#262B31", "#1A1E23", "#20252B", "#3C444D", "#E4E8EC", "#9BA5AF", "#6CB2FF", "#55CC88",
             ("#FF5544", "#FFA726", "#CC88FF"))  # fmt: skip


_applied = LIGHT


def theme() -> Theme:
    return _applied


def translucent(colour: str, alpha: int) -> QColor:
    result = QColor(colour)
    result.setAlpha(alpha)
    return result


def ramp_colour(fraction: float) -> QColor:
    """A colour on the ramp, from the palest of RAMP_FILLS at 0 to the strongest at 1."""
    place = min(max(fraction, 0), 1) * (len(RAMP_FILLS) - 1)
    low, high = QColor(RAMP_FILLS[math.floor(place)]), QColor(RAMP_FILLS[math.ceil(place)])
    channels = ((low.red(), high.red()), (low.green(), high.green()), (low.blue(), high.blue()))
    red, green, blue = (round(one + (other - one) * (place % 1)) for one, other in channels)
    return QColor(red, green, blue)


def canvas_font(pixels: int = 11, bold: bool = False) -> QFont:
    """Canvases size their rows and nodes in pixels, so their text is sized so too."""
    font = QGuiApplication.font()
    font.setPixelSize(pixels)
    font.setBold(bold)
    return font


def apply_theme(mode: str) -> None:
    global _applied
    system_is_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    _applied = chosen = DARK if mode == "dark" or (mode == "system" and system_is_dark) else LIGHT
    role = QPalette.ColorRole
    palette = QPalette(QColor(chosen.window), QColor(chosen.window))
    roles = {
        chosen.base: (role.Base, role.ToolTipBase, role.HighlightedText),
        chosen.stripe: (role.AlternateBase,),
        chosen.ink: (role.Text, role.WindowText, role.ButtonText, role.ToolTipText),
        chosen.faint: (role.PlaceholderText,),
        chosen.accent: (role.Highlight, role.Link, role.Accent),
    }
    for colour, its_roles in roles.items():
        for its_role in its_roles:
            palette.setColor(its_role, QColor(colour))
    for its_role in (role.Text, role.WindowText, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, its_role, translucent(chosen.ink, 90))
    QApplication.setPalette(palette)
    # Fusion outlines a menu and its check boxes in a darker shade of Window, which a dark theme cannot show.
    # It fills the menu with Base, so Window is free to be lighter there.
    if chosen is DARK:
        palette.setColor(role.Window, QColor(chosen.faint))
    QApplication.setPalette(palette, "QMenu")  # type: ignore[arg-type]  # the stubs ask for bytes, which Qt refuses
