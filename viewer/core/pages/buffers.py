"""On-chip memory in words: how full a kernel's buffers get, and how far its tiles can grow."""

import math

from viewer.core import units
from viewer.core.analysis.pipes.buffers import BufferUse, fullest
from viewer.core.messages import _, ngettext
from viewer.core.model.kernel_code import CompiledKernels
from viewer.core.pages.evidence import Evidence
from viewer.core.pages.page import Page, Segments, whole_percent
from viewer.core.pages.text import Hue, faint, shortened


def buffer_title(buffer: str) -> str:
    return _("Unified buffer") if buffer == "UB" else buffer


def peak_of(use: BufferUse) -> str:
    """`peak 128 of 184 KiB`. A highest address that stands in for the peak is not called one."""
    message = _("peak {amount}") if use.needed_bytes == use.peak_bytes else _("up to {amount}")
    return message.format(amount=amount_of(use))


def amount_of(use: BufferUse) -> str:
    """`128 of 184 KiB`."""
    needed = units.byte_size(use.needed_bytes)
    if use.capacity_bytes is None:
        return needed
    capacity = units.byte_size(use.capacity_bytes)
    return _("{used} of {capacity}").format(used=needed.removesuffix(f" {capacity.split()[-1]}"), capacity=capacity)


def spills_of(use: BufferUse) -> str:
    message = ngettext("{count:,} spill, {size}", "{count:,} spills, {size}", use.spills)
    return message.format(count=use.spills, size=units.byte_size(use.spilled_bytes)) if use.spills else ""


def room_to_grow(use: BufferUse) -> str:
    """What the fullest buffer means for the size of a tile."""
    if use.spills:
        message = ngettext(
            "{buffer} overflows: {count:,} tensor, {size}, is copied out and back in. Smaller tiles may avoid that.",
            "{buffer} overflows: {count:,} tensors, {size}, are copied out and back in. Smaller tiles may avoid that.",
            use.spills,
        )
        return message.format(buffer=use.buffer, count=use.spills, size=units.byte_size(use.spilled_bytes))
    if not use.capacity_bytes or not use.needed_bytes:
        return ""
    tenths = math.floor(10 * use.capacity_bytes / use.needed_bytes)
    if tenths <= 10:
        message = _("{buffer} is {share} full, so larger tiles fit only if fewer are held at once.")
    else:
        message = _("If all its tiles grew alike, {buffer} would be full at about {factor}× their size.")
    factor = f"{tenths / 10:g}" if tenths < 100 else f"{tenths // 10:,}"
    return message.format(buffer=use.buffer, share=whole_percent(use.share or 0), factor=factor)


def basis_of(uses: list[BufferUse], has_fixed_slots: bool) -> list[str]:
    """What the figures rest on, where that is not plain."""
    remarks = []
    if has_fixed_slots:
        remarks.append(_("Each slot keeps its address for the whole kernel, so the highest address is what must fit."))
    elif any(use.peak_bytes is None for use in uses):
        remarks.append(_("The file gives no lifetimes, so the highest address stands in for the peak."))
    if chip := next((use.assumed_chip for use in uses if use.assumed_chip), ""):
        remarks.append(_("Capacity is assumed to be that of {chip}, as no report states it.").format(chip=chip))
    elif all(use.capacity_bytes is None for use in uses):
        remarks.append(_("Capacity is unknown: no report states it, and no known chip has these addresses."))
    return remarks


def write_buffers(page: Page, evidence: Evidence, task: int) -> None:
    compiled = evidence.part.tables.get(CompiledKernels)
    if compiled is None:
        return
    places = compiled.of_task[task].tolist()
    for place in places:
        kernel, uses = compiled.kernels[place], evidence.analyses.buffer_uses[place]
        if limiting := fullest(uses):
            page.heading(_("On-chip memory"), faint(" ", shortened(kernel.name)) if len(places) > 1 else "")
            page.bars([(use.buffer, _bar(use), amount_of(use)) for use in uses], label_percent=14, value_percent=40)
            page.sentences(room_to_grow(limiting), *map(faint, basis_of(uses, kernel.has_fixed_slots)))


def _bar(use: BufferUse) -> Segments:
    return [(Hue.AMOUNT, min(use.share, 1))] if use.share else []
