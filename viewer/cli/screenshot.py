"""`npuscope screenshot`."""

import os
from argparse import Namespace

from viewer.cli.display import importing_qt
from viewer.cli.inputs import newest_run_in, sources_of
from viewer.cli.terminal import showing_progress, warn
from viewer.core.export.writer import write_bytes
from viewer.core.workspace.recognising import is_view


def run(arguments: Namespace) -> int:
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    with importing_qt():
        from viewer.ui.app.unattended import (
            go_inside,
            select_task,
            show_newest,
            show_part,
            unattended_window,
            which_run,
        )
        from viewer.ui.widgets.saving import png_bytes
    sources = sources_of(arguments)
    if len(sources) == 1 and any(name is not None for name in (arguments.part, arguments.select, arguments.inside)):
        sources = [newest_run_in(sources[0])]  # so that names and keys are those of the other commands
    with showing_progress(), unattended_window(sources, arguments.size, arguments.theme, warn) as window:
        if len(sources) == 1 and not is_view(sources[0].path):
            show_newest(window)
            if note := which_run(window, sources[0]):
                warn(note)
        if arguments.part is not None:
            show_part(window, arguments.part)
        if arguments.inside is not None:
            go_inside(window, arguments.inside, sources[0].path)
        if arguments.select is not None:
            select_task(window, arguments.select, sources[0].path)
        image, inputs = window.grab().toImage(), window.state.workspace.input_files()
    write_bytes(arguments.output, png_bytes(image), [*inputs, *arguments.paths])
    return 0
