"""Writing the lab's tables and images, without replacing anything unasked."""

import csv
import io
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, BinaryIO

from arcade_rl.errors import unknown
from arcade_rl.options import plain
from arcade_rl.paths import expanded
from arcade_rl.storage.slot import Slot

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMATS = ("png", "svg")
FORMULA_SIGNS = ("=", "+", "-", "@")


def image_name(stem: str, format: str) -> str:
    if plain(format) not in FORMATS:
        raise unknown("format", format, FORMATS)
    return f"{stem}.{plain(format)}"


def claim(folder: str | os.PathLike[str], names: Iterable[str], force: bool) -> list[Slot]:
    """Check that these files can be written, so that this is known before the work."""
    return [Slot(expanded(folder) / name, force) for name in names]


def cell(value: Any) -> Any:
    """NaN is an empty cell, and text that a spreadsheet would run as a formula gets an apostrophe."""
    if isinstance(value, str):
        return "'" + value if value.lstrip().startswith(FORMULA_SIGNS) else value
    return None if value != value else value


def stream_csv(file: BinaryIO, headings: Sequence[str], rows: Iterable[Iterable[Any]]) -> None:
    # The byte-order mark is how Excel knows that the text is UTF-8.
    writer = csv.writer(text := io.TextIOWrapper(file, "utf-8-sig", "replace", newline=""))
    writer.writerow(map(cell, headings))
    writer.writerows(map(cell, row) for row in rows)
    text.detach()


def as_csv(headings: Sequence[str], rows: Iterable[Iterable[Any]]) -> bytes:
    stream_csv(content := io.BytesIO(), headings, rows)
    return content.getvalue()


def records_as_csv(records: Sequence[Mapping[str, Any]]) -> bytes:
    return as_csv(list(records[0]) if records else [], (record.values() for record in records))


def as_image(figure: Figure, format: str) -> bytes:
    figure.savefig(content := io.BytesIO(), format=plain(format))
    return content.getvalue()
