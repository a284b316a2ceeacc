"""Tensors, and the operators and settings inside a task."""

from viewer.core.analysis.lookup.touches import TensorKey, Touch, touches_of, users_of
from viewer.core.graph.diagram import InnerOperator, InnerTensor
from viewer.core.graph.folding import instance_title
from viewer.core.graph.operator_graph import outer_tensors, tensor_text
from viewer.core.messages import _
from viewer.core.model.arrays import Ints
from viewer.core.model.program import Leaf, Tensor, Tile
from viewer.core.pages.evidence import Evidence, and_more
from viewer.core.pages.page import Page
from viewer.core.pages.text import RichText, faint, join, shortened

_MOST_USERS, _MOST_OPERANDS = 12, 16


def write_tensor(page: Page, evidence: Evidence, tensor: TensorKey) -> None:
    page.title(shortened(tensor.name), " ", faint(_("tensor")))
    if tensor.instance >= 0:
        page.paragraph(
            faint(_("It lives inside {instance}.").format(instance=instance_title(evidence.part, tensor.instance)))
        )
    writers, readers = users_of(evidence.part, tensor)
    _write_users(page, evidence, tensor, writers, writes=True)
    _write_users(page, evidence, tensor, readers, writes=False)


def _write_users(page: Page, evidence: Evidence, tensor: TensorKey, tasks: Ints, writes: bool) -> None:
    title = (_("Writers of {tensor}") if writes else _("Readers of {tensor}")).format(tensor=tensor.name)
    page.heading(
        _("Writers") if writes else _("Readers"),
        " ",
        evidence.tasks(f"{len(tasks):,}", tasks, title) if len(tasks) else "",
    )
    if not len(tasks):
        page.paragraph(faint(_("No task of this run.")))
    for task in tasks[:_MOST_USERS].tolist():
        touches = [
            touch for touch in touches_of(evidence.analyses, task) if (touch.tensor, touch.writes) == (tensor, writes)
        ]
        page.paragraph(evidence.task(task), " ", faint(shortened("; ".join(touch.where for touch in touches), 90)))
    if len(tasks) > _MOST_USERS:
        page.paragraph(evidence.tasks(and_more(len(tasks) - _MOST_USERS), tasks, title))


def write_operands(page: Page, evidence: Evidence, task: int) -> None:
    def described(touch: Touch) -> RichText:
        return join(evidence.tensor(touch.tensor), " ", touch.where, " ", faint(touch.dtype))

    if touches := touches_of(evidence.analyses, task):
        page.heading(_("Arguments") if touches[0].position >= 0 else _("Operands"))
        shown = sorted(touches, key=lambda touch: not touch.writes)[:_MOST_OPERANDS]
        page.values(
            (_("Writes") if touch.writes else _("Reads"), described(touch)) for touch in touches if touch in shown
        )
        if len(touches) > _MOST_OPERANDS:
            page.paragraph(faint(and_more(len(touches) - _MOST_OPERANDS)))


def write_settings(page: Page, evidence: Evidence, task: int) -> None:
    """What a tuner changes."""
    calls, leaf = evidence.part.calls, evidence.part.program and evidence.part.program.leaf(task)
    rows = [_tile_row(tile) for tile in sorted(leaf.tiles, reverse=True)] if leaf else []
    for group in calls.merge_groups(task) if calls else ():
        count = "" if group.subgraph_count is None else f", subGraphCount {group.subgraph_count:,}"
        rows.append(("hashOrder", join(group.hash_order, count, " ", faint(group.setting))))
    if rows:
        page.heading(_("Settings"))
        page.values(rows)


def _tile_row(tile: Tile) -> tuple[str, RichText]:
    if tile.is_cube:
        return _("Cube tile"), join(tile, " ", faint("m, k, n"))
    return _("Vector tile"), join(tile)


def write_operator(page: Page, evidence: Evidence, task: int, leaf: Leaf, item: InnerOperator) -> None:
    operator, outer = leaf.operators[item.place], outer_tensors(evidence.part, task)

    def operand(tensor: Tensor) -> RichText:
        if tensor.magic in outer:
            return join(evidence.tensor(outer[tensor.magic][0]), " ", tensor_text(outer[tensor.magic][1]))
        name = tensor.name or f"tensor {tensor.magic}"
        return join(evidence.inside(name, task, InnerTensor(tensor.magic)), " ", tensor_text(tensor))

    page.title(operator.opcode, " ", faint(_("operator {number}").format(number=operator.magic)))
    page.values(
        [
            (_("In task"), evidence.task(task)),
            (_("Source"), evidence.source(operator.source)),
            (_("Estimate"), _("{count:,} cycles").format(count=operator.latency)),
            *([_tile_row(operator.tile)] if operator.tile else []),
            *((_("Reads"), operand(tensor)) for tensor in operator.inputs[:_MOST_OPERANDS]),
            *((_("Writes"), operand(tensor)) for tensor in operator.outputs[:_MOST_OPERANDS]),
        ]
    )


def write_inner_tensor(page: Page, evidence: Evidence, task: int, leaf: Leaf, item: InnerTensor) -> None:
    rows: list[tuple[str, RichText]] = []
    found: Tensor | None = None
    for place, operator in enumerate(leaf.operators):
        for role, tensors in ((_("Written by"), operator.outputs), (_("Read by"), operator.inputs)):
            if match := next((tensor for tensor in tensors if tensor.magic == item.magic), None):
                found = match
                rows.append(
                    (role, evidence.inside(f"{operator.opcode} ({operator.magic})", task, InnerOperator(place)))
                )
    page.title((found and found.name) or f"tensor {item.magic}", " ", faint(tensor_text(found) if found else ""))
    page.values([(_("In task"), evidence.task(task)), *rows])
