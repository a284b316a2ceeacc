"""The choice of the device whose peaks a run is held against."""

from dataclasses import replace

from PySide6.QtWidgets import QComboBox

from viewer.core.analysis.efficiency.devices import Device, known_devices
from viewer.core.analysis.prose import translated
from viewer.core.messages import _
from viewer.ui.state.view_state import ViewState


class DevicePicker(QComboBox):
    def __init__(self, state: ViewState) -> None:
        super().__init__(minimumContentsLength=26)
        self._state = state
        self._devices: list[Device | None] = []
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumWidth(150)  # or the roofline's controls, even unseen, keep the window wider than a small screen
        self.setAccessibleName(_("Device"))
        self.setToolTip(_("The peaks are TensorCast's planning figures, not measurements"))
        self.view().setMinimumWidth(320)
        self.activated.connect(self._choose)
        state.part_changed.connect(self._follow)
        state.hints_changed.connect(self._follow)

    def _follow(self) -> None:
        guess, chosen = self._state.current.analyses.device_guess, self._state.hints.device
        usual = _("{device} (inferred)") if guess.clues else _("{device} (assumed)")
        first = usual.format(device=guess.device.name) if guess.fitting else _("An unknown device")
        self._devices = [None, *known_devices(), *([chosen] if chosen and chosen not in known_devices() else [])]
        self.clear()
        self.addItems([translated(device.name) if device else first for device in self._devices])
        self.setCurrentIndex(self._devices.index(chosen))

    def _choose(self, place: int) -> None:
        self._state.set_hints(replace(self._state.hints, device=self._devices[place]))
