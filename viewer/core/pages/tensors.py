"""Tensors, and the settings of a task."""

from viewer.core.analysis.lookup.touches import TensorKey, Touch, touches_of, users_of
from viewer.core.analysis.tiling.settings import TileSetting, settings_of_task
from viewer.core.graph.folding import instance_title
from viewer.core.messages import _, ngettext
from viewer.core.model.arrays import Ints
from viewer.core.model.program import Tile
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
    calls, rows = evidence.part.calls, []
    for setting in settings_of_task(evidence.analyses.tile_settings, task):
        rows.append(tile_row(setting.tile))
        rows.append((_("Tiled shape"), join(" × ".join(map(str, setting.extent)))))
        rows.append((_("In the run"), join(_merging(setting))))
    for group in calls.merge_groups(task) if calls else ():
        count = "" if group.subgraph_count is None else f", subGraphCount {group.subgraph_count:,}"
        rows.append(("hashOrder", join(group.hash_order, count, " ", faint(group.setting))))
    if rows:
        page.heading(_("Settings"))
        page.values(rows)


def _merging(setting: TileSetting) -> str:
    tiles = ngettext("{count:,} tile", "{count:,} tiles", setting.tile_count).format(count=setting.tile_count)
    count = len(setting.tasks)
    return ngettext("{tiles} in {count:,} task", "{tiles} in {count:,} tasks", count).format(tiles=tiles, count=count)


def tile_row(tile: Tile) -> tuple[str, RichText]:
    if tile.is_cube:
        return _("Cube tile"), join(tile, " ", faint("m,\N{NO-BREAK SPACE}k,\N{NO-BREAK SPACE}n"))
    return _("Vector tile"), join(tile)
