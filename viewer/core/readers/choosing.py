"""Which of a folder's runs are meant on the command line, where it holds several kinds."""

from dataclasses import replace

from viewer.core.messages import N_
from viewer.core.model.notes import Note, NoteKind
from viewer.core.readers import any_chrome
from viewer.core.readers.msprof import locating as msprof
from viewer.core.readers.plan import RunPlan
from viewer.core.readers.pypto import locating as pypto
from viewer.core.readers.pypto3 import locating as pypto3
from viewer.core.readers.scan import Inventory

SEPARATE_RUN = N_("this is a separate run, and was not read; open it by itself, or open the folder in the window")
_ONLY_AT_THE_TOP, _ANYWHERE = True, False
_PRECEDENCE = (
    (pypto3.READER, _ONLY_AT_THE_TOP),
    (pypto3.READER, _ANYWHERE),
    (pypto.READER, _ONLY_AT_THE_TOP),
    (msprof.READER, _ANYWHERE),
    (pypto.READER, _ANYWHERE),
    (any_chrome.READER, _ONLY_AT_THE_TOP),
)
"""Scripts rely on this order. After it come sweeps, and then any other run."""


def means_sweep(inventory: Inventory) -> bool:
    """Sweep files give way to a single run, and to any number of Ascend profiles."""
    preferred = _preferred(inventory)
    is_run_meant = len(preferred) == 1 or any(run.producer == msprof.READER.producer for run in preferred)
    return bool(inventory.sweep_files) and not is_run_meant


def runs_meant(inventory: Inventory) -> list[RunPlan]:
    """The runs of the first kind that it holds. The last has a note on each run that is left out."""
    runs = _preferred(inventory) or list(inventory.runs)
    left_out = [Note(NoteKind.SKIPPED, str(run.path), SEPARATE_RUN) for run in inventory.runs if run not in runs]
    return [*runs[:-1], replace(runs[-1], notes=(*runs[-1].notes, *left_out))]


def _preferred(inventory: Inventory) -> list[RunPlan]:
    for reader, only_at_the_top in _PRECEDENCE:
        runs = [run for run in inventory.runs if run.producer == reader.producer]
        runs = [run for run in runs if not all(part.is_stray for part in run.parts)]
        if runs := [run for run in runs if not only_at_the_top or run.parts[0].folder == inventory.root]:
            return runs
    return []
