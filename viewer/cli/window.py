"""`npuscope [PATH...]`."""

from argparse import Namespace
from importlib.metadata import version

from viewer.cli.display import importing_qt, require_display, require_qt
from viewer.core import side_work
from viewer.core.errors import InputError
from viewer.core.storage.paths import may_exist


def run(arguments: Namespace) -> int:
    if arguments.version:
        print(f"npuscope {version('npuscope')}")
        return 0
    for path in arguments.paths:
        if not may_exist(path):
            raise InputError(path, "there is no such file or folder, nor such a command (see npuscope --help)")
    require_qt()
    require_display()
    from viewer.cli.inputs import sources_of  # --version should not wait for numpy
    from viewer.core.workspace.job import WorkerOptions

    with importing_qt():
        from viewer.ui.app.application import run_window
    worker_options = WorkerOptions(arguments.workers, arguments.scheduler)
    status = run_window(sources_of(arguments), not arguments.no_cache, worker_options, arguments.language)
    side_work.give_up()  # whoever closes the window does not want to wait for the cache
    return status
