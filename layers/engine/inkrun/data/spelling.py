"""What the number and date readers share: how a source spells its values, and how they refuse one."""

from collections.abc import Callable
from typing import NamedTuple

# What people and programs write for "no value" in a column that is not text, in lower case.
NULLS = frozenset(["", "null", "\\n", "none"])
DASHES = frozenset(["-", "–", "—", "−"])
"""An accountant's 0."""
UNKNOWNS = frozenset(["n/a", "na", "#n/a", "n.a."])
"""These say that nobody knows the value, so they are never an amount."""
BLANKS = NULLS | DASHES | UNKNOWNS


class Spelling(NamedTuple):
    decimal_mark: str = ""
    date_order: str = ""
    usual_mark: Callable[[], str] = lambda: "."
    """The decimal mark of 1.234 when nothing in its column decides, if the table has one."""
    negative: str = ""
    """CR or DR."""
    is_refuted: Callable[[str], bool] = lambda setting: False
    """Whether the table shows another decimal mark, or date order, than this one that an option gives."""
    groups_by_comma: Callable[[], bool] = lambda: False
    """Whether the table has an amount such as 1,200.00, and nothing that speaks for a decimal comma."""


def is_in_doubt(error: Exception) -> bool:
    """Whether a text was refused for having two readings. Unlike a word among amounts, it may be equal to a value."""
    return "; set the data option" in str(error)


def refuted(option: str) -> str:
    return (
        f"has two readings, and other values of the table contradict {option}; set the data option for the right "
        "file only, or declare their column String if it holds no such values"
    )


class BadValue(Exception):
    """A converter raises it, and a column holds it in the place of a cell, so that only that cell's row fails.

    The complaint never quotes another cell, which may be another recipient's.
    """

    def __init__(self, value: object, complaint: str, is_empty_text: bool = False) -> None:
        self.value = value
        """None if there is nothing to show."""
        self.complaint = complaint
        self.is_empty_text = is_empty_text
        """The cell is not there, which does no harm in a text column."""

    def __str__(self) -> str:
        if self.value is None:
            return self.complaint
        return f"{repr(self.value[:60]) if isinstance(self.value, str) else str(self.value)[:60]} {self.complaint}"
