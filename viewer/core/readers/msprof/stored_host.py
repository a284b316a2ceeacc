"""Draws a database's host: its steps, garbage collections and mstx ranges, and the calls into PyTorch and CANN."""

from dataclasses import dataclass, field, replace

import numpy as np

from viewer.core.messages import Message
from viewer.core.model.arrays import Ints, distinct, find, no_rows
from viewer.core.model.builder import arrange, draft_slices
from viewer.core.model.columns import Text
from viewer.core.model.notes import NoteLog
from viewer.core.model.timeline import Lane, Links, Slices
from viewer.core.readers.autograd import sequence_links
from viewer.core.readers.msprof.mstx import MSTX, range_names
from viewer.core.readers.msprof.sqlite import SqliteFile
from viewer.core.readers.msprof.stored_times import with_sound_times
from viewer.core.readers.msprof.streams import places_in

_PYTORCH_OPERATOR = 50001
_CALL_COLUMNS = ("startNs", "endNs", "globalTid", "connectionId", "name")
_MSTX_RANGES = (1, 2)
"""The event types of push and pop, and of start and end. The others are instants."""


@dataclass(frozen=True, eq=False)
class Host:
    lanes: list[Lane] = field(default_factory=list)
    layers: list[Slices] = field(default_factory=list)
    """Their lanes follow one another, so that they are in order when joined."""
    launches: list[tuple[Ints, Ints]] = field(default_factory=list)
    """For each layer that launches tasks: connection ids, and the joined row of the call behind each."""
    links: Links = field(default_factory=Links.none)
    """From forward operators to backward functions."""
    range_connection: Ints = field(default_factory=no_rows)
    range_name: Text = field(default_factory=lambda: Text.of([]))
    """An mstx range that was given a stream shares its connection id with a task there."""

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
        self._pytorch_calls = database.ask("PYTORCH_API", (*_CALL_COLUMNS, "type", "sequenceNumber", "fwdThreadId"))
        self._collections = database.ask("GC_RECORD", ("startNs", "endNs"))
        self._cann_calls = database.ask("CANN_API", _CALL_COLUMNS)
        self._mstx = database.ask("MSTX_EVENTS", (*_CALL_COLUMNS[:-1], "eventType", "message", "domainId"))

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
        rows = _add_calls(host, "Python", call, self._database.text(call["name"]))
        host.launches.append((alias["connectionId"][owner >= 0], rows[operators[owner[owner >= 0]]]))
        paired = sequence_links(_thread(call), call["startNs"], call["sequenceNumber"], call["fwdThreadId"])

        call = with_sound_times(self._database, "CANN_API", self._cann_calls.answer(), notes)
        host.launches.append((call["connectionId"], _add_calls(host, "CANN", call, self._database.text(call["name"]))))

        events = self._mstx.answer()
        ranges = {column: values[np.isin(events["eventType"], _MSTX_RANGES)] for column, values in events.items()}
        ranges = with_sound_times(self._database, "MSTX_EVENTS", ranges, notes)
        name = range_names(self._database.text(ranges["message"]), self._database.text(ranges["domainId"]))
        _add_calls(host, MSTX, ranges, name)
        links = Links(rows[paired.source], rows[paired.target])
        return replace(host, links=links, range_connection=ranges["connectionId"], range_name=name)


def _add_calls(host: Host, group: str, call: dict[str, Ints], name: Text) -> Ints:
    thread = _thread(call)
    threads = distinct(thread)
    lanes = [Lane(group, Message("Thread {number}", number=tid), thread=str(tid)) for tid in threads.tolist()]
    return host.add_layer(lanes, np.searchsorted(threads, thread), call, name)


def _thread(call: dict[str, Ints]) -> Ints:
    return call["globalTid"].astype(np.uint32)  # the process is in the high half
