"""What a screen is. Each holds its own state, and draws itself afresh every frame."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Protocol

from pygame import FRect

from arcade_rl.app.preferences import Preferences
from arcade_rl.app.screens import Entry
from arcade_rl.app.ui import panels
from arcade_rl.app.ui.panels import Panel
from arcade_rl.app.ui.widgets import Ui
from arcade_rl.app.work.jobs import Jobs
from arcade_rl.errors import UsageError

if TYPE_CHECKING:
    from arcade_rl.app.work.open_run import OpenRun

Tone = Literal["good", "warning", "bad"]


class Shell(Protocol):
    """What the window offers its screens."""

    ui: Ui
    jobs: Jobs
    preferences: Preferences
    remembers: bool
    """Whether runs and games are saved unasked. A lesson's are not."""
    runs: dict[str, OpenRun]
    """The run of each game. It goes on while other screens are open."""

    def open(self, screen: str, **request: Any) -> None: ...
    def say(self, text: str, tone: Tone = "good") -> None: ...
    def complain(self, error: Exception) -> None: ...
    def copy(self, command: str) -> None: ...
    def follow(self, old: str, new: str | None) -> None:
        """Tell every screen that a saved agent has been renamed or removed."""


class Screen:
    panel_names: ClassVar[tuple[str, ...]] = ()
    """Those that a lesson can enlarge. A screen with none cannot be part of a lesson."""

    def __init__(self, app: Shell, name: str) -> None:
        self.app, self.name, self.jobs, self.preferences = app, name, app.jobs, app.preferences
        self.enlarged = ""
        """The panel that fills the window, if one does."""

    @property
    def on_show(self) -> Screen:
        """The screen whose panels are seen. In a lesson, that is the step's."""
        return self

    @property
    def settled(self) -> bool:
        """Whether it has reached the state that it was entered for."""
        return True

    @property
    def busy(self) -> bool:
        """Whether something is moving. If not, the window draws only a few frames a second."""
        return False

    def enter(self, *_: Any, **request: Any) -> None:
        """The screen is being shown, perhaps for a certain agent."""

    def leave(self) -> None: ...

    def follow(self, old: str, new: str | None) -> None:
        """A saved agent has been renamed or, with no new name, removed."""

    def update(self, seconds: float) -> None: ...

    def panels(self, rect: FRect) -> list[Panel]:
        """Its panels, laid out in this much room."""
        raise NotImplementedError

    def draw(self, ui: Ui, rect: FRect) -> None:
        panels.draw(ui, rect, self.panels(panels.roomy(rect)), self.enlarged)

    @classmethod
    def read_view(cls, name: str, keys: dict[str, Any]) -> dict[str, Any]:
        """A lesson's step, checked, as the request with which to enter this screen."""
        raise NotImplementedError

    def view(self) -> dict[str, Any]:
        """The keys of a lesson's step that shows what is on show now."""
        raise UsageError("A lesson can show the training screens, Play, Race, Fit, Predict and Blackboard.")

    def close(self) -> None: ...


class Window(Shell, Protocol):
    """What the window offers the bar and the presenter besides."""

    screen: Screen | None
    screen_name: str
    entries: dict[str, Entry]

    def is_training(self, game: str) -> bool: ...

    def after_drawing(self, action: Callable[[], object]) -> None: ...

    def add_to_lesson(self) -> None: ...

    def toggle_full_screen(self) -> None: ...
