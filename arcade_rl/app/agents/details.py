"""One saved agent's result and settings."""

import contextlib
import time

from pygame import FRect

from arcade_rl import options
from arcade_rl.app.train.choices import label
from arcade_rl.app.ui import theme
from arcade_rl.app.ui.layout import take
from arcade_rl.app.ui.widgets import Ui
from arcade_rl.app.views import bars
from arcade_rl.errors import UsageError
from arcade_rl.settings.model import is_schedule, schedule_in_words
from arcade_rl.storage.collection import Listed


def draw(ui: Ui, room: FRect, listed: Listed) -> None:
    if (facts := listed.metadata) is None:
        ui.paragraph(listed.problem, room, 13.5, theme.BAD)
        return
    bars.tiles(ui, take(room, 60, 10), [("result", facts.headline)])
    if (result := facts.result) and result.fault():
        advice = "Resume it to finish its training." if facts.is_draft else result.advice(facts.settings)
        take(room, ui.paragraph(advice, room, 13, theme.ORANGE))
    saved = time.strftime("%Y-%m-%d %H:%M", time.localtime(listed.modified))
    rows = [("Saved", "ships with the app" if listed.is_starter else saved)]
    rows += [("Episodes", f"{facts.episodes:,}" + f" of {facts.settings.episodes:,}" * facts.is_draft)]
    rows += [("Steps", f"{facts.steps:,}")]
    for key, value in facts.settings.in_use().items():
        lines = ui.wrap(_in_words(key, options.spell(value)), room.w - 104)
        rows += [(label(key) * (not place), line) for place, line in enumerate(lines) if key != "episodes"]
    for place, row in ui.rows(room, "Settings", len(rows), 22):
        bars.facts(ui, row, [rows[place]])


def _in_words(key: str, text: str) -> str:
    with contextlib.suppress(UsageError):  # A file may hold anything.
        if key in ("alpha", "epsilon") and is_schedule(text):
            return schedule_in_words(text)
    return options.brief(text).replace(":", ": ").replace(",", ", ").replace("=", " ").replace("_", " ")
