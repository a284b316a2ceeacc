"""Cases and trials as tables with their derived columns, and the filters over those."""

import re
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from viewer.core.analysis import arrow
from viewer.core.analysis.table_order import visible_rows
from viewer.core.messages import _
from viewer.core.model.arrays import NONE, Flags, Floats, Ints, gather, mask_of
from viewer.core.model.columns import Text
from viewer.core.model.sweep import TILE_FIELDS, Sweep
from viewer.core.model.tiling import tile_side
from viewer.core.model.timed_cases import TimedCases, numbers_in
from viewer.core.model.trial_sweep import TrialSweep
from viewer.core.names import encodable, spelling
from viewer.core.tuner.parameters import sortable_text
from viewer.core.tuner.ranking import Ranking
from viewer.core.tuner.trials import ORIGIN_WORDS, STATUS_WORDS, short_names

EXTRA = "extra "
"""Starts an extra column's name, which could otherwise be a derived one's."""
_OPERATORS = {
    "<=": np.less_equal, ">=": np.greater_equal, "!=": np.not_equal, "<": np.less, ">": np.greater, "=": np.equal,
}  # fmt: skip
_COMPARISON = re.compile(r"(.+?)(<=|>=|!=|<|>|=)(\d+\.?\d*|\.\d+)")


def case_table(sweep: Sweep, ranking: Ranking, baseline: Ints) -> pa.Table:
    """The table of cases. `baseline` is by problem. Tiles hold their `sortable_text`, to sort by their numbers."""
    return pa.table(
        {
            **_standings(sweep, ranking, baseline),
            "tflops": arrow.floats(sweep.tflops),
            "kind": arrow.text(sweep.kind),
            **{field: arrow.text(sweep.cells[field].map(sortable_text)) for field in TILE_FIELDS},
            **{field: _typed(sweep.cells[field]) for field in ("case_id", "device_id", *"mnk")},
            **{field: arrow.text(sweep.cells[field]) for field in ("operation", "description", *"ABC")},
            **{EXTRA + field: _typed(sweep.cells[field]) for field in sweep.extras},
            "file": arrow.text(sweep.source.map(encodable)),
        }
    )


def trial_table(trials: TrialSweep, ranking: Ranking, baseline: Ints) -> pa.Table:
    """The table of trials. A parameter is an extra column."""
    return pa.table(
        {
            **_standings(trials, ranking, baseline),
            "trial": arrow.ids(trials.number),
            "status": arrow.text(trials.status),
            "cause": arrow.text(trials.cause),
            "origin": arrow.text(trials.origin),
            **{EXTRA + name: _typed(column, sortable_text) for name, column in trials.settings.items()},
        }
    )


def as_shown(table: pa.Table, titles: Mapping[str, str], rows: Ints) -> pa.Table:
    """Some columns of either table under their titles, for an export."""

    def column(name: str) -> pa.ChunkedArray:
        cells = table[name].take(rows)
        may_be_padded = name in TILE_FIELDS or (name.startswith(EXTRA) and not pa.types.is_floating(cells.type))
        return pc.replace_substring(cells.cast(pa.string()), "\t", "") if may_be_padded else cells

    return pa.table(list(map(column, titles)), names=list(titles.values()))


def matching(sweep: Sweep, ranking: Ranking, text: str) -> Flags:
    """The cases that pass every word: a comparison such as `l1m>=64`, or else a part of some text cell."""
    searched = [*(sweep.cells[f] for f in ("description", "operation", *"ABC", *TILE_FIELDS)), sweep.source]
    searched += [sweep.cells[field] for field in sweep.extras if np.isnan(sweep.numbers(field)).all()]
    return _passing(text, lambda name: _numbers_named(sweep, ranking, name), searched)


def matching_trials(trials: TrialSweep, table: pa.Table, text: str) -> Flags:
    """As `matching`. A parameter goes by its short name, as in `side0:21>=8`, and `NAME=text` finds a word in it."""
    titles = short_names(trials.settings)
    derived = {"saves": "saving", **{name: name for name in ("time", "behind", "rank", "trial", "spread")}}
    settings = {spelling(title): trials.settings[name] for name in titles for title in (name, titles[name])}

    def numbers_named(name: str) -> Floats | None:
        if name in derived:
            values: Floats = table[derived[name]].to_numpy().astype(np.float64).round(9)
            return values
        return numbers_in(settings[spelling(name)]) if spelling(name) in settings else None

    named_values = [column.map(f"{titles[name]}=".__add__) for name, column in trials.settings.items()]
    status = trials.status.map(lambda cell: f"{cell} {_(STATUS_WORDS.get(cell, ''))}")  # as written, and as shown
    origin = trials.origin.map(lambda cell: f"{cell} {_(ORIGIN_WORDS.get(cell, ''))}")
    return _passing(text, numbers_named, [status, trials.cause, origin, *named_values])


def _standings(sweep: TimedCases, ranking: Ranking, baseline: Ints) -> dict[str, pa.Array]:
    baseline_us = gather(sweep.duration_us, baseline, np.nan)[ranking.problem]
    return {
        "rank": arrow.ids(ranking.rank),
        "time": arrow.floats(sweep.duration_us),
        "behind": arrow.floats(100 * ranking.behind),
        "saving": arrow.floats(100 * (1 - sweep.duration_us / baseline_us)),
        "repeats": arrow.ids(sweep.repeats.count if sweep.repeats else np.full(len(sweep), NONE)),
        "spread": arrow.floats(100 * sweep.spread),
    }


def _typed(column: Text, as_text: Callable[[str], str] = str) -> pa.Array:
    numbers = numbers_in(column)
    return arrow.text(column.map(as_text)) if (np.isnan(numbers) & column.where(bool)).any() else arrow.floats(numbers)


def _passing(text: str, numbers_named: Callable[[str], Floats | None], searched: Sequence[Text]) -> Flags:
    passes, words = np.ones(len(searched[0]), np.bool_), []
    for word in re.sub(r"\s*(<=|>=|!=|[<>=])\s*", r"\1", text).split():
        comparison = _COMPARISON.fullmatch(word.removesuffix("%"))
        if comparison and (values := numbers_named(comparison[1])) is not None:
            passes &= _OPERATORS[comparison[2]](values, float(comparison[3])) & ~np.isnan(values)
        else:
            words.append(word)
    if not words:
        return passes
    table = pa.table({str(place): arrow.text(column) for place, column in enumerate(searched)})
    return passes & mask_of(visible_rows(table, table.column_names, " ".join(words), None), len(passes))


def _numbers_named(sweep: Sweep, ranking: Ranking, name: str) -> Floats | None:
    name = spelling(name)
    if side := re.fullmatch(r"(l[01])([mnk])", name):
        return numbers_in(sweep.cells[f"{side[1]}_tile_shape"].map(lambda tile: tile_side(tile, "mnk".index(side[2]))))
    derived = {
        "time": sweep.duration_us,
        "behind": (100 * ranking.behind).round(9),
        "tflops": sweep.tflops,
        "rank": np.where(ranking.rank > 0, ranking.rank, np.nan),
    }
    fields = {spelling(field): field for field in sweep.cells} | {"case": "case_id", "device": "device_id"}
    return derived[name] if name in derived else sweep.numbers(fields[name]) if name in fields else None
