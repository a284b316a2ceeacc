"""The model's columns as Arrow arrays, in which unknown is null. Tables are shown and exported from these."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from viewer.core.model.arrays import NO_TIME, Floats, Ints, pair_keys, run_starts
from viewer.core.model.columns import Text
from viewer.core.model.tasks import KeyStyle, Tasks


def number_by_first_use(first: Ints, *others: Ints) -> tuple[Ints, Ints]:
    """Like `number_rows`, but in linear time: each row's number, and each number's first row.

    The other columns hold ids, which are NONE or small.
    """

    def encoded(values: Ints) -> Ints:
        numbers: Ints = pa.array(np.ascontiguousarray(values)).dictionary_encode().indices.to_numpy()
        return numbers

    numbers = encoded(first)
    for column in others:
        if column.min(initial=0) != column.max(initial=0):
            numbers = encoded(pair_keys(numbers, column))
    return numbers, np.flatnonzero(run_starts(np.maximum.accumulate(numbers)))


def text(column: Text) -> pa.Array:
    indices = pa.array(np.ascontiguousarray(column.ids, np.int32), mask=~column.where(bool))
    return pa.DictionaryArray.from_arrays(indices, pa.array(column.values, pa.string()))


def ids(values: Ints) -> pa.Array:
    return pa.array(np.ascontiguousarray(values), mask=values < 0)


def times(values_ns: Ints) -> pa.Array:
    return pa.array(np.ascontiguousarray(values_ns), mask=values_ns == NO_TIME)


def floats(values: Floats) -> pa.Array:
    return pa.array(np.ascontiguousarray(values), mask=np.isnan(values))


def rounded(values: Floats) -> pa.Array:
    return pa.array(np.rint(np.nan_to_num(values)).astype(np.int64), mask=np.isnan(values))


def keys(tasks: Tasks, rows: Ints) -> pa.Array:
    def digits(values: Ints) -> pa.Array:
        return pc.cast(pa.array(values), pa.string())

    ident = tasks.ident[rows]
    if tasks.key_style is KeyStyle.BATCH:
        return pc.binary_join_element_wise(digits(tasks.batch[rows]), digits(ident), ":")
    if tasks.key_style is KeyStyle.RING:
        return pc.binary_join_element_wise("r", digits(ident >> 32 & 0xFFFFFFFF), "t", digits(ident & 0xFFFFFFFF), "")
    return digits(ident)
