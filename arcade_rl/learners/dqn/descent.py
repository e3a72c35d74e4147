"""DQN's gradient steps, on JAX and Optax. Only training imports this."""

import functools
import os
from typing import Any

import jax
import jax.numpy as jnp
import optax

from arcade_rl.learners.dqn.network import Batch, Shape

OPTIMIZERS = {"adam": optax.adam, "rmsprop": optax.rmsprop, "sgd": optax.sgd}

# XLA shares a large sum among its threads, so the rounding would depend on the number of cores.
os.environ.setdefault("PJRT_NPROC", "1")


def q_values(shape: Shape, weights: Any, x: Any) -> Any:
    *hidden, (last_biases, last) = shape.layers(weights)
    for biases, matrix in hidden:
        x = (jnp.tanh if shape.tanh else jax.nn.relu)(x @ matrix + biases)
    out = x @ last + last_biases
    return out[:, -1:] + out[:, :-1] - out[:, :-1].mean(axis=1, keepdims=True) if shape.duelling else out


def _pick(values: Any, actions: Any) -> Any:
    return (values * jax.nn.one_hot(actions, values.shape[1], dtype=values.dtype)).sum(axis=1)


def targets(shape: Shape, weights: Any, target: Any, double: bool, batch: Batch) -> Any:
    following = q_values(shape, target, batch.next_x)
    ranking = q_values(shape, weights, batch.next_x) if double else following
    best = jnp.where(batch.next_legal, ranking, -jnp.inf).argmax(axis=1)
    return batch.rewards + batch.discounts * _pick(following, best)


def loss(weights: Any, shape: Shape, batch: Batch, y: Any) -> Any:
    return optax.l2_loss(_pick(q_values(shape, weights, batch.x), batch.actions), y).mean()


@functools.partial(jax.jit, static_argnums=(0, 1, 2))
def descend(shape: Shape, name: str, double: bool, sync: int, alpha: float, arrays: Any, batches: Batch) -> Any:
    """One step for each minibatch. Returns the new arrays, the mean loss, the largest target and the last θ⁻."""
    optimizer = OPTIMIZERS[name](alpha)
    blank = optimizer.init(arrays["weights"])
    # Optax's state is held by name, so that a save does not depend on how Optax nests it.
    kept = [key for key in arrays if optax.tree_utils.tree_get(blank, key) is not None]

    def step(carried: Any, batch: Batch) -> Any:
        arrays = carried[0]
        weights, count = arrays["weights"], arrays["count"] + 1
        y = targets(shape, weights, arrays["target"], double, batch)
        value, gradient = jax.value_and_grad(loss)(weights, shape, batch, y)
        change, state = optimizer.update(
            gradient, optax.tree_utils.tree_set(blank, **{key: arrays[key] for key in kept})
        )
        weights = optax.apply_updates(weights, change)
        target = jnp.where(count % sync == 0, weights, arrays["target"])
        moments = {key: optax.tree_utils.tree_get(state, key) for key in kept}
        learned = {**moments, "weights": weights, "target": target, "count": count}
        return (learned, arrays["target"]), (value, abs(y).max())

    (arrays, used), (losses, largest) = jax.lax.scan(step, (arrays, arrays["target"]), batches)
    sound = jnp.array([jnp.isfinite(array).all() for array in arrays.values()]).all()
    return arrays, losses.mean(), jnp.where(sound, largest.max(), jnp.inf), used
