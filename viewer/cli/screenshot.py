"""`npuscope screenshot`."""

import os
from argparse import Namespace
from dataclasses import replace

from viewer.cli.display import importing_qt
from viewer.cli.inputs import sources_of
from viewer.cli.terminal import showing_progress, warn
from viewer.core.export.writer import write_bytes


def run(arguments: Namespace) -> int:
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    with importing_qt():
        from viewer.ui.screenshot import take_screenshot
        from viewer.ui.widgets.saving import png_bytes
    sources = sources_of(arguments)
    if len(sources) == 1 and (arguments.part is not None or arguments.select is not None):
        sources = [replace(sources[0], as_one=True)]  # so that names and keys are those of the other commands
    with showing_progress():
        image, inputs, problems = take_screenshot(
            sources, arguments.size, arguments.theme, arguments.part, arguments.select
        )
    for problem in problems:
        warn(problem)
    write_bytes(arguments.output, png_bytes(image), inputs)
    return 0
