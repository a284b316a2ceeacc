"""Advice on a part by itself, as the command line and the API ask for it."""

from contextlib import suppress

from viewer.core.advice.advising import Counsel, advise
from viewer.core.advice.rule import Subject
from viewer.core.analysis.efficiency.rates import Givens
from viewer.core.cluster.records import collective_tasks
from viewer.core.errors import InputError
from viewer.core.workspace.analysed import AnalysedPart
from viewer.core.workspace.job import Helpers, Job


def counsel_for(analysed: AnalysedPart, givens: Givens) -> Counsel:
    """The job's other ranks tell a wait from a transfer."""
    part, run, cluster = analysed.part, analysed.run, None
    if part.kernels and not part.capture.is_simulated and len(collective_tasks(part)):
        with suppress(InputError):  # the rule then says what it lacks
            cluster = Job(run.plan, run.source).cluster(Helpers())
    return advise(Subject(analysed.analyses, givens, cluster))
