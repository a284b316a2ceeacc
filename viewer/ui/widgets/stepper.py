"""A position in a list, with buttons to go back and on."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from viewer.ui.widgets.controls import IconButton, faint_label, row


class Stepper(QWidget):
    stepped = Signal(int)  # -1 or 1

    def __init__(self, back_tip: str, on_tip: str) -> None:
        super().__init__()
        self.label = faint_label(wrap=True)
        self.back, self.on = IconButton("ph.caret-left", back_tip), IconButton("ph.caret-right", on_tip)
        self.back.clicked.connect(partial(self.stepped.emit, -1))
        self.on.clicked.connect(partial(self.stepped.emit, 1))
        self.setLayout(row(self.label, self.back, self.on, grow=self.label, margin=0))
