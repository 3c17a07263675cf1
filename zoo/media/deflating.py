"""Deflate for photos. Their noise leaves no long matches, so looking only for runs is quicker and no larger."""

import zlib

import numpy as np

BAND_BYTES = 2**20


def band_rows(bands: np.ndarray) -> int:
    return max(BAND_BYTES // bands[0].nbytes, 1)


def deflated(rows: np.ndarray, bare: bool = False) -> bytes:
    """A zlib stream, or a `bare` piece of one, to which others may be joined."""
    deflater = zlib.compressobj(1, wbits=-15 if bare else 15, strategy=zlib.Z_RLE)
    return deflater.compress(rows.data) + deflater.flush(zlib.Z_SYNC_FLUSH if bare else zlib.Z_FINISH)
