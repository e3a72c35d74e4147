"""The panel in which the opponent, the side and the level are chosen, with the score."""

from collections.abc import Callable
from functools import partial

from pygame import FRect

from arcade_rl.app.play.roster import Roster, size_picker
from arcade_rl.app.play.table import BOTH, OUTCOMES, SIDES, Table
from arcade_rl.app.ui import theme
from arcade_rl.app.ui.layout import across, take
from arcade_rl.app.ui.widgets import Ui
from arcade_rl.app.views import bars
from arcade_rl.app.views.marks import side_name
from arcade_rl.games.tic_tac_toe import O, X
from arcade_rl.playing.levels import LEVELS, ladder


def draw(table: Table, roster: Roster, load: Callable[..., object], starting: Callable[[], object], ui: Ui,
         rect: FRect) -> None:  # fmt: skip
    """`starting` is called when a choice starts a new game."""
    room, contender, task, score = ui.card(rect), table.contender, table.task, table.score(table.level)
    labels = {f"Play {side_name(task, X)}": "X", f"Play {side_name(task, O)}": "O", "Two people": "both"}

    def choose_side(label: str) -> None:
        if labels[label] != "both":
            table.preferences.side = "X" if labels[label] == "X" else "O"
        starting()
        table.new_game(labels[label])

    agent, size = across(take(room, 34, 4), ..., 110)
    ui.select(agent, "Opponent", contender.name, roster.choices, load, "a")
    size_picker(ui, size, task, contender.any_board, partial(load, None))
    ui.text(contender.strength, take(room, 20, 8).midleft, 12.5, theme.MUTED, width=room.w)
    sides, level = across(take(room, 34, 6), ..., 140)
    shown = next(label for label, side in labels.items() if SIDES[side] == table.side)
    ui.tabs(sides, "Change sides", list(labels), shown, choose_side, "s", "X, or Black, moves first")
    if table.side == BOTH:
        ui.paragraph("Take turns at the board. Afterwards the agent reviews both sides' moves.", room, 13.5)
        return
    ui.select(
        level, "Level", table.level, {name: summary for name, (_, summary) in LEVELS.items()}, table.set_level, "l"
    )
    line, reached = take(room, 20, 8), list(LEVELS).index(table.level)
    ui.text(LEVELS[table.level][1], line.midleft, 12.5, theme.MUTED, width=line.w - 84)
    for rung, _ in enumerate(rungs := ladder(task)):
        step = FRect(line.right - 13 * (len(rungs) - rung), line.bottom - 5 - 3 * rung, 10, 5 + 3 * rung)
        ui.box(step, theme.ACCENT if rung <= reached else theme.HOVER, 2)
    tally, reset = across(take(room, min(room.h, 70)), ..., 64)
    bars.tiles(ui, tally, [(outcome, f"{score.get(outcome, 0):,}") for outcome in OUTCOMES.values()])
    ui.button(
        reset.inflate(0, -28), "Reset", score.clear if score else None, tip="Set this board and level's score to 0"
    )
