"""The names and the order that metadata events give to processes and threads."""

import collections
from collections.abc import Iterable
from typing import Any

from viewer.core.messages import Message
from viewer.core.names import natural_key
from viewer.core.readers.chrome.events import Metadatum


class Processes:
    def __init__(self, metadata: Iterable[Metadatum], pids: Iterable[str]) -> None:
        self._args = {
            (entry.name, entry.pid, entry.tid if entry.name.startswith("thread") else ""): entry.args
            for entry in metadata
        }
        titles = {pid: self._title(pid) for pid in pids}
        uses = collections.Counter(titles.values())
        self.groups = {pid: title if uses[title] == 1 else f"{title} {pid}" for pid, title in titles.items()}
        """A distinct heading for each process."""

    def name(self, pid: str) -> str:
        return str(self._get("process_name", "name", pid) or "").strip()

    def thread_name(self, pid: str, tid: str) -> str:
        return str(self._get("thread_name", "name", pid, tid) or "").strip() or Message("Thread {number}", number=tid)

    def named_threads(self) -> list[tuple[str, str]]:
        return [(pid, tid) for name, pid, tid in self._args if name == "thread_name"]

    def sort_key(self, pid: str, tid: str) -> tuple[object, ...]:
        process_index = _index(self._get("process_sort_index", "sort_index", pid))
        thread_index = _index(self._get("thread_sort_index", "sort_index", pid, tid))
        return process_index, natural_key(pid), thread_index, natural_key(tid)

    def _title(self, pid: str) -> str:
        name = self.name(pid) or (
            Message("Process {number}", number=pid) if pid.lstrip("-").isdigit() else pid or "Process"
        )
        labels = str(self._get("process_labels", "labels", pid) or "").strip()
        return f"{name} ({labels})" if labels else name

    def _get(self, record: str, arg: str, pid: str, tid: str = "") -> Any:
        return self._args.get((record, pid, tid), {}).get(arg)


def _index(value: object) -> int:
    return value if isinstance(value, int) else 0
