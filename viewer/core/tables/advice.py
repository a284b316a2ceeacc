"""The table of advice."""

import pyarrow as pa

from viewer.core.advice.advising import AdviceReport, advise
from viewer.core.advice.rule import AdviceContext
from viewer.core.messages import N_, Message
from viewer.core.tables.columns import DURATION, TEXT, Column
from viewer.core.tables.spec import PartTable, Request, Rows


def advice_table(advice_report: AdviceReport) -> pa.Table:
    rows = [
        {
            "rule": advice.rule,
            "title": advice.suggestion.cause,
            "saving_ns": advice.saving_ns,
            "basis": advice.basis,
            "fix": advice.suggestion.fix.how,
            "action": advice.suggestion.fix.action,
        }
        for advice in advice_report.advice
    ]
    types = {column.key: pa.int64() if column.unit is DURATION else pa.string() for column in ADVICE.columns}
    return pa.Table.from_pylist(rows, pa.schema(types))


def _rows(request: Request) -> Rows:
    return Rows(advice_table(advise(AdviceContext(request.analyses, request.hints, request.cluster()))))


ADVICE = PartTable(
    name="advice",
    title=N_("Advice"),
    about=N_("One row for each piece of advice, largest saving first."),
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
    ),
)
