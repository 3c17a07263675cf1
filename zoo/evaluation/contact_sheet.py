"""Before and after, side by side, for the files of a run."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from zoo.errors import ZooError
from zoo.evaluation.sheet import captioned_pairs, shrink
from zoo.files import drafting, flush
from zoo.media.picture import Picture
from zoo.media.reading import read_picture
from zoo.media.writing import encode_picture, format_of, plain
from zoo.restoring.batch import Outcome
from zoo.restoring.planning import is_clip
from zoo.restoring.provenance import SHEET, Ledger, hash_file

SIDE, MOST = 256, 120


def check_sheet(path: Path) -> None:
    """A sheet replaces an earlier sheet, and nothing else."""
    format_of(path)
    origins = Ledger(path.parent).origins(path.name, hash_file(path)) if path.is_file() else []
    if os.path.lexists(path) and SHEET not in origins:
        raise ZooError(f"{path} exists, and is no sheet that the zoo drew; choose another name")


def draw_contact_sheet(path: Path, outcomes: Sequence[Outcome]) -> int:
    """Draw from the files as they are on disk, those that a model changed first. Returns how many are on it."""
    pairs, mode = [], 0o666
    # Of a file that an earlier run replaced, only the result is at hand.
    paired = [outcome for outcome in outcomes if not outcome.error and not _replaced_earlier(outcome)]
    for outcome in sorted(paired, key=lambda outcome: not outcome.model)[:MOST]:
        before = outcome.original or outcome.source
        with suppress(ZooError, OSError):  # moved since
            caption = f"{outcome.condition or outcome.action}: {outcome.target.name}"
            pairs.append((caption, _thumbnail(before), _thumbnail(outcome.target)))
            mode &= before.stat().st_mode | 0o600  # as private as its most private photo
    if pairs:
        with drafting(path, mode) as draft:
            draft.write_bytes(encode_picture(Picture(captioned_pairs(pairs, SIDE)), format_of(path)))
            flush(draft)
            check_sheet(path)
            Ledger(path.parent).add(path.name, hash_file(draft), SHEET)
            draft.replace(path)
    return len(pairs)


def _replaced_earlier(outcome: Outcome) -> bool:
    return outcome.action == "skipped" and outcome.source == outcome.target


def _thumbnail(path: Path) -> np.ndarray:
    if is_clip(path):
        from zoo.media.video_reading import sample_frames

        picture = Picture(sample_frames(path, 1, side=SIDE)[0])
    else:
        picture = read_picture(path, SIDE)
    picture = plain(picture, np.uint8)
    pixels = shrink(picture.rgb(), SIDE)
    if picture.alpha is None:
        return pixels
    opacity = shrink(picture.alpha[..., 0], SIDE)[..., None] / 255
    return (pixels * opacity + 255 * (1 - opacity)).round().astype(np.uint8)
