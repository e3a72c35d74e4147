"""Gradient Monte Carlo. Sutton & Barto, 9.3.

After the episode, for each step t:   θ ← θ + α(Gₜ − Q(sₜ, aₜ))φ(sₜ, aₜ),   with Gₜ = ρₜ(rₜ + γGₜ₊₁).

An episode cut by the time limit has not ended, so its return goes on with the value of the last state.
"""

import math
from typing import NamedTuple

from numpy.random import Generator

from arcade_rl.compiling import compiled
from arcade_rl.errors import UsageError
from arcade_rl.games.task import Game
from arcade_rl.learners.parts.contracts import Step
from arcade_rl.learners.parts.kit import Kit
from arcade_rl.learners.parts.linear import Linear
from arcade_rl.learners.parts.method import LinearMethod
from arcade_rl.learners.parts.transitions import Transitions

MAX_EPISODE = 10**6


@compiled
class MonteCarloRule(NamedTuple):
    episode: Transitions

    def learn(self, game: Game, q: Linear, step: Step, rng: Generator) -> tuple[float, float]:
        episode, theta, phi = self.episode, q.theta, q.phi
        episode.record(game, step)
        value = theta.dot(phi)
        if not step.last:
            return value, value

        # Going backwards turns each stored reward into the return from that step.
        returns, steps, g = episode.rewards, episode.held(), step.next_values[step.next_action]
        for t in range(steps - 1, -1, -1):
            returns[t] = g = episode.ratios[t] * (episode.rewards[t] + episode.discounts[t] * g)
        for t in range(steps):
            q.visit(game, episode.states[t])
            q.select(episode.actions[t])
            value = theta.dot(phi)  # Q(sₜ, aₜ)
            theta.add(phi, step.alpha * (returns[t] - value))
        game.load(episode.next_states[steps - 1])
        episode.clear()
        return value, returns[steps - 1]


class MonteCarlo(LinearMethod, frozen=True):
    target_equation = "G, known when the episode ends"
    update_equation = "θ ← θ + α·δ·φ, for each step of the episode"
    unused = ("lam",)

    def lag(self) -> float:
        return math.inf

    def rule(self, kit: Kit) -> MonteCarloRule:
        longest = kit.task.longest_episode or kit.max_steps
        if not 0 < longest <= MAX_EPISODE:
            raise UsageError(
                f"Monte Carlo learns only when an episode stops, so max_steps must be from 1 to {MAX_EPISODE:,}."
            )
        return MonteCarloRule(kit.episode(longest))
