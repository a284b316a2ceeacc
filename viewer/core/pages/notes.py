"""What reading skipped, repaired or assumed, and which files it read."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from viewer.core.messages import N_, _, in_a_row
from viewer.core.model.kernel_code import CompiledKernels
from viewer.core.model.notes import Note, NoteKind
from viewer.core.model.trial_sweep import AnySweep
from viewer.core.pages.evidence import and_more
from viewer.core.pages.page import Page
from viewer.core.pages.text import Hue, bold, coloured, faint, join, link, shortened
from viewer.core.workspace.analysed import AnalysedPart
from viewer.core.workspace.inside import target_in_first_caller
from viewer.core.workspace.workspace import Workspace

_KIND_LABELS = {
    NoteKind.SKIPPED: N_("Skipped"),
    NoteKind.REPAIRED: N_("Repaired"),
    NoteKind.ASSUMED: N_("Assumed"),
    NoteKind.MISSING: N_("Missing"),
    NoteKind.CUT_SHORT: N_("Cut short"),
    NoteKind.DAMAGED: N_("Damaged"),
    NoteKind.SUSPECT: N_("Suspect"),
    NoteKind.SYNTHETIC: N_("Synthetic"),
}
_MOST_NOTES, _MOST_FILES, _MOST_KERNELS = 600, 30, 100


def part_notes_page(workspace: Workspace, analysed: AnalysedPart) -> Page:
    run = analysed.run
    return notes_page(analysed.notes, run.plan_of(analysed.part.name).files, workspace.unread.get(run.source, ()))


def sweep_notes_page(sweep: AnySweep) -> Page:
    return notes_page(sweep.notes, list(map(Path, sweep.files)), unread=())


def cluster_notes_page(notes: Sequence[Note]) -> Page:
    """Ranks name their files alike, so each note gives its whole path."""
    return notes_page([replace(note, where=str(Path(note.path).parent)) for note in notes], read=(), unread=())


def notes_page(notes: Sequence[Note], read: Sequence[Path], unread: Sequence[Path]) -> Page:
    page = Page()
    for note in sorted(notes, key=lambda note: not note.kind.loses_data)[:_MOST_NOTES]:
        label = bold(_(_KIND_LABELS[note.kind]))
        page.sentences(coloured(Hue.BAD, label) if note.kind.loses_data else label, _(note.message))
    if len(notes) > _MOST_NOTES:
        page.paragraph(and_more(len(notes) - _MOST_NOTES))
    if not notes:
        page.paragraph(_("Nothing was skipped, repaired or assumed."))
    _write_files(page, _("Files read"), read)
    _write_files(page, _("Other files in the folder, which were not read"), unread)
    return page


def urgent_notes(notes: Sequence[Note]) -> str:
    """The first few that must not wait to be looked up."""
    urgent = [note for note in notes if note.kind.loses_data or note.kind is NoteKind.SYNTHETIC]
    sentences = (
        _(note.what) if note.kind is NoteKind.SYNTHETIC else _("{note}.").format(note=_(note.message))
        for note in urgent[:2]
    )
    return in_a_row(*sentences)


def _write_files(page: Page, heading: str, files: Sequence[Path]) -> None:
    if files:
        page.heading(heading)
        for file in files[:_MOST_FILES]:
            page.paragraph(faint(file))
        if len(files) > _MOST_FILES:
            page.paragraph(faint(and_more(len(files) - _MOST_FILES)))


def no_timings_page(analysed: AnalysedPart) -> Page:
    page, part = Page(), analysed.part
    if part.inside:
        page.heading(_("None of this kernel's operations is known."))
        return page
    page.heading(_("No timings, so no timeline"))
    if how_to_record := part.capture.how_to_record_timings:
        page.sentences(_(how_to_record), "" if part.edges is None else _("The graph and the checks need none."))
    if (compiled := part.tables.get(CompiledKernels)) and part.edges is None:  # or the graph leads to them
        page.heading(_("Go inside a kernel"))
        links = [
            link(shortened(kernel.name or kernel.key), target_in_first_caller(analysed, place))
            for place, kernel in enumerate(compiled.kernels[:_MOST_KERNELS])
        ]
        more = [and_more(len(compiled.kernels) - len(links))] if len(compiled.kernels) > len(links) else []
        page.paragraph(join(*links, *more, separator=" · "))
    return page
