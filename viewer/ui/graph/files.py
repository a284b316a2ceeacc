"""Saves the graph as a picture or as DOT."""

from collections.abc import Hashable
from pathlib import Path

from PySide6.QtCore import QBuffer, QRect
from PySide6.QtGui import QColor, QImage, QPaintDevice, QPainter
from PySide6.QtSvg import QSvgGenerator

from viewer.core.export.dot import dot_text
from viewer.core.export.writer import Inputs, write_bytes
from viewer.ui.graph.drawing import Picture, paint_picture
from viewer.ui.preferences.theme import theme
from viewer.ui.widgets.saving import png_bytes

FORMATS = {".png": "PNG", ".svg": "SVG", ".dot": "Graphviz DOT"}
_LONGEST_SIDE_PX = 16_000


def write_picture(picture: Picture, selected: Hashable, path: Path, inputs: Inputs) -> None:
    """The whole diagram, in the format that the suffix names."""
    size = picture.bounds.size().toSize()
    if path.suffix.lower() in (".dot", ".gv"):
        data = dot_text(picture.diagram).encode()
    elif path.suffix.lower() == ".svg":
        buffer, generator = QBuffer(), QSvgGenerator()
        generator.setOutputDevice(buffer)
        generator.setSize(size)
        generator.setViewBox(QRect(0, 0, size.width(), size.height()))
        _paint(generator, picture, selected, 1)
        data = bytes(buffer.data().data())
    else:
        data = png_bytes(image_of(picture, selected))
    write_bytes(path, data, inputs)


def image_of(picture: Picture, selected: Hashable) -> QImage:
    size = picture.bounds.size().toSize()
    scale = min(2, _LONGEST_SIDE_PX / max(size.width(), size.height()))
    image = QImage(size * scale, QImage.Format.Format_RGB32)
    _paint(image, picture, selected, scale)
    return image


def _paint(device: QPaintDevice, picture: Picture, selected: Hashable, scale: float) -> None:
    with QPainter(device) as painter:
        painter.scale(scale, scale)
        painter.translate(-picture.bounds.topLeft())
        painter.fillRect(picture.bounds.adjusted(0, 0, 1, 1), QColor(theme().base))
        paint_picture(painter, picture, selected, picture.bounds)
