"""The values that flags take. Each function reads one from its text, or says what it should look like."""

import argparse
import math
import re
from fractions import Fraction

from viewer.core.messages import _


def _refusal(message: str, text: str) -> argparse.ArgumentTypeError:
    return argparse.ArgumentTypeError(message.format(text=repr(text)))


def count(text: str) -> int:
    if not re.fullmatch(r"\d{1,18}", text):
        raise _refusal(_("{text} is not a whole number from 0 up"), text)
    return int(text)


def counts(text: str) -> list[int]:
    return [count(item.strip()) for item in text.split(",")]


def microseconds_as_ns(text: str) -> int:
    if not re.fullmatch(r"-?(\d{1,15}\.?\d{0,9}|\.\d{1,9})", text):
        raise _refusal(_("{text} is not a time in microseconds, such as 1250.5"), text)
    return round(Fraction(text) * 1000)


def percent(text: str) -> Fraction:
    if not re.fullmatch(r"(\d{1,9}\.?\d{0,9}|\.\d{1,9})%?", text):
        raise _refusal(_("{text} is not a percentage from 0 up, such as 2.5"), text)
    return Fraction(text.removesuffix("%"))


def factor(text: str) -> float:
    if not re.fullmatch(r"(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text):
        raise _refusal(_("{text} is not a factor from 0 up, such as 0.5"), text)
    return float(text)


def type_and_factor(text: str) -> tuple[str, float]:
    name, value = _name_and_value(text, "MatMulV2=0.5")
    return name, factor(value)


def layer_move(text: str) -> tuple[int, ...]:
    if not (match := re.fullmatch(r"(\d{1,9}), ?(\d{1,9})=(\d{1,9})", text)):
        raise _refusal(_("{text} is not two stages and a number of layers, such as 3,2=1"), text)
    return tuple(map(int, match.groups()))


def type_and_shape(text: str) -> tuple[str, str]:
    return _name_and_value(text, "MatMulV2=512x256x64:bf16")


def type_and_count(text: str) -> tuple[str, int]:
    name, value = _name_and_value(text, "AIC=24")
    return name, core_count(value)


def _name_and_value(text: str, example: str) -> tuple[str, str]:
    name, _equals, value = text.rpartition("=")
    if not name:
        raise argparse.ArgumentTypeError(_("{text} is not like {example}").format(text=repr(text), example=example))
    return name, value


def name_and_values(text: str) -> tuple[str, list[str]]:
    """A comma inside brackets belongs to its value, as in `TILE=[16,64],[32,64]`."""
    name, _equals, listed = text.partition("=")
    values, depth = [""], 0
    for character in listed:
        depth += (character in "([{") - (character in ")]}")
        if character == "," and depth <= 0:
            values.append("")
        else:
            values[-1] += character
    if not (re.fullmatch(r"[A-Za-z_]\w*", name) and all(map(str.strip, values))):
        raise _refusal(_("{text} is not a variable and its values, such as BLOCK=32,64,128"), text)
    return name, [value.strip() for value in values]


def seconds(text: str) -> float:
    if not (re.fullmatch(r"\d{1,9}\.?\d*|\.\d+", text) and float(text)):
        raise _refusal(_("{text} is not a number of seconds above 0"), text)
    return float(text)


def two_keys(text: str) -> list[str]:
    if len(keys := text.split(",")) != 2:
        raise _refusal(_("{text} is not two tasks' keys with a comma between them"), text)
    return keys


def positive_count(text: str) -> int:
    if not count(text):
        raise argparse.ArgumentTypeError(_("it must be at least 1"))
    return int(text)


def core_count(text: str) -> int:
    if not 1 <= count(text) <= 1000:
        raise _refusal(_("{text} is not a number of cores from 1 to 1000"), text)
    return int(text)


def rate(text: str) -> float:
    number = float(text) if re.fullmatch(r"\d+\.?\d*", text) else math.nan
    if not 0.01 <= number <= 100_000:
        raise _refusal(_("{text} is not a rate from 0.01 to 100000"), text)
    return number


def size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)[xX](\d+)", text)
    if not match or not all(200 <= int(side) <= 8000 for side in match.groups()):
        raise _refusal(_("{text} is not a size like 1600x1000, with sides from 200 to 8000"), text)
    return int(match[1]), int(match[2])
