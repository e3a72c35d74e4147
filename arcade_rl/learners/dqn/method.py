"""Deep Q-learning. Mnih and others, 2015.

For a minibatch from the replay buffer:   y = r + γ Q(s′, a*; θ⁻);   descend ½(y − Q(s, a; θ))².

θ⁻, the target network, is an older copy of θ. a* is the best action by θ in double DQN, and else by θ⁻.
The games are played by their own rules; only the gradient steps, in `descent.py`, need JAX.
"""

import re
from typing import Annotated, Literal

import numpy as np
from numpy.random import Generator

from arcade_rl import extras
from arcade_rl.compiling import kernel
from arcade_rl.errors import UsageError
from arcade_rl.features.family import Family, check_size
from arcade_rl.features.parts.inputs import NetworkInputs, new_inputs, new_one_hot_inputs
from arcade_rl.games.task import Game, Task, copy_into
from arcade_rl.kept import Arrays
from arcade_rl.learners.dqn.network import Batch, Network, Shape, new_network
from arcade_rl.learners.parts.batch_method import BatchMethod, Learner, Round
from arcade_rl.learners.parts.transitions import Transitions
from arcade_rl.options import about

MAX_ROUND_NUMBERS = 10**8
MOMENTS = {"adam": ("mu", "nu"), "rmsprop": ("nu",), "sgd": ()}
"""Each optimiser's running means of the gradient and of its square."""


@kernel
def _gather(
    game: Game, inputs: NetworkInputs, past: Transitions, rows: np.ndarray, batch: Batch, first: int, last: int
) -> None:
    for k in range(first, last):
        row = rows[k]
        batch.actions[k], batch.rewards[k] = past.actions[row], past.rewards[row]
        batch.discounts[k] = past.discounts[row]
        game.load(past.states[row])
        inputs.look(game)
        copy_into(batch.x[k], inputs.x)
        game.load(past.next_states[row])
        inputs.look(game)
        copy_into(batch.next_x[k], inputs.x)
        for action in range(batch.next_legal.shape[1]):
            batch.next_legal[k, action] = game.legal(action)


class Dqn(BatchMethod, frozen=True):
    unused = ("lam", "features")

    layers: Annotated[str, about("Units in each hidden layer")] = "64x64"
    activation: Annotated[Literal["relu", "tanh"], about("The hidden units' function")] = "relu"
    optimizer: Annotated[Literal["adam", "rmsprop", "sgd"], about("How gradients become steps")] = "adam"
    batch: Annotated[int, about("Transitions in a minibatch", ge=1, le=10**5)] = 128
    updates: Annotated[int, about("Minibatches in a round", ge=1, le=10**4)] = 64
    replay: Annotated[bool, about("Sample the buffer; if not, take the round's own steps in order")] = True
    target: Annotated[bool, about("Take targets from an older copy of the network")] = True
    sync: Annotated[int, about("Minibatches between copies to the target network", ge=1, le=10**6)] = 64
    double: Annotated[bool, about("The network picks the next action, and the target network values it")] = True
    duelling: Annotated[bool, about("Learn a state's value apart from each action's advantage")] = True
    one_hot: Annotated[bool, about("Give each value of a categorical observation an input of its own")] = False

    def hidden(self) -> list[int]:
        if not re.fullmatch(r"[1-9]\d{0,3}([x×][1-9]\d{0,3}){0,15}", layers := "".join(self.layers.lower().split())):
            raise UsageError(
                f"layers is up to 16 sizes from 1 to 9999, written like 64x64 or 128, not {self.layers[:60]!r}."
            )
        return list(map(int, re.split("[x×]", layers)))

    def idle_options(self) -> dict[str, str]:
        switches = {"buffer": "replay", "sync": "target"}
        return {option: f"{switch}=on" for option, switch in switches.items() if not getattr(self, switch)}

    def require(self) -> None:
        extras.require("deep", "Training dqn")

    def capacity(self) -> int:
        return self.buffer if self.replay else self.round

    def learner(self, task: Task, family: Family | None) -> Learner:
        return DeepLearner(self, task)


class DeepLearner(Learner):
    advice = "Try a smaller alpha, a gamma below 1, or the target network and replay switched on."

    def __init__(self, method: Dqn, task: Task) -> None:
        self.method, self.task, self.game = method, task, task.new_game()
        self.inputs = new_one_hot_inputs(task) if method.one_hot else new_inputs(task)
        self.actions = len(task.actions)
        sizes = (len(self.inputs.x), *method.hidden(), self.actions + method.duelling)
        self.shape = Shape(sizes, method.activation == "tanh", method.duelling)
        check_size(self.shape.size)
        if method.batch * max(method.updates * (2 * sizes[0] + sizes[-1]), sum(sizes)) > MAX_ROUND_NUMBERS:
            raise UsageError(
                f"A round would hold over {MAX_ROUND_NUMBERS:,} numbers. Use a smaller batch or fewer updates."
            )
        self.training_only = ("target", "count", *MOMENTS[method.optimizer])

    def untrained(self, rng: Generator) -> Arrays:
        weights = self.shape.random_weights(rng)
        moments = {name: np.zeros_like(weights) for name in MOMENTS[self.method.optimizer]}
        return {"weights": weights, "target": weights, "count": np.zeros((), np.int32), **moments}

    def model(self, arrays: Arrays) -> Network:
        return new_network(self.shape, self.inputs, arrays["weights"])

    def improve(self, arrays: Arrays, past: Transitions, alpha: float, rng: Generator) -> Round:
        from arcade_rl.learners.dqn import descent

        method, count = self.method, self.method.updates * self.method.batch
        rows = rng.integers(past.held(), size=count) if method.replay else np.arange(count) * past.held() // count
        x, next_x = np.empty((2, count, len(self.inputs.x)), np.float32)
        rewards, discounts = np.empty((2, count), np.float32)
        drawn = Batch(x, np.empty(count, np.int32), rewards, discounts, next_x, np.empty((count, self.actions), bool))
        _gather(count, self.game, self.inputs, past, rows, drawn)
        batches = Batch(*(each.reshape(method.updates, method.batch, *each.shape[1:]) for each in drawn))
        sync = method.sync if method.target else 1
        learned, loss, largest, used = descent.descend(
            self.shape, method.optimizer, method.double, sync, alpha, arrays, batches
        )
        arrays = {name: np.array(array) for name, array in learned.items()}
        lag = (int(arrays["count"]) - 1) % sync + 1
        return Round(arrays, float(loss), float(largest), rows[-method.batch :], {"weights": np.array(used)}, lag)

    def check(self, arrays: Arrays) -> None:
        if any(array.shape != (self.shape.size,) for name, array in arrays.items() if name != "count"):
            raise ValueError("its network does not match its settings")
        if arrays.get("count", 0) < 0 or (arrays.get("nu", np.zeros(1)) < 0).any():
            raise ValueError("its optimiser's state is impossible")
