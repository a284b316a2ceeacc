"""The columns of a sweep's table: a tuner's cases, or a search's trials."""

from collections.abc import Sequence
from dataclasses import replace

from viewer.core.messages import Message, Term, _
from viewer.core.model.sweep import Sweep
from viewer.core.model.trial_sweep import TrialSweep
from viewer.core.tables.columns import Column, Unit
from viewer.core.tuner.case_table import EXTRA
from viewer.core.tuner.parameters import Parameter
from viewer.core.tuner.ranking import Ranking
from viewer.core.tuner.trials import ORIGIN_WORDS, short_names

STAR, BASELINE_MARK = "★", "◆"
_AS_WRITTEN = Unit("number or text", lambda value: value if isinstance(value, str) else f"{value:.15g}")
_TILE = Unit("text", lambda key: key.replace("\t", "").removeprefix("swizzle"))
_BEHIND = Unit("%", lambda percent: f"+{percent:,.1f}%" if percent else _("best"))
_SETTING = Unit(_AS_WRITTEN.name, lambda value: _AS_WRITTEN.show(value).replace("\t", ""))
_ORIGIN = Unit("text", lambda origin: _(ORIGIN_WORDS[origin]) if origin in ORIGIN_WORDS else origin)
_TIME_US = Unit("µs", "{:,.3f}".format)
_SPREAD = Column(
    "spread",
    Message("Spread"),
    Unit("%", "{:,.1f}%".format),
    Message("From its fastest sample to its slowest, over their median"),
)
_SAVING = Unit("%", "{:+,.1f}%".format)


def case_columns(sweep: Sweep, ranking: Ranking) -> list[Column]:
    sizes, has_several_sizes = [Column(side, side, _AS_WRITTEN) for side in "mnk"], len(ranking.size_names) > 1
    operands, has_several_families = [Column(operand, operand) for operand in "ABC"], ranking.family.any()
    return [
        Column(
            "rank",
            Term("Rank", "by speed"),
            meaning=Message("Among the cases of one size, types and layouts; {mark} marks the top ten", mark=STAR),
            is_main=True,
        ),
        Column(
            "time",
            Message("Time (µs)"),
            _TIME_US,
            Message("The median of any repeats; zero in the file means not measured"),
            is_main=True,
        ),
        Column(
            "behind",
            Message("Behind"),
            _BEHIND,
            Message("Slower than the best case of the same size, types and layouts"),
            is_main=True,
        ),
        Column(
            "saving",
            Message("Saves"),
            _SAVING,
            Message("Against the configuration that is marked as mine"),
            is_main=True,
        ),
        _SPREAD,
        Column("repeats", Message("Samples")),
        Column(
            "tflops",
            "TFLOP/s",
            Unit("number", "{:,.2f}".format),
            Message("2·m·n·k over the time; empty where that is not the work done"),
        ),
        *(sizes if has_several_sizes else []),
        *(operands[:1] if has_several_families else []),
        Column(
            "l1_tile_shape",
            Message("L1 tile"),
            _TILE,
            Message("M×N×K; for cutlass_profiler, the thread block's tile"),
            is_main=True,
        ),
        Column("l0_tile_shape", Message("L0 tile"), _TILE, "M×N×K", is_main=True),
        Column("swizzle", Message("Swizzle"), _TILE, Message("Offset × direction"), is_main=True),
        Column("kind", Message("Kind")),
        Column("case_id", Message("Case"), _AS_WRITTEN),
        *([] if has_several_sizes else sizes),
        *(operands[1:] if has_several_families else operands),
        Column("device_id", Message("Device"), _AS_WRITTEN),
        *([Column("file", Message("File"))] if len(sweep.files) > 1 else []),
        Column("operation", Message("Operation")),
        Column("description", Message("Description")),
        *(Column(EXTRA + field, field, _AS_WRITTEN) for field in sweep.extras),
    ]


def trial_columns(trials: TrialSweep, parameters: Sequence[Parameter]) -> list[Column]:
    """Parameters that never varied, or that only restate another, come last and as room allows."""
    titles, varying = short_names(trials.settings), {parameter.title for parameter in parameters}
    settings = [
        Column(EXTRA + name, titles[name], _SETTING, name, is_main=titles[name] in varying) for name in trials.settings
    ]
    return [
        Column("rank", Term("Rank", "by speed"), meaning=Message("{mark} marks the top ten", mark=STAR), is_main=True),
        Column("trial", Message("Trial"), meaning=Message("In the order run. Trial 0 is the base"), is_main=True),
        Column("time", Message("Time (µs)"), _TIME_US, Message("The median of any repeats"), is_main=True),
        Column("saving", Message("Saves"), _SAVING, Message("Against the base"), is_main=True),
        replace(_SPREAD, is_main=True),
        *(column for column in settings if column.is_main),
        Column("cause", Message("Cause"), meaning=Message("Why it did not count"), widest_px=420, is_main=True),
        Column("origin", Message("Origin"), _ORIGIN, Message("Where its values came from")),
        Column("behind", Message("Behind"), _BEHIND, Message("Slower than the best trial")),
        Column("repeats", Message("Samples")),
        *(column for column in settings if not column.is_main),
    ]
