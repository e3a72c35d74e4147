"""A sheet as a feature family. Its text is part of the run's settings, so it goes wherever they do."""

import bisect
import functools
import itertools
from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Any
from urllib.parse import unquote

import numpy as np

from arcade_rl.compiling.callbacks import new_handle
from arcade_rl.compiling.parts import Packed
from arcade_rl.errors import UsageError
from arcade_rl.features.family import Family, Features, of_afterstates, per_action
from arcade_rl.features.parts.gains import compute_gains, describe_outlier, measure_boundary
from arcade_rl.features.parts.layout import ScaledLayout
from arcade_rl.features.parts.scaling import unscaled
from arcade_rl.features.sheets import board
from arcade_rl.features.sheets.formulas import MAX_ACTIVE, MAX_FEATURES, Translator
from arcade_rl.features.sheets.listing import Listing
from arcade_rl.features.sheets.program import Program
from arcade_rl.features.sheets.sheet import Sheet, read_sheet
from arcade_rl.features.sparse import Phi, new_phi
from arcade_rl.games.episodes import wander
from arcade_rl.games.task import Task
from arcade_rl.games.tic_tac_toe import TicTacToe, X, mover
from arcade_rl.options import about
from arcade_rl.threads import one_blas_thread

SAMPLE = 120
"""The states on which the sizes of the features are measured."""


class SheetFamily(Family, frozen=True):
    any_board = True

    label: Annotated[str, about("The name of its file")] = ""
    text: Annotated[str, about("The file's text, with commas and line ends written as in a web address")] = ""

    @property
    def sheet(self) -> Sheet:
        return read_sheet(unquote(self.text), unquote(self.label))

    def suits(self, task: Task) -> bool:
        if self.text and self.sheet.game.lower() != task.name.lower():
            raise UsageError(f"{unquote(self.label)} is a sheet for {self.sheet.game[:60]}, not for {task.name}.")
        return bool(self.text)

    def features(self, task: Any, actions: int | None = None) -> Features:
        formulas, count = Formulas(self, task), 1 if task.board else actions or len(task.actions)
        basis = formulas.basis()
        features = of_afterstates(basis) if task.board else per_action(basis, unscaled(len(task.low)), task, actions)
        gains = np.repeat(formulas.program.gains, np.diff(formulas.firsts) * count)
        return replace(
            features, scaled=ScaledLayout(features.size, features.width, gains) if (gains != 1).any() else None
        )


