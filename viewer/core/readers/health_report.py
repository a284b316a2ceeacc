"""One of the PyPTO compiler's health reports, opened by itself. It has figures, but no tasks."""

import re
from functools import partial
from pathlib import Path
from typing import Any

from viewer.core.messages import N_
from viewer.core.model.arrays import no_rows
from viewer.core.model.builder import no_slices, tasks_from_slices
from viewer.core.model.columns import Text
from viewer.core.model.extra_tables import ExtraTables
from viewer.core.model.health_report import HealthReport
from viewer.core.model.notes import NoteLog
from viewer.core.model.part import Part
from viewer.core.readers.documents import read_json
from viewer.core.readers.plan import Contents, PartPlan, ReadOptions
from viewer.core.readers.reader import Entry, Reader

_REPORT_KEY = re.compile(r'"(execution_graph_analysis|totalOpCount|maxConsumerCount|maxConsumers)"\s*:')


def _plan_around(file: Entry) -> PartPlan | None:
    is_report = (
        file.head.lstrip().startswith("{") and _REPORT_KEY.search(file.head) and '"traceEvents"' not in file.head
    )
    return PartPlan("main", file.path, (file.path,), partial(_read, file.path)) if is_report else None


def _read(path: Path, _: ReadOptions, notes: NoteLog) -> Contents:
    document = read_json(path, dict[str, Any], notes)
    inner = document.get("execution_graph_analysis")
    report = HealthReport(inner if isinstance(inner, dict) else document)
    slices, tasks = tasks_from_slices(no_slices(), no_rows(), Text.of([]))
    return Contents("pypto-health-report", [Part("main", (), slices, tasks, tables=ExtraTables(report))])


READER: Reader[None] = Reader(N_("PyPTO compiler"), _plan_around)
"""A compilation leaves dozens of reports, so in a folder none counts as a run."""
