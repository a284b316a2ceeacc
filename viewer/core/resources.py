"""Finds the icon, the device figures, the style sheet, the report's template and the translations."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]


def resource(name: str) -> Path:
    """A wheel has `resources/` inside the package. A checkout, which an editable install points at, has it beside."""
    in_wheel = _PACKAGE / "resources"
    return (in_wheel if in_wheel.is_dir() else _PACKAGE.parent / "resources") / name
