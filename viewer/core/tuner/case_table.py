"""The cases as a table with their derived columns, and the filter over it."""

import re
from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from viewer.core.analysis import arrow
from viewer.core.analysis.table_order import visible_rows
from viewer.core.model.arrays import NONE, Flags, Floats, Ints, gather, mask_of
from viewer.core.model.columns import Text
from viewer.core.model.sweep import TILE_FIELDS, Sweep, numbers_in
from viewer.core.model.tiling import tile_side
from viewer.core.names import encodable, spelling
from viewer.core.tuner.parameters import sortable_text
from viewer.core.tuner.ranking import Ranking

EXTRA = "extra "
"""Starts an extra column's name, which could otherwise be a derived one's."""
_OPERATORS = {
    "<=": np.less_equal, ">=": np.greater_equal, "!=": np.not_equal, "<": np.less, ">": np.greater, "=": np.equal,
}  # fmt: skip
_COMPARISON = re.compile(r"(.+?)(<=|>=|!=|<|>|=)(\d+\.?\d*|\.\d+)")


def case_table(sweep: Sweep, ranking: Ranking, baseline: Ints) -> pa.Table:
    """The table of cases. `baseline` is by problem. Tiles hold their `sortable_text`, to sort by their numbers."""
    baseline_us = gather(sweep.duration_us, baseline, np.nan)[ranking.problem]

    def typed(column: Text) -> pa.Array:
        numbers = numbers_in(column)
        return arrow.text(column) if (np.isnan(numbers) & column.where(bool)).any() else arrow.floats(numbers)

    return pa.table(
        {
            "rank": arrow.ids(ranking.rank),
            "time": arrow.floats(sweep.duration_us),
            "behind": arrow.floats(100 * ranking.behind),
            "saving": arrow.floats(100 * (1 - sweep.duration_us / baseline_us)),
            "repeats": arrow.ids(sweep.repeats.count if sweep.repeats else np.full(len(sweep), NONE)),
            "spread": arrow.floats(100 * sweep.spread),
            "tflops": arrow.floats(sweep.tflops),
            "kind": arrow.text(sweep.kind),
            **{field: arrow.text(sweep.cells[field].map(sortable_text)) for field in TILE_FIELDS},
            **{field: typed(sweep.cells[field]) for field in ("case_id", "device_id", *"mnk")},
            **{field: arrow.text(sweep.cells[field]) for field in ("operation", "description", *"ABC")},
            **{EXTRA + field: typed(sweep.cells[field]) for field in sweep.extras},
            "file": arrow.text(sweep.source.map(encodable)),
        }
    )


def as_shown(table: pa.Table, titles: Mapping[str, str], rows: Ints) -> pa.Table:
    """Some columns of `case_table` under their titles, for an export."""

    def column(name: str) -> pa.ChunkedArray:
        cells = table[name].take(rows)
        return pc.replace_substring(cells.cast(pa.string()), "\t", "") if name in TILE_FIELDS else cells

    return pa.table(list(map(column, titles)), names=list(titles.values()))


def matching(sweep: Sweep, ranking: Ranking, text: str) -> Flags:
    """The cases that pass every word: a comparison such as `l1m>=64`, or else a part of some text cell."""
    passes, words = np.ones(len(sweep), np.bool_), []
    for word in re.sub(r"\s*(<=|>=|!=|[<>=])\s*", r"\1", text).split():
        comparison = _COMPARISON.fullmatch(word.removesuffix("%"))
        if comparison and (values := _numbers_named(sweep, ranking, comparison[1])) is not None:
            passes &= _OPERATORS[comparison[2]](values, float(comparison[3])) & ~np.isnan(values)
        else:
            words.append(word)
    if not words:
        return passes
    searched = [*(sweep.cells[f] for f in ("description", "operation", *"ABC", *TILE_FIELDS)), sweep.source]
    searched += [sweep.cells[field] for field in sweep.extras if np.isnan(sweep.numbers(field)).all()]
    table = pa.table({str(place): arrow.text(column) for place, column in enumerate(searched)})
    return passes & mask_of(visible_rows(table, table.column_names, " ".join(words), None), len(sweep))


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
