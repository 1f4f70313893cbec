"""The step before every writer: what is printed reaches the page, or the document fails.

It leaves out what has no place on the paper, sets a text smaller where a figure would be cut, and warns of words that
a box cuts off.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import inf
from typing import NamedTuple
from weakref import WeakKeyDictionary

from inkrun.prepared import Box, Color, Group, Item, Page, Path, Picture, Placed, Prepared, Stencil, Text
from inkrun.text import FontError, Fonts, fonts_in, typesetter
from inkrun.text.fitting import EVERYWHERE, LET_IT_GROW, FitError, Window, fit, quoted
from inkrun.text.fonts import MissingCharacterError
from inkrun.write.options import Fit

_NO_WIDTH, _NO_HEIGHT = 4.0, 1.0  # px: a box this small is how a template hides a text
_SLACK = 1.0  # px past the paper's edge that count as rounding
_OVERHANG = 4.0  # px of a box that hold no ink to speak of
_BANDS_BENEATH = 50
_BLEED = 0.1  # of a picture's height may hang over the foot of the paper
_MOST_ROWS_NAMED = 5  # in warnings, for each object
_KEPT = 4096
_NOWHERE = Window(inf, inf, -inf, -inf)


_Slots = list[tuple[int, int, Callable[[str], bool]]]
"""Each slot's item, its number, and whether a text simply fits it."""


class _Plan(NamedTuple):
    """What a stencil needs, wherever it is placed."""

    extent: Window
    always: list[int]
    """The items that do not simply fit their boxes."""
    slots: _Slots


_plans: WeakKeyDictionary[Stencil, tuple[Fonts | None, _Plan]] = WeakKeyDictionary()


