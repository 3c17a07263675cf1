"""Results as a Markdown table on standard output."""

from collections.abc import Sequence

from zoo.models.markdown import as_text, table


def print_table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    print(table(headings, [[as_text(cell) if isinstance(cell, str) else str(cell) for cell in row] for row in rows]))
