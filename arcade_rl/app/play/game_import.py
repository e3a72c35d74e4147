"""Choosing the agent and the board on which a pasted or opened game is shown."""

from typing import NamedTuple

from arcade_rl.app.play.roster import Contender, Roster
from arcade_rl.errors import UsageError
from arcade_rl.games.game_files import ParsedGame
from arcade_rl.games.tic_tac_toe import TicTacToe
from arcade_rl.playing.gomocup import IN_A_ROW, TOURNAMENT_BOARD
from arcade_rl.playing.record import Record, build_record


class ImportedGame(NamedTuple):
    contender: Contender
    record: Record
    game_count: int
    """How many games the source holds. `record` is the first."""


def import_game(roster: Roster, current: Contender, games: list[ParsedGame]) -> ImportedGame:
    """It may load an agent, so it runs as a job."""
    if not (game := games[0]).points:
        raise UsageError(f"{game.location or 'The clipboard'} holds no moves. A game is written like b2 a1 c3.")
    contender = _load_opponent(roster, current, game)
    assert isinstance(contender.task, TicTacToe)
    return ImportedGame(contender, build_record(contender.task, game), len(games))


def _load_opponent(roster: Roster, current: Contender, game: ParsedGame) -> Contender:
    """Return `current`, on the game's board if it can play gomoku there, or else a starter."""
    task = current.task
    assert isinstance(task, TicTacToe)
    plays_gomoku = task.in_a_row == IN_A_ROW
    max_offset = max(abs(offset) for point in game.points for offset in point)
    needs_tournament_board = game.is_centred and not (plays_gomoku and 2 * max_offset < min(task.rows, task.columns))
    board = game.board or (TOURNAMENT_BOARD if needs_tournament_board else task.board)
    if board == task.board:
        return current
    if board == "3x3":
        return roster.load("starter-tic-tac-toe")
    return roster.load(current.name if plays_gomoku and current.any_board else "starter-gomoku", board)