class Fitter:
    def __init__(self, prepared: Prepared, how: Fit) -> None:
        self._prepared = prepared
        self._fonts = fonts_in(prepared.font_folders) if how.in_boxes else None
        self._embeds_fonts, self._is_html, self._rows_grow = how.embeds_fonts, how.is_html, how.rows_grow
        self._size = (0.0, 0.0)
        self._corners: dict[Stencil, tuple[float, float, float, float]] = {}
        self._slots: dict[Stencil, _Slots] = {}
        self._changed: dict[object, Stencil] = {}
        self._warned: set[tuple[str, str]] = set()
        self._rows_named = Counter[str]()

    def page(self, page: Page, number: int) -> Page:
        size = page.width, page.height
        # The PDF writer measures each slot anyway, and asks when one overflows.
        fitted = partial(self._bands, size, number, not self._embeds_fonts)
        page.bands, page.refit = fitted(page.bands), partial(self._bands, size, number, True)
        if late := page.late:
            page.late = lambda: fitted(late())
        return page

    def _bands(self, size: tuple[float, float], number: int, with_slots: bool, bands: list[Placed]) -> list[Placed]:
        """The bands with their items fitted to the page; the same list if nothing changes."""
        if size != self._size or len(self._corners) > _KEPT:
            self._size, self._corners, self._slots = size, {}, {}
        corners, fitted, with_slots = self._corners, bands, with_slots and self._fonts is not None
        for at, (stencil, x, y, texts, _) in enumerate(bands):
            known = corners.get(stencil)
            if not known and stencil.is_single_use and self._needs_nothing(stencil, x, y):
                continue
            left, top, right, bottom = known or self._learn(stencil)
            if left <= x <= right and top <= y <= bottom:
                if not with_slots:
                    continue
                doubtful = [index for index, slot, fits in self._slots[stencil] if not fits(texts[slot])]
                if not doubtful:
                    continue
            else:
                doubtful = self._doubtful(bands[at], with_slots)
            if (changed := self._band(bands, at, doubtful, number)) is not stencil:
                fitted = bands.copy() if fitted is bands else fitted
                fitted[at] = (changed, *bands[at][1:])
        return fitted

    def _needs_nothing(self, stencil: Stencil, x: float, y: float) -> bool:
        """A quick test, for a row's own picture or drawing, that it is wholly on the page and fits."""
        width, height = self._size
        for item in stencil.items:
            if type(item) is not Picture and type(item) is not Group:
                return False
            is_across = 0 <= x + item.x <= x + item.x + item.width <= width
            if not (is_across and 0 <= y + item.y <= y + item.y + item.height <= height and self._simply_fits(item)):
                return False
        return True

    def _learn(self, stencil: Stencil) -> tuple[float, float, float, float]:
        """The range of positions at which the stencil is wholly on the page, and so needs no further check."""
        (left, top, right, bottom), always, self._slots[stencil] = self._plan(stencil)
        width, height = self._size
        corners = (-_SLACK - left, -_SLACK - top, width + _SLACK - right, height + _SLACK - bottom)
        self._corners[stencil] = _NOWHERE if always else corners
        return self._corners[stencil]

    def _plan(self, stencil: Stencil) -> _Plan:
        known = _plans.get(stencil)
        if known is None or known[0] is not self._fonts:
            fonts, items = self._fonts, stencil.items
            left, top, right, bottom = zip(_NOWHERE, *map(_extent, items), strict=True)
            slots = [
                (index, item.slot, typesetter(item.style, fonts).box_test(*item[2:4]))
                for index, item in enumerate(items)
                if fonts and type(item) is Text and item.slot >= 0
            ]
            always = [
                index
                for index, item in enumerate(items)
                if not self._simply_fits(item) or (fonts and _overhangs(item, stencil))
            ]
            extent = Window(min(left), min(top), max(right), max(bottom))
            known = _plans[stencil] = fonts, _Plan(extent, always, slots)
        return known[1]

    def _simply_fits(self, item: Item) -> bool:
        if type(item) is Group:
            return not self._fonts or all(map(self._simply_fits, item.items))
        if type(item) is not Text:
            return True
        if _has_no_size(item):
            return False
        if not (self._fonts and item.text):
            return True
        setter = typesetter(item.style, self._fonts)
        try:
            return setter.box_test(*item[2:4])(item.text) or not setter.place(item.text, *item[2:4]).is_tight
        except FontError:
            return False

    def _doubtful(self, band: Placed, with_slots: bool) -> list[int]:
        stencil, x, y, texts, _ = band
        plan, paper = self._plan(stencil), Window(0.0, 0.0, *self._size).seen_from(x, y)
        doubtful = set(plan.always)
        if _crosses(plan.extent, paper):
            doubtful.update(index for index, item in enumerate(stencil.items) if _crosses(_extent(item), paper))
        if with_slots:
            doubtful.update(index for index, slot, fits in plan.slots if not fits(texts[slot]))
        return sorted(doubtful)

    def _band(self, bands: list[Placed], at: int, doubtful: list[int], number: int) -> Stencil:
        stencil, x, y, texts, _ = bands[at]
        paper, changes = Window(0.0, 0.0, *self._size).seen_from(x, y), {}
        for index in doubtful:
            item = shown = stencil.items[index]
            if type(item) is Text and item.slot >= 0:
                shown = item._replace(text=texts[item.slot])
            notes: list[str] = []
            try:
                floor = _floor(shown, bands, at) if _overhangs(shown, stencil) else inf
                fitted = self._item(shown, paper, floor, stencil, notes)
            except (FitError, FontError) as error:
                raise type(error)(f"{_place(item, bands, at, number)}: {error}") from None
            for note in notes[:1]:
                self._warn(item, note, partial(_place, item, bands, at, number))
            if fitted is not shown:
                changes[index] = fitted
        if not changes:
            return stencil
        key = (stencil, *changes.items())
        if key not in self._changed:
            if len(self._changed) > _KEPT:
                self._changed.clear()
            items = (changes.get(index, item) for index, item in enumerate(stencil.items))
            kept = tuple(item for item in items if item is not None)
            self._changed[key] = replace(stencil, items=kept)
        return self._changed[key]

    def _item(self, item: Item, paper: Window, floor: float, band: Stencil, notes: list[str]) -> Item | None:
        """The items to draw in place of this one. Below `floor`, a later band paints over it."""
        left, top, right, bottom = extent = _extent(item)
        if type(item) is Text and _has_no_size(item):
            return Box(*item[:4], item.fill, item.border) if item.fill or item.border else None
        is_off = right <= paper.left or bottom <= paper.top or left >= paper.right or top >= paper.bottom
        # It is where the template means it to be, in a band that is too tall for the page.
        is_pushed = bottom > paper.bottom + _SLACK and top < band.height and band.height > paper.bottom + _SLACK
        is_pushed = is_pushed and left < paper.right and right > paper.left and band.kind not in ("Page", "OverlayBand")
        if is_off and not is_pushed and _crosses(extent, paper):
            # Designers park what is not to print above the page, or to its left.
            if type(item) is Text and item.slot >= 0 and item.text and right > paper.left and bottom > paper.top:
                notes.append("it lies off the page, and is left out; move it, or set the page's UnlimitedWidth")
            return None
        if not self._fonts:
            return item
        if type(item) is Group and isinstance(item.value, str) and item.items and _crosses(extent, paper):
            raise FitError("the barcode runs off the paper, and would not scan; move it, or make it smaller")
        lost: list[str] = []
        seen = paper._replace(bottom=min(paper.bottom, floor))
        fitted = item if is_off else self._lettered(item, seen, self._fonts, lost)
        if is_pushed and (lost or _loses_its_foot(item, paper, is_off)):
            raise FitError(
                "it runs off the foot of the page, as its band or row cannot be broken; "
                "set CanBreak, make it shorter, or set the page's UnlimitedHeight"
            )
        if lost and not self._rows_grow:
            cure = "set CanGrow on its band" if floor < bottom else f"enlarge the box, or {LET_IT_GROW}"
            notes.append(f"{quoted(lost[0])} does not fit, and is cut off; {cure}")
        if fitted is not item and type(fitted) is Text and type(item) is Text:
            if fitted.text == item.text and not self._is_html:
                return fitted._replace(text="") if item.slot >= 0 else fitted
            # As a drawing, so that a browser does not break its lines anew.
            return Group(*fitted[:4], (fitted._replace(x=0.0, y=0.0, slot=-1),))
        return fitted

    def _lettered(self, item: Item, paper: Window, fonts: Fonts, lost: list[str]) -> Item:
        """The item changed to fit, or the same object if it can be drawn as it is."""
        if type(item) is Group:
            inner = EVERYWHERE if item.transform else paper.seen_from(item.x, item.y)
            parts = tuple(self._lettered(part, inner, fonts, lost) for part in item.items)
            return item if parts == item.items else item._replace(items=parts)
        if type(item) is not Text or not item.text or _has_no_size(item):
            return item
        window = paper.seen_from(item.x, item.y)
        if item.style.clip and not item.style.angle % 90 and not _crosses(_extent(item), paper):
            window = EVERYWHERE
        try:
            text, style, words = fit(item.text, item.style, item.width, item.height, fonts, window)
        except MissingCharacterError:
            if self._embeds_fonts:
                raise
            return item
        if words and (style.trimming == "None" or window.bottom < item.height - _SLACK):
            lost.append(words)
        is_same = text == item.text and style == item.style and not (words and self._is_html)
        return item if is_same else item._replace(text=text, style=style)

    def _warn(self, item: Item, note: str, place: Callable[[], str]) -> None:
        name = getattr(item, "name", "")
        named = self._rows_named[name]
        if named > _MOST_ROWS_NAMED or (name, note) in self._warned:
            return
        self._warned.add((name, note))
        self._rows_named[name] += 1
        more = f"{name or 'a text'}: more of its texts are cut off"
        self._prepared.warnings.append(f"{place()}: {note}" if named < _MOST_ROWS_NAMED else more)


