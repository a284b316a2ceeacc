"""What a roofline shows, in words."""

import numpy as np

from viewer.core import units
from viewer.core.analysis.roofline import Device, Roofline
from viewer.core.messages import _, ngettext


def roofline_caption(roofline: Roofline, device: Device, dtype: str) -> str:
    shares = roofline.share_of_roof(device, dtype)
    if not len(shares):
        return _(
            "No matmul with known shapes. The PyTorch Profiler records shapes at Level1 or higher; "
            "fractal layouts hide them."
        )
    median = ngettext(
        "{count:,} matmul; it reaches {share} of the roof.",
        "{count:,} matmuls; the median reaches {share} of the roof.",
        len(shares),
    )
    sentences = [median.format(count=len(shares), share=units.percent(float(np.median(shares))))]
    if count := roofline.left_out:
        message = ngettext(
            "{count:,} with unknown shapes is left out.", "{count:,} with unknown shapes are left out.", count
        )
        sentences.append(message.format(count=count))
    if count := int((shares > 1).sum()):
        message = ngettext(
            "{count:,} lies above it: operands were in cache, or this is another device.",
            "{count:,} lie above it: operands were in cache, or this is another device.",
            count,
        )
        sentences.append(message.format(count=count))
    sentences.append(_("The trace does not name its device: pick it above. Peaks are TensorCast's planning figures."))
    return " ".join(sentences)
