"""Filters and sorts a table by computing an index into it."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from viewer.core.model.arrays import Flags, Ints
from viewer.core.progress import checkpoint


def visible_rows(table: pa.Table, searched: Sequence[str], text: str, sorted_by: tuple[str, bool] | None) -> Ints:
    """The rows in which each word of `text` is part of some text cell. `sorted_by` is a column and whether
    it descends; unknown values come last either way."""
    shown = np.ones(len(table), np.bool_)
    for word in text.split():
        found = np.zeros(len(table), np.bool_)
        for name in searched:
            checkpoint()
            found |= _contains(table[name].combine_chunks(), word)
        shown &= found
    if sorted_by is None:
        return np.flatnonzero(shown)
    keys = _sort_keys(table[sorted_by[0]].combine_chunks(), is_key=sorted_by[0] == "key")
    direction = "descending" if sorted_by[1] else "ascending"
    order: Ints = pc.sort_indices(keys, [(name, direction) for name in keys.column_names]).to_numpy().astype(np.int64)
    return order[shown[order]]


def _contains(cells: pa.Array, word: str) -> Flags:
    if pa.types.is_dictionary(cells.type):
        matches = pc.match_substring(cells.dictionary, word, ignore_case=True).take(cells.indices)
    elif pa.types.is_string(cells.type):
        matches = pc.match_substring(cells, word, ignore_case=True)
    else:
        return np.zeros(len(cells), np.bool_)
    found: Flags = matches.fill_null(False).to_numpy(zero_copy_only=False)
    return found


def _sort_keys(cells: pa.Array, is_key: bool) -> pa.Table:
    if pa.types.is_dictionary(cells.type):
        return pa.table({"rank": pc.rank(pc.utf8_lower(cells.dictionary), tiebreaker="dense").take(cells.indices)})
    if is_key and pa.types.is_string(cells.type):  # so that 0:9 precedes 0:10
        numbers = pc.extract_regex(cells, r"(?P<first>\d+)\D?(?P<second>\d*)")
        return pa.table({**{n: pc.ascii_lpad(numbers.field(n), 10, "0") for n in ("first", "second")}, "value": cells})
    return pa.table({"value": cells})