class Formulas:
    """A sheet translated for one task."""

    def __init__(self, family: SheetFamily, task: Any) -> None:
        sheet, self.task, self.label = family.sheet, task, unquote(family.label)
        if getattr(task, "projection", None):
            raise UsageError(f"{self.label} sees the state as it is, so a projection does not apply.")
        if not sheet.features:
            raise UsageError(f'{self.label} has no features yet. Under [features], add a line such as bias = "1".')
        translator = Translator(task, self.label)
        for name, formula in sheet.shorthands.items():
            translator.define(name, formula)
        self.listing, self.names = translator.listing, list(sheet.features)
        self.values = [translator.feature(name, formula) for name, formula in sheet.features.items()]
        self.firsts = [0, *itertools.accumulate(value.size for value in self.values)]
        """The index of each formula's first feature, and last the number of features."""
        self.width = sum(value.width for value in self.values)
        if self.firsts[-1] > MAX_FEATURES or self.width > MAX_ACTIVE:
            raise UsageError(
                f"{self.label} makes {self.firsts[-1]:,} features, of which {self.width:,} may be active at once; "
                f"the limits are {MAX_FEATURES:,} and {MAX_ACTIVE:,}."
            )
        subjects = [
            (f"{self.label}: the feature {name!r}", each.start)
            for name, each in zip(self.names, self.values, strict=True)
        ]
        self.program = Program(
            steps=np.array(self.listing.steps, np.int64).reshape(-1, 5),
            values=np.array(self.listing.values),
            indices=np.zeros(len(self.listing.values), np.int64),
            lengths=np.ones(len(self.listing.values), np.int64),
            outputs=np.array([(value.start, first) for value, first in zip(self.values, self.firsts, strict=False)]),
            gains=np.ones(len(self.values)),
            peaks=np.zeros(len(self.values)),
            inputs=0 if task.board else len(task.low),
            complain=new_handle(functools.partial(_complain, task, self.listing, subjects), owner=self),
        )
        self.coder: Any = (
            board.new_board_words(task, self.program, self.listing.measured) if task.board else self.program
        )

    def name(self, index: int) -> str:
        formula = bisect.bisect_right(self.firsts, index) - 1
        member = self.values[formula].member
        return self.names[formula] + (f" ({member(index - self.firsts[formula])})" if member else "")

    def basis(self) -> Features:
        """Measures the features on a sample of states, and so sets their gains."""
        encode = self._new_encoder()
        sample = list(map(encode, _sample(self.task)))
        sizes = np.array([self._sum_squares(*active) for active in sample])
        boundary_sizes = measure_boundary(self.task, lambda state: np.sqrt(self._sum_squares(*encode(state))))
        self.program.gains[:] = compute_gains(sizes, boundary_sizes)
        norm = float((sizes * self.program.gains**2).sum(axis=1).mean())
        # The largest feature may be rare, and one update must not overshoot where it is active.
        norm = max(norm, float((sizes * self.program.gains**2).sum(axis=1).max()) / 2, 0.25)
        return Features(
            self.coder,
            self.firsts[-1],
            self.width,
            norm,
            self.name,
            constant=lambda: self._ones(sample),
            describe_outlier=functools.partial(describe_outlier, self.names, self.program.peaks, self.program.gains),
        )

    @one_blas_thread()
    def _ones(self, sample: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
        design = np.zeros((len(sample), self.firsts[-1]))
        for row, (indices, values) in zip(design, sample, strict=True):
            row[indices] = values
        return np.linalg.lstsq(design, np.ones(len(sample)))[0]

    def _sum_squares(self, indices: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Return ‖φ‖² for each formula, from the active features' `indices` and `values`."""
        return np.bincount(np.searchsorted(self.firsts, indices, "right") - 1, values**2, len(self.names))

    def _new_encoder(self) -> Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]:
        """Return a function from a state to the indices and values of its active features."""
        coder, phi, game = Packed(self.coder).view, Packed(new_phi(self.width)).view, Packed(self.task.new_game()).view

        def encode_state(state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            if not self.task.board:
                coder.encode(state, phi)
            else:
                # Take back one of the last mover's marks, and make that move again.
                cell = int(np.argmax(state == -mover(state)))
                game.load(np.where(np.arange(len(state)) == cell, 0, state).tolist())
                coder.look(game)
                coder.encode(cell, phi)
            return Phi(*map(np.asarray, phi)).active()

        return encode_state

    def on_board(self, cells: np.ndarray, formula: int) -> tuple[list[float], list[list[int]]]:
        """For a board on which X has just moved: a formula's active values, and the cells and runs that it counts."""
        cell, game, value = int(np.argmax(cells == X)), self.task.new_game(), self.values[formula]
        game.load(np.where(np.arange(len(cells)) == cell, 0, cells))
        self.coder.face(game, X)
        self.coder.move(cell)
        found = [run for place in value.measures for run in self.coder.cells_of(self.listing.measured[place], place)]
        self.program.run(self.coder.kinds, new_phi(self.width))
        return self.program.values[value.start : value.start + self.program.lengths[value.start]].tolist(), found


def _complain(task: Any, listing: Listing, subjects: list[tuple[str, int]], formula: int, state: np.ndarray,
              values: np.ndarray) -> None:  # fmt: skip
    if task.board:
        marks = np.where(state & board.MINE, "X", np.where(state & board.THEIRS, "O", "."))
        where = f"on the board {'/'.join(map(''.join, marks.reshape(task.rows, -1)))}, where X has just moved"
    else:
        words = task.symbols or [f"s{d}" for d in range(len(state))]
        where = "at " + ", ".join(f"{word} = {number:.6g}" for word, number in zip(words, state, strict=True))
    subject, start = subjects[formula]
    raise UsageError(f"{subject} {listing.cause(start, values)} {where}.")


def _sample(task: Any) -> np.ndarray:
    rng = np.random.default_rng(0)
    if task.board:
        return _sample_of_boards(task.board, task.in_a_row)
    return (
        wander(task, rng, 10 * SAMPLE)[::10]
        if task.external
        else rng.uniform(task.low, task.high, (SAMPLE, len(task.low)))
    )


@functools.lru_cache(8)
def _sample_of_boards(board: str, in_a_row: int) -> np.ndarray:
    states = wander(TicTacToe(board, in_a_row), np.random.default_rng(0), SAMPLE)
    return states[states.any(axis=1)]
