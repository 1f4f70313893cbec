"""What rendering one document may spend."""

import os
import re
from collections.abc import Iterable, Sized
from time import thread_time
from typing import Any

from inkrun.errors import LimitError
from inkrun.limits import MIB

SECONDS = 60  # of CPU time
MEMORY_BYTES = 1024 * MIB  # by which a template may grow the process
OUTPUT_CHARACTERS = 256 * MIB
VALUE_LENGTH = 32 * MIB  # of one text or list
NUMBER_BITS = 4096
_STEPS_PER_CHECK = 64

_PADDING = {
    "center",
    "ljust",
    "rjust",
    "zfill",
    "expandtabs",
    "indent",
    "batch",
    "slice",
    "to_bytes",
    "tojson",
    "fixed",
}


class Budget:
    def __init__(self) -> None:
        self._steps = 0
        self._deadline = thread_time() + SECONDS
        self._memory = _peak_memory()

    def step(self) -> None:
        self._steps += 1
        if self._steps % _STEPS_PER_CHECK:
            return
        if thread_time() > self._deadline:
            raise LimitError(f"the template ran for more than {SECONDS} seconds; look for a loop inside a loop")
        if _peak_memory() - self._memory > MEMORY_BYTES:
            raise LimitError(f"the template used more than {MEMORY_BYTES // MIB} MiB of memory")


def check_length(length: int, most: int = VALUE_LENGTH) -> None:
    if length > most:
        raise LimitError(f"the template makes a text or list longer than {most:,}")


def within_length(value: Any) -> Any:
    if isinstance(value, str | bytes | list):
        check_length(len(value))
    return value


def within_limit(parts: Iterable[str]) -> list[str]:
    kept, length = [], 0
    for part in parts:
        length += len(part)
        check_length(length, OUTPUT_CHARACTERS)
        kept.append(part)
    return kept


def check_operation(operator: str, left: Any, right: Any) -> None:
    """Refuses an operation whose result would be too large, before it is made."""
    if isinstance(left, int) and isinstance(right, int):
        bits = left.bit_length() * right if operator == "**" else left.bit_length() + right.bit_length()
        if bits > NUMBER_BITS:
            raise LimitError("the template makes a number of more than 1,200 digits")
    elif operator == "*":
        for items, times in ((left, right), (right, left)):
            if isinstance(items, Sized) and isinstance(times, int):
                check_length(len(items) * times)
    elif operator == "+" and isinstance(left, Sized) and isinstance(right, Sized):
        check_length(len(left) + len(right))
    elif operator == "%":
        check_call("%", left, right if isinstance(right, tuple) else (right,))


def check_call(name: str, subject: Any, arguments: tuple[Any, ...]) -> None:
    """The same for the methods and filters that can make much from little."""
    texts = [len(argument) for argument in arguments if isinstance(argument, str | bytes)]
    numbers = [argument for argument in arguments if isinstance(argument, int)]
    if name in _PADDING:
        repeats = subject.count("\n") + subject.count("\t") + 1 if isinstance(subject, str) else 1
        check_length(max(numbers + texts, default=0) * repeats)
    elif name == "replace" and isinstance(subject, str) and len(texts) == 2:
        check_length(subject.count(str(arguments[0])) * texts[1])
    elif name == "join" and isinstance(subject, Sized):
        check_length(len(subject) * sum(len(argument) for argument in arguments if isinstance(argument, Sized)))
    elif name in ("%", "format", "format_map") and isinstance(subject, str):
        widths = [int(width[:12]) for width in re.findall(r"[%:][^%{}a-zA-Z]*?(\d{6,})", subject)]
        check_length(sum(widths + (numbers if re.search(r"%[-+ #0.\d]*\*|:[^{}]*\{", subject) else [])))


def _peak_memory() -> int:
    if os.name != "posix":
        return 0
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if os.uname().sysname == "Darwin" else 1024)
