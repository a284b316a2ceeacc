"""Every stored mark, as plain data and as a page."""

from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from viewer.core import units
from viewer.core.messages import N_, _
from viewer.core.pages.page import Page
from viewer.core.pages.text import Hue, coloured, faint
from viewer.core.storage.paths import real
from viewer.core.views.mark_store import CaptureState, MarkStore, StoredMark, state_of_capture

_STATES = {
    CaptureState.PRESENT: "",
    CaptureState.REPLACED: N_("Another capture has taken this one's place."),
    CaptureState.MISSING: N_("This capture is no longer there."),
    CaptureState.UNKNOWN: N_("It is not known whether this capture is still there. Open the run to see."),
}


class ListedMark(NamedTuple):
    mark: StoredMark
    state: CaptureState
    file: Path


class MarkList:
    """The marks of the captures at or below a path, or by default all. Making one may read those captures."""

    def __init__(self, store: MarkStore, below: Path | None = None) -> None:
        marks, self.damaged = store.read()
        states: dict[object, CaptureState] = {}
        self.marks: list[ListedMark] = []
        for key, mark in sorted(marks.items(), key=lambda entry: (_capture_of(entry[1]), entry[1].stretch_ns)):
            if below is None or is_below(mark, below):
                capture = _capture_of(mark)
                states[capture] = states.get(capture) or state_of_capture(mark)
                self.marks.append(ListedMark(mark, states[capture], store.file_of(key)))

    def document(self) -> dict[str, object]:
        marks = [
            {
                "run": mark.run,
                "part": mark.part,
                "capture": str(state),
                "start_ns": mark.stretch_ns[0],
                "end_ns": mark.stretch_ns[1],
                "text": mark.text,
                "file": str(file),
            }
            for mark, state, file in self.marks
        ]
        return {"marks": marks, "damaged": list(map(str, self.damaged))}

    def page(self) -> Page:
        page = Page()
        for _capture, group in groupby(self.marks, key=lambda listed: _capture_of(listed.mark)):
            marks, states, _files = zip(*group, strict=True)
            page.heading(marks[0].run, " ", faint(marks[0].part))
            if remark := _STATES[states[0]]:
                page.paragraph(coloured(Hue.DOUBTFUL, _(remark)))
            page.grid((_("Start"), _("Duration"), _("Text")), map(_row, marks), numbers=(0, 1))
        if not self.marks:
            page.paragraph(_("No marks are stored."))
        for file in self.damaged:
            page.paragraph(coloured(Hue.BAD, _("{path} cannot be read as a mark.").format(path=file)))
        return page


def is_below(mark: StoredMark, path: Path) -> bool:
    folder = real(path)
    return any(Path(file).is_relative_to(folder) for file in (mark.run, *mark.files))


def _capture_of(mark: StoredMark) -> tuple[str, str, str, tuple[tuple[str, str], ...]]:
    return mark.run, mark.part, mark.fingerprint, tuple(sorted(mark.files.items()))


def _row(mark: StoredMark) -> tuple[str, str, str]:
    begin_ns, end_ns = mark.stretch_ns
    return units.instant(begin_ns - (mark.zero_ns or 0)), units.duration(end_ns - begin_ns), mark.text
