"""The few args that decide what a slice is. They are read with the trace; all others, only on request."""

import ast
import re
from collections.abc import Callable, Sequence
from typing import Any

import msgspec
import numpy as np

from viewer.core.model.arrays import NONE, Ints, distinct
from viewer.core.model.columns import Text
from viewer.core.model.components import STATISTIC_KEYS, resolve_times
from viewer.core.readers.chrome.events import Picked

TIMES = "times"
"""The name under which a slice's bound components are picked, as a row of `Times`."""
HOST_CATEGORIES = ("cpu_op", "python_function")
"""PyTorch's host slices have none of these args, but their call stacks are most of a profile's bytes."""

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


class _Pick:
    """Args that go together, wanted of each slice whose args hold the first of them."""

    def __init__(self, columns: dict[str, Callable[[list[Any]], Any]]) -> None:
        self.marker = f'"{next(iter(columns))}"'.encode()
        self._columns = columns
        renamed = {f"field{place}": name for place, name in enumerate(columns)}
        record = msgspec.defstruct("Args", [(field, Any, None) for field in renamed], rename=renamed, gc=False)
        self._decoder = msgspec.json.Decoder(list[record])  # type: ignore[valid-type]

    def read(self, array: bytes) -> dict[str, Any]:
        columns = zip(*map(msgspec.structs.astuple, self._decoder.decode(array)), strict=True)
        return {name: convert(list(c)) for (name, convert), c in zip(self._columns.items(), columns, strict=True)}


class _PickTimes:
    marker = b"_time_s"

    def read(self, array: bytes) -> dict[str, Any]:
        rows = [
            resolve_times(_unquoted(args)) if any(key in str(args) for key in STATISTIC_KEYS) else [np.nan] * 5
            for args in msgspec.json.decode(array)
        ]
        return {TIMES: np.array(rows, np.float64)}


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
_PICKS: tuple[_Pick | _PickTimes, ...] = (
    _Pick({"Task Type": _texts, **dict.fromkeys(_ASCEND_IDS, _integers)}),
    _Pick({"dst rank": _integers, "src rank": _integers, "size(Byte)": _integers, "link type": _texts}),
    _Pick(dict.fromkeys(("Collective name", "Process Group Name", "Process Group Ranks", "dtype", *_COUNTS), _texts)),
    _Pick({"Total Allocated": _integers, **dict.fromkeys(_ALLOCATION_IDS, _integers), "Bytes": _signed}),
    _Pick({"correlation": _integers}),
    _Pick(dict.fromkeys(("wait_on_stream", "wait_on_cuda_event_record_corr_id", "stream"), _integers)),
    _Pick({"simulation_shapes": _texts, "Inputs": _texts, "Output": _texts}),
    _Pick({"event-hint": _texts, "hashOrder-hint": _texts, "taskId": _integers, "wrapId": _integers}),
    _Pick({"pc_addr": _texts, "code": _texts, "detail": _flags}),
    _PickTimes(),
)


def pick_args(events: Ints, args: Sequence[msgspec.Raw]) -> dict[str, Picked]:
    """Find the slices worth a second look by searching their bytes, and decode only those."""
    joined = b"".join(args)
    lengths = np.fromiter(map(len, args), np.int64, len(args))
    ends = np.cumsum(lengths)
    picked: dict[str, Picked] = {}
    for pick in _PICKS:
        rows = distinct(np.searchsorted(ends, _occurrences(joined, pick.marker), "right"))
        objects = rows[np.frombuffer(joined, np.uint8)[(ends - lengths)[rows]] == ord("{")].tolist()
        if objects:
            columns = pick.read(b"[%b]" % b",".join([args[row] for row in objects]))
            picked |= {name: Picked(events[objects], values) for name, values in columns.items()}
    return picked


def _occurrences(text: bytes, marker: bytes) -> list[int]:
    places, place = [], text.find(marker)
    while place >= 0:
        places.append(place)
        place = text.find(marker, place + 1)
    return places
