"""Small clips for the tests, written and read with PyAV alone."""

from fractions import Fraction

import av
import numpy as np

CODECS = {".mkv": ("libx264", "flac"), ".webm": ("libvpx-vp9", "libopus")}
OPTIONS = {
    "libx264": {"crf": "8", "preset": "veryfast"},
    "libx265": {"crf": "4", "preset": "ultrafast", "x265-params": "log-level=none"},
    "libvpx-vp9": {"crf": "8", "deadline": "realtime"},
}
EXACT = av.video.reformatter.Interpolation
EXACT = EXACT.BICUBIC | EXACT.ACCURATE_RND | EXACT.FULL_CHR_H_INT


def write_clip(
    path, frames, times=None, rotation=0, codecs=None, options=None, muxer=None, prepare=None, rate=25, **context
):
    """`frames` are RGB arrays or PyAV's frames. `prepare` may add to the file, and returns packets to write first."""
    picture, sound = codecs or CODECS.get(path.suffix.lower(), ("libx264", "aac"))
    frames = [frame if isinstance(frame, av.VideoFrame) else _frame(frame) for frame in frames]
    with av.open(path, "w", **(muxer or {})) as file:
        video = file.add_stream(picture, rate, OPTIONS.get(picture, {"qmax": "2"}) | (options or {}))
        defaults = {"width": frames[0].width, "height": frames[0].height, "pix_fmt": "yuv420p", "thread_count": 1}
        for name, value in (defaults | context).items():
            setattr(video.codec_context, name, value)
        video.time_base = video.codec_context.time_base = Fraction(1, 1000 if times else rate)
        if rotation:
            video.set_display_rotation(rotation)
        audio = sound and file.add_stream(sound, 48000, layout="mono", bit_rate=64000)
        file.mux(prepare(file) or [] if prepare else [])
        for frame, time in zip(frames, times or range(len(frames)), strict=True):
            matrix, frame.chroma_location = context.get("colorspace"), 1
            frame = frame.reformat(format=video.codec_context.pix_fmt, dst_colorspace=matrix, interpolation=EXACT)
            frame.pts, frame.time_base = time, video.codec_context.time_base
            file.mux(video.encode(frame))
        file.mux(video.encode())
        if audio:
            tone = av.AudioFrame.from_ndarray(np.sin(np.arange(9600, dtype=np.float32) / 9)[None] / 2, "flt", "mono")
            tone.sample_rate, tone.pts = 48000, 0
            file.mux([*audio.encode(tone), *audio.encode()])
    return path


def _frame(pixels):
    return av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb24" if pixels.itemsize == 1 else "rgb48le")


def frames_of(path):
    with av.open(path) as file:
        return list(file.decode(video=0))


def pixels_of(path, layout="rgb24"):
    return np.array([frame.to_ndarray(format=layout, interpolation=EXACT) for frame in frames_of(path)], float)


def means(path):
    return pixels_of(path).mean((1, 2, 3))


def noisy(pixels, count, deviation=4):
    noise = np.random.default_rng(0).normal(0, deviation, (count, *pixels.shape))
    return list((pixels + noise).round().clip(0, 255).astype(np.uint8))
