"""The sheet as rows that can be edited, each with what was learned about it."""

from collections.abc import Callable
from functools import partial

import numpy as np
from pygame import FRect

from arcade_rl.app.ui import theme
from arcade_rl.app.ui.controls import Control
from arcade_rl.app.ui.layout import across, down
from arcade_rl.app.ui.widgets import Ui
from arcade_rl.app.views.bars import signed
from arcade_rl.app.workshop import editing
from arcade_rl.app.workshop.bench import Bench
from arcade_rl.app.workshop.editing import DEFINE, FEATURES
from arcade_rl.app.workshop.study import Study

ROW = 54


def draw(ui: Ui, rect: FRect, bench: Bench, selected: str, select: Callable[[str], object], reveal: bool) -> None:
    if (sheet := bench.sheet) is None:
        advice = "This text cannot be shown as rows. Mend it in your editor, or go back to an attempt in the history."
        ui.paragraph(advice * bool(bench.text), rect, 14, centre=True)
        return
    rows = [(DEFINE, *pair) for pair in sheet.shorthands.items()] + [
        (FEATURES, *pair) for pair in sheet.features.items()
    ]
    names, first = list(sheet.features), len(sheet.shorthands)
    place = names.index(selected) if selected in names else 0

    def move(right: int, down: int) -> None:
        if names:
            select(names[min(max(place + down, 0), len(names) - 1)])

    for index, row in ui.rows(rect, "Formulas", len(rows), ROW, first + place if reveal else None, move):
        heading, name, formula = rows[index]
        chosen = heading == FEATURES and name == selected
        ui.add(Control(f"Row {name}", row, press=partial(lambda name, _: select(name), name)))
        if chosen:
            ui.box(row.inflate(0, -2), theme.CONTROL)
        fields, facts = down(row.inflate(-8, -6).move(0, 1), 26, ..., gap=1)
        naming, writing, removing = across(fields, 170, ..., 26, gap=5)
        change = partial(_change, bench, heading, name)
        ui.field(naming, f"Name of {name}", name, partial(change, editing.renamed), autosave=True)
        ui.field(writing, f"Formula of {name}", formula, partial(change, editing.with_formula), formula, autosave=True)
        ui.button(removing, "×", partial(change, editing.without), tip="Remove it", name=f"Remove {name}")
        text, ink = _facts(bench, heading, name)
        ui.text(text, facts.move(8, 0).midleft, 12, ink, width=facts.w - 12)


def _change(bench: Bench, heading: str, name: str, edit: Callable[..., str], *new: str) -> None:
    bench.change(lambda text: edit(text, heading, name, *new))


def _facts(bench: Bench, heading: str, name: str) -> tuple[str, theme.Colour]:
    study = bench.study
    if study and f"{'shorthand' if heading == DEFINE else 'feature'} {name!r}" in study.problem:
        return "has a mistake", theme.BAD
    if heading == DEFINE:
        return "a shorthand, not a feature", theme.FAINT
    if not (study and study.formulas and study.player and name in study.formulas.names):
        return "", theme.MUTED
    lost = f"without it: {study.without[name]}" if name in study.without else ""
    remark = study.remarks.get(name, "")
    return " · ".join(filter(None, (remark, _weights(study, name), lost))), theme.YELLOW if remark else theme.MUTED


def _weights(study: Study, name: str) -> str:
    assert study.formulas and study.player
    formula, firsts = study.formulas.names.index(name), study.formulas.firsts
    weights = study.player.weights.reshape(firsts[-1], -1)[firsts[formula] : firsts[formula + 1]]
    if len(weights) > 1:
        return f"{len(weights):,} features, weights {_short(np.min(weights))} to {_short(np.max(weights))}"
    if weights.size == 1:
        return f"weight {_short(weights.item())}"
    return ", ".join(
        f"{action} {_short(weight)}" for action, weight in zip(study.player.task.actions, weights[0], strict=True)
    )


def _short(weight: float) -> str:
    return signed(weight, 1) if abs(weight) >= 10 else f"{weight:+.3g}".replace("-", "−")
