"""Colour means something, and everyone can see what."""

from itertools import combinations

import numpy as np
import pytest
from PySide6.QtGui import QColor

from tests.builders import span, write_json
from viewer.ui.preferences.fills import BOUND_FILLS, FILLS, NEUTRAL_FILL, WAITING_FILLS, ink_on
from viewer.ui.preferences.theme import DARK, LIGHT

# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
EYES = {
    "usual": np.eye(3),
    "protan": [[0.152286, 1.052583, -0.204868], [0.114503, 0.786281, 0.099216], [-0.003882, -0.048116, 1.051998]],
    "deutan": [[0.367322, 0.860646, -0.227968], [0.280085, 0.672501, 0.047413], [-0.011820, 0.042940, 0.968881]],
    "tritan": [[1.255528, -0.076749, -0.178779], [-0.078411, 0.930809, 0.147602], [0.004733, 0.691367, 0.303900]],
}
# Ottosson's Oklab, in which a distance of 0.02 is just noticeable.
TO_CONES = [[0.412221, 0.536333, 0.051446], [0.211903, 0.680700, 0.107397], [0.088302, 0.281719, 0.629979]]
TO_OKLAB = [[0.210454, 0.793618, -0.004072], [1.977998, -2.428592, 0.450594], [0.025904, 0.782772, -0.808676]]


def linear(fill):
    channels = np.array(QColor(fill).getRgbF()[:3])
    return np.where(channels <= 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4)


def contrast(one, other):
    """As WCAG 2 defines it."""
    darker, lighter = sorted(linear(fill) @ [0.2126, 0.7152, 0.0722] + 0.05 for fill in (one, other))
    return lighter / darker


@pytest.mark.parametrize("eye", EYES)
@pytest.mark.parametrize("fills", [(*FILLS, NEUTRAL_FILL), BOUND_FILLS])
def test_colour_blind_eyes_tell_all_fills_apart(eye, fills):
    seen = [TO_OKLAB @ np.cbrt(TO_CONES @ (EYES[eye] @ linear(fill)).clip(0, 1)) for fill in (*fills, WAITING_FILLS[0])]
    assert min(np.linalg.norm(one - other) for one, other in combinations(seen, 2)) > 0.08


@pytest.mark.parametrize("fill", FILLS)
def test_a_fill_shows_in_both_themes_and_bears_text(fill):
    assert min(contrast(fill, LIGHT.base), contrast(fill, DARK.base)) > 2.3
    assert contrast(fill, ink_on(fill)) >= 4.5


def write_names(path, lengths_us):
    return write_json(path, [span(name, 100 * n, us) for n, (name, us) in enumerate(lengths_us.items())])


def fills_of(state, analysed):
    colours = state.colours.of(analysed).of_tasks(np.arange(len(analysed.part.tasks)))
    return dict(zip(analysed.part.tasks.name.tolist(), (f"#{rgb & 0xFFFFFF:06X}" for rgb in colours), strict=True))


TEN = dict(zip("abcdefghij", range(10, 0, -1), strict=True))


def test_the_largest_names_get_a_colour_each_and_twins_share_one(ui, tmp_path):
    state = ui.open(write_names(tmp_path / "t.json", {"norm_0": 6, "norm_1": 6, **TEN})).state
    assert [label for _, label in state.colouring.entries] == ["norm", *"abcdef", "other"]
    assert list(fills_of(state, state.current).values()) == [FILLS[0], *FILLS, *[NEUTRAL_FILL] * 4]


def test_runs_side_by_side_agree_and_repeat_no_colour(ui, tmp_path):
    ui.open(write_names(tmp_path / "a.json", TEN), write_names(tmp_path / "b.json", {"z": 50, "b": 30, "a": 1}))
    one, other = (fills_of(ui.state, shown.analysed) for shown in ui.state.shown_parts)
    assert (one["a"], one["b"]) == (other["a"], other["b"])
    assert sorted(fill for fill in (one | other).values() if fill != NEUTRAL_FILL) == sorted(FILLS)