def _extent(item: Item) -> Window:
    if isinstance(item, Path) or (type(item) is Group and not (item.width or item.height)):
        return _NOWHERE
    x, y, width, height = item.x, item.y, item.width, item.height
    return Window(min(x, x + width), min(y, y + height), max(x, x + width), max(y, y + height))


def _crosses(extent: Window, paper: Window) -> bool:
    left, top, right, bottom = extent
    return max(paper.left - left, paper.top - top, right - paper.right, bottom - paper.bottom) > _SLACK


def _overhangs(item: Item, band: Stencil) -> bool:
    """Whether it is a text that reaches well below its band, as one that grew in a band that may not."""
    return type(item) is Text and item.y < band.height < item.y + item.height - _OVERHANG


def _floor(item: Item, bands: list[Placed], at: int) -> float:
    """Where the fill of a band beneath begins to hide it."""
    stencil, x, y, _, _ = bands[at]
    left, _, right, bottom = _extent(item)
    for other, other_x, other_y, _, _ in bands[at + 1 : at + 1 + _BANDS_BENEATH]:
        for cover in other.items if stencil.height - _SLACK <= other_y - y < bottom else ():
            if isinstance(cover, Box | Text) and isinstance(cover.fill, Color) and cover.fill.alpha == 255:
                start, top, end, _ = _extent(cover).seen_from(x - other_x, y - other_y)
                if min(end, right) - max(start, left) > _OVERHANG and stencil.height - _SLACK <= top < bottom:
                    return top
    return inf


def _has_no_size(text: Text) -> bool:
    return text.style.clip and (text.width <= _NO_WIDTH or text.height <= _NO_HEIGHT)


def _loses_its_foot(item: Item, paper: Window, is_off: bool) -> bool:
    if type(item) is Text:
        return is_off and bool(item.text.strip())
    if type(item) is Picture or (type(item) is Group and (len(item.items) > 1 or item.value is not None)):
        return item.y + item.height * (1 - _BLEED) > paper.bottom
    return False


def _place(item: Item, bands: list[Placed], at: int, number: int) -> str:
    """The object's name, and its row on the page. A band may be several stencils at one position."""
    stencil = bands[at][0]
    name = getattr(item, "name", "") or f"an object in {stencil.name or stencil.kind}"
    if stencil.kind != "DataBand":
        return f"{name}, page {number}"
    rows = {(x, y) for other, x, y, _, _ in bands[: at + 1] if (other.kind, other.name) == ("DataBand", stencil.name)}
    return f"{name}, row {len(rows)} of page {number}"
