"""Encoding a clip's picture: in a profile that browsers play, unless the input needs more."""

import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from zoo.errors import ZooError
from zoo.media.colour import WHITE_NITS
from zoo.media.video_formats import VideoFormat
from zoo.media.video_frames import BT709, FULL, LEFT, LIMITED, ClipFrame
from zoo.media.video_reading import Clip

ENCODERS = {
    # As faithful as `veryfast` at CRF 17 in half the time, for a sixth more bytes.
    "h264": ("libx264", {"crf": "16.5", "preset": "veryfast", "x264-params": "subme=1:me=dia:partitions=i8x8,i4x4"}),
    "hevc": ("libx265", {"crf": "18", "preset": "ultrafast"}),
    "vp9": ("libvpx-vp9", {"crf": "20", "b": "0", "deadline": "realtime", "cpu-used": "7", "row-mt": "1"}),
    "av1": ("libsvtav1", {"crf": "20", "preset": "10"}),
    "mpeg2video": ("mpeg2video", {"qmin": "2", "qmax": "2", "strict": "unofficial"}),
    "wmv2": ("wmv2", {"qmin": "2", "qmax": "2"}),
}
# An encoder's names for the mastering display and the light levels, and its units of chromaticity and of luminance.
MASTERING = {"hevc": ("master-display", "max-cll", 5e4, 1e4), "av1": ("mastering-display", "content-light", 1, 1)}
# What rides along with the picture, and no encoder here can be given.
RIDERS = {
    "DOVI_METADATA": "Dolby Vision data",
    "DYNAMIC_HDR_PLUS": "HDR10+ data",
    "SPHERICAL": "360-degree projection",
    "STEREO3D": "stereo layout",
    "A53_CC": "closed captioning",
}


