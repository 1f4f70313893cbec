"""A task's expressions: those of a band's Filter, with totals over the rows in scope and the ends of periods.

A fault that any row would meet raises TemplateError, and one of these rows raises DataError. `field` names the place.
"""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

from inkrun.errors import DataError, TemplateError, about

if TYPE_CHECKING:
    from inkrun.expressions.compiler import Compiled
    from inkrun.scope import Scope


def check_syntax(text: str, field: str, *, is_condition: bool = False) -> tuple[str, ...]:
    """Refuses what no data could make right. Gives the names that it reads."""
    with about(field):
        return _compiled(text, "en-US", "condition" if is_condition else "value").names


def require_names(text: str, scope: Scope, field: str) -> None:
    """Refuses an unknown name, also one that `&&`, `||` or an empty table would let pass."""
    for name in check_syntax(text, field):
        with about(field), suppress(DataError):
            column = scope.column(name)
            if column and not column.is_supplied:
                scope.first_value(name)


def holds(text: str, scope: Scope, field: str) -> bool:
    with about(field):
        return _compiled(text, scope.environment.locale, "condition")(scope, scope.environment.now) is True


def evaluate(text: str, scope: Scope, field: str) -> object:
    """A lone column gives None for a null."""
    with about(field):
        return _compiled(text, scope.environment.locale, "value")(scope, scope.environment.now)


def _compiled(text: str, locale: str, role: str) -> Compiled:
    from inkrun.expressions.compiler import compiled

    if not text.strip():
        raise TemplateError("the expression is empty")
    return compiled(text.strip(), locale, role)
