"""Cutting rectangles. Sizes are in units, of which the window has at least 1200 by 750 until the text is zoomed."""

from types import EllipsisType

from pygame import FRect

WIDTH, HEIGHT = 1200, 750
GAP = 10

Size = float | EllipsisType


def across(rect: FRect, *widths: Size, gap: float = GAP) -> list[FRect]:
    """Columns from left to right. Each `...` takes an equal share of what is left."""
    fixed = sum(width for width in widths if width is not ...) + gap * (len(widths) - 1)
    share = max(rect.w - fixed, 0) / max(widths.count(...), 1)
    pieces, left = [], rect.x
    for width in widths:
        pieces.append(FRect(left, rect.y, share if width is ... else width, rect.h))
        left = pieces[-1].right + gap
    return pieces


def down(rect: FRect, *heights: Size, gap: float = GAP) -> list[FRect]:
    """Rows from top to bottom."""
    turned = across(FRect(rect.y, rect.x, rect.h, rect.w), *heights, gap=gap)
    return [FRect(piece.y, piece.x, piece.h, piece.w) for piece in turned]


def take(rect: FRect, height: float, gap: float = 6) -> FRect:
    """Cut a row off the top of `rect`, which shrinks."""
    row = FRect(rect.x, rect.y, rect.w, height)
    rect.update(rect.x, rect.y + height + gap, rect.w, rect.h - height - gap)
    return row


def centred(rect: FRect, width: float, height: float) -> FRect:
    return FRect(rect.centerx - width / 2, rect.centery - height / 2, width, height)
