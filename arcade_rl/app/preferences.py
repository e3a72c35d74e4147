"""What the window remembers between visits. Saving merges this window's changes with those of other windows."""

import functools
from collections.abc import Callable
from typing import Annotated, Any, Literal

import msgspec

from arcade_rl.app.preference_merging import merge_preferences
from arcade_rl.errors import SaveError
from arcade_rl.paths import home
from arcade_rl.storage.json_files import JsonFile
from arcade_rl.storage.writing import writing_in

SMALLEST = (1024, 640)

Side = Annotated[int, msgspec.Meta(ge=1, le=16384)]
Count = Annotated[int, msgspec.Meta(ge=0, le=10**9)]


class Unfinished(msgspec.Struct):
    agent: str
    board: str
    moves: str
    side: Literal["X", "O", "both"]
    level: str
    """The level under which its result will be scored, if it will."""


class Preferences(msgspec.Struct, forbid_unknown_fields=True, dict=True):
    size: tuple[Side, Side] | None = None
    full_screen: bool = False
    speeds: dict[str, Count] = {}
    """The stop of each game's speed slider."""
    choices: dict[str, dict[str, str]] = {}
    """Each game's training settings, as the user chose them."""
    agents: dict[str, str] = {}
    """For each game, the saved agent that was last chosen to play, race or watch."""
    side: Literal["X", "O"] = "X"
    levels: dict[str, str] = {}
    """The rung of the ladder on each board."""
    show_values: bool = False
    scores: dict[str, dict[str, Count]] = {}
    """Games won, drawn and lost, for each board and level."""
    games: dict[str, Unfinished] = {}
    """By agent and board, the latest last. An earlier one for the same pair has a key that ends in " (2)"."""
    ghosts: dict[str, str] = {}
    """For each start of the race, the pushes of the user's best drive."""
    theme: Literal["dark", "light"] = "dark"
    zoom: Annotated[int, msgspec.Meta(ge=0, le=3)] = 0
    sounds: bool = True

    def __post_init__(self) -> None:
        self._baseline: dict[str, Any] | None = None
        """The values when they were last loaded or saved."""
        self._warn: Callable[[str], object] = lambda message: None
        self._last_save_failed = False

    def resume_game(self, key: str) -> Unfinished | None:
        """Return the latest unfinished game for an agent and board, which from now on is stored under `key`."""
        earlier_keys = [each for each in self.games if each.startswith(f"{key} (")]
        if earlier_keys and key not in self.games:
            self.games[key] = self.games.pop(earlier_keys[-1])
        return self.games.get(key)

    def rename_agent(self, old_name: str, new_name: str | None) -> None:
        """With no `new_name` the agent was removed. Its games stay, since it may be restored."""
        self.agents = {game: name if name != old_name else new_name or "" for game, name in self.agents.items()}
        for key, game in list(self.games.items()):
            if new_name and game.agent == old_name:
                new_key = new_name + key.removeprefix(old_name)
                self.games[new_key] = msgspec.structs.replace(self.games.pop(key), agent=new_name)

    def save(self) -> None:
        """A failure is reported once, and the next save includes the changes that this one could not write."""
        try:
            with writing_in(home()):  # Threads take turns too, so that no change is merged twice.
                current = msgspec.to_builtins(self)
                _get_file(self._warn).update_value(functools.partial(self._merge_into, current))
                self._baseline = current
                self._last_save_failed = False
        except SaveError as error:
            if not self._last_save_failed:
                self._warn(f"Scores and settings are not being saved. {error}")
            self._last_save_failed = True

    def _merge_into(self, current: dict[str, Any], stored: Preferences) -> Preferences:
        baseline = self._baseline or msgspec.to_builtins(Preferences())
        return msgspec.convert(merge_preferences(baseline, current, msgspec.to_builtins(stored)), Preferences)


def _get_file(warn: Callable[[str], object]) -> JsonFile[Preferences]:
    return JsonFile(home() / "preferences.json", Preferences, warn)


def load(warn: Callable[[str], object] = lambda message: None) -> Preferences:
    """`warn` receives a message if the file is damaged, or if a later save fails."""
    preferences = _get_file(warn).load_value()
    preferences._baseline = msgspec.to_builtins(preferences)
    preferences._warn = warn
    return preferences
