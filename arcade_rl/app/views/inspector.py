"""One update, with the numbers that the rule itself used."""

import re
from collections.abc import Callable

import numpy as np
from pygame import FRect

from arcade_rl.app.ui import theme
from arcade_rl.app.ui.layout import across, down, take
from arcade_rl.app.ui.widgets import Ui
from arcade_rl.app.views import bars
from arcade_rl.app.views.bars import signed
from arcade_rl.app.views.chart import number
from arcade_rl.learners.parts.method import LinearMethod, Method
from arcade_rl.training.online_run import Update
from arcade_rl.training.player import Player

ROW, HEADING = 17, 23
DIGITS = 5
WIDE = 600


def draw(ui: Ui, rect: FRect, update: Update | dict[str, str] | None, method: Method, player: Player) -> None:
    """A batch method has no single update, and gives its status in place of one."""
    if isinstance(update, dict):
        note = "This method learns from batches of stored steps, so there is no single update to inspect."
        take(rect, ui.paragraph(note, rect))
        bars.facts(ui, FRect(rect.topleft, (min(rect.w, 320), rect.h)), update.items())
    elif update is None or not isinstance(method, LinearMethod):
        ui.paragraph("Pause, press Step or slow right down to see one update with its real numbers.", rect)
    elif rect.w > WIDE:
        rule, step, lists = across(rect, ..., ..., ..., gap=16)
        _draw_rule(ui, rule, method)
        rows = _step(update, method, player)
        bars.facts(ui, step, rows, min(step.h / len(rows) - 0.1, 26))
        _draw_lists(ui, lists, update, player)
    else:
        _draw_rule(ui, room := rect.copy(), method)
        bars.facts(ui, room, _step(update, method, player), ROW + 1)
        _draw_lists(ui, room, update, player)


def _draw_rule(ui: Ui, room: FRect, method: LinearMethod) -> None:
    size = 13 if room.w < 250 and not ui.cramped else 14
    lines = [line for part in method.equations() for line in ui.wrap(part, room.w - 24, size)]
    panel = take(room, 1.5 * size * len(lines) + 12)
    ui.box(panel, theme.WELL)
    for row, line in enumerate(lines):
        ui.text(line, (panel.x + 9, panel.y + 6 + 1.5 * size * (row + 0.5)), size)


def _step(update: Update, method: LinearMethod, player: Player) -> list[tuple[str, str]]:
    step, pending = list(player.task.describe(update.state, update.action).items()), update.pending
    if update.lag:
        step.append(("taken", f"{update.lag} steps before the latest"))
        step += [("discounted rewards", number(update.reward)), ("discount γⁿ", number(update.discount))]
    else:
        why = " (turn passes)" if update.discount < 0 else ""
        step += [("reward r", number(update.reward)), (f"discount γ{why}", number(update.discount))]
    if not pending and (following := re.search(r"γⁿ?·([^+]*)$", method.target_equation)):
        # Read back from the rule's own target, so it is the value from before the update.
        used = signed((update.target - update.reward) / update.discount, DIGITS) if update.discount else "not used"
        step.append((following[1], used))
    step += [
        ("target", "not yet known" if pending else signed(update.target, DIGITS)),
        (f"Q(s, a) = {'tanh ' * player.squashed}θ·φ", signed(update.estimate, DIGITS)),
        ("error δ", "not yet known" if pending else signed(update.delta, DIGITS)),
        ("α, scaled for φ", f"{update.alpha:.6g}"),
    ]
    unknown = () if method.target_equation else ("target", "error δ")  # A user's own rule does not say what it aims at.
    return [row for row in step if row[0] not in unknown]


def _draw_lists(ui: Ui, rect: FRect, update: Update, player: Player) -> None:
    features = player.linear[1]

    def term(k: int) -> tuple[str, str]:
        index = int(update.active[k])
        place = np.flatnonzero(update.changed == index)
        weight = update.before[place[0]] if len(place) else player.weights[index]
        return features.name(index), f"{update.phi[k]:.5g} × {signed(weight, DIGITS)}"

    def change(k: int) -> tuple[str, str]:
        return player.weight_name(int(update.changed[k])), signed(update.after[k] - update.before[k], DIGITS + 2)

    upper, lower = down(rect, ..., ..., gap=0)
    _draw_list(ui, upper, "Active features, φ × θ", update.phi, term)
    _draw_list(ui, lower, "Weights changed, by Δθ", update.after - update.before, change)


def _draw_list(ui: Ui, room: FRect, title: str, sizes: np.ndarray, entry: Callable[[int], tuple[str, str]]) -> None:
    """The largest come first. Where the names are long, each gets a line to itself."""
    ui.text(
        f"{title}: {len(sizes):,}", take(room, HEADING, 0).move(0, 2).midleft, 13, theme.ACCENT, bold=True, width=room.w
    )
    order = np.argsort(-np.abs(sizes), kind="stable")
    long = bool(len(order)) and ui.measure("".join(entry(int(order[0]))), 12) > room.w - 24
    for place, row in ui.rows(room, title, len(order), ROW * (1 + long)):
        name, value = entry(int(order[place]))
        bars.facts(ui, row, [(name, ""), ("", value)] if long else [(name, value)], ROW - 0.01, 12)
