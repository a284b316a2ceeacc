"""Counter events to samples. Each number in an event's args belongs to a series of its own."""

import math
from typing import Any

import msgspec
import numpy as np

from viewer.core.model.arrays import number_rows, offsets_of
from viewer.core.model.columns import Ragged, Text
from viewer.core.readers.chrome.events import Samples
from viewer.core.readers.chrome.fields import Fields

_UNIT_LABEL = "acc_id"
"""An arg that says which unit was sampled, and is no series itself."""


def samples_of(counters: Fields) -> Samples:
    """A value that is no finite number is NaN. Most args repeat, so each different one is decoded once."""
    texts: Any = Text.of(map(bytes, counters.args))  # type: ignore[arg-type]
    decoded = msgspec.json.decode(b"[%b]" % b",".join([text or b"null" for text in texts.values]))
    all_args = [args if isinstance(args, dict) else {} for args in decoded]
    units = Text.of([str(args.pop(_UNIT_LABEL, "")) for args in all_args])
    arg_names = Text.of([name for args in all_args for name in args])
    values = np.array([_finite(value) for args in all_args for value in args.values()], np.float64)

    offsets = offsets_of(np.fromiter(map(len, all_args), np.int64))
    args_of_event = Ragged(offsets, np.arange(len(values))).take(texts.ids)
    event, arg = args_of_event.owners, args_of_event.values
    ids = Text.of(counters.id)
    parts = counters.name.take(event), ids.take(event), units.take(texts.ids[event]), arg_names.take(arg)
    numbers, firsts = number_rows(*(part.ids for part in parts))
    series = Text.of(_series_name(*(part[row] for part in parts)) for row in firsts.tolist()).take(numbers)
    return Samples(counters.place[event], counters.pid.take(event), series, counters.time_ns[event], values[arg])


def _series_name(*parts: object) -> str:
    *counter_parts, arg = parts
    counter = " ".join(str(part) for part in counter_parts if part not in (None, ""))
    return counter if arg in (counter, "value", "size") else f"{counter} · {arg}"


def _finite(value: Any) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan
    return number if math.isfinite(number) else math.nan
