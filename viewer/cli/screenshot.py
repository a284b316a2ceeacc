"""`npuscope screenshot`."""

import os
from argparse import Namespace

from viewer.cli.display import importing_qt
from viewer.cli.terminal import showing_progress
from viewer.core.export.writer import write_bytes


def run(arguments: Namespace) -> int:
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    with importing_qt():
        from viewer.ui.application import take_screenshot
        from viewer.ui.opener import Request
        from viewer.ui.widgets.saving import png_bytes
    paths = () if arguments.demo else (arguments.path,)
    request = Request(paths, arguments.demo, arguments.ticks_per_us, not arguments.no_cache)
    with showing_progress():
        image, inputs = take_screenshot(request, arguments.size, arguments.theme, arguments.part, arguments.select)
    write_bytes(arguments.output, png_bytes(image), inputs)
    return 0
