"""The errors that users see. Each message is one line that names the cause."""

import difflib
import itertools
import os
import re
from collections.abc import Iterable

IN_PLACE_ADVICE = "must change theta in place: `theta += ...` does, and `theta = theta + ...` does not."


class ArcadeError(Exception):
    """Something failed for a reason that the user can act on."""


class UsageError(ArcadeError, ValueError):
    """A name, setting or position is not valid."""


class ChangedError(UsageError):
    """Code that a saved agent depends on is not as it was."""


class MissingExtraError(ArcadeError):
    """An optional library is not installed."""


class SaveError(ArcadeError):
    """An agent could not be read or written."""


class DivergedError(ArcadeError):
    """The values grew without bound."""


def unknown(kind: str, name: object, known: Iterable[str]) -> UsageError:
    """The error for a misspelt name, with the nearest right one."""
    names = list(known)
    text = str(name)[:80]
    nearest = difflib.get_close_matches(text.lower(), names, n=1, cutoff=0.5)
    if nearest:
        return UsageError(f"Unknown {kind} {text!r}. Did you mean {nearest[0]!r}?")
    return UsageError(f"Unknown {kind} {text!r}. Choose from: {', '.join(names[:20]) or 'none'}.")


def users_line(error: BaseException) -> str:
    """Where in the user's own code an error arose, if it did."""
    import sysconfig
    import traceback

    if isinstance(error, SyntaxError) and error.filename:
        return f"{os.path.basename(error.filename)}, line {error.lineno}: {(error.text or '').strip()[:120]}"  # noqa: PTH119
    roots = sysconfig.get_path("stdlib"), os.path.dirname(__file__), "<frozen"  # noqa: PTH120

    def is_library(frame: traceback.FrameSummary) -> bool:
        # Packages may also be installed for the user, or in another environment that a .pth file adds.
        return frame.filename.startswith(roots) or bool(re.search("(site|dist)-packages", frame.filename))

    called = itertools.dropwhile(lambda frame: not is_library(frame), traceback.extract_tb(error.__traceback__))
    theirs = [frame for frame in called if frame.filename.endswith(".py") and not is_library(frame)]
    if not theirs:
        return ""
    return f"{os.path.basename(theirs[-1].filename)}, line {theirs[-1].lineno}: {(theirs[-1].line or '')[:120]}"  # noqa: PTH119


def convert_exit(error: SystemExit) -> ArcadeError:
    """Return the error to raise for `sys.exit()` in the user's code, which must not end our process or thread."""
    argument = "" if error.code is None else repr(error.code)[:100]
    line = users_line(error)
    return ArcadeError(f"Your code called sys.exit({argument})." + f" In {line}" * bool(line))


def describe(error: Exception, with_line: bool = False) -> str:
    """Any error as one line for a user. Our own errors get the user's line only if that is asked for."""
    if isinstance(error, ArcadeError):
        return str(error) + (f" In {line}" if with_line and (line := users_line(error)) else "")
    if line := users_line(error):
        return f"{type(error).__name__}: {' '.join(str(error).split())[:200].rstrip('.')}. In {line}"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else f"{error.strerror}."
    return f"Unexpected {type(error).__name__}: {' '.join(str(error).split())[:200]}"
