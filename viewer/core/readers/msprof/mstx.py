"""The ranges that a program marks with mstx."""

from dataclasses import replace

import numpy as np

from viewer.core.model.arrays import Flags, mask_of
from viewer.core.model.columns import Text
from viewer.core.model.timeline import Links, Slices
from viewer.core.readers.chrome.timeline import ChromeTimeline

MSTX = "MSTX"
_MODULES = "Module"
"""The domain whose messages are the names of modules."""


def range_names(message: Text, domain: Text) -> Text:
    return _as_modules(message, domain.equals(_MODULES))


def with_module_ranges(timeline: ChromeTimeline, links: Links) -> Slices:
    """The timeline's slices. A range's copy on the device has no domain, but an arrow from the host's."""
    slices = timeline.slices
    if "domain" not in timeline.picked:
        return slices
    is_module = timeline.picked_text("domain", np.arange(len(slices))).equals(_MODULES)
    is_copy = is_module[links.source] & (slices.name.ids[links.source] == slices.name.ids[links.target])
    return replace(slices, name=_as_modules(slices.name, is_module | mask_of(links.target[is_copy], len(slices))))


def _as_modules(name: Text, is_module: Flags) -> Text:
    """They are named as PyTorch names a module's call, so that everything that knows those knows these."""
    return name.with_rows(is_module, name.take(is_module).compact().map("nn.Module: {}".format))
