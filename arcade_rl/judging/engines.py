"""Another program as an opponent: the manager's end of the Gomocup protocol. It is started afresh for each game."""

import contextlib
import re
import time
from collections.abc import Callable, Iterator

from arcade_rl.errors import ArcadeError, UsageError
from arcade_rl.games.tic_tac_toe import TicTacToe
from arcade_rl.judging.engine_process import EngineProcess
from arcade_rl.playing.gomocup import COORDINATES, cell_text, check_in_a_row, read_cell, split_command
from arcade_rl.playing.record import Record

ENGINE = "engine:"
SECONDS = 0.1
"""For each of its moves, unless the match gives a time."""
START_SECONDS, GRACE_SECONDS = 15.0, 5.0
"""An engine that takes this long to start, or this much over twice its time for a move, has hung."""
UNLIMITED_TIME_LEFT = 2**31 - 1
OK_REPLY = re.compile(r"OK\b", re.IGNORECASE)
MOVE_REPLY = re.compile(rf"{COORDINATES.pattern}(?=$|[\s,])")


def is_engine(opponent: object) -> bool:
    return isinstance(opponent, str) and opponent.strip().lower().startswith(ENGINE)


@contextlib.contextmanager
def engine_seat(opponent: str, task: TicTacToe, seconds: float) -> Iterator[Callable[[Record], int]]:
    """For one game. However that ends, no process is left."""
    check_in_a_row(task.in_a_row)
    with contextlib.closing(_Engine(opponent.partition(":")[2].strip(), task, seconds)) as engine:
        engine.begin()
        yield engine.move


class _Engine:
    def __init__(self, command: str, task: TicTacToe, seconds: float) -> None:
        self.name, self.task, self.seconds, self._has_moved = f"The engine {command[:80]!r}", task, seconds, False
        self._last_unexpected_line = ""
        if not command:
            raise UsageError(f"Give the command that starts the engine, as {ENGINE}COMMAND.")
        try:
            self._process = EngineProcess(command)
        except (OSError, ValueError) as error:
            raise UsageError(f"{self.name} cannot be started: {getattr(error, 'strerror', error)}.") from None

    def begin(self) -> None:
        task = self.task
        is_square = task.rows == task.columns
        self._process.write_lines(f"START {task.rows}" if is_square else f"RECTSTART {task.columns},{task.rows}")
        self._read_reply(f"start on a {task.board} board", START_SECONDS, OK_REPLY, ("ERROR", "UNKNOWN"))
        turn_milliseconds = round(1000 * self.seconds)
        limits = {"timeout_turn": turn_milliseconds, "timeout_match": 0, "max_memory": 0, "game_type": 1, "rule": 0}
        self._process.write_lines(*(f"INFO {key} {value}" for key, value in limits.items()))

    def move(self, game: Record) -> int:
        cells = [cell_text(self.task, cell) for cell in game.moves]
        if self._has_moved:
            request = [f"TURN {cells[-1]}"]
        elif cells:
            request = ["BOARD", *(f"{cell},{1 + (len(cells) - turn) % 2}" for turn, cell in enumerate(cells)), "DONE"]
        else:
            request = ["BEGIN"]
        self._process.write_lines(f"INFO time_left {UNLIMITED_TIME_LEFT}", *request)
        self._has_moved = True
        # UNKNOWN is no refusal here, because some engines send it for an INFO key.
        answer = self._read_reply("move", 2 * self.seconds + GRACE_SECONDS, MOVE_REPLY, ("ERROR",))
        try:
            if not game.allows(cell := read_cell(self.task, answer)):
                raise UsageError(f"{answer} is taken")
        except UsageError as error:
            raise ArcadeError(f"{self.name} played an illegal move: {error}. The game was: {game.text}") from None
        return cell

    def close(self) -> None:
        self._process.close("END")

    def _read_reply(self, action: str, timeout: float, expected: re.Pattern[str], refusals: tuple[str, ...]) -> str:
        """Return the start of the first line that matches `expected`. A SUGGEST on the way is accepted with PLAY."""
        deadline = time.monotonic() + timeout
        while time.monotonic() < deadline:
            try:
                line = self._process.read_line()
            except EOFError:
                raise ArcadeError(f"{self.name} died before it could {action}.{self._describe_output()}") from None
            if reply := expected.match(line):
                return reply[0]
            keyword, argument = split_command(line)
            if keyword.startswith(refusals):
                raise ArcadeError(f"{self.name} refused to {action}: {line[:200]}")
            if keyword == "SUGGEST":
                self._process.write_lines(f"PLAY {argument[:40]}")
            elif keyword not in ("", "MESSAGE", "DEBUG"):
                self._last_unexpected_line = line
        raise ArcadeError(f"{self.name} has hung: it did not {action} within {timeout:g} s.{self._describe_output()}")

    def _describe_output(self) -> str:
        last_lines = {"stdout": self._last_unexpected_line, "stderr": self._process.last_error_line}
        return "".join(f" Its last line on {name} was {line[:200]!r}." for name, line in last_lines.items() if line)
