"""The colour of each task and slice, and the legend that explains it."""

import re
import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from enum import Enum

import numpy as np

from viewer.core import units
from viewer.core.analysis.kernels.bounds import Bound
from viewer.core.messages import N_, _
from viewer.core.model.arrays import Ints, distinct, no_rows
from viewer.core.model.columns import Text
from viewer.core.workspace.analysed import AnalysedPart
from viewer.ui.preferences.fills import BACKGROUND_FILL, BOUND_FILLS, FILLS, HOST_FILLS, NEUTRAL_FILL, RAMP_FILLS
from viewer.ui.preferences.theme import DARK, theme

_SAMPLE = 100_000


class ColourBy(Enum):
    NAME = "name"
    KIND = "core type"
    BOUND = "bound"
    DURATION = "duration"
    SLACK = "slack"


_NOT_GIVEN = {
    ColourBy.BOUND: N_("This trace gives no bound."),
    ColourBy.DURATION: N_("This trace gives no duration."),
    ColourBy.SLACK: N_("This trace gives no slack."),
}


def _argb(fills: tuple[str, ...]) -> Ints:
    return np.array([0xFF000000 | int(fill[1:], 16) for fill in fills], np.uint32)


_NEUTRAL, _BACKGROUND = _argb((NEUTRAL_FILL, BACKGROUND_FILL))


def _suits_bounds(analysed: AnalysedPart) -> bool:
    """A profile has too many kernel names to tell apart, and its bounds say more, if it has them."""
    bounds = analysed.analyses.bounds
    if bounds is None or analysed.part.kernels is None:
        return False
    return bool(np.isin(bounds.bound[:_SAMPLE], (Bound.MEMORY, Bound.MMA, Bound.GP)).any())


class NameFills:
    """A fill for each common name, unlike its neighbours'. Once given it stays, so that parts and runs agree."""

    def __init__(self) -> None:
        self.places: dict[str, int] = {}

    def learn(self, neighbours: Mapping[str, Counter[str]]) -> None:
        for name, beside in neighbours.items():
            if name not in self.places:
                uses = Counter(self.places[neighbour] for neighbour in neighbours if neighbour in self.places)
                clashes: Counter[int | None] = Counter()
                for other, count in beside.items():
                    clashes[self.places.get(other)] += count
                costs = [(clashes[place], uses[place], place) for place in range(len(FILLS))]
                self.places[name] = min(costs)[2]


class _FillOfText:
    """Names that were given no fill share by a hash, worked out only for those that come into view."""

    def __init__(self, text: Text, fills: tuple[str, ...], given: Mapping[str, int]) -> None:
        self._text, self._fills, self._given = text, _argb(fills), given
        self._fill_of_value = np.zeros(len(text.values), np.uint32)

    def of(self, rows: Ints) -> Ints:
        ids = self._text.ids.take(rows)
        fills = self._fill_of_value.take(ids)
        if fills.all():
            return fills
        for number in distinct(ids[fills == 0]).tolist():
            name = self._text.values[number]
            stem = re.sub(r"[_#][_\d]+$", "", name[:200])  # so that numbered twins match
            place = self._given.get(name, zlib.crc32(stem.encode(errors="replace")) % len(self._fills))
            self._fill_of_value[number] = self._fills[place]
        return self._fill_of_value.take(ids)


