"""A run in a few words."""

from viewer.core import units
from viewer.core.messages import _, ngettext
from viewer.core.workspace.lineup import Lineup, time_of_run
from viewer.core.workspace.run import Run


def run_in_brief(run: Run, lineup: Lineup) -> str:
    if run.failure:
        return _("cannot be read")
    words, count = [run.format] if run.format else [], len(run.part_names)
    if count > 1:
        words.append(ngettext("{count:,} part", "{count:,} parts", count).format(count=count))
    if time_ns := time_of_run(lineup, run):
        words.append(units.duration(time_ns[1] - time_ns[0]))
    elif run.format is None:
        words.append(_("not read yet"))
    return " · ".join(words)
