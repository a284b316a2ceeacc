"""What an advice rule is given, and what it gives back."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from viewer.core import units
from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.efficiency.rates import NO_HINTS, UserHints
from viewer.core.analysis.tiling.kernel_source import KernelSource
from viewer.core.analysis.tiling.settings import TileSetting, tile_settings
from viewer.core.cluster.cluster import Cluster
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import NONE, Flags, Ints, no_rows, sum_by
from viewer.core.model.columns import Text
from viewer.core.model.edits import Edit, edits_text
from viewer.core.model.part import Part
from viewer.core.model.sweep import Sweep
from viewer.core.whatif.predicting import predict
from viewer.core.whatif.scenario import Change, Scenario

Value = TypeVar("Value")
OTHER_KIND = N_("not for this kind of trace")
LEAST_SHARE = 0.01
"""Of the span. Advice that saves less is left out."""


class MissingInputError(Exception):
    """The rule cannot run. The message, not yet translated, says why and how to capture what is missing."""


def needed(value: Value | None, lack: str) -> Value:
    if not value:
        raise MissingInputError(lack)
    return value


class Fix(NamedTuple):
    """What to do. The texts are `Message`s."""

    action: str
    """A few words in the imperative."""
    how: str
    code: str = ""
    """Text to paste, where some is known to be right."""


class Margin(NamedTuple):
    """How far an estimated saving may be off: by a factor either way, and then by a time."""

    factor: float
    plus_ns: int = 0
    most_ns: int | None = None
    """All the time that the changed tasks cost, if that is known."""

    def around(self, saving_ns: int) -> tuple[int, int]:
        low_ns, high_ns = round(saving_ns / self.factor) - self.plus_ns, round(saving_ns * self.factor) + self.plus_ns
        return low_ns, high_ns if self.most_ns is None else max(saving_ns, min(high_ns, self.most_ns))


@dataclass(frozen=True, eq=False)
class Suggestion:
    cause: str
    """One sentence on what is wrong. Like the other texts, it is a `Message`."""
    fix: Fix
    remedy: Sequence[Change]
    """The run without the cause."""
    remedy_in_words: str
    """It completes "a replay in which"."""
    tasks: Ints = field(default_factory=no_rows)
    call: int = NONE
    """A slice of the host, where that is the better evidence."""
    sources: tuple[str, ...] = ()
    claimed_ns: int = 0
    """The part of the remedy's saving that more specific advice claims."""
    is_estimated: bool = False
    """The remedy rests on an estimate of how fast tasks would become, and not only on measured times."""
    is_bound: bool = True
    """No fix could save more than the remedy does."""
    parts: tuple[str, ...] | None = None
    """The ranks on which to act, if that is not the one that gets the advice."""
    edits: tuple[Edit, ...] = ()
    """The changes to the kernel's source, to be made together."""
    margin: Margin | None = None
    """For an estimate whose usual error is known."""

    def saving_range_ns(self, saving_ns: int, length_ns: int) -> tuple[int, int] | None:
        """Where the real saving should lie. It never claims more than two thirds of what the estimate leaves."""
        if self.margin is None:
            return None
        low_ns, high_ns = self.margin.around(saving_ns)
        return max(0, low_ns), min(high_ns, saving_ns + max(0, length_ns - saving_ns) * 2 // 3)

    @property
    def code(self) -> str:
        """What to paste."""
        return edits_text(self.edits) or self.fix.code.rstrip()

    @property
    def basis(self) -> str:
        if not self.is_bound:
            return Message("An estimate, predicted by a replay in which {what}.", what=self.remedy_in_words)
        return Message("An upper bound, predicted by a replay in which {what}.", what=self.remedy_in_words)


@dataclass(frozen=True, eq=False)
class AdviceContext:
    """A part that has timed tasks, and whatever else is known that bears on it."""

    analyses: Analyses
    hints: UserHints = NO_HINTS
    cluster: Cluster | None = None
    sweep: Sweep | None = None
    source: KernelSource = field(default_factory=KernelSource)
    _results: dict[object, Any] = field(default_factory=dict, init=False)

    @property
    def part(self) -> Part:
        return self.analyses.part

    @property
    def span_ns(self) -> int:
        begin_ns, end_ns = self.part.tasks.span_ns or (0, 0)
        return end_ns - begin_ns

    @property
    def length_ns(self) -> int:
        """What savings are shares of: the span, less any wait for work from before the capture."""
        return self.span_ns - self.analyses.backlog_ns

    @cached_property
    def on_chain_ns(self) -> Ints:
        """Each task's time on the critical path. Where nothing says what waits for what, all of it counts."""
        chain, tasks = self.analyses.chain, self.part.tasks
        return sum_by(chain.tasks, chain.run_ns, len(tasks)) if chain else tasks.busy_ns

    @cached_property
    def in_graph(self) -> Flags:
        """Which tasks of a profile are in a graph: they have a model's id, or a graph's launch led to them."""
        assert self.part.kernels
        in_graph: Flags = (self.part.kernels.model >= 0) | (self.analyses.graph_launches >= 0)
        return in_graph

    @cached_property
    def tile_settings(self) -> list[TileSetting]:
        return tile_settings(self.analyses.tiled_lines, self.source)

    def once(self, compute: Callable[[AdviceContext], Value]) -> Value:
        """What several rules need, computed for the first that asks."""
        if compute not in self._results:
            self._results[compute] = compute(self)
        result: Value = self._results[compute]
        return result

    def savings_ns(self, suggest: Suggest, least_share: float = LEAST_SHARE) -> dict[Suggestion, int]:
        """A rule's suggestions that save enough, and are sure to save something, each with its saving by replay."""
        if suggest not in self._results:
            self._results[suggest] = {
                found: self.span_ns - predict(Scenario(self.analyses, found.remedy)).predicted_ns - found.claimed_ns
                for found in suggest(self)
            }
        least_ns = least_share * self.length_ns
        return {
            found: gain_ns
            for found, gain_ns in self._results[suggest].items()
            if gain_ns >= least_ns and (found.margin is None or found.margin.around(gain_ns)[0] > 0)
        }

    def advised_on(self, *rules: Suggest) -> Flags:
        """Which tasks the advice of these rules is about."""
        is_named = np.zeros(len(self.part.tasks), np.bool_)
        for suggest in rules:
            with suppress(MissingInputError):
                for suggestion in self.savings_ns(suggest):
                    is_named[suggestion.tasks] = True
        return is_named

    def time_of(self, tasks: Ints) -> str:
        return units.duration(int(self.part.tasks.busy_ns[tasks].sum()))

    def sources_of(self, tasks: Ints) -> tuple[str, ...]:
        program = self.part.program
        calls = (program.calls[call] for call in set(program.call_of_task[tasks].tolist()) - {NONE}) if program else ()
        return tuple(sorted({call.source for call in calls} - {""}))


Suggest = Callable[[AdviceContext], Iterator[Suggestion]]


@dataclass(frozen=True)
class AdviceRule:
    name: str
    """Its id in JSON and CSV."""
    title: str
    """What it looks for, in words."""
    suggest: Suggest


def costliest(key: Text, tasks: Ints, cost_ns: Ints, count: int) -> list[tuple[str, Ints]]:
    """The values of a column that cost most among these tasks, each with its tasks. `cost_ns` is by task."""
    total_ns = sum_by(key.ids[tasks], cost_ns[tasks], len(key.values))
    worst = (-total_ns).argsort(kind="stable")[:count].tolist()
    return [(key.values[key_id], tasks[key.ids[tasks] == key_id]) for key_id in worst if total_ns[key_id] > 0]
