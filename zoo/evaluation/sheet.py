"""Pictures side by side, under headings."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from zoo.files import atomic

CELL, GAP, HEADING = 400, 4, 28


def shrink(pixels: np.ndarray, side: int = CELL) -> np.ndarray:
    image = Image.fromarray(pixels)
    image.thumbnail((side, side))
    return np.asarray(image)


def draw_sheet(path: Path, headings: Sequence[str], rows: Sequence[Sequence[np.ndarray]]) -> None:
    """Write a PNG of 8-bit RGB pictures, one column to a heading."""
    step = max(120, *(cell.shape[1] for row in rows for cell in row)) + GAP
    heights = [max(cell.shape[0] for cell in row) + GAP for row in rows]
    sheet = Image.new("RGB", (step * len(headings) - GAP, HEADING + sum(heights) - GAP), "white")
    font = ImageFont.load_default(18)
    for column, heading in enumerate(headings):
        ImageDraw.Draw(sheet).text((column * step + GAP, GAP), heading, "black", font)
    for row, top in zip(rows, np.cumsum([HEADING, *heights]), strict=False):
        for column, cell in enumerate(row):
            sheet.paste(Image.fromarray(cell), (column * step, int(top)))
    with atomic(path) as draft:
        sheet.save(draft, "PNG")
