"""How the metrics' tables show their columns."""

import pyarrow as pa
import pyarrow.compute as pc

from viewer.core import units
from viewer.core.analysis.bounds import BOUND_KEYS, Bound
from viewer.core.analysis.efficiency_tables import RATIO_SUFFIX
from viewer.core.whatif.savings import SAVING_COLUMN
from viewer.ui.widgets.cells import Column


def _bound(key: str) -> str:
    return Bound(BOUND_KEYS.index(key)).label


_LIMITER_COLUMNS = (
    Column("limiter", "Limiter", tip="The pipe that is near full; balanced if two are, and latency if none is"),
    Column("busiest_pipe_ratio", "Busy", "{:.0%}".format, "How busy the busiest pipe is"),
)
_RATE_COLUMNS = (
    Column("lost_ns", "Time lost", units.duration, "Against the roofline"),
    Column("tflops", "TFLOP/s", units.rate),
    Column("gb_per_s", "GB/s", units.rate, "With each operand moved once"),
    Column("share_of_peak", "Of peak", units.percent, "Of the cube's peak; without cube work, of the bandwidth"),
)
SHAPE_COLUMNS = (
    Column("type", "Operator", widest_px=170),
    Column("shape", "Shape", tip="M×N×K for a matmul; otherwise the inputs", widest_px=190),
    Column("count", "Count", "{:,}".format),
    Column("total_ns", "Total", units.duration),
    *_RATE_COLUMNS,
    *_LIMITER_COLUMNS,
    Column("mean_ns", "Mean", units.duration),
    Column("dtype", "Type"),
)
HOT_SPOT_COLUMNS = (
    Column("name", "Instruction", widest_px=220),
    Column("source", "Source", widest_px=360),
    Column("pipe", "Pipe"),
    Column("address", "Address"),
    Column("count", "Count", "{:,}".format),
    Column("total_ns", "Total", units.duration, "Over all cores. Instructions overlap, so this may exceed the span"),
    Column("mean_ns", "Mean", units.duration),
    Column("on_chain_ns", "On the chain", units.duration, "Its time on the critical chain"),
)
OPERATOR_COLUMNS = (
    Column("name", "Operator", widest_px=260),
    Column("count", "Count", "{:,}".format),
    Column("spread_over", "Executions", "{:,}".format, "A task that is spread over many cores runs once on each"),
    Column("total_ns", "Total", units.duration, "Time within the selected range"),
    Column("compute_share", "Share", units.percent, "Of compute time"),
    Column(SAVING_COLUMN, "If 2× as fast", units.duration, "The predicted saving of the whole run"),
    Column("mean_ns", "Mean", units.duration, "Of one execution"),
    Column("max_ns", "Max", units.duration),
    *_LIMITER_COLUMNS,
    Column("bound", "Bound", _bound, "The bound that most of its time has"),
    Column("input_shapes", "Input shapes", widest_px=240),
    Column("main_shapes", "Main shapes", tip="The input shapes with the most time, + how many others", widest_px=240),
    Column("collective_share", "Of comm.", units.percent, "A collective's share of communication time"),
    Column("kind", "Kind"),
    Column("self_ns", "Self", units.duration, "Total, less the time of nested tasks"),
    Column("p50_ns", "p50", units.duration),
    Column("p99_ns", "p99", units.duration),
    *(
        Column(f"{name}_share", title, units.percent, "Its share of the four components, not of the duration")
        for name, title in (("memory", "Memory"), ("communication", "Comm"), ("mma", "MMA"), ("gp", "GP"))
    ),
)


HOST_COLUMNS = (
    Column("name", "Name", widest_px=240),
    Column("idle_ns", "Device idle", units.duration, "The device ran nothing, and waited for this self time"),
    Column("self_ns", "Self", units.duration, "Total, less the time that other rows have"),
    Column("total_ns", "Total", units.duration, "With the calls inside"),
    Column("count", "Count", "{:,}".format),
)


def with_shares_apart(operators: pa.Table) -> pa.Table:
    """Shares of two different wholes would look wrong in one column. Executions show only where they are not tasks."""
    is_compute = pc.equal(operators["share_of"], "compute")
    operators = operators.append_column("compute_share", pc.if_else(is_compute, operators["share"], None))
    if operators["executions"] != operators["count"]:
        operators = operators.append_column("spread_over", operators["executions"])
    return operators.append_column("collective_share", pc.if_else(is_compute, None, operators["share"]))


def pipe_columns(table: pa.Table) -> list[Column]:
    names = [name for name in table.column_names if name.endswith(RATIO_SUFFIX) and name != "busiest_pipe_ratio"]
    return [Column(name, name.removesuffix(RATIO_SUFFIX).replace("_", " "), units.percent) for name in names]


def task_columns(origin_ns: int) -> tuple[Column, ...]:
    ids = {
        "stream": "Stream",
        "task": "Task id",
        "batch": "Batch",
        "subtask": "Sub-task",
        "model": "Model",
        "step": "Step",
    }
    return (
        Column("key", "Key"),
        Column("name", "Name", widest_px=260),
        Column("duration_ns", "Duration", units.duration),
        Column("start_ns", "Start", lambda start_ns: units.instant(start_ns - origin_ns)),
        Column("kind", "Kind"),
        Column("lane", "Lane"),
        Column("replay_slack_ns", "Slack", units.duration, "How much longer it could run before the run ends later"),
        *_LIMITER_COLUMNS,
        Column("bound", "Bound", _bound),
        *_RATE_COLUMNS,
        Column("wait_ns", "Wait", units.duration, "Since the end of the previous task anywhere on the device"),
        Column("stream_gap_ns", "Stream gap", units.duration, "Since the end of the previous task on its lane"),
        Column("type", "Type"),
        *(Column(f"{name}_id", title) for name, title in ids.items()),
        Column("input_shapes", "Input shapes"),
        Column("output_shapes", "Output shapes"),
    )
