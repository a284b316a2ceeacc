"""The few args that decide what a slice is. They are read with the trace; all others, only on request."""

import ast
import re
from collections.abc import Callable
from itertools import chain, compress
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np
from msgspec import UNSET
from numpy.typing import NDArray

from viewer.core.model.arrays import NONE, Ints
from viewer.core.model.columns import Text
from viewer.core.model.components import STATISTIC_KEYS, resolve_times
from viewer.core.readers.chrome.events import Picked

TIMES = "times"
"""The name under which a slice's bound components are picked, as a row of `Times`."""
HOST_CATEGORIES = ("cpu_op", "python_function")
"""PyTorch's host slices have none of these args, but their call stacks are most of a profile's bytes."""
COLLECTIVE_OPERATOR = "record_param_comms"
"""The exception: it describes the collective that it launches."""

_TIMES_MARKER = b"_time_s"
_ENUM_REPR = re.compile(r"<[\w.]+: ('[^']*')>")
_MAX_PYTHON_TEXT = 100_000


def _texts(values: list[Any]) -> Text:
    return Text.of(map(str, values)).map(lambda text: "" if text == "None" else text)


def _flags(values: list[Any]) -> Text:
    """Only a flag's details say anything that is needed, and the others are nearly all different."""
    return Text.of(text if "PIPE" in text else "" for text in map(str, values))


def _integers(values: list[Any]) -> Ints:
    are_plain = set(map(type, values)) == {int} and 0 <= min(values) <= max(values) < 1 << 63
    return np.array(values if are_plain else list(map(_id, values)), np.int64)


def _signed(values: list[Any]) -> Ints:
    """0 where there is none."""
    return np.array([int(text) if re.fullmatch(r"-?\d{1,18}", text) else 0 for text in map(str, values)], np.int64)


def _id(value: object) -> int:
    text = str(value)
    return int(text) if text.isdecimal() and len(text) < 19 else NONE


def _unquoted(value: Any) -> Any:
    """Undo Python's `str()` on numbers and on nested mappings of them."""
    if isinstance(value, dict):
        return {key: _unquoted(item) for key, item in value.items()}
    if not isinstance(value, str):
        return value
    try:
        if value.startswith("{") and len(value) < _MAX_PYTHON_TEXT:
            return _unquoted(ast.literal_eval(_ENUM_REPR.sub(r"\1", value)))
        return float(value)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return value


_ASCEND_IDS = ("Task Id", "Batch Id", "Subtask Id", "Model Id")
_COUNTS = ("In msg nelems", "Out msg nelems")
_ALLOCATION_IDS = ("Total Reserved", "Addr", "Device Type", "Device Id")
_PICKS: tuple[dict[str, Callable[[list[Any]], Any]], ...] = (
    {"Task Type": _texts, **dict.fromkeys(_ASCEND_IDS, _integers)},
    {"dst rank": _integers, "src rank": _integers, "size(Byte)": _integers, "link type": _texts},
    dict.fromkeys(("Collective name", "Process Group Name", "Process Group Ranks", "dtype", *_COUNTS), _texts),
    {"Total Allocated": _integers, **dict.fromkeys(_ALLOCATION_IDS, _integers), "Bytes": _signed},
    {"correlation": _integers},
    {"domain": _texts},
    dict.fromkeys(("wait_on_stream", "wait_on_cuda_event_record_corr_id", "stream"), _integers),
    {"simulation_shapes": _texts, "Inputs": _texts, "Output": _texts},
    {"event-hint": _texts, "hashOrder-hint": _texts, "taskId": _integers, "wrapId": _integers},
    {"pc_addr": _texts, "code": _texts, "detail": _flags},
)
"""Args that go together, wanted of each slice that has the first of them."""
_FIELDS = {name: f"field{number}" for number, name in enumerate(chain.from_iterable(_PICKS))}
_FIRSTS = [next(iter(pick)) for pick in _PICKS]
_Args: Any = msgspec.defstruct(
    "_Args",
    [(field, Any, UNSET if name in _FIRSTS else None) for name, field in _FIELDS.items()],
    rename={field: name for name, field in _FIELDS.items()},
    gc=False,
    omit_defaults=True,
)
_NO_ARGS = msgspec.Raw(b"{}")
# Without the hook, a number that is too large for a float would count as damage.
_decode_args = msgspec.json.Decoder(list[_Args], float_hook=float).decode


def pick_args(events: Ints, args: NDArray[Any]) -> dict[str, Picked]:
    """The arguments that readers want, by name. `args` is the JSON text of each event's."""
    objects = [text if text and memoryview(text)[0] == ord("{") else _NO_ARGS for text in args.tolist()]
    array = msgspec.json.encode(objects)
    records = _decode_args(array)
    picked = _pick_times(events, objects) if _TIMES_MARKER in array else {}
    # Most picks are for another writer. Searching the few args that were kept shows it faster than asking each record.
    kept = msgspec.json.encode(records)
    for first, pick in zip(_FIRSTS, _PICKS, strict=True):
        if f'"{first}":'.encode() in kept:
            has_it = [value is not UNSET for value in _column(records, first)]
            wanted, rows = list(compress(records, has_it)), events[np.array(has_it)]
            if wanted:  # each gets a copy, as they are renumbered in place
                picked |= {name: Picked(rows.copy(), convert(_column(wanted, name))) for name, convert in pick.items()}
    return picked


def _column(records: list[Any], name: str) -> list[Any]:
    return list(map(attrgetter(_FIELDS[name]), records))


def _pick_times(events: Ints, objects: list[msgspec.Raw]) -> dict[str, Picked]:
    texts = enumerate(map(bytes, objects))
    marked = {row: msgspec.json.decode(text) for row, text in texts if _TIMES_MARKER in text}
    times = [
        resolve_times(_unquoted(decoded)) if any(key in str(decoded) for key in STATISTIC_KEYS) else [np.nan] * 5
        for decoded in marked.values()
    ]
    return {TIMES: Picked(events[list(marked)], np.array(times, np.float64))} if marked else {}
