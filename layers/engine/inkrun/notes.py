"""Warnings that count something, and how those of many documents become one list."""

import re
from collections.abc import Iterable

_NULLS = re.compile(r"([\d,]+) empty values? of (.*) read as (\S+)")


def nulls_note(count: int, column: str, zero: str = "0") -> str:
    """What a result says of the true nulls that it took for 0."""
    return f"{count:,} empty {'value' if count == 1 else 'values'} of {column} read as {zero}"


def merged(warnings: Iterable[str]) -> list[str]:
    """Each once, with the nulls of a column added up."""
    counts: dict[str | tuple[str, str], int] = {}
    for warning in warnings:
        if nulls := _NULLS.fullmatch(warning):
            counts[nulls[2], nulls[3]] = counts.get((nulls[2], nulls[3]), 0) + int(nulls[1].replace(",", ""))
        else:
            counts[warning] = 0
    return [key if isinstance(key, str) else nulls_note(count, *key) for key, count in counts.items()]
