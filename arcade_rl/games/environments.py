"""Our games as Gymnasium environments, on the same rules. Importing this module registers them."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.envs.classic_control.utils import maybe_parse_reset_bounds

from arcade_rl.errors import UsageError
from arcade_rl.games.mountain_car import LEFT_WALL, MAX_SPEED, RIGHT_WALL, START_HIGH, START_LOW, MountainCar
from arcade_rl.games.tic_tac_toe import EMPTY, TicTacToe, to_text

Outcome = tuple[np.ndarray, float, bool, bool, dict[str, Any]]


class _Environment(gymnasium.Env):
    game: Any

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[np.ndarray, Any]:
        super().reset(seed=seed)
        self._begin(options)
        return self._observation(), self._info()

    def step(self, action: Any) -> Outcome:
        if not self.action_space.contains(action):
            raise UsageError(f"{action!r} is not an action in {self.action_space}.")
        reward, sign = self._play(int(action))
        return self._observation(), reward, sign == 0, False, self._info()

    def _begin(self, options: dict[str, Any] | None) -> None:
        raise NotImplementedError

    def _play(self, action: int) -> tuple[float, float]:
        return self.game.play(action, self.np_random)

    def _observation(self) -> np.ndarray:
        return self.game.state.astype(self.observation_space.dtype)

    def _info(self) -> dict[str, Any]:
        return {}


class MountainCarEnv(_Environment):
    """The observation is (position, velocity). Actions 0, 1 and 2 push left, coast and push right.

    `reset(options={"low": a, "high": b})` draws the starting position from a to b.
    """

    def __init__(self, render_mode: None = None) -> None:
        self.game = MountainCar().new_game()
        low, high = np.array([[LEFT_WALL, -MAX_SPEED], [RIGHT_WALL, MAX_SPEED]], np.float32)
        self.observation_space, self.action_space = spaces.Box(low, high), spaces.Discrete(3)

    def _begin(self, options: dict[str, Any] | None) -> None:
        low, high = maybe_parse_reset_bounds(options, START_LOW, START_HIGH)
        self.game.move_to(self.np_random.uniform(low, high), 0.0)


class TicTacToeEnv(_Environment):
    """Play against random moves, as X or O by the toss of a coin.

    The observation is the cells, row by row: 1 for yours, −1 for the opponent's. A win earns 1 and a loss −1.
    A move to a taken cell loses at once; `info["action_mask"]` marks the free ones.
    """

    metadata = {"render_modes": ["ansi"], "render_fps": 1}  # noqa: RUF012

    def __init__(self, board: str = "3x3", in_a_row: int = 3, render_mode: str | None = None) -> None:
        self.game, self.render_mode, self.mark = TicTacToe(board, in_a_row).new_game(), render_mode, 1
        cells = len(self.game.state)
        self.observation_space, self.action_space = spaces.Box(-1, 1, (cells,), np.int8), spaces.Discrete(cells)

    def render(self) -> Any:
        return "\n".join(map(to_text, self.game.state.reshape(self.game.rows, -1))) if self.render_mode else None

    def _begin(self, options: dict[str, Any] | None) -> None:
        self.game.reset(self.np_random, False)
        if self.np_random.random() < 0.5:
            self._reply()
        self.mark = self.game.mover()

    def _play(self, action: int) -> tuple[float, float]:
        if not self.game.legal(action):
            return -1.0, 0.0
        reward, sign = super()._play(action)
        return self._reply() if sign else (reward, sign)

    def _reply(self) -> tuple[float, float]:
        reward, sign = super()._play(int(self.np_random.choice(np.flatnonzero(self.game.state == EMPTY))))
        return 0.0 - reward, sign

    def _observation(self) -> np.ndarray:
        return self.game.state * self.mark

    def _info(self) -> dict[str, Any]:
        return {"action_mask": self.action_mask(self.game.state)}

    @staticmethod
    def action_mask(observation: np.ndarray) -> np.ndarray:
        return (observation == EMPTY).astype(np.int8)


gymnasium.register(
    "arcade_rl/MountainCar-v0", f"{__name__}:MountainCarEnv", reward_threshold=-110, max_episode_steps=200
)
gymnasium.register("arcade_rl/TicTacToe-v0", f"{__name__}:TicTacToeEnv")
