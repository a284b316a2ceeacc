"""Hands what has been read of a large run to the window, which shows it while the rest is read and analysed."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic, Protocol, TypeVar

from viewer.core.messages import N_
from viewer.core.model.part import Part
from viewer.core.readers.plan import PartPlan, RunPlan
from viewer.core.readers.previews import Loading as Loading
from viewer.core.readers.previews import offered_to

LEAST_BYTES = 16 << 20
"""Less is read before anyone could look at a preview."""
_OTHER_RANKS = Loading(N_("The other ranks are still loading."), has_all_kernels=True)


class _RunBeingRead(Protocol):
    plan: RunPlan

    @property
    def part_names(self) -> list[str]: ...
    @property
    def text_bytes(self) -> int: ...
    @property
    def is_small(self) -> bool: ...
    def plan_of(self, name: str) -> PartPlan: ...


AnyRun = TypeVar("AnyRun", bound=_RunBeingRead)


@dataclass(frozen=True, eq=False)
class Preview(Generic[AnyRun]):
    """Parts of one plan as far as they are known. It takes the place of the preview before it."""

    run: AnyRun
    plan: PartPlan
    parts: tuple[Part, ...]
    loading: Loading | None
    """None once nothing is left but to analyse them."""


PreviewListener = Callable[[Preview[Any]], object]

_listener: ContextVar[PreviewListener | None] = ContextVar("listener", default=None)


@contextmanager
def previewing(listener: PreviewListener) -> Iterator[None]:
    """Runs that this thread reads meanwhile call the listener, on this thread."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def previews_of(run: _RunBeingRead, plan: PartPlan, read_before: Mapping[PartPlan, Sequence[Part]]) -> Iterator[None]:
    """For reading a plan. Of those that are read together, only the first is shown: in pieces, and then whole."""
    shown = [(earlier, parts) for earlier, parts in read_before.items() if parts]
    if len(shown) == 1:
        offer_preview(run, *shown[0], _OTHER_RANKS)
    if shown or not _is_wanted(run):
        yield
        return
    with offered_to(partial(offer_preview, run, plan)):
        yield


def offer_preview(run: _RunBeingRead, plan: PartPlan, parts: Sequence[Part], loading: Loading | None = None) -> None:
    parts = [part for part in parts if len(part.slices)]
    if parts and (listener := _listener.get()) and _is_wanted(run):
        if len(parts) == 1:
            parts = [replace(parts[0], name=next(name for name in run.part_names if run.plan_of(name) is plan))]
        listener(Preview(run, plan, tuple(parts), loading))


def _is_wanted(run: _RunBeingRead) -> bool:
    return _listener.get() is not None and run.text_bytes >= LEAST_BYTES * (1 if run.is_small else len(run.plan.parts))
