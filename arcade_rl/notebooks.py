"""How results show themselves in a notebook or at a prompt."""

import html
from collections.abc import Iterable, Sequence

MOST_ROWS = 20


def html_table(headings: Sequence[object], rows: Iterable[Sequence[object]], note: str = "") -> str:
    """Only the first rows are shown. The classes stop a notebook from reading dollars as mathematics."""

    def line(tag: str, cells: Sequence[object]) -> str:
        return (
            "<tr>"
            + "".join(f'<{tag} style="text-align: left">{html.escape(str(cell))}</{tag}>' for cell in cells)
            + "</tr>"
        )

    listed = list(rows)
    note = f"{note} {len(listed) - MOST_ROWS:,} more rows are not shown." if len(listed) > MOST_ROWS else note
    body = line("th", headings) + "".join(line("td", row) for row in listed[:MOST_ROWS])
    return f'<div class="tex2jax_ignore mathjax_ignore"><table>{body}</table><p>{html.escape(note)}</p></div>'
