"""Which run a path stands for where only one can be meant, as on the command line."""

from dataclasses import replace

from viewer.core.errors import InputError, as_message
from viewer.core.messages import N_, Message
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
    preferred = _preferred(inventory)
    return bool(inventory.sweep_files) and (not preferred or _objection(preferred) is not None)


def only_run(inventory: Inventory) -> RunPlan:
    """Several profiles count as one run, whose parts are named by their folders. Any run left out gets a note."""
    runs = runs_meant(inventory)
    if objection := _objection(runs):
        raise InputError(inventory.path, objection)
    return replace(
        runs[0],
        path=inventory.root,
        parts=tuple(part for run in runs for part in run.parts),
        summarised=tuple(rank for run in runs for rank in run.summarised),
        notes=tuple(dict.fromkeys(note for run in runs for note in run.notes)),
    )


def runs_meant(inventory: Inventory) -> list[RunPlan]:
    """Those of the first kind that it holds. The last has a note on each run that is left out."""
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


def _objection(runs: list[RunPlan]) -> str | None:
    """Why these cannot be read as one."""
    if len(runs) == 1:
        return None
    if runs[0].producer == msprof.READER.producer:
        return next((part.doubt for run in runs for part in run.parts if part.doubt), None)
    if runs[0].producer == any_chrome.READER.producer:
        held = Message("{count} separate traces", count=len(runs))
    else:
        held = Message("{count} {producer} runs", count=len(runs), producer=as_message(runs[0].producer))
    is_mingled = len(runs[-1].parts) > 1 and runs[-1].path in runs[-1].files
    if is_mingled:
        return Message("it holds {runs}; give each a folder of its own, or open the folder in the window", runs=held)
    return Message(
        "it holds {runs}; open one of them, such as {path}, or open the folder in the window",
        runs=held,
        path=runs[-1].path,
    )
