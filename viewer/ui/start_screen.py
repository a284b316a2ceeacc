"""What the window shows before anything is open."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from viewer.ui.theme import theme
from viewer.ui.widgets.page import Html, Page, bold, join

_OPENS = {
    "PyPTO run": "an output_* or dfx_outputs folder, or any file of it; a health report",
    "Ascend profile": "a PROF_* or *_ascend_pt folder, or a folder of ranks; a kernel table; a profiler database",
    "Chrome trace": "JSON, plain or gzip: trace_view, TensorCast, Kineto and any other",
    "Tuner sweep": "CSVs and logs of mstuner, and CSVs of cutlass_profiler",
}


def start_page(
    commands: Mapping[str, Callable[[], object]], recent: Sequence[Path], open_path: Callable[[Path], object]
) -> Page:
    page = Page(theme())
    page.paragraph(Html('<span style="font-size:28px; font-weight:bold">npuscope</span>'))
    page.paragraph("What is it waiting for, what limits it, and is it correct?")
    links = (page.link(bold(text), command) for text, command in commands.items())
    page.heading(join(*links, separator=" &nbsp;·&nbsp; "))
    page.paragraph(page.faint("Or drop files and folders anywhere on this window. They are recognised by content."))
    page.heading("What it opens")
    page.facts(_OPENS.items())
    if recent:
        page.heading("Recent")
        page.facts((page.link(path.name, partial(open_path, path)), page.faint(path.parent)) for path in recent)
    return page
