"""Draws a database's host: its steps, its garbage collections, and each thread's calls into PyTorch and into CANN."""

from dataclasses import dataclass, field, replace

import numpy as np

from viewer.core.messages import Message
from viewer.core.model.arrays import Ints, distinct, find
from viewer.core.model.builder import arrange, draft_slices
from viewer.core.model.columns import Text
from viewer.core.model.notes import NoteLog
from viewer.core.model.timeline import Lane, Slices
from viewer.core.readers.msprof.sqlite import SqliteFile
from viewer.core.readers.msprof.stored_times import with_sound_times
from viewer.core.readers.msprof.streams import places_in

_PYTORCH_OPERATOR = 50001
_CALL_COLUMNS = ("startNs", "endNs", "globalTid", "connectionId", "name")


@dataclass(frozen=True, eq=False)
class Host:
    lanes: list[Lane] = field(default_factory=list)
    layers: list[Slices] = field(default_factory=list)
    """Their lanes follow one another, so that they are in order when joined."""
    launches: list[tuple[Ints, Ints]] = field(default_factory=list)
    """For each layer that launches tasks: connection ids, and the joined row of the call behind each."""

    @property
    def slice_count(self) -> int:
        return sum(map(len, self.layers))

    def add_layer(self, lanes: list[Lane], lane: Ints, rows: dict[str, Ints], name: Text) -> Ints:
        """Returns the joined row of each of `rows`."""
        slices, order = arrange(lanes, draft_slices(lane, rows["startNs"], rows["endNs"], name))
        places = self.slice_count + places_in(order)
        self.layers.append(replace(slices, lane=slices.lane + len(self.lanes)))
        self.lanes.extend(lanes)
        return places


class HostTables:
    """A database's host tables, read in the background until the host is wanted."""

    def __init__(self, database: SqliteFile) -> None:
        self._database = database
        self._steps = database.ask("STEP_TIME", ("startNs", "endNs", "id"))
        self._aliases = database.ask("CONNECTION_IDS", ("id", "connectionId"))
        self._pytorch_calls = database.ask("PYTORCH_API", (*_CALL_COLUMNS, "type"))
        self._collections = database.ask("GC_RECORD", ("startNs", "endNs"))
        self._cann_calls = database.ask("CANN_API", _CALL_COLUMNS)

    def host(self, notes: NoteLog) -> Host:
        host = Host()
        steps = with_sound_times(self._database, "STEP_TIME", self._steps.answer(), notes)
        if names := Text.of(f"ProfilerStep#{step}" for step in steps["id"].tolist()):
            host.add_layer([Lane("Python", Message("Steps"))], np.zeros(len(names), np.int32), steps, names)

        collections = with_sound_times(self._database, "GC_RECORD", self._collections.answer(), notes)
        if count := len(collections["startNs"]):
            host.add_layer([Lane("Python", "GC")], np.zeros(count, np.int32), collections, Text.repeat("GC", count))

        call = with_sound_times(self._database, "PYTORCH_API", self._pytorch_calls.answer(), notes)
        alias = self._aliases.answer()
        operators = np.flatnonzero((call["type"] == _PYTORCH_OPERATOR) & (call["connectionId"] >= 0))
        owner = find(call["connectionId"][operators], alias["id"])
        launching = self._add_calls(host, "Python", call)[operators[owner[owner >= 0]]]
        host.launches.append((alias["connectionId"][owner >= 0], launching))

        call = with_sound_times(self._database, "CANN_API", self._cann_calls.answer(), notes)
        host.launches.append((call["connectionId"], self._add_calls(host, "CANN", call)))
        return host

    def _add_calls(self, host: Host, group: str, call: dict[str, Ints]) -> Ints:
        thread = call["globalTid"].astype(np.uint32)  # the process is in the high half
        threads = distinct(thread)
        lanes = [Lane(group, Message("Thread {number}", number=tid), thread=str(tid)) for tid in threads.tolist()]
        return host.add_layer(lanes, np.searchsorted(threads, thread), call, self._database.text(call["name"]))
