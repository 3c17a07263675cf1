"""FFmpeg's frames to upright RGB in the models' encoding, and back."""

from functools import cached_property, partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np

from zoo.errors import ZooError
from zoo.media.colour import HLG, HLG_NITS, PQ, SRGB, WHITE_NITS, cicp_encoding
from zoo.media.working import from_working, to_working
from zoo.ops.pixels import from_float, peak, to_float

av: Any = import_module("av") if find_spec("av") else None  # some systems have no wheel; see `require_av`

# Codes of ITU-T H.273, which are FFmpeg's too.
BT709, UNSPECIFIED, BT601 = 1, 2, 6
LIMITED, FULL = 1, 2
LEFT = 1  # where chroma is sampled, unless a clip says otherwise
SD_LINES = 576  # players take an untagged picture with more lines for BT.709
HDR_PEAK = HLG_NITS / WHITE_NITS  # HLG's nominal peak, and HDR10's usual one, over diffuse white


class FrameConverter:
    """Converts the frames of one clip, at the size and with the tags of its first. It serves one thread."""

    def __init__(self, first: Any) -> None:
        self.width, self.height = first.width, first.height
        self.deep = first.format.components[0].bits > 8
        self.hdr = first.color_trc in (PQ, HLG)
        self.encoding = cicp_encoding(first.color_primaries, first.color_trc)
        matrix = first.side_data.get("DISPLAYMATRIX")
        self.display_matrix = np.frombuffer(matrix, np.int32).tolist() if matrix else None
        a, b, _, c, d = (self.display_matrix or (1, 0, 0, 0, 1))[:5]
        self.axes = (1, 0, 2) if abs(b) > abs(a) else (0, 1, 2)
        self.flips = tuple(slice(None, None, -1 if step < 0 else 1) for step in ((b, c) if self.axes[0] else (d, a)))
        self.reformatters: dict[tuple[Any, ...], Any] = {}

    def signal(self, frame: Any, size: tuple[int, int] | None = None, deep: bool = False) -> np.ndarray:
        """Upright, full-range RGB in the clip's own encoding. `size` is the width and height as stored."""
        deep |= self.deep
        # swscale fills planes four times as fast as packed pixels, and packs them quickly.
        planar, packed = ("gbrp16le", "rgb48le") if deep else ("gbrp", "rgb24")
        limited_grey = len(frame.format.components) == 1 and frame.color_range == LIMITED
        matrix = self._matrix(frame.colorspace)
        planes = self._reformat(frame, size or (self.width, self.height), planar, src_colorspace=matrix)
        pixels = self._reformat(planes, (planes.width, planes.height), packed).to_ndarray()
        if limited_grey:  # which swscale takes for full-range, whatever its tag
            pixels = from_float((to_float(pixels) - 16 / 255) * (255 / 219), pixels.dtype)
        return np.ascontiguousarray(pixels.transpose(self.axes)[self.flips])

    def frame(self, signal: np.ndarray, context: Any) -> Any:
        """Upright RGB as a frame for an encoder."""
        stored = np.ascontiguousarray(signal[self.flips].transpose(self.axes))
        frame = av.VideoFrame.from_numpy_buffer(stored, "rgb24" if stored.itemsize == 1 else "rgb48le")
        frame.chroma_location = context.chroma_sample_location  # or colours shift by half a pixel
        tags = {"dst_colorspace": self._matrix(context.colorspace), "dst_color_range": context.color_range or LIMITED}
        return self._reformat(frame, (context.width, context.height), context.pix_fmt, **tags)

    def _matrix(self, colorspace: int) -> int:
        return (BT709 if self.height > SD_LINES else BT601) if colorspace == UNSPECIFIED else colorspace

    def _reformat(self, frame: Any, size: tuple[int, int], layout: str, **tags: int) -> Any:
        flags = av.video.reformatter.Interpolation
        # Not bilinear: with full chroma, swscale's bilinear path to 16-bit RGB gives wrong colours.
        kernel = flags.AREA if size[0] < frame.width else flags.BICUBIC
        exact = kernel | flags.ACCURATE_RND | flags.FULL_CHR_H_INT | flags.FULL_CHR_H_INP
        key = frame.format.name, size, layout
        if key not in self.reformatters:
            self.reformatters[key] = av.video.reformatter.VideoReformatter()
        return self.reformatters[key].reformat(frame, *size, layout, interpolation=exact, threads=1, **tags)


class ClipFrame:
    """A decoded frame, whose pixels are converted only if they are asked for."""

    def __init__(self, decoded: Any, converter: FrameConverter) -> None:
        self.decoded, self.converter = decoded, converter
        self.time = decoded.time or 0.0

    @cached_property
    def signal(self) -> np.ndarray:
        if any(component.is_alpha for component in self.decoded.format.components):
            alpha = self.decoded.to_ndarray(format="rgba")[..., 3]
            if alpha.min() < peak(alpha.dtype):
                raise ZooError("it has transparency, which would be lost; save its frames as PNG files")
        return self.converter.signal(self.decoded)

    @cached_property
    def pixels(self) -> np.ndarray:
        """Upright RGB [H,W,3] in the models' encoding: uint8, or uint16 for a deep or converted clip."""
        return self._working(self.signal)

    def scaled(self, size: tuple[int, int], deep: bool = False) -> np.ndarray:
        """Like `pixels`, from the frame scaled to a stored width and height."""
        return self._working(self.converter.signal(self.decoded, size, deep))

    def signal_of(self, restored: np.ndarray, to_sdr: bool = False) -> np.ndarray:
        """Restored `pixels` in the clip's own encoding, with the highlights and gamut that the model did not see."""
        if (encoding := self.converter.encoding) is None:
            return restored
        convert = partial(from_working, restored, self.pixels, self.signal, encoding)
        return convert(SRGB, np.uint8, HDR_PEAK if self.converter.hdr else 1) if to_sdr else convert()

    def _working(self, signal: np.ndarray) -> np.ndarray:
        return signal if self.converter.encoding is None else to_working(signal, self.converter.encoding)
