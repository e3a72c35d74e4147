"""What one more mark would make along one direction, and the *pattern* of the four shapes that cross in a cell.

A shape is named by the marks in its fullest open line: in five in a row, from a one to a five. It is *open* if both
ends leave it room to grow, and wider the more lines it could still become.
"""

import functools
import itertools
from collections import Counter
from typing import NamedTuple

import numpy as np

from arcade_rl.compiling import shared

DEAD, BLOCKED_ONE, OPEN_ONE, BLOCKED_TWO, OPEN_TWO, _, _, BLOCKED_THREE, OPEN_THREE, _ = range(10)
BLOCKED_FOUR, OPEN_FOUR, FIVE = range(10, 13)
"""These names are those of five in a row. For any K, a FIVE wins and a FOUR lacks one mark."""
GRADES = {4: ("blocked", "open"), 3: ("blocked", "open", "wide", "free"), 2: ("blocked", "open", "wide")}
GRADES |= {1: ("blocked", "open"), 0: ("",)}
"""By the marks that a shape lacks. Those that lack more than four count as lacking four."""
SHAPES = ((0, "dead"), *((lacks, grade) for lacks, grades in GRADES.items() for grade in grades))
NUMBERS = "one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
RANKS = (
    "nothing",
    "a {2}",
    "two {2}s",
    "a blocked {3}",
    "a blocked {3} and more",
    "an open {3}",
    "a {4}",
    "an open {3} and more",
    "a {4} and more",
    "two open {3}s",
    "a {4} and an open {3}",
    "two ways to win",
    "a win",
)
"""What a pattern comes to, roughly. The numbers stand for those of five in a row."""
FIRST_THREAT, TWO_WAYS, WIN = 7, 11, 12
"""The cells of each rank from the first threat on are counted."""
WINNING = 1
"""The number of the pattern that wins."""
COUNT_BITS = 9
"""One number holds a count of cells for each rank of threat, each in this many bits."""


@shared
def shape_between(left: int, right: int, k: int) -> int:
    """The shape of a mark between two *sights*.

    A sight has a bit for each cell up to the edge or the nearest opposing mark, at most k − 1 of them. The nearest cell
    is the lowest bit, the player's own marks are set, and one more set bit shows where the sight ends.
    """
    line, length = 1, 1
    while right > 1:
        line, length, right = line | (right & 1) << length, length + 1, right >> 1
    while left > 1:
        line, length, left = line << 1 | left & 1, length + 1, left >> 1
    most = run = longest = gaps = 0
    for start in range(length - k + 1):
        marks = 0
        for place in range(start, start + k):
            marks += line >> place & 1
        if marks > most:
            most, run, longest, gaps = marks, 0, 0, 0
        # Two neighbouring lines hold the same marks if the cell that only one of them has is empty.
        run = 0 if marks < most else run + 1 if run and not line >> (start - 1) & 1 else 1
        longest = max(longest, run)
        if marks == most:
            gaps |= ~line & ((1 << k) - 1) << start
    lacks = k - most
    if most == 0 or lacks == 0:
        return FIVE if most else DEAD
    if lacks == 1:
        return OPEN_FOUR if gaps & (gaps - 1) else BLOCKED_FOUR
    if lacks == 2:
        return BLOCKED_THREE + min(longest, 3) - 1
    return BLOCKED_TWO + min(longest, 4) - 1 if lacks == 3 else BLOCKED_ONE + min(longest, 2) - 1


class Catalogue(NamedTuple):
    """Every pattern. Number 0 stands for all that are too faint to count, and one number for all that win."""

    shapes: list[tuple[int, ...]]
    """Of each pattern, the strongest first."""
    numbers: np.ndarray
    """The pattern of four shapes in any order, four bits each."""
    threats: np.ndarray
    """For each pattern, a count of 1 under its rank, if that is a threat."""
    ranks: np.ndarray


@functools.cache
def catalogue() -> Catalogue:
    every = itertools.combinations_with_replacement(range(FIVE - 1, -1, -1), 4)
    shapes = [(), (FIVE,), *(pattern for pattern in every if pattern[0] >= BLOCKED_TWO)]
    numbers, digits = np.zeros(16**4, np.uint16), 16 ** np.arange(4)
    for order in itertools.permutations(digits):
        numbers[np.array(shapes[2:]) @ order] = np.arange(2, len(shapes))
    numbers[(np.arange(16**4)[:, None] // digits % 16 == FIVE).any(axis=1)] = WINNING
    ranks = np.array([_rank(*pattern[:2]) for pattern in shapes])
    threats = (ranks >= FIRST_THREAT) << COUNT_BITS * np.maximum(ranks - FIRST_THREAT, 0).astype(np.int64)
    return Catalogue(shapes, numbers, threats, ranks.astype(np.uint8))


def _rank(first: int = DEAD, second: int = DEAD) -> int:
    more = second >= OPEN_TWO
    if first >= OPEN_FOUR or second >= BLOCKED_FOUR:
        return WIN if first == FIVE else TWO_WAYS
    if first >= OPEN_THREE:
        return (9 if second >= OPEN_THREE else 7 if more else 5) + (first == BLOCKED_FOUR)
    return 3 + more if first == BLOCKED_THREE else (first >= OPEN_TWO) + more


def rank_name(rank: int, k: int) -> str:
    return RANKS[rank].format(*(marks_in_words(5 - marks, k) for marks in range(5)))


def marks_in_words(lacks: int, k: int) -> str:
    marks = k - lacks
    return NUMBERS[marks - 1] if 0 < marks <= len(NUMBERS) else f"line of {marks}"


def pattern_name(pattern: tuple[int, ...], k: int) -> str:
    """Such as "an open three crossing a blocked two". The faintest open shape is so usual that it goes unsaid."""
    if len(pattern) < 4:
        return f"{marks_in_words(0, k)} in a row" if pattern else "next to nothing"
    strong, weak = list[str](), list[str]()
    for shape, count in Counter(pattern).items():
        lacks, grade = SHAPES[shape]
        thing = f"{grade} {marks_in_words(lacks, k)}" if shape > OPEN_ONE else f"{'cramped' if shape else 'dead'} line"
        words = f"{NUMBERS[count - 1]} {thing}s" if count > 1 else f"a{'n' * (thing[0] == 'o')} {thing}"
        if shape != OPEN_ONE:
            (strong if shape > OPEN_ONE else weak).append(words)
    crossing = f" crossing {' and '.join(strong[1:])}" if strong[1:] else ""
    return strong[0] + crossing + (f" ({', '.join(weak)})" if weak else "")
