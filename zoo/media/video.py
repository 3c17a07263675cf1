"""Rewriting a video frame by frame, in constant memory, with its sound, timing and rotation."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.reformatter import ColorRange, Interpolation, VideoReformatter

from zoo.errors import ZooError
from zoo.files import atomic
from zoo.media.picture import VIDEO_FORMATS, check_size

# Only these demuxers: others, such as playlists, would open whatever files or hosts they name.
DEMUXERS = {"format_whitelist": "mov,matroska"}
# Not bilinear: with full chroma, swscale's bilinear path to 16-bit RGB gives wrong colours.
EXACT = Interpolation.BICUBIC | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT | Interpolation.FULL_CHR_H_INP
COLOUR_TAGS = ("colorspace", "color_range", "color_primaries", "color_trc")
BT709 = 1
H264 = "libx264", {"crf": "17", "preset": "veryfast"}
VP9 = "libvpx-vp9", {"crf": "20", "b": "0", "deadline": "realtime", "cpu-used": "7", "row-mt": "1"}
MISSING_SECONDS = 0.5  # a file that ends this much earlier than it says was cut short

FrameFilter = Callable[[np.ndarray], np.ndarray]


def rewrite_video(source: Path, target: Path, change: FrameFilter, report: Callable[[float], None]) -> None:
    """`change` maps each upright RGB frame [H,W,3] to the like; `report` is told the share that is done."""
    kind, codec = _format_of(target)
    try:
        # Absolute, or FFmpeg reads a name with a colon as a protocol.
        with (
            av.open(str(source.absolute()), container_options=DEMUXERS) as reader,
            atomic(target) as draft,
            av.open(str(draft.absolute()), "w", kind) as writer,
        ):
            _rewrite(reader, writer, codec, change, report)
    except ZooError as error:
        raise ZooError(f"{source}: {error}") from None
    except av.FFmpegError as error:
        problem = "it is damaged, cut short, or no video" if isinstance(error, ValueError | EOFError) else "it failed"
        raise ZooError(f"{source}: {problem} ({error.strerror})") from None


def write_video(frames: Iterable[np.ndarray], target: Path, rate: int = 30) -> None:
    """A new video of 8-bit RGB frames. An odd last row or column is dropped, since players want even sizes."""
    kind, codec = _format_of(target)
    with atomic(target) as draft, av.open(str(draft.absolute()), "w", kind) as writer:
        stream: Any = writer.add_stream(codec[0], rate, codec[1])
        context = stream.codec_context
        context.pix_fmt, context.colorspace, context.color_range = "yuv420p", BT709, ColorRange.MPEG
        for number, pixels in enumerate(frames):
            height, width = (max(side - side % 2, 2) for side in pixels.shape[:2])
            if not number:
                context.height, context.width = height, width
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels[:height, :width]), "rgb24")
            writer.mux(stream.encode(frame.reformat(context.width, context.height, "yuv420p", dst_colorspace=BT709)))
        writer.mux(stream.encode())


def _format_of(target: Path) -> tuple[str, tuple[str, Any]]:
    kind = VIDEO_FORMATS.get(target.suffix.lower())
    if kind is None:
        raise ZooError(f"{target}: end a video's name in .mp4, .mov, .mkv or .webm")
    return kind, VP9 if kind == "webm" else H264


def _rewrite(
    reader: Any, writer: Any, codec: tuple[str, Any], change: FrameFilter, report: Callable[[float], None]
) -> None:
    videos = [each for each in reader.streams.video if not each.disposition & av.stream.Disposition.attached_pic]
    if len(videos) != 1:
        raise ZooError(f"it has {len(videos)} video tracks, and the zoo takes one")
    video = videos[0]
    check_size(video.codec_context.width, video.codec_context.height)
    video.codec_context.thread_type = "SLICE"  # with frame threads, a damaged frame raises nothing
    encoder = _Encoder(writer, video, codec, change)
    copies = {each.index: _copy(writer, each) for each in (*reader.streams.audio, *reader.streams.subtitles)}
    writer.metadata.update(reader.metadata)
    writer.set_chapters(reader.chapters())
    start, length = ((each or 0) / av.time_base for each in (reader.start_time, reader.duration))
    reached, waiting = start, []
    for packet in reader.demux():
        if packet.is_corrupt:
            raise ZooError("it is damaged or cut short")
        if packet.pts is not None:
            reached = max(reached, float((packet.pts + (packet.duration or 0)) * packet.time_base))
        if packet.stream is video:
            for frame in packet.decode():
                encoder.write(frame)
                report(min((reached - start) / length, 1) if length else 0)
        elif packet.stream.index in copies and packet.size:
            packet.stream = copies[packet.stream.index]
            waiting.append(packet)
        if encoder.started:  # the header is written with the first packet, and needs the first frame's rotation
            writer.mux(waiting)
            waiting.clear()
    if not encoder.started or reached < length + min(start, 0) - MISSING_SECONDS:
        raise ZooError(f"it is cut short: it should last {length:.1f} s, and ends at {reached:.1f} s")
    encoder.flush()


def _copy(writer: Any, stream: Any) -> Any:
    try:
        copy = writer.add_stream_from_template(stream)
    except ValueError:
        raise ZooError(f"its {stream.type} cannot go into a {writer.format.name} file; keep its format") from None
    copy.metadata.update(stream.metadata)
    copy.disposition = stream.disposition
    return copy


class _Encoder:
    def __init__(self, writer: Any, source: Any, codec: tuple[str, Any], change: FrameFilter) -> None:
        self.writer, self.source, self.change = writer, source, change
        self.stream = writer.add_stream(codec[0], source.guessed_rate or 30, codec[1])
        self.to_rgb, self.from_rgb = VideoReformatter(), VideoReformatter()
        self.durations: dict[int, int] = {}
        self.started = False

    def write(self, frame: Any) -> None:
        if not self.started:
            self._start(frame)
        stream, context = self.stream, self.stream.codec_context
        rgb = self.to_rgb.reformat(frame, context.width, context.height, self.rgb, interpolation=EXACT, threads=1)
        upright = np.rot90(rgb.to_ndarray(), self.turns)
        pixels = np.ascontiguousarray(np.rot90(self.change(upright), -self.turns))
        changed = self.from_rgb.reformat(
            av.VideoFrame.from_ndarray(pixels, self.rgb),
            format=context.pix_fmt,
            dst_colorspace=context.colorspace,
            dst_color_range=context.color_range,
            interpolation=EXACT,
            threads=1,
        )
        changed.pts, changed.time_base = frame.pts, self.source.time_base
        self.durations[frame.pts] = frame.duration
        self._mux(stream.encode(changed))

    def flush(self) -> None:
        self._mux(self.stream.encode())

    def _mux(self, packets: list[Any]) -> None:
        for packet in packets:
            packet.duration = self.durations.pop(packet.pts, 0)  # encoders drop it, and the last frame needs it
            self.writer.mux(packet)

    def _start(self, frame: Any) -> None:
        stream, context, source = self.stream, self.stream.codec_context, self.source
        if any(each.is_alpha for each in frame.format.components) or source.metadata.get("alpha_mode") == "1":
            raise ZooError("it has transparency, which would be lost; save its frames as PNG files")
        deep = frame.format.components[0].bits > 8
        chroma = "444" if frame.width % 2 or frame.height % 2 or "420" not in frame.format.name else "420"
        context.width, context.height = frame.width, frame.height
        context.pix_fmt = f"yuv{chroma}p{'10le' if deep else ''}"
        stream.time_base = context.time_base = source.time_base
        context.thread_type = "AUTO"
        if source.sample_aspect_ratio:
            context.sample_aspect_ratio = source.sample_aspect_ratio
        if frame.format.is_rgb:
            context.colorspace, context.color_range = BT709, ColorRange.MPEG
        else:
            for tag in COLOUR_TAGS:
                setattr(context, tag, getattr(frame, tag))
        stream.metadata.update({key: each for key, each in source.metadata.items() if key.lower() != "duration"})
        if matrix := frame.side_data.get("DISPLAYMATRIX"):
            stream.set_display_matrix(np.frombuffer(matrix, np.int32).tolist())
        self.rgb, self.turns = "rgb48le" if deep else "rgb24", round(frame.rotation / 90)
        self.started = True
