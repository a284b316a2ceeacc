"""The two kinds of sweep that the view shows. Each says what its columns, words, answer and export are."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any

from viewer.core.export.tuner import write_cases, write_trials
from viewer.core.export.writer import Inputs
from viewer.core.messages import N_, _, ngettext
from viewer.core.model.arrays import NONE, Ints
from viewer.core.pages.sweep import baseline_sentence
from viewer.core.pages.sweep_answer import SweepAnswer, sweep_answer
from viewer.core.pages.trials import trials_answer
from viewer.core.tables.columns import Column
from viewer.core.tables.sweeps import case_columns, trial_columns
from viewer.core.tuner.ranked import RankedCases, RankedSweep, RankedTrials
from viewer.core.tuner.trials import STATUS_WORDS


class SweepKind(ABC):
    """A ranked sweep, as it is presented. The class's words are translated where they are shown."""

    title: str
    filter_example: str
    filter_help: str
    baseline_name: str
    export_choices: Mapping[str, str]
    export_format: str
    is_sparse: bool
    """Few of the combinations were tried, so the charts show single cases."""

    @abstractmethod
    def columns(self) -> Sequence[Column]: ...

    @abstractmethod
    def answer(self, problem: int | None) -> SweepAnswer: ...

    @abstractmethod
    def why_unmeasured(self, case: int) -> str: ...

    @abstractmethod
    def count_of(self, shown: Ints) -> str: ...

    @abstractmethod
    def remarks_on(self, shown: Ints) -> Sequence[str]:
        """Further counts, some of them empty."""

    @abstractmethod
    def write(self, path: Path, inputs: Inputs, cases: Ints | None, with_tiles: bool) -> None:
        """Export these cases, or with None every sample in run order."""


class TunerCases(SweepKind):
    title, baseline_name, export_format, is_sparse = N_("Cases"), N_("{mark} mine"), "mstuner CSV", False
    filter_example = N_("Filter: 64x128   l1k>=192   time<20")
    filter_help = N_(
        "A case must pass every word.\n"
        "A word is part of a description, tile, type or file name, or a comparison with = != < <= > >=.\n"
        "Numbers to compare: time, behind, tflops, rank, case, device, m, n, k,\n"
        "l1m, l1n, l1k, l0m, l0n, l0k, and any extra column."
    )
    export_choices = MappingProxyType(
        {
            "all": N_("All cases ({count:,})…"),
            "filtered": N_("Filtered cases ({count:,})…"),
            "selected": N_("Selected cases ({count:,})…"),
        }
    )

    def __init__(self, ranked: RankedCases) -> None:
        self.ranked = ranked

    def columns(self) -> Sequence[Column]:
        return case_columns(self.ranked.sweep, self.ranked.ranking)

    def answer(self, problem: int | None) -> SweepAnswer:
        ranked = self.ranked
        mine = NONE if problem is None else int(ranked.baseline[problem])
        return sweep_answer(ranked.sweep, ranked.ranking, ranked.parameters, problem, mine)

    def why_unmeasured(self, case: int) -> str:
        return _("not measured")

    def count_of(self, shown: Ints) -> str:
        if len(shown) == (total := len(self.ranked.sweep)):
            cases = ngettext("{total:,} case", "{total:,} cases", total)
        else:
            cases = ngettext("{count:,} of {total:,} case", "{count:,} of {total:,} cases", total)
        return cases.format(count=len(shown), total=total)

    def remarks_on(self, shown: Ints) -> Sequence[str]:
        ranked, unmeasured = self.ranked, int((~self.ranked.sweep.is_measured[shown]).sum())
        return (
            _("{count:,} not measured").format(count=unmeasured) if unmeasured else "",
            _("medians of {count:,} samples").format(count=len(ranked.samples)) if ranked.sweep.repeats else "",
            baseline_sentence(ranked.ranking, ranked.baseline, shown),
        )

    def write(self, path: Path, inputs: Inputs, cases: Ints | None, with_tiles: bool) -> None:
        write_cases(path, self.ranked.samples if cases is None else self.ranked.sweep, inputs, cases, tiles=with_tiles)


class SearchTrials(SweepKind):
    title, baseline_name, export_format, is_sparse = N_("Trials"), N_("{mark} base"), "CSV", True
    filter_example = N_("Filter: saves>10   failed   advice")
    filter_help = N_(
        "A trial must pass every word.\n"
        "A word is part of a status, cause, origin or value, or a comparison with = != < <= > >=.\n"
        "Numbers to compare: time, saves, behind, rank, trial, spread, and any parameter by its column's title."
    )
    export_choices = MappingProxyType(
        {
            "all": N_("Every run ({count:,})…"),
            "filtered": N_("Filtered trials ({count:,})…"),
            "selected": N_("Selected trials ({count:,})…"),
        }
    )

    def __init__(self, ranked: RankedTrials) -> None:
        self.ranked = ranked

    def columns(self) -> Sequence[Column]:
        return trial_columns(self.ranked.sweep, self.ranked.parameters)

    def answer(self, problem: int | None) -> SweepAnswer:
        return trials_answer(self.ranked.sweep, self.ranked.ranking)

    def why_unmeasured(self, case: int) -> str:
        return _(STATUS_WORDS[self.ranked.sweep.status[case]])

    def count_of(self, shown: Ints) -> str:
        trials = self.ranked.sweep
        if len(shown) < len(trials):
            return _("{count:,} of {total:,} rows").format(count=len(shown), total=len(trials))
        count = len(trials) - (trials.base is not None)
        if trials.base is None:
            return ngettext("{count:,} trial", "{count:,} trials", count).format(count=count)
        return ngettext("The base and {count:,} trial", "The base and {count:,} trials", count).format(count=count)

    def remarks_on(self, shown: Ints) -> Sequence[str]:
        failed = int((~self.ranked.sweep.is_measured[shown]).sum())
        return (_("{count:,} did not count").format(count=failed) if failed else "",)

    def write(self, path: Path, inputs: Inputs, cases: Ints | None, with_tiles: bool) -> None:
        write_trials(path, self.ranked.samples, inputs, cases)


def kind_of(ranked: RankedSweep[Any]) -> SweepKind:
    if isinstance(ranked, RankedTrials):
        return SearchTrials(ranked)
    assert isinstance(ranked, RankedCases)
    return TunerCases(ranked)
