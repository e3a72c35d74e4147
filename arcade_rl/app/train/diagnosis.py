"""What to tell the user about a run, in plain words."""

from typing import NamedTuple

from arcade_rl.app.ui import theme
from arcade_rl.app.work.session import Session
from arcade_rl.errors import DivergedError, describe

PATIENT_STEPS = 60_000


class Diagnosis(NamedTuple):
    text: str
    colour: theme.Colour
    can_undo: bool = False


def diagnose(session: Session) -> Diagnosis | None:
    worker, settings, result = session.worker, session.settings, session.result
    if isinstance(worker.error, DivergedError):
        return Diagnosis(f"{worker.error} No saved agent was replaced.", theme.BAD)
    if worker.error:
        return Diagnosis(f"Training stopped. {describe(worker.error)} What it had learned is kept.", theme.BAD)
    if worker.running and worker.progress.waiting_for:
        return Diagnosis(f"It plays untrained while it waits for {worker.progress.waiting_for}.", theme.ACCENT)
    if result and not worker.running and session.is_saved:
        verdict = result.verdict(settings) if worker.finished else ""
        if text := " ".join(filter(None, (session.setback, verdict))):
            return Diagnosis(text, theme.ORANGE, bool(session.setback and session.replaced))
    return _never_ending(session)


def _never_ending(session: Session) -> Diagnosis | None:
    """Long before the end of a hopeless run, say why it is so."""
    progress, returns, limit = session.worker.progress, session.worker.returns[1], session.settings.max_steps
    timed_out = limit > 0 and len(returns) > 0 and (returns <= -limit).all()
    if progress.age > PATIENT_STEPS or (timed_out and progress.steps > PATIENT_STEPS):
        advice = session.judge.result.get_advice(session.settings)
        return Diagnosis(f"It is not reaching the goal from its usual start. {advice}", theme.ORANGE)
    return None
