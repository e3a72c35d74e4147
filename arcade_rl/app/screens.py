"""The screens by name. Every registered game has one for training, and its `scenery` decides the others."""

import pkgutil
from typing import Any, NamedTuple

from arcade_rl.games.task import Task
from arcade_rl.registry import GAMES

AREAS = PLAY, LEARN, DESIGN, LESSONS, COMPARE, AGENTS = (
    "Play",
    "Watch it learn",
    "Design",
    "Lessons",
    "Compare",
    "Agents",
)
"""What people come to do, in the order of the bar."""


class Entry(NamedTuple):
    area: str
    title: str
    target: str
    """`module:Class` within this package, imported on first use."""
    key: str = ""

    def load(self) -> Any:
        return pkgutil.resolve_name(f"arcade_rl.app.{self.target}")


def screens() -> dict[str, Entry]:
    def training(game: str) -> Entry:
        target = "board_screen:BoardTraining" if GAMES.load(game).scenery == "board" else "map_screen:MapTraining"
        title = game.capitalize() if game == "tic-tac-toe" else game.replace("-", " ").capitalize()
        return Entry(LEARN, title, f"train.{target}", {"mountain-car": "ctrl+2", "tic-tac-toe": "ctrl+4"}.get(game, ""))

    return {
        "home": Entry("", "Home", "home:Home", "ctrl+1"),
        "play": Entry(PLAY, "Board games", "play.game_screen:Play", "ctrl+5"),
        "race": Entry(PLAY, "Race", "play.race_screen:Race", "ctrl+3"),
        "match": Entry(PLAY, "Match", "play.match_screen:Match", "ctrl+6"),
        **{game: training(game) for game in GAMES},
        "workshop": Entry(DESIGN, "Workshop", "workshop.screen:Workshop", "ctrl+9"),
        "lessons": Entry(LESSONS, "Course", "lessons.screen:Lessons", "ctrl+l"),
        "fit": Entry(LESSONS, "Fit", "theory.fit_screen:Fit"),
        "predict": Entry(LESSONS, "Predict", "theory.predict_screen:Predict"),
        "blackboard": Entry(LESSONS, "Blackboard", "theory.blackboard_screen:Blackboard"),
        "compare": Entry(COMPARE, "Compare", "compare.screen:Compare", "ctrl+7"),
        "agents": Entry(AGENTS, "Agents", "agents.screen:Agents", "ctrl+8"),
        "gym": Entry("", "", "play.gym_screen:Gym"),
    }


def watching(task: Task | type[Task]) -> str:
    """The screen on which an agent of this game is watched."""
    return {"hill": "race", "board": "match"}.get(task.scenery, "gym" if task.external else task.name)


def playing(task: Task | type[Task]) -> dict[str, Any] | None:
    """How to open the screen on which the user takes on an agent of this game, if there is one."""
    requests: dict[str, dict[str, Any]] = {"hill": {"screen": "race", "driving": True}, "board": {"screen": "play"}}
    return requests.get(task.scenery)
