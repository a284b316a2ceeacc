"""One capture, whose parts are read when they are asked for."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from viewer.core import units
from viewer.core.analysis.structure.repeats.corrections import kernels_named, no_such_kernel
from viewer.core.errors import InputError, NpuscopeError
from viewer.core.messages import Message
from viewer.core.model.notes import Note, NoteKind, NoteLog
from viewer.core.model.part import Part
from viewer.core.model.pass_dumps import PassDumps
from viewer.core.readers.files import text_bytes
from viewer.core.readers.plan import PartPlan as PartPlan  # the views know a rank by it
from viewer.core.readers.plan import RunPlan
from viewer.core.storage.paths import exists, is_remote, real
from viewer.core.workspace.fingerprint import file_digest, joint_digest
from viewer.core.workspace.part_names import PartNames
from viewer.core.workspace.previews import previews_of
from viewer.core.workspace.source import Source

FEW_PARTS = 8
SMALL_BYTES = 128 << 20
"""A run within both limits is read whole. Any other is read a rank at a time."""
_MOST_NAMES_LISTED = 16
_learning = threading.Lock()
"""A job that was overtaken may still be reading. One lock serves all runs, so that a run can be pickled."""


@dataclass(frozen=True)
class _Outcome:
    format: str | None
    notes: tuple[Note, ...]
    failure: InputError | None = None
    dumps: PassDumps | None = None

    @property
    def notes_so_far(self) -> tuple[Note, ...]:
        """Pass dumps are read only as they are shown, so their notes come later."""
        if self.dumps is None:
            return self.notes
        from viewer.core.workspace.pass_history import history_of  # slow to import, and most runs have no dumps

        return self.notes + history_of(self.dumps).notes


class Run:
    """An open run. It remembers what reading has revealed, such as names and notes, and keeps no part."""

    def __init__(self, plan: RunPlan, source: Source, key: str | None = None) -> None:
        self.plan, self.source = plan, source
        self.key = key or f"{plan.producer} {plan.path}"
        """What a `Target` knows it by. It outlasts renaming and reloading."""
        self.notes = (*source.notes, *plan.notes)
        """Those that belong to no one part."""
        self._digests: dict[Path, str] = {}
        self._names = PartNames(plan)
        self._outcomes: dict[PartPlan, _Outcome] = {}
        self._found_starts: set[str] = set()

    @property
    def part_names(self) -> list[str]:
        """The parts' names, less any that turned out to be unreadable."""
        return list(self._names.in_order)

    @property
    def format(self) -> str | None:
        """The format's name, known once a part has been read."""
        return next((outcome.format for outcome in list(self._outcomes.values()) if outcome.format), None)

    @property
    def failure(self) -> InputError | None:
        """Why nothing of it can be read, if that is so."""
        return None if self._names.in_order else self._outcomes[self.plan.parts[0]].failure

    @cached_property
    def files(self) -> tuple[str, ...]:
        """The files of every part, read or not."""
        side_files = (file for part in self.plan.parts for file in part.side_files)
        return tuple(str(real(file)) for file in (*self.plan.files, *side_files))

    def take_digests(self, plan: PartPlan) -> None:
        """Digest a rank's files as it is read to be shown, since they may change before a mark or view is saved."""
        self._digests |= {file: file_digest(file, self.source.use_cache) for file in plan.files}

    def has_digests(self, plan: PartPlan) -> bool:
        return all(file in self._digests for file in plan.files)

    def digest_of(self, file: Path) -> str:
        """The file's digest as it was when last shown. For a file that never was, this reads it."""
        return self._digests.get(file) or file_digest(file, self.source.use_cache)

    def digest_of_rank(self, plan: PartPlan) -> str:
        return joint_digest(map(self.digest_of, plan.data_files))

    def whole_digest(self) -> str:
        """The digest of every file of every rank. It reads all those that were never shown.

        Empty for a run on a server, as that would copy them all.
        """
        if is_remote(self.plan.path):
            return ""
        return joint_digest(
            f"{rank.name} {self.digest_of(file)}" for rank in self.plan.ranks for file in rank.all_files
        )

    @cached_property
    def text_bytes(self) -> int:
        return text_bytes([file for file in self.plan.files if exists(file)])

    @property
    def has_few_parts(self) -> bool:
        return len(self.plan.parts) <= FEW_PARTS

    @property
    def is_small(self) -> bool:
        """Whether it is read whole, as one that has a single plan must be."""
        return len(self.plan.parts) == 1 or (self.has_few_parts and self.text_bytes <= SMALL_BYTES)

    def plan_of(self, name: str) -> PartPlan:
        return self._names.in_order[name]

    def notes_so_far(self, only_part: str | None = None) -> tuple[Note, ...]:
        """The run's own, those on each part that has been read or on just one, and those on parts that were lost."""
        wanted = None if only_part is None else self.plan_of(only_part)
        outcomes = ((plan, self._outcomes[plan]) for plan in self.plan.parts if plan in self._outcomes)
        kept = (outcome for plan, outcome in outcomes if wanted in (None, plan) or outcome.failure)
        return (*self.notes, *(note for outcome in kept for note in outcome.notes_so_far))

    def losses(self, only_part: str | None = None) -> tuple[Note, ...]:
        """The notes on ranks, folders and files that no rule could see: all so far, or those in one part's folder."""
        unseen = [note for note in self.notes if note.kind.loses_data]
        if only_part is not None:
            plans = [self.plan_of(only_part)]
            unseen = [note for note in unseen if self._is_only_in(plans[0], Path(note.path))]
        else:
            plans = list(self.plan.parts)
        for plan in plans:
            unseen += [note for note in plan.notes if note.kind.loses_data]
            if (outcome := self._outcomes.get(plan)) and outcome.failure:
                unseen.append(outcome.notes[-1])
        return tuple(unseen)

    def _is_only_in(self, plan: PartPlan, path: Path) -> bool:
        shares_folder = any(other.folder == plan.folder for other in self.plan.parts if other is not plan)
        return path.is_relative_to(plan.folder) and not shares_folder

    def read_all(self) -> list[Part]:
        parts = self._read(self.plan.parts)
        if self.failure:
            raise self.failure
        return parts

    def read_first(self) -> list[Part]:
        """What it opens on: all of a small run, or else the first rank that can be read."""
        return next(self.read_in_turn())

    def read_in_turn(self) -> Iterator[list[Part]]:
        """Every part, in groups that are small enough to hold."""
        if self.is_small:
            yield self.read_all()
            return
        for plan in dict.fromkeys(self._names.in_order.values()):
            if parts := self._read([plan]):
                yield parts
        if self.failure:
            raise self.failure

    def read_named(self, name: str) -> list[Part]:
        """That part with any others of its rank. `rank3` and `rank3-device1` lead to the same plan."""
        plan = self._names.plan_for(name)
        if plan is None:
            raise self.no_such_part(name)
        parts = self._read([plan])
        if failure := self._outcomes[plan].failure:
            raise failure
        return parts

    @property
    def names_are_settled(self) -> bool:
        """Whether the parts' names, and which is the first, are known without reading every plan."""
        return self._names.are_settled

    def could_have(self, name: str) -> bool:
        """Whether a part of this name may yet turn up, though no plan promises it."""
        unread = (plan for plan in self.plan.parts if plan not in self._outcomes)
        return self._names.plan_for(name) is None and any(plan.rank is None for plan in unread)

    def settle_names(self) -> None:
        """Reads every plan, one at a time, and keeps none."""
        for plan in self.plan.parts:
            self._read([plan])
        with _learning:
            self._names.settle()

    def _read(self, plans: Sequence[PartPlan]) -> list[Part]:
        parts: dict[PartPlan, Sequence[Part]] = {}
        outcomes: dict[PartPlan, _Outcome] = {}
        for plan in plans:
            notes = NoteLog()
            try:
                with previews_of(self, plan, parts):
                    reading = self.source.read(plan, notes)
            except InputError as error:
                names = units.listed(self._names.of(plan) or [plan.name])
                what = Message("{parts} was skipped, because {cause}", parts=names, cause=error.cause)
                others = tuple(note for note in notes.notes if not note.what.endswith(error.cause))
                lost = (*plan.notes, *others, Note(NoteKind.DAMAGED, str(error.path), what))
                # A copy, as the error's own traceback would keep all that had been read.
                parts[plan], outcomes[plan] = (), _Outcome(None, lost, InputError(*error.args))
            else:
                dumps = next((part.tables.get(PassDumps) for part in reading.parts), None)
                parts[plan] = reading.parts
                outcomes[plan] = _Outcome(reading.format, plan.notes + reading.notes, dumps=dumps)
        with _learning:
            self._outcomes |= outcomes
            self._names.learn({plan: [part.name for part in read] for plan, read in parts.items()})
            named = {
                name: part
                for plan, read in parts.items()
                for name, part in zip(self._names.of(plan), read, strict=True)
            }
            starts = self.source.starts
            read = [replace(named[name], name=name, starts=starts) for name in self._names.in_order if name in named]
        for kernel in filter(None, (starts.iteration, starts.layer)):
            self._look_for_start(kernel, read)
        return read

    def _look_for_start(self, kernel: str, parts: list[Part]) -> None:
        """A kernel that no rank has is a mistake. One that only some have, as in a pipeline, gets a note."""
        lacking = [part for part in parts if part.kernels is None or not kernels_named(part, kernel).any()]
        if len(lacking) < len(parts):
            self._found_starts.add(kernel)
        elif parts and kernel not in self._found_starts:
            raise InputError(self.source.path, no_such_kernel(parts[0], kernel))
        for part in lacking:
            what = Message(
                "{part} has no kernel {name!r}, so its structure is not corrected", part=part.name, name=kernel
            )
            plan = self.plan_of(part.name)
            with _learning:
                notes = (*self._outcomes[plan].notes, Note(NoteKind.MISSING, str(plan.path), what))
                self._outcomes[plan] = replace(self._outcomes[plan], notes=notes)

    def no_such_part(self, name: str) -> NpuscopeError:
        lost = (outcome.failure for plan, outcome in self._outcomes.items() if plan.name == name)
        return next(filter(None, lost), None) or NpuscopeError(
            Message(
                "{path}: no part is named {name!r}; it has {parts}",
                path=self.source.path,
                name=name,
                parts=listed_names(self.part_names),
            )
        )


def listed_names(names: Sequence[str]) -> Message:
    if len(names) > _MOST_NAMES_LISTED:
        return units.listed(names[:_MOST_NAMES_LISTED], len(names))
    return units.with_commas(names)
