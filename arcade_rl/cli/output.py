"""Printing. Results go to stdout and progress to stderr; users' text is never read as markup."""

import codecs
import json
import os
import shlex
import subprocess
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

import click

SPELT_OUT = "arcade-rl-spelt-out"
"""A way to encode the characters that a pipe or a console does not have."""
SIGNS = {
    "−": "-",
    "‖": "||",
    "√": "sqrt ",
    "∞": "infinity",
    "≤": "<=",
    "≥": ">=",
    "←": "<-",
    "→": "->",
    "′": "'",
    "·": "*",
}
SIGNS |= {"×": "x", "±": "+/-", "Σ": "sum of ", "λ": "lambda", "…": "...", "²": "^2"}


def _spell_out(error: UnicodeError) -> tuple[str, int]:
    """A Greek letter gets its name. Any other character gets its number."""
    assert isinstance(error, UnicodeEncodeError)
    letter, name = error.object[error.start], unicodedata.name(error.object[error.start], "")
    greek = name.rpartition(" ")[2].lower() if name.startswith("GREEK SMALL LETTER") and " WITH " not in name else ""
    after = error.object[error.start + 1 : error.start + 2]
    spelt = SIGNS.get(letter) or greek or letter.encode("ascii", "backslashreplace").decode()
    return spelt + "*" * bool(greek and after.isalpha()), error.start + 1


codecs.register_error(SPELT_OUT, _spell_out)

json_flag = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def print_json(value: Any) -> None:
    click.echo(json.dumps(value, indent=2))


def printable(text: object) -> str:
    """Text with control characters spelt out, so that a file name cannot steer the terminal."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in str(text))


def quoted(word: str) -> str:
    return subprocess.list2cmdline([word]) if os.name == "nt" else shlex.quote(word)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """One line a row, however wide, so that the output can be searched and piped."""
    from rich.cells import cell_len

    lines = [[printable(cell) for cell in row] for row in (headings, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for number, line in enumerate(lines):
        cells = (cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True))
        click.secho("  ".join(cells).rstrip(), bold=number == 0 or None)
