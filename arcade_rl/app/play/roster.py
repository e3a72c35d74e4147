"""Who can play: saved agents, the run in training, and the fixed players."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from pygame import FRect

from arcade_rl import agent
from arcade_rl.app.screen import Shell
from arcade_rl.app.ui.layout import centred
from arcade_rl.app.ui.widgets import Ui
from arcade_rl.app.work.jobs import InTurn
from arcade_rl.compiling.kernels import current_policy
from arcade_rl.errors import UsageError
from arcade_rl.games.task import Task
from arcade_rl.games.tic_tac_toe import TicTacToe
from arcade_rl.judging.matches import OPPONENTS, opponent
from arcade_rl.storage import agent_file, collection
from arcade_rl.storage.saver import first_that_opens
from arcade_rl.training.background import Background
from arcade_rl.training.player import Player

# No agent's name can hold a colon.
LIVE = "live: the run in training"
FIXED = {f"fixed: {name}": summary for name, summary in OPPONENTS.items()}
SIZES = ("3x3", "4x4", "5x5", "6x7", "7x7", "9x9", "11x11", "13x13", "15x15", "19x19", "20x20")
OTHER_SIZE = "other…"


class Contender(NamedTuple):
    name: str
    first_player: Player
    strength: str
    any_board: bool = False
    worker: Background | None = None

    @property
    def player(self) -> Player:
        """For the run in training, the agent as it is right now."""
        return self.worker.snapshot.player if self.worker else self.first_player

    @property
    def task(self) -> Task:
        return self.first_player.task


def name_of(chosen: Path | str) -> str:
    return collection.reference(chosen) if isinstance(chosen, Path) else chosen


def strength_of(facts: agent_file.Metadata) -> str:
    parts = "draft" * facts.is_draft, facts.settings.board, f"{facts.episodes:,} episodes", facts.headline
    return " · ".join(filter(None, parts))


class Roster:
    def __init__(self, app: Shell, game: str) -> None:
        self.app, self.game, self.turns = app, game, InTurn(app.jobs)
        self._saved: dict[str, str] = {}

    def refresh(self) -> None:
        self.app.jobs.start(self._list, lambda saved: setattr(self, "_saved", saved))

    def _list(self) -> dict[str, str]:
        listing = sorted(collection.listing(), key=lambda listed: listed.is_draft)
        found = ((listed.name, listed.metadata) for listed in listing)
        return {name: strength_of(facts) for name, facts in found if facts and facts.settings.game == self.game}

    @property
    def _live(self) -> Background | None:
        return session.worker if (run := self.app.runs.get(self.game)) and (session := run.session) else None

    @property
    def choices(self) -> dict[str, str]:
        return ({LIVE: "The agent as it is right now"} if self._live else {}) | self._saved

    def is_stale(self, contender: Contender) -> bool:
        """Whether it is a live agent whose run has since been replaced."""
        return contender.worker is not None and contender.worker is not self._live

    def remember(self, chosen: object) -> None:
        """A saved agent that the user has chosen is the one that these screens next open on."""
        if isinstance(chosen, str) and chosen != LIVE and chosen not in FIXED:
            self.app.preferences.agents[self.game] = chosen

    def draw_empty(self, ui: Ui, rect: FRect, choose: Callable[[str], object]) -> None:
        """What a screen shows until it has an agent."""
        if self.app.jobs.pending:
            ui.waiting(rect)
        else:
            ui.select(centred(rect, 300, 34), "Agent", "Choose an agent", self.choices, choose, "a")

    def load(self, name: Contender | str | None, board: str | None = None, task: Task | None = None) -> Contender:
        """A job. With no name, the agent last chosen, else the newest finished one. A fixed player takes `task`."""
        if isinstance(name, Contender):
            return name
        if name == LIVE and (worker := self._live):
            return Contender(name, worker.snapshot.player, "Still learning", worker=worker)
        if name in FIXED:
            return Contender(name, opponent(name.removeprefix("fixed: "), task or TicTacToe()), FIXED[name], True)
        if name is None:
            preferred = self.app.preferences.agents.get(self.game, "")
            name = name_of(first_that_opens(lambda facts: facts.settings.game == self.game, preferred)[0])
        loaded, strength = agent.load(name), strength_of(agent_file.read_metadata(collection.find(name)))
        if loaded.settings.game != self.game:
            raise UsageError(f"{name} learned {loaded.settings.game}, not {self.game}.")
        loaded = loaded.on_board(board) if board and board != loaded.settings.board else loaded
        current_policy().has_ready(loaded.player.variants)
        return Contender(name, loaded.player, strength, bool(loaded.settings.board) and loaded.run.suits_any_board())


def size_picker(ui: Ui, rect: FRect, task: TicTacToe, enabled: bool, choose: Callable[[str], object]) -> None:
    def pick(size: str) -> None:
        if size == OTHER_SIZE:
            ui.edit(None, task.board, choose, "Board size, as rows x columns")
        else:
            choose(size)

    sizes = [size for size in SIZES if int(size.partition("x")[2]) >= task.in_a_row]
    tip = "The same weights play on any board" if enabled else "This player is tied to its own board"
    ui.select(
        rect, "Board size", task.board, dict.fromkeys([*sizes, OTHER_SIZE] if enabled else [], ""), pick, "b", tip
    )
