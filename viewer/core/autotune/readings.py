"""What the trials' captures say to the search: how each tile call's tasks went, and the advice."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from viewer.core.advice.advising import advise
from viewer.core.advice.graphs.cores import cores_of
from viewer.core.advice.rule import AdviceContext
from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.tiling.kernel_source import KernelSource
from viewer.core.analysis.tiling.lines import TiledLine
from viewer.core.analysis.tiling.settings import TileSetting, setting_at, tile_settings
from viewer.core.autotune.tile_values import as_tile, as_value
from viewer.core.autotune.trial import BaseRun, Choice, Setting, Trial, Value
from viewer.core.errors import NpuscopeError
from viewer.core.model.arrays import distinct
from viewer.core.model.edits import Edit, OptionValue, TileChange
from viewer.core.model.part import Part
from viewer.core.workspace.comparing import traces_in
from viewer.core.workspace.source import Source
from viewer.core.workspace.source_files import source_reader


class Load(NamedTuple):
    """The tasks that one tile call made."""

    tasks: int
    busy_ns: int


@dataclass
class BaseReading:
    """What the base's capture shows. It is empty if there is nothing of PyPTO's to change."""

    part: Part | None = None
    tilings: dict[Setting, TileSetting] = field(default_factory=dict)
    """The tile calls that shaped timed tasks."""
    cores: dict[Setting, int] = field(default_factory=dict)
    """How many cores can run each one's tasks."""
    followers: dict[Setting, Setting] = field(default_factory=dict)
    """For a call that shaped no task of its own, the last earlier one that gave the same tile.

    Lines that compile alike share a leaf, which names only the first. So their tiles change together.
    """
    has_batches: bool = False

    def with_followers(self, choice: Choice) -> Choice:
        return {**choice, **{call: choice[first] for call, first in self.followers.items() if first in choice}}


class TrialReadings:
    """Opens a capture when it is first asked about, and keeps only a few figures of any but the base's."""

    def __init__(self, base_run: BaseRun, base: Trial) -> None:
        self._settings = [setting for setting in base_run.settings if setting not in base_run.variables]
        self._loads: dict[int, dict[Setting, Load]] = {}
        self.base = BaseReading()
        runs = self._opened(base)
        for analyses in runs:
            self._read_base(analyses, KernelSource(source_reader(base.capture)) if base.capture else KernelSource())
        last_to_give: dict[tuple[str, Value], Setting] = {}
        for call in (setting for setting in self._settings if setting.is_tile):
            if call in self.base.tilings:
                last_to_give[call.kernel, call.given] = call
            elif first := last_to_give.get((call.kernel, call.given)):
                self.base.followers[call] = first
        self._loads[base.number] = self._loads_in(runs, base)

    def loads(self, trial: Trial) -> Mapping[Setting, Load]:
        if trial.number not in self._loads:
            self._loads[trial.number] = self._loads_in(self._opened(trial), trial) if self.base.tilings else {}
        return self._loads[trial.number]

    def advice(self, trial: Trial) -> list[Choice]:
        """What each piece of advice would change, largest saving first.

        The source is not read for it, as the trial's tiles are not those that the source spells.
        """
        pieces = [
            (advice.saving_ns, self._changes(advice.suggestion.edits, analyses))
            for analyses in self._opened(trial)
            for advice in advise(AdviceContext(analyses)).advice
        ]
        return [changes for _saving_ns, changes in sorted(pieces, key=lambda piece: -piece[0]) if changes]

    def _opened(self, trial: Trial) -> list[Analyses]:
        """A capture that is gone only leaves the search with less to go by: its time is in the trial."""
        if self._settings and trial.capture:
            with suppress(NpuscopeError):
                traces = traces_in(Source(trial.capture, use_cache=False))
                return [analysed.analyses for trace in traces for analysed in trace.each_analysed()]
        return []

    def _read_base(self, analyses: Analyses, source: KernelSource) -> None:
        base, part, tilings = self.base, analyses.part, tile_settings(analyses.tiled_lines, source)
        base.part = base.part or part
        base.has_batches |= part.calls is not None and len(analyses.batches) > 1
        for call in (setting for setting in self._settings if setting.is_tile and setting not in base.tilings):
            tile = as_tile(call, call.given)  # the hook saw it whole, and the operands may not show every side
            tiling = setting_at(tilings, f"{call.file}:{call.line}", tile)
            if tiling and len(timed := tiling.tasks[part.tasks.busy_ns[tiling.tasks] > 0]):
                base.tilings[call], base.cores[call] = replace(tiling, tile=tile), len(cores_of(part, timed)[1])

    def _loads_in(self, runs: Sequence[Analyses], trial: Trial) -> dict[Setting, Load]:
        loads: dict[Setting, Load] = {}
        for analyses in runs:
            for call in self.base.tilings:
                lines = self._governed(call, analyses.tiled_lines)
                tile = as_tile(call, trial.choice.get(call, call.given))
                if lines := [line for line in lines if line.could_come_from(tile)] or lines:
                    tasks = distinct(np.concatenate([line.tasks for line in lines]))
                    if busy_ns := int(analyses.part.tasks.busy_ns[tasks].sum()):
                        loads.setdefault(call, Load(len(tasks), busy_ns))
        return loads

    def _governed(self, call: Setting, lines: Sequence[TiledLine]) -> list[TiledLine]:
        """Those of a trial's lines that the call governed in the base."""
        known = {(line.source, line.label, line.tile.is_cube) for line in self.base.tilings[call].lines}
        return [line for line in lines if (line.source, line.label, line.tile.is_cube) in known]

    def _changes(self, edits: Sequence[Edit], analyses: Analyses) -> Choice:
        return self.base.with_followers(dict(change for edit in edits for change in self._changes_of(edit, analyses)))

    def _changes_of(self, edit: Edit, analyses: Analyses) -> Iterator[tuple[Setting, Value]]:
        change = edit.change
        if isinstance(change, TileChange):
            meant = (each for each in analyses.tile_settings if each.source == edit.source)
            lines = [line for tiling in meant if tiling.tile == change.before for line in tiling.lines]
            for call, tiling in self.base.tilings.items():
                sides = change.after.sides
                tile = change.after if tiling.is_cube else tiling.with_sides(sides + tiling.sides[len(sides) :])
                if self._governed(call, lines) and tiling.fit(tile).compiles:
                    yield call, as_value(tile)
        else:
            kernels = {call.kernel for call in self.base.tilings if self._governed(call, analyses.tiled_lines)}
            for option in self._settings:
                if option.name == change.name and (option.kernel in kernels or not kernels):
                    yield option, option_value(change.after)


def option_value(value: OptionValue) -> Value:
    return value if isinstance(value, int) else tuple(sorted(value.items()))  # type: ignore[return-value]
