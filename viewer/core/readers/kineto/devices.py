"""Splits a trace by device. People merge the traces of several ranks, and those use the same ids for their launches."""

import math
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from viewer.core.messages import N_
from viewer.core.model.arrays import Flags, Ints, find, groups
from viewer.core.model.columns import Text, take_rows
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.names import natural_key
from viewer.core.readers.chrome.timeline import ChromeTimeline
from viewer.core.readers.kineto.activities import is_launch, is_task


@dataclass(frozen=True, eq=False)
class _Activity:
    """A host's launches, or a device's tasks."""

    event: Ints
    correlation: Ints
    start_ns: Ints


_ByPid = dict[str, _Activity]


def timelines_by_device(timeline: ChromeTimeline, notes: NoteLog) -> dict[str, ChromeTimeline]:
    """Each device's timeline with its host, by the device's pid. Empty if no device did anything."""
    devices, hosts = _by_process(timeline, is_task(timeline)), _by_process(timeline, is_launch(timeline))
    hosts = {pid: host for pid, host in hosts.items() if pid not in devices}
    others = {thread.pid for thread in timeline.threads} - set(devices)
    if len(hosts) > 1 and devices:
        hosts_of = _hosts_of_each(devices, hosts, timeline.path, notes)
        if len(devices) > 1:
            shared = others.difference(*hosts_of.values())
            return {pid: timeline.only(shared | hosts_of[pid] | {pid}).with_own_flows() for pid in devices}
    return {pid: timeline if len(devices) == 1 else timeline.only(others | {pid}) for pid in devices}


def _by_process(timeline: ChromeTimeline, chosen: Flags) -> _ByPid:
    slices, rows = timeline.slices, np.flatnonzero(chosen)
    activity = _Activity(slices.event[rows], timeline.picked_ids("correlation", rows), slices.start_ns[rows])
    pid = Text.of(thread.pid for thread in timeline.threads).take(slices.lane[rows])
    by_pid = {pid.values[number]: take_rows(activity, places) for number, places in groups(pid.ids)}
    return {pid: by_pid[pid] for pid in sorted(by_pid, key=natural_key)}


def _hosts_of_each(devices: _ByPid, hosts: _ByPid, path: Path, notes: NoteLog) -> dict[str, set[str]]:
    """Every device gets a host, as evenly as they fit. A host that is left over joins the device that fits best."""
    pairs = _likeliest_first(devices, hosts)
    what = N_("several processes use the same launch ids, as merged ranks do; a device's own was chosen by their order")
    notes.add(NoteKind.ASSUMED, path, what, sum(count > 1 for count in Counter(device for device, _ in pairs).values()))

    hosts_of: dict[str, set[str]] = {device: set() for device in devices}
    device_count: Counter[str] = Counter()
    for most_devices in (math.ceil(len(devices) / len(hosts)), len(devices)):
        for device, host in pairs:
            if not hosts_of[device] and device_count[host] < most_devices:
                hosts_of[device].add(host)
                device_count[host] += 1
    for device, host in pairs:
        if not device_count[host]:
            hosts_of[device].add(host)
            device_count[host] += 1
    what = N_(
        "several processes launch on one device number; if they are ranks on different GPUs, open their own files"
    )
    notes.add(NoteKind.SUSPECT, path, what, sum(len(its_hosts) > 1 for its_hosts in hosts_of.values()))
    return hosts_of


def _likeliest_first(devices: _ByPid, hosts: _ByPid) -> list[tuple[str, str]]:
    """Each device with each host that has its ids. Where several do, the nth device goes with the nth host.

    Traces that were joined end to end are in the file's order. Once their events were sorted, pids give the order,
    and what counts before it is that no kernel starts ahead of its launch.
    """
    stretches = sorted((host.event.min(), host.event.max()) for host in hosts.values())
    is_end_to_end = all(earlier[1] < later[0] for earlier, later in pairwise(stretches))

    def in_order(processes: _ByPid) -> list[str]:
        return sorted(processes, key=lambda pid: processes[pid].event.min()) if is_end_to_end else list(processes)

    doubt: dict[tuple[str, str], tuple[int, ...]] = {}
    host_order = in_order(hosts)
    for place, device in enumerate(in_order(devices)):
        found, ahead = zip(*(_launches_found(devices[device], hosts[host]) for host in host_order), strict=True)
        fitting = [number for number, count in enumerate(found) if 2 * count > max(found) or not max(found)]
        expected = place * min(len(hosts), len(devices)) // len(devices)
        too_early = [0 if is_end_to_end else ahead[number] for number in fitting]
        least = min(too_early)
        for number, count in zip(fitting, too_early, strict=True):  # a device with less choice chooses first
            distance = abs(number % len(devices) - expected)
            doubt[device, host_order[number]] = (len(fitting) > 1, count - least, too_early.count(least), distance)
    return sorted(doubt, key=doubt.__getitem__)


def _launches_found(device: _Activity, host: _Activity) -> tuple[int, int]:
    """How many of the device's tasks have an id of the host's, and how many of those started before that call."""
    call = find(host.correlation, device.correlation)
    found = (call >= 0) & (device.correlation >= 0)
    return int(found.sum()), int((device.start_ns[found] < host.start_ns[call[found]]).sum())