class PictureEncoder:
    """The picture track of a new file, with the size, timing, rotation and colour tags of a clip's."""

    def __init__(self, clip: Clip, kind: VideoFormat, writer: Any) -> None:
        if clip.video.metadata.get("alpha_mode", clip.video.metadata.get("ALPHA_MODE")) == "1":
            raise ZooError("it has transparency, which would be lost; save its frames as PNG files")
        first, self.converter, self.writer = clip.first, clip.converter, writer
        deep = kind.deep if self.converter.deep else None
        codec = deep or kind.video[0]
        self.to_sdr = kind.deep is None and self.converter.encoding is not None
        encoder, options = ENCODERS[codec]
        if codec == "hevc":
            options = options | {"x265-params": ":".join(["log-level=none", *_mastering(first, codec)])}
        if codec == "av1":
            os.environ.setdefault("SVT_LOG", "1")  # errors only; it has no option for that
            options = options | {"svtav1-params": ":".join(_mastering(first, codec))}
        if kind.muxer == "avi":
            options = options | {"bf": "0"}  # it cannot store frames out of order
        self.stream = writer.add_stream(encoder, clip.rate, options)
        context = self.stream.codec_context
        context.width, context.height, context.thread_type = first.width, first.height, "AUTO"
        context.pix_fmt = f"yuv{_chroma(first, codec, bool(deep))}p{'10le' if deep else ''}"
        fixed_rate = kind.muxer in ("avi", "vob")
        self.stream.time_base = context.time_base = 1 / clip.rate if fixed_rate else clip.time_base
        if codec == "hevc" and kind.demuxer == "mov":
            context.codec_tag = "hvc1"  # Apple's players refuse the default
        if clip.video.sample_aspect_ratio:
            context.sample_aspect_ratio = clip.video.sample_aspect_ratio
        context.color_primaries, context.color_trc = first.color_primaries, first.color_trc
        context.colorspace, context.color_range = first.colorspace, first.color_range
        context.chroma_sample_location = first.chroma_location or LEFT
        if first.format.is_rgb or first.format.has_palette or self.to_sdr:
            context.colorspace, context.color_range = BT709, LIMITED
        if self.to_sdr:
            context.color_primaries = context.color_trc = BT709
        # MPEG-2 and WMV have no tag for full range.
        if context.color_range == FULL and kind.deep is None:
            context.color_range = LIMITED
        self.stream.set_display_matrix(self.converter.display_matrix)
        if codec == "av1":  # under root, SVT-AV1 makes the thread that opens it real-time for good
            with ThreadPoolExecutor(1) as disposable:
                disposable.submit(context.open).result()
        self.durations: dict[int, int] = {}
        self.last: int | None = None
        self.origin = 0
        lost = [name for rider, name in RIDERS.items() if first.side_data.get(rider)]
        lost += ["mastering data"] * (codec not in MASTERING and bool(_mastering(first, "hevc")))
        lost += ["rotation"] * (kind.demuxer not in ("mov", "matroska") and bool(first.rotation))
        self.notes = [f"its {name} was dropped" for name in lost] + ["it was deinterlaced"] * (clip.fields == 2)

    def write(self, frame: ClipFrame, restored: Any) -> None:
        """`restored` are the frame's new pixels, or None to keep its own."""
        source, context = frame.decoded, self.stream.codec_context
        scale = source.time_base * 1 / (context.time_base * 1)
        self.origin = source.pts if self.last is None else self.origin  # or all might fall halfway between ticks
        pts = round(self.origin * scale) + round((source.pts - self.origin) * scale)
        if self.last is not None and pts <= self.last:
            return  # two frames in one tick of a container with a fixed rate
        alike = (source.format.name, source.width, source.height) == (context.pix_fmt, context.width, context.height)
        if restored is None and alike and not self.to_sdr and source.color_range == context.color_range:
            coded, coded.pict_type = source, 0  # or the encoder would follow the old file's frame types
        else:
            signal = frame.signal_of(frame.pixels if restored is None else restored, self.to_sdr)
            coded = self.converter.frame(signal, context)
        coded.time_base, coded.pts, self.last = context.time_base, pts, pts
        self.durations[pts] = round(source.duration * scale)
        self._mux(self.stream.encode(coded))

    def flush(self) -> None:
        self._mux(self.stream.encode())

    def _mux(self, packets: list[Any]) -> None:
        for packet in packets:
            packet.duration = self.durations.pop(packet.pts, 0)  # encoders drop it, and the last frame needs it
            self.writer.mux(packet)


def _chroma(first: Any, codec: str, deep: bool) -> str:
    if codec not in ("h264", "hevc", "vp9"):
        return "420"
    if codec != "vp9" and (first.width % 2 or first.height % 2):
        return "444"
    return next((chroma for chroma in ("444", "422")[: 1 + deep] if chroma in first.format.name), "420")


def _mastering(first: Any, codec: str) -> list[str]:
    """An encoder's parameters for a frame's AVMasteringDisplayMetadata and AVContentLightMetadata."""
    display_name, light_name, chromaticity, luminance = MASTERING[codec]
    parameters = []
    if display := first.side_data.get("MASTERING_DISPLAY_METADATA"):
        ratios = np.frombuffer(display, np.int32, 20).reshape(5, 2, 2)
        pairs = ratios[..., 0] / ratios[..., 1].clip(1) * np.array([chromaticity] * 4 + [luminance])[:, None]
        pairs[4] = pairs[4, 1], pairs[4, 0]  # the brightest first
        red, green, blue, white, span = (f"({x:.9g},{y:.9g})" for x, y in pairs.round(0 if luminance > 1 else 5))
        parameters.append(f"{display_name}=G{green}B{blue}R{red}WP{white}L{span}")
    if light := first.side_data.get("CONTENT_LIGHT_LEVEL"):
        # They are upper bounds, or 0 for unknown, and must hold for a picture brightened as far as white.
        brightest, average = (nits and max(nits, WHITE_NITS) for nits in np.frombuffer(light, np.uint32, 2))
        parameters.append(f"{light_name}={brightest},{average}")
    return parameters
