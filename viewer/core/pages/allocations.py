"""A buffer or one of its tensors, as they are selected inside a kernel."""

from dataclasses import replace

import numpy as np

from viewer.core import units
from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.pipes.buffer_map import BufferMap
from viewer.core.analysis.pipes.buffers import BufferUse
from viewer.core.messages import _, ngettext
from viewer.core.model.arrays import Ints, distinct
from viewer.core.model.inside import KernelInside
from viewer.core.pages.buffers import amount_of, basis_of, buffer_title, peak_of, room_to_grow, spills_of
from viewer.core.pages.evidence import Evidence, and_more
from viewer.core.pages.page import Page
from viewer.core.pages.text import RichText, bold, faint, join, link, shortened
from viewer.core.workspace.target import BufferKey

_MOST_LISTED = 12


def allocation_titles(analyses: Analyses, row: int) -> tuple[str, ...]:
    """From the longest to the shortest. Most tensors on the chip have no name, and go by what makes them."""
    inside, boxes = _mapped(analyses)
    tensor = inside.kernel.allocations.tensor[row]
    first, _space, rest = tensor.partition(" ")
    own_name, shape = map(shortened, ("", tensor) if first.lstrip("-")[:1].isdigit() else (first, rest))
    opcode = shortened(analyses.part.tasks.op_type[int(boxes.writer[row])])
    origin = _("reloaded") if boxes.is_reloaded[row] else shortened(boxes.origin[row])
    name = origin or own_name or opcode
    return " · ".join(filter(None, [name, shape])), name, origin or opcode


def buffer_hint(analyses: Analyses, key: BufferKey) -> str:
    """For a tooltip or a screen reader."""
    (inside, boxes), use, row = _mapped(analyses), _use_of(analyses, key), key.allocation
    if row is None:
        basis = basis_of([use], inside.kernel.has_fixed_slots)
        return "\n".join(filter(None, [buffer_title(use.buffer), peak_of(use), spills_of(use), *basis, _span(inside)]))
    writer = int(boxes.writer[row])
    lines = [
        allocation_titles(analyses, row)[0],
        _bytes(inside, row),
        _("First used by {operation}").format(operation=analyses.part.tasks.name[writer]),
        _source(inside, boxes, row),
        _("Spilled: it is copied out to make room") if boxes.spill[row] >= 0 else "",
    ]
    return "\n".join(filter(None, lines))


def write_in_buffer(page: Page, evidence: Evidence, key: BufferKey) -> None:
    if key.allocation is None:
        _write_buffer(page, evidence, _use_of(evidence.analyses, key))
    else:
        _write_allocation(page, evidence, key.allocation)


def _write_buffer(page: Page, evidence: Evidence, use: BufferUse) -> None:
    inside, boxes = _mapped(evidence.analyses)
    allocations, drawn = inside.kernel.allocations, boxes.drawn[use.buffer]
    rows = np.flatnonzero(allocations.buffer.equals(use.buffer))
    is_peak = use.needed_bytes == use.peak_bytes
    page.title(buffer_title(use.buffer))
    page.values(
        [
            (_("Peak"), bold(amount_of(use)) if is_peak else use.peak_bytes and units.byte_size(use.peak_bytes)),
            (_("Highest address"), units.byte_size(use.highest_address) if is_peak else bold(amount_of(use))),
            (_("Spilled"), spills_of(use)),
            (_("Allocations"), f"{len(rows):,}"),
        ]
    )
    page.sentences(room_to_grow(use), *map(faint, basis_of([use], inside.kernel.has_fixed_slots)))
    _list(page, evidence, _("Spilled"), drawn[boxes.spill[drawn] >= 0])
    if use.peak_bytes is None or inside.kernel.has_fixed_slots:
        _list(page, evidence, _("The largest"), drawn)
    else:
        moment = allocations.peak_among(rows)[1]
        _list(
            page,
            evidence,
            _("Alive at the peak"),
            drawn[(allocations.born[drawn] <= moment) & (moment < allocations.freed[drawn])],
        )
    undrawn = len(rows) - len(drawn)
    message = ngettext(
        "{count:,} allocation is not drawn, as none of these operations touches it.",
        "{count:,} allocations are not drawn, as none of these operations touches them.",
        undrawn,
    )
    page.paragraph(
        faint(join(*filter(None, [_span(inside), undrawn and message.format(count=undrawn)]), separator=" "))
    )


