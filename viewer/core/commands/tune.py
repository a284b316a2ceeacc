"""`tune`: a search for the settings with which a command's capture is fastest."""

import math
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from viewer.core.autotune.state import TuneRequest
from viewer.core.autotune.telling import search_document, search_page
from viewer.core.autotune.tuning import TuneLimits, TuneListener, tune
from viewer.core.commands.result import Result
from viewer.core.errors import NpuscopeError
from viewer.core.messages import N_, Message


@dataclass(frozen=True)
class Tuned(Result):
    is_complete: bool
    """False if it was interrupted."""


def run_tune(
    command: Sequence[str],
    output: Path,
    variables: Mapping[str, Iterable[object]],
    capture: Path | None,
    limits: TuneLimits,
    environment: Mapping[str, str],
    listener: TuneListener,
) -> Tuned:
    if os.name != "posix":
        raise NpuscopeError(N_("`tune` does not run on Windows"))
    if not command:
        raise NpuscopeError(N_("there is no command to run"))
    if limits.trials < 1 or not (limits.timeout_s is None or 0 < limits.timeout_s < math.inf):
        raise NpuscopeError(N_("the number of trials and the timeout must be above 0"))
    values = {name: list(dict.fromkeys(map(str, given))) for name, given in variables.items()}
    for name, listed in values.items():
        if not (re.fullmatch(r"[A-Za-z_]\w*", name) and listed):
            raise NpuscopeError(Message("{name} is not an environment variable with values to try", name=repr(name)))
    request = TuneRequest(list(command), str(Path.cwd()), values, str(capture.absolute()) if capture else None)
    state, is_complete = tune(request, output, limits, environment, listener)
    document = partial(search_document, state, output, is_complete)
    return Tuned(document, partial(search_page, state, output, is_complete), is_complete)
