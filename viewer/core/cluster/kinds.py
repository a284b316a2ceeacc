"""What a collective's name says of how it runs."""

import re

from viewer.core.analysis.families import family_of, type_in_name
from viewer.core.model.arrays import Flags
from viewer.core.model.columns import Text
from viewer.core.model.tasks import Role

_SERIAL_NUMBERS = re.compile(r"(-op\d+)?_+[\d_]*$")
_ROOTED = re.compile(r"reduce|gather|scatter", re.IGNORECASE)


def kinds_of(name: Text) -> Text:
    """The family, such as `all_reduce`; or `rooted` for a reduce, gather or scatter."""

    def kind(bare_name: str) -> str:
        family = family_of(bare_name, Role.COMMUNICATION)
        return "rooted" if family == "other collective" and _ROOTED.search(bare_name) else family

    return name.map(lambda call: type_in_name(_SERIAL_NUMBERS.sub("", call))).map(kind)


def is_rooted(kind: Text) -> Flags:
    """Its data comes from one member or goes to one, so each may end when its own share is done."""
    return kind.equals("broadcast", "rooted")
