"""Advice on a part by itself, as the command line and the API ask for it."""

from viewer.core.advice.advising import Counsel, advise
from viewer.core.advice.rule import Subject
from viewer.core.analysis.efficiency.rates import Givens
from viewer.core.workspace.analysed import AnalysedPart
from viewer.core.workspace.job import cluster_around


def counsel_for(analysed: AnalysedPart, givens: Givens) -> Counsel:
    return advise(Subject(analysed.analyses, givens, cluster_around(analysed.run, analysed.part)))
