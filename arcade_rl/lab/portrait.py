"""One agent in a picture: how it learned, and what it learned."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from arcade_rl.agent import Agent
from arcade_rl.games.task import BoxTask
from arcade_rl.lab.plots import COLOURS, literal, page, shared_settings, wrapped
from arcade_rl.training.background import return_curve

SIDE, MOST_WEIGHTS = 80, 10


def portrait(agent: Agent) -> Figure:
    task, note = agent.run.task, f"{shared_settings([agent.settings])}; seed {agent.settings.seed}."
    figure, (left, right) = page(
        f"{task.name} {task.board}".strip() + f", after {agent.episodes:,} episodes", note, (11, 4.6), 1, 2
    )
    episodes, returns = return_curve(agent.run)
    left.plot(episodes, returns, color=COLOURS[0], linewidth=1.2, marker="." if len(episodes) < 3 else None)
    left.set(title="Training episodes", xlabel="Episode", ylabel="X's mean result" if task.board else "Return")
    if len(episodes):
        left.set_xscale("log")
    else:
        left.text(0.5, 0.5, "None began at the usual start.", ha="center", transform=left.transAxes)
    if (
        isinstance(task, BoxTask)
        and len(task.dimensions) == 2
        and np.isfinite([task.low, task.high]).all()
        and not (any(task.values) or task.categories or getattr(task, "has_masks", False))
    ):
        _cost_to_go(right, agent, task)
    elif agent.player.features is not None:
        _weights(right, agent)
    else:
        right.hist(agent.weights.ravel(), 40, color=COLOURS[0])
        right.set(title="Its numbers have no names", xlabel="Weight or stored value", ylabel="How many")
    if agent.run.best:
        right.set_title(f"{right.get_title()} (best snapshot)")
    return figure


def _cost_to_go(axes: Axes, agent: Agent, task: BoxTask) -> None:
    x, y = np.meshgrid(*np.linspace(task.low, task.high, SIDE).T)
    cost = 0 - agent.player.values(np.column_stack([x.ravel(), y.ravel()])).max(axis=1).reshape(x.shape)
    axes.grid(False)
    axes.figure.colorbar(axes.pcolormesh(x, y, cost), ax=axes)
    axes.set(title="Cost-to-go, −max Q(s, ·)", xlabel=literal(task.dimensions[0]), ylabel=literal(task.dimensions[1]))


def _weights(axes: Axes, agent: Agent) -> None:
    largest = np.argsort(-abs(agent.weights), kind="stable")[:MOST_WEIGHTS][::-1].tolist()
    weights = agent.weights[largest]
    axes.barh(range(len(largest)), weights, color=np.where(weights > 0, COLOURS[2], COLOURS[1]).tolist())
    axes.set_yticks(
        range(len(largest)), [wrapped(agent.player.weight_name(index)[:110], 58) for index in largest], fontsize=8
    )
    axes.set(title=f"The largest of {agent.weights.size:,} weights")
