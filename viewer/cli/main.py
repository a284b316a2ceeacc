"""The entry point: parses, dispatches, and turns errors into one line and an exit status."""

import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from viewer.cli.arguments import parse
from viewer.cli.terminal import printable
from viewer.core.errors import NpuscopeError

BAD_INPUT, INTERRUPTED, BROKEN_PIPE = 2, 130, 141


def main(words: Sequence[str] | None = None) -> int:
    arguments = parse(sys.argv[1:] if words is None else words)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # nothing here multiplies matrices, and its threads start slowly
    gc.set_threshold(50_000)  # importing alone would otherwise start hundreds of collections
    try:
        # Each command is a module of its own, so that it pays only for its own imports.
        status: int = import_module(f"viewer.cli.{arguments.command}").run(arguments)
        sys.stdout.flush()
    except NpuscopeError as error:
        print(f"npuscope: {printable(str(error))}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains again as it exits
        return BROKEN_PIPE
    return status
