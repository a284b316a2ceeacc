import json

import pytest


@pytest.fixture
def gate(cli):
    """The exit status with a limit of 3%, and the first comparison as JSON."""

    def run(*words):
        status, printed, _complaint = cli("compare", *words, "--json", "--fail-above", "3")
        document = json.loads(printed)
        assert document["gate"]["status"] == {0: "pass", 1: "fail", 3: "unchecked"}[status]
        return status, document["comparisons"][0]

    return run
