"""The light and the dark look of the window."""

from dataclasses import asdict, dataclass
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication

from viewer.core.checks.findings import Category
from viewer.core.pages.evidence import BOUND_HUES, CATEGORY_HUES, PIPE_HUES
from viewer.core.pages.html import Palette
from viewer.core.pages.text import WAITING_HUES, Hue
from viewer.core.resources import resource
from viewer.ui.preferences.fills import (
    ACCESS_FILLS,
    AMOUNT_FILL,
    BOUND_FILLS,
    BUSY_FILL,
    FILLS,
    PIPE_FILLS,
    WAITING_FILLS,
)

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
    doubtful: str
    categories: tuple[str, str, str]
    """Races and missing dependencies are both red, and their signs tell them apart."""

    def of_category(self, category: Category) -> str:
        return self.categories[list(Category).index(category)]

    @property
    def palette(self) -> Palette:
        return {
            Hue.FAINT: self.faint,
            Hue.LINK: self.accent,
            Hue.GOOD: self.good,
            Hue.BAD: self.of_category(Category.OVERLAP),
            Hue.DOUBTFUL: self.doubtful,
            **{hue: self.of_category(category) for category, hue in CATEGORY_HUES.items()},
            Hue.EMPTY: self.window,
            Hue.AMOUNT: AMOUNT_FILL,
            Hue.SLOWER: FILLS[2],
            Hue.BUSY: BUSY_FILL,
            **dict(zip(WAITING_HUES, WAITING_FILLS, strict=True)),
            **{hue: BOUND_FILLS[bound] for bound, hue in BOUND_HUES.items()},
            **{hue: PIPE_FILLS[pipe] for pipe, hue in PIPE_HUES.items()},
            Hue.FIRST_ACCESS: ACCESS_FILLS[0],
            Hue.SECOND_ACCESS: ACCESS_FILLS[1],
        }


LIGHT = Theme("#F2F4F7", "#FFFFFF", "#F7F8FA", "#DDE1E8", "#1B2030", "#5B6478", "#2F62C4", "#0B7A43",
              "#B35400", ("#D0281B", "#D0281B", "#8833BB"))  # fmt: skip
DARK = Theme("#12151B", "#1C2029", "#232833", "#363D4B", "#E4E8EE", "#9BA5B5", "#7FB0FF", "#55CC88",
             "#FFA726", ("#FF6355", "#FF6355", "#CC88FF"))  # fmt: skip


_applied = LIGHT


def theme() -> Theme:
    return _applied


def translucent(colour: str, alpha: int) -> QColor:
    result = QColor(colour)
    result.setAlpha(alpha)
    return result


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


def style_sheet() -> str:
    """For a window, once it is built: under the application's own sheet, building it would take three times as long."""
    return Template(resource("window.qss").read_text("utf-8")).substitute(asdict(_applied))
