"""The job's headline and card, as the terminal prints them."""

import numpy as np
import pytest

from tests.core.cluster.jobs import SimulatedJob
from viewer.core.cluster.figures import Figures, RankFigure
from viewer.core.cluster.mean_steps import MeanSteps


def test_a_step_is_divided_without_counting_a_wait_twice():
    """The second rank waits longer than its exposed communication, and the third's times are unknown."""
    times_ns = {
        RankFigure.COMPUTING: [50, 70, -1],
        RankFigure.EXPOSED: [40, 10, -1],
        RankFigure.FREE: [10, 20, -1],
        RankFigure.WAITED: [30, 25, 0],
    }
    by_step_ns = {figure: np.array(by_member)[:, None] for figure, by_member in times_ns.items()}
    steps = MeanSteps.of(Figures(np.array([1]), np.ones((3, 1), np.bool_), by_step_ns))
    assert list(steps.of_member(1).values()) == [70, 0, 10, 20]
    assert list(steps.of_job().values()) == [60, 5, 20, 15]


@pytest.mark.parametrize(
    ("fault", "action"),
    [
        ({"device": {5: 1.3}}, "Check the device of rank5"),
        ({"host": {1: 60}}, "Check the host of rank1"),
        ({}, "Look inside one rank"),
    ],
)
def test_the_answer_comes_before_the_picture_and_the_table(tmp_path, cli, fault, action):
    printed = cli("cluster", SimulatedJob(**fault).write(tmp_path))[1]
    places = [printed.index(text) for text in ("mean of 8 ranks", action, "Each rank's mean step", "Over the whole")]
    assert places == sorted(places)


@pytest.mark.parametrize(
    ("job", "action"),
    [("pt-level2", "Capture rank 5 too"), ("pt-pipeline-4rank", "Look inside stage 1")],
)
def test_the_real_jobs(samples, cli, job, action):
    assert action in cli("cluster", samples / "msprof" / job)[1]
