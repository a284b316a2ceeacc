"""`npuscope report`."""

import os
from argparse import Namespace

from viewer.cli.display import importing_qt
from viewer.cli.inputs import sources_of
from viewer.cli.terminal import showing_progress, warn
from viewer.core.workspace.recognising import is_view

_WINDOW_SIZE = 1600, 1200


def run(arguments: Namespace) -> int:
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    with importing_qt():
        from viewer.ui.actions.reporting import report_writer
        from viewer.ui.app.unattended import go_to_what_matters, show_part, unattended_window, which_run
    sources = sources_of(arguments)
    with showing_progress():
        with unattended_window(sources, _WINDOW_SIZE, "light", warn) as window:
            if not is_view(sources[0].path):
                go_to_what_matters(window, arguments.part)
                if len(sources) == 1 and (note := which_run(window, sources[0])):
                    warn(note)
            elif arguments.part is not None:
                show_part(window, arguments.part)
            if arguments.source_folder:
                window.settings.source_folder = arguments.source_folder
            window.state.saver.includes_private = arguments.include_private
            write = report_writer(
                window.state, window.workbench, window.sources, quotes_source=bool(arguments.source_folder)
            )
            inputs = window.state.workspace.input_files()
        write(arguments.output, [*inputs, *arguments.paths])
    return 0
