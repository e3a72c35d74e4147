"""The lines of one update, as they would be written on a blackboard."""

import numpy as np
from pygame import FRect

from arcade_rl.app.ui import theme
from arcade_rl.app.ui.canvas import Canvas
from arcade_rl.app.ui.layout import across, take
from arcade_rl.games.notation import write_moves
from arcade_rl.games.tic_tac_toe import MARKS, mover
from arcade_rl.lab.blackboard import NAMES, TASK, Setup, Worked

NEXT_VALUES = {"monte-carlo": "G′", "sarsa": "Q(s′, a′)", "q-learning": "max Q(s′, ·)"}


def plain(number: float) -> str:
    return f"{round(number, 4) + 0:g}".replace("-", "−")


def _term(number: float) -> str:
    return f"({plain(number)})" if round(number, 4) < 0 else plain(number)


def _dot(theta: np.ndarray, phi: np.ndarray) -> str:
    return (
        " + ".join(f"{plain(count)}·{_term(weight)}" for count, weight in zip(phi, theta, strict=True) if count) or "0"
    )


def draw_headings(canvas: Canvas, rect: FRect, size: float) -> list[float]:
    """Returns the middle of each feature's column."""
    _, *columns = across(rect, 4.2 * size, *[...] * len(NAMES), gap=0)
    for name, column in zip(NAMES, columns, strict=True):
        canvas.text(name, column.center, size * 0.92, theme.MUTED, "center")
    return [column.centerx for column in columns]


def why_negative(setup: Setup, worked: Worked) -> str:
    me, they = MARKS[mover(worked.cells)], MARKS[-mover(worked.cells)]
    if len(worked.moves) == 1:
        return "The game ends with this move, so nothing follows it: the discount is 0, and the target is the reward."
    rest = f"The game goes on {write_moves(TASK, worked.moves[1:])}. " * (setup.algorithm == "monte-carlo")
    return f"{rest}The next value is {they}'s, and what is good for {they} is bad for {me}. So the discount is −γ."


def draw(canvas: Canvas, room: FRect, columns: list[float], size: float, setup: Setup, worked: Worked) -> None:
    row, delta = 1.62 * size, worked.target - worked.value

    def vector(label: str, numbers: np.ndarray, colour: theme.Colour) -> None:
        canvas.text(label, (room.x + 4, (line := take(room, row, 0)).centery), size, colour, bold=True)
        for column, number in zip(columns, numbers, strict=True):
            canvas.text(plain(number), (column, line.centery), size, colour, "center")

    def equation(left: str, result: float) -> None:
        line, answer = take(room, row, 0), f" = {plain(result)}"
        spare = line.w - 8 - canvas.measure(answer, size, True)
        end = canvas.text(left, (line.x + 4, line.centery), size, width=spare).right
        canvas.text(answer, (end, line.centery), size, theme.ACCENT, bold=True)

    if setup.lines >= 1:
        vector(f"φ of {TASK.cell_name(worked.moves[0])}", worked.phi, theme.YELLOW)
    if setup.lines >= 2:
        equation(f"Q(s, a) = θ·φ = {_dot(worked.before, worked.phi)}", worked.value)
    if setup.lines >= 3:
        following = NEXT_VALUES[setup.algorithm]
        if worked.next_phi is not None:
            vector(f"φ′ of {TASK.cell_name(worked.moves[1])}", worked.next_phi, theme.PINK)
            equation(f"{following} = θ·φ′ = {_dot(worked.before, worked.next_phi)}", worked.next_value)
        numbers = f"{plain(worked.reward)} + {_term(worked.discount)}·{_term(worked.next_value)}"
        equation(f"target = r + (−γ)·{following} = {numbers}" if worked.moves[1:] else "target = r", worked.target)
        words = FRect(room.x + 4, room.y, room.w - 8, room.h)
        take(room, canvas.paragraph(why_negative(setup, worked), words, max(size * 0.85, 12)), 0)
    if setup.lines >= 4:
        equation(f"δ = target − Q(s, a) = {plain(worked.target)} − {_term(worked.value)}", delta)
    if setup.lines >= 5:
        equation(f"θ ← θ + α·δ·φ, where α·δ = {plain(setup.alpha)}·{_term(delta)}", setup.alpha * delta)
        vector("θ after", worked.after, theme.GOOD)
