"""Counts of the patterns that each side could make with its next mark, after a move and as the mover sees them.

Each empty cell counts once for each side, under the four shapes that cross there. Further features say which kinds of
threat stand on the board, and which are linked. A move that forces a single reply is counted after that reply; nothing
here searches over choices. The features depend only on K, so weights suit any board. What each is worth, even "I have
won", is learned.

A move that settles the game, leaves them two ways to win, or is too far from every mark to matter, is counted as a
*situation* beside the patterns from before it. That spares working out most of the moves on a large board.
"""

import functools

from arcade_rl.features.board.pattern_counts import FIRST_PATTERN, STAGES, THEIR_WINS, new_pattern_counts
from arcade_rl.features.board.pattern_names import feature_name
from arcade_rl.features.family import BoardFamily, Features, leading_ones
from arcade_rl.games.tic_tac_toe import TicTacToe


class Patterns(BoardFamily, frozen=True):
    def features(self, task: TicTacToe, actions: int | None = None) -> Features:
        coder, name = new_pattern_counts(task), functools.partial(feature_name, task.in_a_row)
        size, width = FIRST_PATTERN + len(STAGES) * len(coder.units), 3 * task.cells + len(coder.named.indices)
        return Features(coder, size, width, 20.0, name, constant=leading_ones(size, THEIR_WINS))
