"""A parent's children, reached from one of them, of which a burst has removed some. They can only be listed."""

from collections.abc import Callable, Iterable
from typing import Any, NoReturn

from inkrun.errors import DataError


class Siblings:
    """Not a list, so that any use but `listed` and `through` raises the fault."""

    __slots__ = ("_fault", "_items")

    def __init__(self, items: Iterable[Any], fault: DataError) -> None:
        self._items, self._fault = items, fault

    def _refuse(self, *arguments: object) -> NoReturn:
        raise self._fault

    __iter__ = __reversed__ = __len__ = __bool__ = __contains__ = __getitem__ = _refuse
    __eq__ = __hash__ = __add__ = __radd__ = __repr__ = _refuse


def listed(items: Any) -> Any:
    """The filter `#listed`."""
    return items._items if type(items) is Siblings else items


def through(siblings: Siblings, function: Callable[[Iterable[Any]], Iterable[Any]]) -> Siblings:
    """What a filter sorts or chooses from them lacks rows too."""
    return Siblings(list(function(siblings._items)), siblings._fault)
