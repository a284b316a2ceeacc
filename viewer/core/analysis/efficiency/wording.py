"""Says which device's peaks were taken, and why."""

from viewer.core import units
from viewer.core.analysis.efficiency.rates import Efficiency
from viewer.core.analysis.prose import sentences
from viewer.core.messages import Message


def device_sentence(efficiency: Efficiency) -> str:
    guess, device = efficiency.guess, efficiency.device.name
    if guess is None:
        return Message("The peaks are those of {device}, as you chose.", device=device)
    if not guess.clues:
        return Message("The trace does not name its device, so the peaks of {device} are assumed.", device=device)
    clues = units.listed(guess.clues)
    if not guess.fitting:
        return Message("No known device has {clues}, so there are no peaks. Choose one to have them.", clues=clues)
    others = [other.name for other in guess.fitting[1:]]
    return sentences(
        Message("The peaks are those of {device}, inferred from {clues}.", device=device, clues=clues),
        Message("These fit too: {devices}.", devices="; ".join(others)) if others else "",
    )
