"""Which text needs a darker box behind it to be read, for both HTML engines."""

from typing import Any

LIGHT = 0.75
"""Text of this shade or above cannot be read on white paper."""
DARK = 0.8
"""A box below this shade shows light text."""
LEAST_CONTRAST = 0.08
"""Between text and what is behind it."""


def shade(red: float, green: float, blue: float, alpha: float = 1) -> float:
    """How bright it looks on white paper, from 0 for black to 1."""
    return 1 - alpha * (1 - 0.299 * red - 0.587 * green - 0.114 * blue)


def shade_of(color: Any, *, is_text: bool = False) -> float:
    """Of one of tinycss2's colours. Faint black text is not light."""
    if color.space in ("srgb", "hsl", "hwb"):
        red, green, blue = (part or 0 for part in (color if color.space == "srgb" else color.to("srgb")).coordinates)
    elif color.space in ("lab", "lch", "oklab", "oklch"):
        red = green = blue = (color.coordinates[0] or 0) / (1 if color.space.startswith("ok") else 100)
    else:
        red, green, blue = (part or 0 for part in color.coordinates)
    return shade(red, green, blue, 1 if is_text else color.alpha)


def is_alike(one: float, other: float) -> bool:
    return abs(one - other) < LEAST_CONTRAST
