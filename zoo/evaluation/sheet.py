"""Pictures side by side, under headings."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from zoo.media.picture import Picture
from zoo.media.writing import write_picture

CELL, GAP, HEADING = 400, 4, 28


def shrink(pixels: np.ndarray, side: int = CELL) -> np.ndarray:
    image = Image.fromarray(pixels)
    image.thumbnail((side, side))
    return np.asarray(image)


def draw_sheet(path: Path, headings: Sequence[str], rows: Sequence[Sequence[np.ndarray]]) -> None:
    """Write 8-bit RGB pictures, one column to a heading."""
    write_picture(Picture(np.asarray(_sheet(headings, rows))), path)


def _sheet(headings: Sequence[str], rows: Sequence[Sequence[np.ndarray]]) -> Image.Image:
    step = max(120, *(cell.shape[1] for row in rows for cell in row)) + GAP
    heights = [max(cell.shape[0] for cell in row) + GAP for row in rows]
    sheet = Image.new("RGB", (step * len(headings) - GAP, HEADING + sum(heights) - GAP), "white")
    font = ImageFont.load_default(18)
    for column, heading in enumerate(headings):
        ImageDraw.Draw(sheet).text((column * step + GAP, GAP), heading, "black", font)
    for row, top in zip(rows, np.cumsum([HEADING, *heights]), strict=False):
        for column, cell in enumerate(row):
            sheet.paste(Image.fromarray(cell), (column * step, int(top)))
    return sheet


def captioned_pairs(pairs: Sequence[tuple[str, np.ndarray, np.ndarray]], side: int, across: int = 3) -> np.ndarray:
    """Rows of (caption, before, after), whose 8-bit RGB pictures are at most `side` pixels a side."""
    import matplotlib  # for its font: Pillow's own has no accented letters

    step = 2 * side + 5 * GAP
    font = ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), 15)
    rows = [pairs[start : start + across] for start in range(0, len(pairs), across)]
    heights = [HEADING + max(len(before) for _, before, _ in row) + GAP for row in rows]
    sheet = Image.new("RGB", (step * len(rows[0]), sum(heights)), "white")
    for row, top in zip(rows, np.cumsum([0, *heights]).tolist(), strict=False):
        for column, (caption, before, after) in enumerate(row):
            cell = Image.new("RGB", (2 * side + GAP, HEADING + len(before)), "white")  # which cuts a long caption
            ImageDraw.Draw(cell).text((0, 2 * GAP), caption.encode(errors="replace").decode(), "black", font)
            cell.paste(Image.fromarray(before), (0, HEADING))
            cell.paste(Image.fromarray(after), (before.shape[1] + GAP, HEADING))
            sheet.paste(cell, (column * step + 2 * GAP, top))
    return np.asarray(sheet)
