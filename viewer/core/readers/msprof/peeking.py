"""Learns a profile's rank and device without reading it, so that a folder of many can be listed at once."""

import csv
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from viewer.core.errors import InputError
from viewer.core.readers.files import head
from viewer.core.readers.msprof.file_kinds import rank_in_name
from viewer.core.readers.msprof.run import RankFiles
from viewer.core.readers.msprof.sqlite import open_database
from viewer.core.readers.msprof.text_tables import KERNEL_TABLE, TASK_TIME

_STATED_RANK = re.compile(r'"rank_id"\s*:\s*"?(\d{1,9})')
_STATED_LEVEL = re.compile(r'"_?profiler_level"\s*:\s*"(\w+)"')
_DEVICE_LABEL = re.compile(r'"labels"\s*:\s*"NPU ?(\d{1,4})"')
_TASKS_SAMPLED = 200


def stated_rank(files: Sequence[Path], rank_infos: Sequence[Path]) -> int | None:
    """The rank that the files' names state, or else `profiler_info*.json`."""
    ranks = [rank_in_name(file) for file in files]
    ranks += [int(rank) for info in rank_infos for rank in _STATED_RANK.findall(head(info))]
    ranks += [rank_in_name(info) for info in rank_infos]
    return next((rank for rank in ranks if rank is not None), None)


def stated_level(rank_infos: Sequence[Path]) -> str:
    return next((level for info in rank_infos for level in _STATED_LEVEL.findall(head(info))), "")


class ExpectedRank(NamedTuple):
    rank: int | None
    device: int | None
    is_certain: bool


def expected_numbers(rank: RankFiles) -> ExpectedRank:
    """For files that state no rank: the one in their database, if any, and the one device that they begin with."""
    ranks: set[int] = set()
    tables = (*rank.tables, *rank.task_times)
    devices = _devices_in_table(tables[0]) if tables else set()
    if rank.databases and not (rank.tables and rank.traces):
        ranks, stored_devices = _numbers_in_database(rank.databases[0])
        devices = devices or stored_devices
    if rank.traces and not devices:
        devices = set(map(int, _DEVICE_LABEL.findall(head(rank.traces[0]))))
    if devices:
        return ExpectedRank(_only(ranks), _only(devices), is_certain=len(devices) == 1)
    return ExpectedRank(_only(ranks), rank.device, is_certain=not rank.traces)  # a timeline may name it further on


def _only(numbers: set[int]) -> int | None:
    return next(iter(numbers)) if len(numbers) == 1 else None


def _devices_in_table(path: Path) -> set[int]:
    text = head(path)
    header = KERNEL_TABLE.best_header(text) or TASK_TIME.best_header(text)
    if header is None or "device" not in header.places:
        return set()
    column = header.places["device"]
    lines = text.replace("\0", "").splitlines()[header.line : header.line + _TASKS_SAMPLED]
    cells = {row[column].strip() for row in csv.reader(lines, delimiter=header.delimiter) if len(row) > column + 1}
    return {int(cell) for cell in cells if re.fullmatch(r"[0-9]{1,4}", cell)}


def _numbers_in_database(path: Path) -> tuple[set[int], set[int]]:
    try:
        with open_database(path) as database:
            ranks = database.integers("RANK_DEVICE_MAP", "rankId")["rankId"]
            devices = database.integers("TASK", "deviceId", most=_TASKS_SAMPLED)["deviceId"]
    except InputError:  # reading the rank will say why
        return set(), set()
    return set(ranks[ranks >= 0].tolist()), set(devices[devices >= 0].tolist())
