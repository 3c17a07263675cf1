"""Text and tables in Markdown, which reads well in a terminal too."""

import re
from collections.abc import Sequence


def as_text(text: str) -> str:
    """One paragraph in which Markdown and HTML are only text."""
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<!\w)_|_(?!\w)|^[#+=-]", r"\\\g<0>", " ".join(text.split()))


def table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Its cells are Markdown already."""
    widths = [max(3, *map(len, column)) for column in zip(headings, *rows, strict=True)]
    lines = [headings, ["-" * width for width in widths], *rows]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
