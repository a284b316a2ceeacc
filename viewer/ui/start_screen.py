"""What the window shows before anything is open."""

from collections.abc import Sequence
from enum import Enum, auto
from pathlib import Path

from viewer.core.messages import _
from viewer.core.pages.page import Page, Paragraph, Style
from viewer.core.pages.text import faint, join, link


class StartCommand(Enum):
    OPEN_FOLDER = auto()
    OPEN_FILES = auto()
    OPEN_DEMO = auto()


def start_page(recent: Sequence[Path]) -> Page:
    page = Page([Paragraph(join("npuscope"), Style.BANNER)])
    page.paragraph(_("What is it waiting for, what limits it, and is it correct?"))
    commands = (
        link(_("Open a folder…"), StartCommand.OPEN_FOLDER),
        link(_("Open files…"), StartCommand.OPEN_FILES),
        link(_("Try the synthetic demo"), StartCommand.OPEN_DEMO),
    )
    page.heading(join(*commands, separator=" \u00a0·\u00a0 "))
    page.paragraph(faint(_("Or drop files and folders anywhere on this window. They are recognised by content.")))
    page.heading(_("What it opens"))
    page.values(
        [
            (_("PyPTO run"), _("an output_* or dfx_outputs folder, or any file of it; a health report")),
            (
                _("Ascend profile"),
                _("a PROF_* or *_ascend_pt folder, or a folder of ranks; a kernel table; a profiler database"),
            ),
            (
                _("Chrome trace"),
                _("JSON, plain or gzip: trace_view, TensorCast, Kineto and any other; a folder of ranks"),
            ),
            (_("msprof op"), _("an OPPROF folder, from a board or the simulator")),
            (_("Tuner sweep"), _("CSVs and logs of mstuner, and CSVs of cutlass_profiler")),
            (_("Several runs"), _("a folder that holds them, such as PyPTO's output/; or drop one after another")),
        ]
    )
    if recent:
        page.heading(_("Recent"))
        page.values((link(path.name, path), faint(path.parent)) for path in recent)
    return page
