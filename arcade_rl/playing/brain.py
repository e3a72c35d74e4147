"""An agent as a brain, which is the Gomocup protocol's term for an engine. See docs/boards.md."""

import functools
import re
from collections.abc import Iterable, Iterator
from importlib import metadata

import numpy as np

from arcade_rl.compiling.kernels import Never, following
from arcade_rl.errors import UsageError
from arcade_rl.games.tic_tac_toe import O, TicTacToe, X, mover
from arcade_rl.playing.gomocup import COORDINATES, cell_text, check_in_a_row, read_cell, split_command
from arcade_rl.playing.limits import Limits
from arcade_rl.playing.search import Found
from arcade_rl.training.player import Player, linear_player
from arcade_rl.training.run import Run

OWN = 1
OTHER = -1
FIELD_OWNERS = {"1": OWN, "2": OTHER}
BLOCK_COMMANDS = "BOARD", "SWAP2BOARD"
"""Their data follows on further lines, up to DONE."""


def player_on(run: Run, board: str) -> Player:
    check_in_a_row(run.settings.in_a_row)
    task = TicTacToe(board, run.settings.in_a_row)
    if task.board == run.settings.board:
        return run.player()
    if not run.suits_any_board():
        raise UsageError(f"this agent plays only on {run.settings.board}, not on {task.board}")
    return linear_player(task, run.settings.family(task).features(task), run.weights)


class Brain:
    """Its moves come from search. A command that is answered with ERROR leaves the position as it was."""

    def __init__(self, run: Run) -> None:
        self._player_on = functools.lru_cache(4)(functools.partial(player_on, run))
        self._player: Player | None = None
        self._stones = np.zeros(0, np.int8)
        self._limits = Limits()

    def answers(self, lines: Iterable[str]) -> Iterator[str]:
        for command, argument, block in _read_commands(lines):
            try:
                if answer := self._answer(command, argument, block):
                    yield answer
            except UsageError as error:
                yield f"ERROR {error}"

    def _answer(self, command: str, argument: str, block: list[str]) -> str:
        if command in ("BEGIN", "TURN", *BLOCK_COMMANDS):
            self._limits.check_values()  # The manager reads no reply to INFO, so an error about it belongs here.
        match command:
            case "ABOUT":
                return f'name="arcade-rl", version="{metadata.version("arcade-rl")}"'
            case "INFO":
                key, value = split_command(argument)
                self._limits.set_value(key.lower(), value)
                return ""
            case "START" | "RECTSTART":
                self._player = None
                self._player = self._player_on(_parse_board_size(command, argument))
                self._restart_game()
            case "RESTART":
                self._restart_game()
            case "TAKEBACK":
                if not self._stones[cell := read_cell(self._task, argument)]:
                    raise UsageError(f"{cell_text(self._task, cell)} is empty")
                self._stones[cell] = 0
            case "PLAY":
                self._stones = self._add_stones(self._stones, [(argument, OWN)])
                return cell_text(self._task, read_cell(self._task, argument))
            case "BEGIN":
                return self._play_move(self._stones)
            case "TURN":
                return self._play_move(self._add_stones(self._stones, [(argument, OTHER)]))
            case "BOARD":
                return self._play_move(self._add_stones(np.zeros_like(self._stones), map(_parse_stone, block)))
            case "SWAP2BOARD":
                return self._choose_swap2_option(block) if block else self._choose_swap2_opening()
            case _:
                return f"UNKNOWN {command[:40]}"
        return "OK"

    @property
    def _started_player(self) -> Player:
        if self._player is None:
            raise UsageError("START must come first")
        return self._player

    @property
    def _task(self) -> TicTacToe:
        task = self._started_player.task
        assert isinstance(task, TicTacToe)
        return task

    def _restart_game(self) -> None:
        self._stones = np.zeros(self._task.cells, np.int8)
        self._limits.reset_clock()

    def _add_stones(self, stones: np.ndarray, additions: Iterable[tuple[str, int]]) -> np.ndarray:
        """Return a copy of `stones` with each addition: its x,y and its owner."""
        stones = stones.copy()
        for coordinates, owner in additions:
            if stones[cell := read_cell(self._task, coordinates)]:
                raise UsageError(f"{cell_text(self._task, cell)} is taken")
            stones[cell] = owner
        return stones

    def _search_position(self, stones: np.ndarray) -> Found:
        player = self._started_player
        if stones.all():
            raise UsageError("the board is full")
        return self._limits.search_position(player, stones * np.int8(mover(stones)))

    def _play_move(self, stones: np.ndarray, found: Found | None = None) -> str:
        cell = (found or self._search_position(stones)).line[0]
        self._stones = stones
        self._stones[cell] = OWN
        return cell_text(self._task, cell)

    def _choose_swap2_option(self, block: list[str]) -> str:
        """White is to move. Play that move, or take Black if the search favours Black."""
        if len(block) not in (3, 5):
            raise UsageError(f"SWAP2BOARD takes 0, 3 or 5 stones, got {len(block)}")
        owners = OTHER, OWN, OTHER, OWN, OTHER
        stones = self._add_stones(np.zeros_like(self._stones), zip(block, owners, strict=False))
        if (found := self._search_position(stones)).value >= 0:
            return self._play_move(stones, found)
        self._stones = -stones
        return "SWAP"

    def _choose_swap2_opening(self) -> str:
        """Return two stones at the centre, and the third that the agent values as closest to even."""
        task = self._task
        centre = task.rows // 2 * task.columns + task.columns // 2
        cells = np.zeros(task.cells, np.int8)
        cells[[centre, centre + 1]] = X, O
        with following(Never()):  # One evaluation takes less time and memory than loading its machine code.
            third = int(np.nanargmin(abs(self._started_player.values(cells))))
        cells[third] = X
        self._stones = cells
        return " ".join(cell_text(task, cell) for cell in (centre, centre + 1, third))


def _read_commands(lines: Iterable[str]) -> Iterator[tuple[str, str, list[str]]]:
    """Yield each command with its argument and its data lines. END stops at once, even among data lines."""
    block_command = ""
    block: list[str] = []
    for line in lines:
        command, argument = split_command(line)
        if command == "END":
            return
        if command in BLOCK_COMMANDS:
            block_command = command
            block = []
        elif not block_command or command == "INFO":
            yield command, argument, []
        elif command == "DONE":
            yield block_command, "", block
            block_command = ""
        else:
            block.append(line)


def _parse_board_size(command: str, argument: str) -> str:
    """Return the size as rows x columns."""
    if command == "START" and re.fullmatch(r"\d{1,9}", argument):
        return f"{argument}x{argument}"
    if command == "RECTSTART" and (size := COORDINATES.fullmatch(argument)):
        return f"{size[2]}x{size[1]}"
    raise UsageError(f"expected START size or RECTSTART width,height, got {command} {argument[:40]!r}")


def _parse_stone(line: str) -> tuple[str, int]:
    coordinates, _, field = line.rpartition(",")
    if field.strip() not in FIELD_OWNERS:
        raise UsageError(f"expected a stone as x,y,1 or x,y,2 (3 is for continuous games), got {line[:40]!r}")
    return coordinates, FIELD_OWNERS[field.strip()]