def _list(page: Page, evidence: Evidence, heading: str, rows: Ints) -> None:
    allocations = _mapped(evidence.analyses)[0].kernel.allocations
    sizes = allocations.end - allocations.begin
    if len(rows):
        page.heading(heading)
        shown = rows[np.argsort(-sizes[rows], kind="stable")[:_MOST_LISTED]].tolist()
        page.values((units.byte_size(int(sizes[row])), _link(evidence, row)) for row in shown)
    if len(rows) > _MOST_LISTED:
        page.paragraph(faint(and_more(len(rows) - _MOST_LISTED)))


def _write_allocation(page: Page, evidence: Evidence, row: int) -> None:
    inside, boxes = _mapped(evidence.analyses)
    kernel, allocations, accesses = inside.kernel, inside.kernel.allocations, inside.kernel.accesses
    buffer, born, freed = allocations.buffer[row], int(allocations.born[row]), int(allocations.freed[row])
    spill = int(boxes.spill[row])
    if kernel.has_fixed_slots:
        life = _("statements {first:,} to {last:,}, as the compiler counts them").format(first=born, last=freed - 1)
    else:
        life = _("cycles {first:,} to {last:,}, in the compiler's schedule").format(first=born, last=freed)
    page.title(allocation_titles(evidence.analyses, row)[0])
    page.values(
        [
            (_("Size"), bold(units.byte_size(int(allocations.end[row] - allocations.begin[row])))),
            (_("Tensor"), None if kernel.has_fixed_slots else shortened(allocations.tensor[row], 120)),
            (_("Buffer"), link(buffer_title(buffer), replace(evidence.whole_part, item=BufferKey(buffer)))),
            (_("Addresses"), f"[{allocations.begin[row]}:{allocations.end[row]}]"),
            (_("Alive"), life if born >= 0 else None),
            (_("Source"), evidence.source(_source(inside, boxes, row))),
            (_("Spilled by"), evidence.task(spill) if spill >= 0 else None),
        ]
    )
    if kernel.has_fixed_slots:
        page.paragraph(faint(_("It is a slot, which tiles take turns in."), " ", _span(inside)))
    for heading, writes in ((_("Written by"), True), (_("Read by"), False)):
        statements = distinct(accesses.statement[(accesses.allocation == row) & (accesses.writes == writes)])
        if len(statements):
            page.heading(heading)
        for statement in statements[:_MOST_LISTED].tolist():
            operation = evidence.task(int(inside.tasks_at(np.array([statement]))[0]))
            page.sentences(operation, evidence.source(kernel.statements.source[statement]))
        if len(statements) > _MOST_LISTED:
            page.paragraph(faint(and_more(len(statements) - _MOST_LISTED)))


def _link(evidence: Evidence, row: int) -> RichText:
    key = BufferKey(_mapped(evidence.analyses)[0].kernel.allocations.buffer[row], row)
    return link(allocation_titles(evidence.analyses, row)[0], replace(evidence.whole_part, item=key))


def _source(inside: KernelInside, boxes: BufferMap, row: int) -> str:
    """The line of its first operation that has one. Copies that the compiler adds have none."""
    return next(filter(None, inside.kernel.statements.source.take(inside.statement[boxes.users[row]]).tolist()), "")


def _bytes(inside: KernelInside, row: int) -> str:
    allocations = inside.kernel.allocations
    begin, end = int(allocations.begin[row]), int(allocations.end[row])
    message = _("{size} of {buffer}, from address {address:,}")
    return message.format(size=units.byte_size(end - begin), buffer=allocations.buffer[row], address=begin)


def _span(inside: KernelInside) -> str:
    """What a box's width means."""
    if inside.is_scheduled:
        return _("A box is pale until its first write, and ends with its last operation.")
    return _("A box runs from its first operation to its last, in the order of the code and not in time.")


def _use_of(analyses: Analyses, key: BufferKey) -> BufferUse:
    return next(use for use in analyses.buffer_uses[0] if use.buffer == key.buffer)


def _mapped(analyses: Analyses) -> tuple[KernelInside, BufferMap]:
    assert analyses.part.inside is not None
    assert analyses.buffer_map is not None
    return analyses.part.inside, analyses.buffer_map
