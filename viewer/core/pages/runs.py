"""A run in a few words."""

from viewer.core import units
from viewer.core.messages import _, ngettext
from viewer.core.workspace.run import Run
from viewer.core.workspace.shown_parts import ShownParts, time_of_run


def run_in_brief(run: Run, shown_parts: ShownParts) -> str:
    if run.failure:
        return _("cannot be read")
    words, count = [run.format] if run.format else [], len(run.part_names)
    if count > 1:
        words.append(ngettext("{count:,} part", "{count:,} parts", count).format(count=count))
    if time_ns := time_of_run(shown_parts, run):
        words.append(units.duration(time_ns[1] - time_ns[0]))
    elif run.format is None:
        words.append(_("not read yet"))
    return " · ".join(words)
