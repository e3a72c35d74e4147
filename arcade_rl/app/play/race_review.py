"""After a race: where the driver lost steps to the agent."""

from typing import NamedTuple

import numpy as np
from pygame import FRect

from arcade_rl.app.ui import theme
from arcade_rl.app.ui.layout import take
from arcade_rl.app.ui.widgets import Ui
from arcade_rl.app.views import chart
from arcade_rl.training.player import Player

STRETCH, LONGEST = 15, 400
PUSHES = ("pushed left", "coasted", "pushed right")


class Losses(NamedTuple):
    behind: np.ndarray
    """After each step: how much later the car would arrive if the agent took over there, and not at the start."""
    worst: range
    words: str


def losses(player: Player, path: tuple[tuple[float, ...], ...], pushes: tuple[int, ...], arrived: bool) -> Losses:
    states = np.array(path)
    to_go = player.episodes(states, limit=LONGEST).lengths * (1 - arrived * (np.arange(len(path)) == len(pushes)))
    behind = np.arange(len(path)) + to_go - to_go[0]
    span = min(STRETCH, len(pushes))
    first = int((behind[span:] - behind[:-span]).argmax())
    worst, lost = range(first, first + span), behind[first + span] - behind[first]
    if lost <= 0:
        return Losses(behind, range(0), "You lost no steps to the agent anywhere.")
    step = first + int(np.diff(behind)[worst].argmax())
    mine, its = PUSHES[pushes[step]], PUSHES[player.act(states[step])]
    choice = f" At step {step} you {mine}, where it would have {its}." * (mine != its)
    return Losses(behind, worst, f"Steps {first} to {first + span} cost you {lost}.{choice}")


def draw(ui: Ui, room: FRect, found: Losses) -> None:
    ui.paragraph(found.words, take(room, 36, 0), 13, theme.TEXT)
    steps, worst = np.arange(len(found.behind)), [*found.worst, found.worst.stop] * bool(found.worst)
    series = [
        chart.Series("", theme.BLUE, steps, found.behind, head=False),
        chart.Series("", theme.BAD, steps[worst], found.behind[worst], 4, head=False),
    ]
    y = chart.Scale("behind", min(found.behind.min(), 0), max(found.behind.max(), 5))
    chart.lines(ui, FRect(room.x, room.y - 16, room.w, room.h + 18), chart.Scale("step", 0, steps[-1]), y, series)
