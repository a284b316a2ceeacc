"""Makes a large Chrome trace of a small real one, by repeating its events further along in time."""

import gzip
import json
import shutil
from collections.abc import Iterator
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from benchmarks.inputs import generated

_WANTED_BYTES = 230_000_000
_encode = msgspec.json.Encoder(decimal_format="number").encode


def tiled(folder: Path, sample: Path) -> tuple[Path, int]:
    """The trace, gzipped if the sample is, and how many complete slices it holds."""
    is_gzipped = sample.suffix == ".gz"
    document = json.loads(
        gzip.decompress(sample.read_bytes()) if is_gzipped else sample.read_bytes(), parse_float=Decimal
    )
    wrapper = {"traceEvents": document} if isinstance(document, list) else document
    events = wrapper.pop("traceEvents")
    copies = _WANTED_BYTES // len(_encode(events))
    name = sample.name.removesuffix(".gz")
    path = generated(folder / f"tiled-{name}" / name, partial(_pieces, wrapper, events, copies))
    return _gzipped(path) if is_gzipped else path, copies * sum(event["ph"] == "X" for event in events)


def _pieces(wrapper: dict[str, Any], events: list[dict[str, Any]], copies: int) -> Iterator[str]:
    timed = [event for event in events if event["ph"] != "M"]
    ends_us = [Decimal(event["ts"]) + Decimal(event.get("dur", 0)) for event in timed]
    period_us = int(max(ends_us) - min(Decimal(event["ts"]) for event in timed)) + 1000
    metadata = [event for event in events if event["ph"] == "M"]
    if wrapper:
        yield _encode(wrapper | {"traceEvents": metadata}).decode().removesuffix("]}")
    else:
        yield _encode(metadata).decode().removesuffix("]")
    for copy in range(copies):
        yield "," + _encode([_moved(event, copy * period_us) for event in timed]).decode()[1:-1]
    yield "]}" if wrapper else "]"


def _moved(event: dict[str, Any], by_us: int) -> dict[str, Any]:
    """Each copy's flows get ids of their own. Times and ids keep the type that their writer gave them."""
    moved = event | {"ts": type(event["ts"])(Decimal(event["ts"]) + by_us)}
    if "id" in event:
        moved["id"] = f"{event['id']}{by_us}" if isinstance(event["id"], str) else event["id"] + by_us * 1000
    return moved


def _gzipped(path: Path) -> Path:
    packed = path.parent / "packed" / f"{path.name}.gz"
    if not packed.exists():
        packed.parent.mkdir(exist_ok=True)
        with path.open("rb") as plain, gzip.open(packed, "wb", compresslevel=6) as out:
            shutil.copyfileobj(plain, out)
    return packed