class Colouring:
    """The colours of a part's tasks and slices, as 0xAARRGGBB."""

    def __init__(self, analysed: AnalysedPart, colour_by: ColourBy, name_fills: NameFills) -> None:
        self._part, analyses = analysed.part, analysed.analyses
        tasks = self._part.tasks
        work_groups = {lane.group for lane, busy in zip(self._part.lanes, analysed.lane_has_tasks, strict=True) if busy}
        self._among_tasks = np.array([lane.group in work_groups for lane in self._part.lanes], np.bool_)
        self._slice_names = _FillOfText(self._part.slices.name, HOST_FILLS, {})
        self._text: _FillOfText | None = None
        self._values: Ints | None = None
        self._steps: Ints = no_rows()
        self.legend: list[tuple[str, str]] = []
        """Fills with their meanings. One with no fill is a remark."""
        if colour_by is ColourBy.NAME:
            name_fills.learn(analysed.neighbours)
            self._text = _FillOfText(tasks.name, FILLS, name_fills.places)
            if len(analysed.neighbours) <= len(FILLS):
                self.legend = [
                    (FILLS[name_fills.places[name]], name) for name in sorted(filter(None, analysed.neighbours))
                ]
        elif colour_by is ColourBy.KIND:
            kinds = sorted(filter(None, tasks.kind.take(~tasks.is_hub).compact().values))[: len(FILLS)]
            self._text = _FillOfText(tasks.kind, FILLS, {kind: place for place, kind in enumerate(kinds)})
            self.legend = list(zip(FILLS, kinds, strict=False))
        elif colour_by is ColourBy.BOUND and analyses.bounds:
            self._values, self._steps, self._fills = (
                analyses.bounds.bound,
                np.arange(len(Bound) - 1),
                _argb(BOUND_FILLS),
            )
            self.legend = [(BOUND_FILLS[bound], bound.label) for bound in Bound]
            self.legend += [("", _("(estimated)"))] if analyses.bounds.is_estimate else []
        elif colour_by is ColourBy.DURATION and tasks.span_ns:
            self._ramp(tasks.duration_ns, RAMP_FILLS, [0.2, 0.5, 0.8, 0.95])
        elif colour_by is ColourBy.SLACK and analyses.replay_slack_ns is not None:
            self._ramp(analyses.replay_slack_ns.clip(min=0), RAMP_FILLS[::-1], [0, 0.25, 0.5, 0.75])
        else:
            self.legend = [("", _(_NOT_GIVEN[colour_by]))]

    def _ramp(self, values_ns: Ints, fills: tuple[str, ...], quantiles: list[float]) -> None:
        work = np.flatnonzero(self._part.tasks.is_work)
        sample = np.sort(values_ns[work[:: 1 + len(work) // _SAMPLE]])
        self._values, self._steps = values_ns, distinct(sample[[int(share * len(sample)) for share in quantiles]])
        self._fills = _argb(fills)
        labels = [*(f"≤ {units.duration(step)}" for step in self._steps.tolist()), _("more")]
        self.legend = list(zip(fills, labels, strict=False))

    def of_tasks(self, tasks: Ints) -> Ints:
        if self._text:
            colours = self._text.of(tasks)
            return np.where(self._part.tasks.is_hub[tasks], _NEUTRAL, colours) if self._part.calls else colours
        if self._values is None:
            return np.full(len(tasks), _NEUTRAL)
        colours = self._fills[np.searchsorted(self._steps, self._values[tasks])]
        return np.where(self._part.tasks.is_work[tasks], colours, _NEUTRAL)

    def of_slices(self, rows: Ints) -> Ints:
        task = self._part.slices.task.take(rows)
        is_task = task >= 0
        if is_task.all():
            return self.of_tasks(task)
        # Among tasks, what is none is waiting or bookkeeping, and must not look like work.
        colours: Ints = np.where(
            self._among_tasks[self._part.slices.lane[rows]], _BACKGROUND, self._slice_names.of(rows)
        )
        if theme() is DARK:  # where pale fills would outshine the work
            colours -= (colours >> np.uint32(2)) & np.uint32(0x3F3F3F)
        if is_task.any():
            colours[is_task] = self.of_tasks(task[is_task])
        return colours


class Colours:
    """What colour means on the timeline, and each shown part's colouring."""

    def __init__(self, name_fills: NameFills | None = None) -> None:
        self.by, self._name_fills = ColourBy.NAME, name_fills or NameFills()
        self.chosen: ColourBy | None = None
        self._colourings: dict[AnalysedPart, Colouring] = {}

    def of(self, analysed: AnalysedPart) -> Colouring:
        if analysed not in self._colourings:
            self._colourings[analysed] = Colouring(analysed, self.by, self._name_fills)
        return self._colourings[analysed]

    def choose(self, colour_by: ColourBy) -> None:
        self.by, self.chosen, self._colourings = colour_by, colour_by, {}

    def fit(self, parts: Sequence[AnalysedPart]) -> None:
        """Fit the colours to these parts. Until the user chooses, colour means what suits all of them."""
        usual = ColourBy.BOUND if all(map(_suits_bounds, parts)) else ColourBy.NAME
        suits = self.chosen or usual
        self._colourings = {
            part: colouring for part, colouring in self._colourings.items() if part in parts and suits is self.by
        }
        self.by = suits
