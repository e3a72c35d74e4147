"""What random play shows about a Gymnasium task beyond its declared spaces. The defaults are chosen from this."""

from typing import NamedTuple

import numpy as np

from arcade_rl.games.episodes import new_random_actor
from arcade_rl.games.task import LONGEST_EPISODE, BoxTask

SURVEY_STEPS = 10_000
MIN_EPISODES = 3
"""Without a declared time limit, the survey goes on until this many episodes have ended."""
BOUNDS_TOLERANCE = 0.01
"""The fraction of a dimension's range by which an observation may exceed its bounds and still be clipped."""
SPARSE_FRACTION = 0.001
"""Rewards are sparse if fewer than this fraction of steps have one."""


class Survey(NamedTuple):
    episode_lengths: list[int]
    """The step counts of the episodes that the environment itself ended or truncated."""
    out_of_bounds: np.ndarray
    """For each dimension, whether an observation lay outside the declared bounds."""
    is_integral: bool
    """Whether every observation held only integers."""
    has_sparse_rewards: bool
    max_step_reward: float
    """The highest reward of a step that did not terminate its episode, or 0 if none was positive."""
    max_terminal_reward: float
    """The highest reward of a step that did, or 0 if none was positive."""


def run_survey(task: BoxTask) -> Survey:
    """Play `task` at random with a fixed seed, and return what was observed."""
    game = task.new_game()
    actor = new_random_actor(task)
    rng = np.random.default_rng(0)
    truncations: list[bool] = []
    task.on_truncation(game, lambda: truncations.append(True))
    step_limit = task.time_limit if task.declares_time_limit else LONGEST_EPISODE
    states = np.zeros((SURVEY_STEPS, len(task.dimensions)))
    rewards: list[float] = []
    terminal_steps: list[int] = []
    episode_lengths: list[int] = []
    episode_step = 0
    with task.open_game(game):
        while len(rewards) < SURVEY_STEPS or (
            not task.declares_time_limit and len(episode_lengths) < MIN_EPISODES and len(rewards) < LONGEST_EPISODE
        ):
            if episode_step == 0:
                game.reset(rng, False)
            if len(rewards) < SURVEY_STEPS:
                states[len(rewards)] = game.state[: len(task.dimensions)]
            reward, sign = game.play(actor.act(game, 0, episode_step, rng), rng)
            if not sign:
                terminal_steps.append(len(rewards))
            rewards.append(reward)
            episode_step += 1
            if not sign or truncations:
                episode_lengths.append(episode_step)
                truncations.clear()
                episode_step = 0
            episode_step %= step_limit
    low, high = task.get_widened_bounds(BOUNDS_TOLERANCE)
    return Survey(
        episode_lengths=episode_lengths,
        out_of_bounds=((states < low) | (states > high)).any(axis=0),
        is_integral=bool((states % 1 == 0).all()),
        has_sparse_rewards=bool(np.count_nonzero(rewards) < SPARSE_FRACTION * len(rewards)),
        max_step_reward=float(np.delete(rewards, terminal_steps).max(initial=0)),
        max_terminal_reward=float(np.take(rewards, terminal_steps).max(initial=0)),
    )
