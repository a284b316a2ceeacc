"""One of the PyPTO compiler's health reports, opened by itself. It has figures, but no tasks."""

import re
from functools import partial
from pathlib import Path
from typing import Any

from viewer.core.model.arrays import no_rows
from viewer.core.model.columns import Text
from viewer.core.model.notes import NoteLog
from viewer.core.model.trace import Part
from viewer.core.readers.builder import no_slices, tasks_from_slices
from viewer.core.readers.documents import read_json
from viewer.core.readers.files import head
from viewer.core.readers.plan import Contents, Options, Plan

_REPORT_KEY = re.compile(r'"(execution_graph_analysis|totalOpCount|maxConsumerCount|maxConsumers)"\s*:')


def locate(path: Path) -> Plan | None:
    text = head(path) if path.is_file() else ""
    is_report = text.lstrip().startswith("{") and _REPORT_KEY.search(text) and '"traceEvents"' not in text
    return Plan((path,), partial(_read, path)) if is_report else None


def _read(path: Path, _: Options, notes: NoteLog) -> Contents:
    document = read_json(path, dict[str, Any], notes)
    inner = document.get("execution_graph_analysis")
    slices, tasks = tasks_from_slices(no_slices(), no_rows(), Text.of([]))
    part = Part("main", (), slices, tasks, health_report=inner if isinstance(inner, dict) else document)
    return Contents("pypto-health-report", [part])
