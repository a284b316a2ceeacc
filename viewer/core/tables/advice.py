"""The table of advice."""

from collections.abc import Iterable, Sequence

import pyarrow as pa

from viewer.core.advice.advising import AdviceReport, advise
from viewer.core.advice.job.job_advising import JobAdviceReport
from viewer.core.advice.rule import AdviceContext, Suggestion
from viewer.core.messages import N_, Message
from viewer.core.tables.columns import DURATION, TEXT, Column, Unit
from viewer.core.tables.spec import PartTable, Request, Rows

_NAMES = Unit("a list of names", ", ".join)


def advice_table(advice_report: AdviceReport, part: str) -> pa.Table:
    return _table(
        _row(
            rule,
            suggestion,
            saving_ns,
            advice_report.length_ns,
            [part] if suggestion.parts is None else suggestion.parts,
        )
        for rule, suggestion, saving_ns in advice_report.advice
    )


def job_advice_table(report: JobAdviceReport) -> pa.Table:
    names = [record.name for record in report.cluster.records]
    return _table(
        _row(
            advice.rule,
            advice.suggestion,
            advice.saving_ns,
            report.span_ns,
            [names[member] for member in advice.members],
        )
        for advice in report.advice
    )


def _row(rule: str, suggestion: Suggestion, saving_ns: int, length_ns: int, parts: Sequence[str]) -> dict[str, object]:
    low_ns, high_ns = suggestion.saving_range_ns(saving_ns, length_ns) or (None, None)
    return {
        "rule": rule,
        "title": suggestion.cause,
        "saving_ns": saving_ns,
        "basis": suggestion.basis,
        "fix": suggestion.fix.how,
        "action": suggestion.fix.action,
        "parts": list(parts),
        "saving_low_ns": low_ns,
        "saving_high_ns": high_ns,
    }


def _table(rows: Iterable[dict[str, object]]) -> pa.Table:
    types = {DURATION: pa.int64(), TEXT: pa.string(), _NAMES: pa.list_(pa.string())}
    return pa.Table.from_pylist(list(rows), pa.schema({column.key: types[column.unit] for column in ADVICE.columns}))


def _rows(request: Request) -> Rows:
    advice_report = advise(AdviceContext(request.analyses, request.hints, request.cluster(), None, request.source()))
    return Rows(advice_table(advice_report, request.part.name))


ADVICE = PartTable(
    name="advice",
    title=N_("Advice"),
    about=N_("One row for each piece of advice: spills first, and then the largest saving."),
    remark=N_("For a job it is the job's advice, unless a part is named. SQL has each rank's own."),
    build=_rows,
    applies=lambda analyses: analyses.network is not None,
    has_tab=True,
    columns=(
        Column("rule", Message("Rule"), TEXT, Message("The rule that gave it")),
        Column("title", Message("Cause"), TEXT, Message("What was found")),
        Column("saving_ns", Message("Saves"), DURATION, Message("The predicted saving of the whole run")),
        Column("basis", Message("Basis"), TEXT, Message("What the saving rests on")),
        Column("fix", Message("Fix"), TEXT, Message("What to change")),
        Column("action", Message("Action"), TEXT, Message("The same in a few words")),
        Column("parts", Message("Act on"), _NAMES, Message("The ranks or other parts on which to act")),
        Column("saving_low_ns", Message("Low estimate"), DURATION, Message("For a retile, the low end of its range")),
        Column(
            "saving_high_ns", Message("High estimate"), DURATION, Message("For a retile, the high end of its range")
        ),
    ),
)
