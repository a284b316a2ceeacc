"""Turns a part's names into its traits, once for each distinct name."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from viewer.core.model.arrays import Flags, Ints
from viewer.core.model.columns import Text
from viewer.core.model.communication import Collectives, Communication
from viewer.core.model.part import Part
from viewer.core.model.tasks import Role
from viewer.core.model.traits import Engine, Family, Purpose, Trait, Traits
from viewer.core.progress import checkpoint
from viewer.core.readers import spellings
from viewer.core.readers.operations import operation_of

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_LONG_NUMBER = re.compile(r"\b[\da-f]{8,}\b|\d\d+")


def with_traits(part: Part) -> Part:
    """The part with the traits of its tasks, the engines of its cores and the units of its counters."""
    engines, level = spellings.CORE_ENGINES, part.capture.profiler_level
    return replace(
        part,
        traits=_traits(part),
        lanes=tuple(
            replace(lane, engine=engines[lane.core_type]) if lane.core_type in engines else lane for lane in part.lanes
        ),
        counters=tuple(replace(counter, unit=_unit(counter.name)) for counter in part.counters),
        capture=replace(part.capture, describes_kernels=spellings.DESCRIBES_KERNELS.get(level)),
    )


def named_collectives(name: Text, start_ns: Ints, duration_ns: Ints) -> Collectives:
    """Collectives of which nothing else is known."""
    return Collectives.timed(name, start_ns, duration_ns, *_exchanges(name))


def family_of(name: str) -> str:
    """The family of a kernel that computes."""
    checkpoint()
    return _first_match(spellings.FAMILIES, _words(name)) or Family.OTHER.value


def exchange_of(name: str) -> str:
    """The family of a collective."""
    return _first_match(spellings.COLLECTIVES, _words(name)) or Family.OTHER_COLLECTIVE.value


def _purpose_of(op_type: str) -> Purpose:
    checkpoint()
    words = _words(spellings.type_in_name(op_type))
    return next((purpose for purpose, pattern in spellings.PURPOSES if re.search(pattern, words)), Purpose.UNKNOWN)


def _traits(part: Part) -> Traits:
    tasks, engines = part.tasks, spellings.KERNEL_ENGINES if part.kernels else spellings.CORE_ENGINES
    engine = np.array([engines.get(kind, Engine.OTHER) for kind in tasks.kind.values], np.int8)[tasks.kind.ids]
    types = tasks.op_type.compact()
    stems = types.map(spellings.without_call_number)
    operator = stems.map(spellings.type_in_name)
    unnumbered = stems.map(
        lambda name: _LONG_NUMBER.sub("0", name)
    )  # a trace may number or hash each of a million tasks
    flags = np.array(list(map(spellings.traits_of, unnumbered.values)), np.int16)[unnumbered.ids]

    on_cpu = np.flatnonzero(engine == Engine.CPU)
    flags[on_cpu[tasks.name.take(on_cpu).compact().where(spellings.RUNTIME_TASK.search)]] |= Trait.RUNTIME

    library, is_collective = part.tables.get(Communication) or Communication(), tasks.role == Role.COMMUNICATION
    communicates = is_collective | types.equals(*library.communicating_types)
    goes_by_name = is_collective[communicates] & (not library.goes_by_order)
    calls = types.take(communicates).compact()
    exchange, is_pair = _exchanges(calls.with_rows(goes_by_name, tasks.name.take(communicates).take(goes_by_name)))
    flags[np.flatnonzero(communicates)[is_pair]] |= Trait.PAIR

    is_scoped = types.where(spellings.SCOPED_NAME.fullmatch)
    bare = unnumbered.map(spellings.type_in_name)
    # A C++ template's arguments say what it does.
    is_template = (tasks.role == Role.COMPUTE) & tasks.name.where(lambda name: "<" in name)
    telling = bare.with_rows(is_template, tasks.name.take(is_template))
    return Traits(
        engine=engine,
        flags=flags,
        purpose=np.array(list(map(_purpose_of, unnumbered.values)), np.int8)[unnumbered.ids],
        family=_families(part, bare, telling.map(family_of), engine),
        exchange=Text.repeat("", len(tasks)).with_rows(communicates, exchange),
        name=stems if tasks.name is tasks.op_type else tasks.name.compact().map(spellings.without_call_number),
        op_type=stems.with_rows(is_scoped, operator.take(is_scoped)),
        operator=operator,
        operation=telling.map(operation_of) if part.kernels else Text.repeat("", len(tasks)),
    )


def _families(part: Part, operator: Text, family: Text, engine: Ints) -> Text:
    """Each task's family, given the one that its name would have if it computed.

    A task graph's names are its author's, such as `qk`. But all that a cube core can do is multiply matrices.
    """
    tasks = part.tasks
    computes, is_collective = tasks.role == Role.COMPUTE, tasks.role == Role.COMMUNICATION
    family = family.with_rows(is_collective, operator.take(is_collective).compact().map(exchange_of))
    family = family.map(lambda name: Family.OTHER_COLLECTIVE.value if name == Family.ROOTED else name)
    family = family.replaced(~computes & ~is_collective, Family.OTHER.value)
    if part.kernels:
        return family
    multiplies = family.equals(Family.ATTENTION, Family.CONVOLUTION)
    return family.replaced((engine == Engine.CUBE) & ~multiplies, Family.MATMUL.value)


def _exchanges(name: Text) -> tuple[Text, Flags]:
    """Each collective's family, and whether it is a send or a receive."""
    stem = name.map(lambda call: call.rstrip("_0123456789"))
    return stem.map(spellings.type_in_name).map(exchange_of), stem.where(spellings.PAIR.match)


def _unit(counter: str) -> str:
    match = spellings.UNIT_IN_NAME.search(counter)
    return match[1] or match[2] if match else _first_match(spellings.COUNTER_UNITS, counter)


def _words(name: str) -> str:
    return " ".join(_WORD.findall(name.removeprefix("tensor_cast."))).lower()


def _first_match(patterns: Iterable[tuple[str, str]], text: str) -> str:
    return next((str(meaning) for meaning, pattern in patterns if re.search(pattern, text)), "")
