"""The entry point: parses, dispatches, and turns errors into one line and an exit status."""

import atexit
import gc
import mmap
import os
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from types import ModuleType

from viewer.cli.arguments import parse
from viewer.cli.parser import language_for_parsing
from viewer.cli.terminal import complain, flush_stdout, hold_closed_streams
from viewer.core import side_work
from viewer.core.errors import explained
from viewer.core.messages import ENGLISH, _, set_language

ERROR, INTERRUPTED, BROKEN_PIPE = 2, 130, 141
_BYTES_TO_START = 112 << 20
_NO_IDLE_THREADS = {"OPENBLAS_NUM_THREADS": "1", "JE_ARROW_MALLOC_CONF": "background_thread:false"}
"""numpy and Arrow would start threads that nothing here uses, and that keep workers from being forked."""


def main(words: Sequence[str] | None = None) -> int:
    """Python's own status for an uncaught error is 1, which here means that a check failed."""
    try:
        hold_closed_streams()
        return _run(sys.argv[1:] if words is None else words)
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        return BROKEN_PIPE
    except Exception as error:
        traceback.clear_frames(error.__traceback__)  # they may hold the memory that has run out
        with suppress(OSError):
            complain(_(explained(error)))
        return ERROR
    finally:
        _drop_unwritable_output()


def _run(words: Sequence[str]) -> int:
    if "NPUSCOPE_ASKPASS" in os.environ:  # an ssh that the window started has a question
        from viewer.core.storage.ssh.askpass import relay

        return relay(" ".join(words))
    users_environment = dict(os.environ)
    for name, value in _NO_IDLE_THREADS.items():
        os.environ.setdefault(name, value)
    mmap.mmap(-1, _BYTES_TO_START).close()  # fails politely where OpenBLAS, loaded by numpy, would exit with 1
    gc.set_threshold(50_000)  # reading would otherwise start hundreds of collections
    atexit.register(gc.freeze)  # and exiting would take apart every module, only to hand all back to the system
    set_language(language_for_parsing(words))
    try:
        arguments = parse(words)
    except SystemExit:
        flush_stdout()  # the help
        raise
    arguments.environment = users_environment  # for the command that `tune` runs
    is_for_programs = arguments.command == "export" or getattr(arguments, "json", False)
    set_language(ENGLISH if is_for_programs else arguments.language or ENGLISH)
    with side_work.on_a_thread():
        status: int = _imported(f"viewer.cli.{arguments.command}").run(arguments)
        flush_stdout()
    return status


def _imported(command: str) -> ModuleType:
    """Each command is a module of its own, so that it pays only for its own imports. Those leave no garbage."""
    if command not in sys.modules and gc.isenabled():
        gc.disable()
        try:
            import_module(command)
            gc.freeze()
        finally:
            gc.enable()
    return import_module(command)


def _drop_unwritable_output() -> None:
    """Or Python tries again as it exits, complains, and changes the status."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
