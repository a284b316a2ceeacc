"""The colour of each task and slice, and the legend that explains it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from enum import Enum
from weakref import WeakKeyDictionary

import numpy as np

from viewer.core.analysis.kernels.bounds import Bound
from viewer.core.analysis.lookup.task_filter import LegendChoice
from viewer.core.analysis.timeline.names import FAMILY_TITLES, TaskClasses
from viewer.core.messages import N_, _
from viewer.core.model.arrays import NONE, Ints, distinct
from viewer.core.model.inside import PIPE_TITLES
from viewer.core.model.part import Timed
from viewer.core.model.tasks import Role
from viewer.core.workspace.analysed import AnalysedPart
from viewer.ui.preferences.fills import (
    BACKGROUND_FILL,
    BOUND_FILLS,
    FILLS,
    HOST_FILLS,
    NEUTRAL_FILL,
    PIPE_FILLS,
    RAMP_FILLS,
    WAITING_FILLS,
    argb,
)
from viewer.ui.preferences.theme import DARK, theme

_SAMPLE = 100_000
_NEUTRAL, _BACKGROUND, _WAITING, _HELD_UP = argb(NEUTRAL_FILL, BACKGROUND_FILL, WAITING_FILLS[0], WAITING_FILLS[2])
_HOST = argb(*HOST_FILLS)
_PIPE_FILLS: dict[str, str] = {title: PIPE_FILLS[pipe] for pipe, title in PIPE_TITLES.items()}
_FAMILY_FILLS = dict(zip(FAMILY_TITLES, FILLS, strict=True))


class ColourBy(Enum):
    NAME = N_("name")
    KIND = N_("core type")
    BOUND = N_("bound")
    DURATION = N_("duration")
    SLACK = N_("slack")
    FAMILY = N_("family")


_NOT_GIVEN = {
    ColourBy.BOUND: N_("This trace gives no bound."),
    ColourBy.DURATION: N_("This trace gives no duration."),
    ColourBy.SLACK: N_("This trace gives no slack."),
}


def _most_telling(parts: Sequence[AnalysedPart]) -> ColourBy:
    """Names, unless a profile has too many to tell apart. A model of a run is about its bounds."""
    if any(analysed.part.inside for analysed in parts):
        return ColourBy.KIND
    if not all(analysed.part.kernels for analysed in parts):
        return ColourBy.NAME
    if all(analysed.part.capture.timing is Timed.SIMULATED and analysed.analyses.bounds for analysed in parts):
        return ColourBy.BOUND
    has_many_names = any(len(analysed.names.numbers) > len(FILLS) for analysed in parts)
    are_families_known = all(sum(analysed.families.shares.values()) > 0.5 for analysed in parts)
    return ColourBy.FAMILY if has_many_names and are_families_known else ColourBy.NAME


class NameFills:
    """A fill of its own for each of the largest names in all the parts on show, so that those agree."""

    def __init__(self) -> None:
        self.fills: Mapping[str, str] = {}
        self._shares: WeakKeyDictionary[Colours, list[Mapping[str, float]]] = WeakKeyDictionary()

    def fit(self, user: Colours, parts: Sequence[AnalysedPart]) -> None:
        """Take the parts that one timeline shows. A name keeps its fill for as long as it is among the largest."""
        self._shares[user] = [part.names.shares for part in parts]
        totals: defaultdict[str, float] = defaultdict(float)
        for shares in (shares for of_user in self._shares.values() for shares in of_user):
            for name, share in shares.items():
                totals[name] += share
        largest = sorted(totals, key=lambda name: -totals[name])[: len(FILLS)]
        kept = {name: self.fills[name] for name in largest if name in self.fills}
        free = (fill for fill in FILLS if fill not in kept.values())
        self.fills = {name: kept.get(name) or next(free) for name in largest}


class Colouring:
    """The colours of a part's tasks and slices, as 0xAARRGGBB."""

    def __init__(self, analysed: AnalysedPart, colour_by: ColourBy, name_fills: Mapping[str, str]) -> None:
        self._part, analyses = analysed.part, analysed.analyses
        tasks = self._part.tasks
        work_groups = {lane.group for lane, busy in zip(self._part.lanes, analysed.lane_has_tasks, strict=True) if busy}
        self._among_tasks = np.array([lane.group in work_groups for lane in self._part.lanes], np.bool_)
        self._is_block = analysed.lane_has_blocks
        self._names_a_wait = analysed.names_a_wait
        self.name_fills = name_fills
        self.entries: list[tuple[str, str]] = []
        """Fills with their meanings."""
        self.remark = ""
        self._entry_of: Callable[[Ints | slice], Ints] = lambda rows: np.full(len(tasks.role[rows]), NONE)
        if colour_by is ColourBy.NAME:
            self._by_class(analysed.names, name_fills, str)
        elif colour_by is ColourBy.FAMILY:
            self._by_class(analysed.families, _FAMILY_FILLS, lambda family: _(FAMILY_TITLES[family]))
        elif colour_by is ColourBy.KIND and self._part.inside:
            self.entries = [(_PIPE_FILLS[title], _(title)) for title in tasks.kind.values]
            self._entry_of = tasks.kind.ids.__getitem__
        elif self._part.inside and not self._part.inside.is_scheduled:
            self.remark = _(_NOT_GIVEN[colour_by])
        elif colour_by is ColourBy.KIND:
            kinds = TaskClasses.of(self._part, tasks.kind)
            self._by_class(kinds, dict(zip(sorted(kinds.shares), FILLS, strict=False)), str)
        elif colour_by is ColourBy.BOUND and (bounds := analyses.bounds):
            self.entries = [(BOUND_FILLS[bound], bound.label) for bound in Bound]
            self._entry_of = lambda rows: np.where(tasks.is_work[rows], bounds.bound[rows], NONE)
            self.remark = _("(estimated)") if bounds.is_estimate else ""
        elif colour_by is ColourBy.DURATION and tasks.span_ns:
            self._by_ramp(tasks.duration_ns, RAMP_FILLS, [0.2, 0.5, 0.8, 0.95])
        elif colour_by is ColourBy.SLACK and analyses.replay_slack_ns is not None:
            self._by_ramp(analyses.replay_slack_ns.clip(min=0), RAMP_FILLS[::-1], [0, 0.25, 0.5, 0.75])
        else:
            self.remark = _(_NOT_GIVEN[colour_by])
        self._fills = argb(*(fill for fill, _label in self.entries), NEUTRAL_FILL)  # NONE takes the last

    @property
    def legend(self) -> list[tuple[str, str]]:
        """The entries, and any remark as one with no fill."""
        return [*self.entries, ("", self.remark)] if self.remark else self.entries

    def of_tasks(self, tasks: Ints) -> Ints:
        return np.where(self._part.tasks.role[tasks] == Role.WAIT, _WAITING, self._fills[self._entry_of(tasks)])

    def of_slices(self, rows: Ints) -> Ints:
        slices = self._part.slices
        task = slices.task.take(rows)
        if self._is_block.any():  # it takes the colour of its kernel, which starts with it
            kernel = np.searchsorted(self._part.tasks.start_ns, slices.start_ns[rows], "right") - 1
            task = np.where(self._is_block[slices.lane[rows]], kernel, task)
        is_task = task >= 0
        if is_task.all():
            return self.of_tasks(task)
        # Among tasks, what is none is waiting or bookkeeping, and must not look like work.
        colours: Ints = np.where(
            self._among_tasks[slices.lane[rows]], _BACKGROUND, _HOST[slices.depth[rows] % len(_HOST)]
        )
        if theme() is DARK:  # where pale fills would outshine the work
            colours = colours >> np.uint32(2) & np.uint32(0x3F3F3F)
            colours += np.uint32(0xFF0C1018)
        colours[self._names_a_wait[slices.name.ids[rows]]] = _HELD_UP
        colours[is_task] = self.of_tasks(task[is_task])
        return colours

    def choice_of(self, labels: Collection[str]) -> LegendChoice | None:
        """The tasks of these entries, or None if the legend has none of them."""
        is_chosen = np.array([*(label in labels for _fill, label in self.entries), False])
        chosen = tuple(label for _fill, label in self.entries if label in labels)
        return LegendChoice(chosen, is_chosen[self._entry_of(slice(None))]) if chosen else None

    def _by_class(self, classes: TaskClasses, fills: Mapping[str, str], label_of: Callable[[str], str]) -> None:
        names = [name for name in classes.shares if name in fills]
        names += [name for name in fills if name not in names and name in classes.numbers]  # large only in another part
        self.entries = [(fills[name], label_of(name)) for name in names]
        has_others = len(classes.numbers) > len(names)
        entry_of_value = np.full(len(classes.of_task.values), len(names) if has_others else NONE, np.int8)
        entry_of_value[[classes.numbers[name] for name in names]] = np.arange(len(names))
        self.entries += [(NEUTRAL_FILL, _("other"))] if has_others else []
        self._entry_of = lambda rows: entry_of_value[classes.of_task.ids[rows]]

    def _by_ramp(self, values_ns: Ints, fills: tuple[str, ...], quantiles: list[float]) -> None:
        is_work = self._part.tasks.is_work
        work = np.flatnonzero(is_work)
        sample = np.sort(values_ns[work[:: 1 + len(work) // _SAMPLE]])
        steps = distinct(sample[[int(share * len(sample)) for share in quantiles]])
        labels = [*(f"≤ {self._part.time_unit.duration(step)}" for step in steps.tolist()), _("more")]
        self.entries = list(zip(fills, labels, strict=False))
        self._entry_of = lambda rows: np.where(
            is_work[rows], (values_ns[rows] > steps[:, None]).sum(axis=0, dtype=np.int8), NONE
        )


class Colours:
    """What colour means on the timeline, and each shown part's colouring."""

    def __init__(self, name_fills: NameFills | None = None) -> None:
        self.by, self._name_fills = ColourBy.NAME, name_fills or NameFills()
        self.chosen: ColourBy | None = None
        self._colourings: dict[AnalysedPart, Colouring] = {}

    def of(self, analysed: AnalysedPart) -> Colouring:
        known, fills = self._colourings.get(analysed), self._name_fills.fills
        if known is None or known.name_fills != fills:
            self._colourings[analysed] = Colouring(analysed, self.by, fills)
        return self._colourings[analysed]

    def choose(self, colour_by: ColourBy) -> None:
        self.by, self.chosen, self._colourings = colour_by, colour_by, {}

    def fit(self, parts: Sequence[AnalysedPart]) -> None:
        """Fit the colours to these parts. Until the user chooses, colour means what suits all of them."""
        self._name_fills.fit(self, parts)
        suits = self.chosen or _most_telling(parts)
        self._colourings = {
            part: colouring for part, colouring in self._colourings.items() if part in parts and suits is self.by
        }
        self.by = suits
