"""What the window shows before anything is open."""

from collections.abc import Sequence
from enum import Enum, auto
from pathlib import Path

from viewer.core.demo.kinds import Demo
from viewer.core.messages import N_, _
from viewer.core.pages.page import Page, Paragraph, Style
from viewer.core.pages.text import faint, join, link

DEMO_TITLES = {
    Demo.RACE: N_("A Write Race"),
    Demo.COMPARISON: N_("Before and After"),
    Demo.SLOW_RANK: N_("A Slow Rank"),
}
_DEMO_QUESTIONS = {
    Demo.RACE: N_("Which two tasks of this PyPTO kernel write the same data, and which edge would order them?"),
    Demo.COMPARISON: N_("A training step got faster. Which change saved how much?"),
    Demo.SLOW_RANK: N_("Eight ranks wait for each other. Which one holds up the rest, and why?"),
}


class StartCommand(Enum):
    OPEN_FOLDER = auto()
    OPEN_FILES = auto()


def start_page(recent: Sequence[Path]) -> Page:
    page = Page([Paragraph(join("npuscope"), Style.BANNER)])
    page.paragraph(_("What is it waiting for, what limits it, is it correct, and what should I change?"))
    commands = (
        link(_("Open a folder…"), StartCommand.OPEN_FOLDER),
        link(_("Open files…"), StartCommand.OPEN_FILES),
    )
    page.heading(join(*commands, separator=" \u00a0·\u00a0 "))
    page.paragraph(faint(_("Or drop files and folders anywhere on this window. They are recognised by content.")))
    if recent:
        page.heading(_("Recent"))
        page.values((link(path.name, path), faint(path.parent)) for path in recent)
    page.heading(_("Try a demo, on synthetic data"))
    page.values((link(_(title), demo), _(_DEMO_QUESTIONS[demo])) for demo, title in DEMO_TITLES.items())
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
            (_("Saved view"), _("a .npuscope file, from File > Save View")),
        ]
    )
    page.paragraph(faint(_("Ctrl+Shift+P finds any command by its name.")))
    return page
