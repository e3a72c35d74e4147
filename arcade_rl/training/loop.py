"""The one loop that plays and learns, for every game, feature family and rule."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from arcade_rl.compiling import Array, compiled, kernel
from arcade_rl.games.episodes import starts_anywhere
from arcade_rl.games.task import Game, copy_into
from arcade_rl.learners.parts.contracts import LearnedValues, Policy, Rule, Step
from arcade_rl.learners.parts.schedules import Curve

CLOCK = np.dtype(
    [
        ("episodes", "i8"),
        ("steps", "i8"),
        ("age", "i8"),  # Steps taken in this episode; 0 between episodes.
        ("next_action", "i8"),
        ("rho", "f8"),
        ("total", "f8"),  # The episode's return so far, for the first player.
        ("side", "f8"),  # 1 when the first player is to move, else −1.
        ("alpha", "f8"),
        ("epsilon", "f8"),
        # The rest describes the latest update.
        ("action", "i8"),
        ("reward", "f8"),
        ("discount", "f8"),
        ("estimate", "f8"),
        ("target", "f8"),
    ]
)


@compiled
class Plan(NamedTuple):
    alpha: Curve
    epsilon: Curve
    norm: float
    gamma: float
    lam: float
    max_steps: int
    exploring_starts: float
    value_limit: float
    halt: Array
    """While its one entry is true, the loop takes no further step."""
    clocks: Array
    """Its one entry is a `CLOCK`."""
    state: Array
    """The state that the latest step started from."""
    diverged: Array


@kernel
def advance(game: Game, q: LearnedValues, rule: Rule, policy: Policy, plan: Plan, rng: Generator, returns: np.ndarray,
            until: int, first: int, last: int) -> bool:  # fmt: skip
    """Take steps, stopping early once `until` episodes are finished. The last of them fills the end of `returns`."""
    clock = plan.clocks[0]
    if clock.age:
        q.look(game)
    for _ in range(first, last):
        if clock.episodes == until or plan.halt[0]:
            return True
        if clock.age == 0:
            game.reset(rng, starts_anywhere(clock.episodes, plan.exploring_starts))
            clock.alpha, clock.epsilon = plan.alpha.at(clock.episodes) / plan.norm, plan.epsilon.at(clock.episodes)
            clock.total, clock.side = 0.0, game.mover()
            q.evaluate(game)
            clock.next_action, clock.rho = policy.choose(game, q.values, clock.epsilon, rng)

        action, rho = clock.next_action, clock.rho
        q.select(action)
        copy_into(plan.state, game.state)
        reward, sign = game.play(action, rng)
        clock.steps += 1
        clock.age += 1
        if sign == 0:
            for choice in range(len(q.values)):
                q.values[choice] = 0.0
        else:
            # A time limit is not an ending, so the next state is valued even if the episode stops here.
            q.evaluate(game)
            clock.next_action, clock.rho = policy.choose(game, q.values, clock.epsilon, rng)

        stops, discount = sign == 0 or clock.age == plan.max_steps, sign * plan.gamma
        lam = 0.0 if stops else plan.lam
        step = Step(
            plan.state,
            action,
            reward,
            discount,
            q.values,
            clock.next_action,
            stops,
            clock.alpha,
            lam,
            clock.epsilon,
            rho,
        )
        estimate, target = rule.learn(game, q, step, rng)
        clock.action, clock.reward, clock.discount = action, reward, discount
        clock.estimate, clock.target = estimate, target

        clock.total += clock.side * reward
        clock.side *= sign
        if stops:
            returns[clock.episodes - until] = clock.total
            clock.episodes += 1
            clock.age = 0
        if not abs(target - estimate) < plan.value_limit:
            plan.diverged[0] = True
            return True
    return False
