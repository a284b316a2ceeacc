"""The choice of the device whose peaks a run is held against."""

from dataclasses import replace

from viewer.core.analysis.efficiency.devices import Device, known_devices
from viewer.core.analysis.prose import translated
from viewer.core.messages import _
from viewer.ui.metrics.buttons import ChoiceButton
from viewer.ui.state.view_state import ViewState


class DevicePicker(ChoiceButton[Device | None]):
    def __init__(self, state: ViewState) -> None:
        super().__init__("ph.cpu", _("The device. Its peaks are TensorCast's planning figures, not measurements"))
        self._state = state
        self.chosen.connect(self._choose)
        state.part_changed.connect(self._follow)
        state.hints_changed.connect(self._follow)

    def _follow(self) -> None:
        guess, chosen = self._state.current.analyses.device_guess, self._state.hints.device
        usual = _("{device} (inferred)") if guess.clues else _("{device} (assumed)")
        first = usual.format(device=guess.device.name) if guess.fitting else _("An unknown device")
        devices = [None, *known_devices(), *([chosen] if chosen and chosen not in known_devices() else [])]
        self.offer(
            ((device, translated(device.name) if device else first) for device in devices), devices.index(chosen)
        )

    def _choose(self) -> None:
        self._state.set_hints(replace(self._state.hints, device=self.value))
