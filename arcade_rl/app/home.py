"""The first screen: the two games, and what can be done with each."""

from functools import partial

import numpy as np
from pygame import FRect

from arcade_rl.app.screen import Screen
from arcade_rl.app.ui import theme
from arcade_rl.app.ui.controls import Control
from arcade_rl.app.ui.layout import across, centred, down, take
from arcade_rl.app.ui.widgets import Ui
from arcade_rl.app.views import board, hill
from arcade_rl.games.tic_tac_toe import TicTacToe

TASK, POSITION = TicTacToe(), np.array([1, -1, 0, 0, 1, 0, 0, 0, -1], np.int8)
STARTER_CAR = "starter-mountain-car"


CAR = "The engine is too weak for the hill. From a reward of −1 a step, the car must learn to back away first."
BOARD = "By self-play alone, named weights learn what lines, threats and forks are worth, on boards from 3x3 to 20x20."
EXTRAS = (
    ("Lessons", "lessons", "l", "A course, live"),
    ("Match", "match", "7", "Any two players"),
    ("Compare", "compare", "8", "Methods side by side"),
    ("Agents", "agents", "9", "What you have saved"),
    ("Workshop", "workshop", "0", "Design your features"),
)


class Home(Screen):
    def draw(self, ui: Ui, rect: FRect) -> None:
        go, tight = self.app.open, rect.h < 600
        room = centred(rect, min(rect.w, 1120), min(rect.h, 660))
        heading, games, tools = down(room, 0 if tight else 84, ..., 36 if tight else 84, gap=8 if tight else 16)
        if not tight:
            ui.text("Watch an agent learn", (heading.centerx, heading.y + 22), 32, anchor="center", bold=True)
            subtitle = "Reinforcement learning with function approximation, from a single update to a finished player."
            ui.text(subtitle, (heading.centerx, heading.y + 62), 15, theme.MUTED, "center")
        car, grid = across(games, ..., ..., gap=16)
        picture, (learn, watch, race) = self._game(ui, car, "Mountain car", CAR)
        hill.draw(ui, picture, [hill.Car(-0.02, 2, theme.ORANGE)], axis=False)
        start = partial(go, "mountain-car", start=True)
        ui.button(learn, "Watch it learn", start, "1", primary=True, name="Train the car")
        ui.button(watch, "Watch an agent", partial(go, "race", agent=STARTER_CAR), "2")
        ui.button(race, "Race it yourself", partial(go, "race", agent=STARTER_CAR, driving=True), "3")
        picture, (learn, play, gomoku) = self._game(ui, grid, "Tic-tac-toe", BOARD)
        fork = board.Marks(ghost=(6, 1), lines=[(0, 6, theme.BLUE), (2, 6, theme.BLUE)])
        board.draw(ui, board.Grid(picture, TASK), POSITION, fork)
        start = partial(go, "tic-tac-toe", start=True)
        ui.button(learn, "Watch it learn", start, "4", primary=True, name="Train the board")
        ui.button(play, "Play on 3x3", partial(go, "play", agent="starter-tic-tac-toe"), "5")
        ui.button(gomoku, "Play gomoku", partial(go, "play", agent="starter-gomoku"), "6")
        for card, (title, screen, key, line) in zip(across(tools, *[...] * len(EXTRAS), gap=12), EXTRAS, strict=True):
            hovered = ui.add(Control(f"Open {title}", card, partial(go, screen), key))
            ui.box(card, theme.CONTROL if hovered else theme.CARD, 12)
            ui.text(title, (card.centerx, card.centery - 12 * (not tight)), 17, anchor="center", bold=True)
            ui.text(line * (not tight), (card.centerx, card.centery + 15), 13.5, theme.MUTED, "center")

    @staticmethod
    def _game(ui: Ui, rect: FRect, title: str, text: str) -> tuple[FRect, list[FRect]]:
        picture, words, buttons = down(ui.card(rect).inflate(-8, -8), ..., 80 + 18 * (rect.w < 480), 40, gap=12)
        ui.text(title, take(words, 32, 4).midleft, 21, bold=True)
        ui.paragraph(text, words, 14)
        return picture, across(buttons, ..., ..., ..., gap=8)
