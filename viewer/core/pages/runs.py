"""A run in a few words."""

from viewer.core import units
from viewer.core.messages import _, ngettext
from viewer.core.workspace.run import Run
from viewer.core.workspace.shown_parts import ShownParts


def run_in_brief(run: Run, shown_parts: ShownParts) -> str:
    if run.failure:
        return _("cannot be read")
    words, count = [run.format] if run.format else [], len(run.part_names)
    if count > 1:
        words.append(ngettext("{count:,} part", "{count:,} parts", count).format(count=count))
    parts = [shown.analysed.part for shown in shown_parts if shown.analysed.run is run]
    if count == 1 and parts and (span_ns := parts[0].tasks.span_ns):  # the headline's length
        words.append(units.duration(span_ns[1] - span_ns[0]))
    elif run.format is None:
        words.append(_("not read yet"))
    return " · ".join(words)
