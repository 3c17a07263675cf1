"""Reading a clip as a stream of progressive frames, in constant memory."""

import errno
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any

import numpy as np

from zoo.errors import ZooError
from zoo.media.picture import check_size
from zoo.media.video_formats import OTHER_VIDEO_SUFFIXES, VIDEO_FORMATS
from zoo.media.video_frames import ClipFrame, FrameConverter, av
from zoo.ops.pixels import peak

# Only these demuxers: others, such as playlists, would open whatever files or hosts they name.
DEMUXERS = ",".join(sorted({kind.demuxer for kind in VIDEO_FORMATS.values()}))
# A recording of these may start and stop anywhere, so a player passes over what it cannot decode.
BROADCAST = ("mpegts", "mpeg")
MISSING_SECONDS = 0.5  # a file that ends this much earlier than it says was cut short
BLANK = 2 / 255  # a frame whose pixels differ by less shows nothing
WALK_FRAMES = 300  # the most that are decoded for samples


def require_av() -> None:
    if av is None:
        raise ZooError('video needs PyAV, which has no wheel for this system; with FFmpeg, run: pip install "av>=19"')


@contextmanager
def open_clip(source: Path) -> Iterator["Clip"]:
    """Whatever goes wrong with the clip inside the block becomes one line that names it."""
    require_av()
    if source.suffix.lower() in OTHER_VIDEO_SUFFIXES:
        raise ZooError(f"{source}: {source.suffix} video is not read; export it as MP4 or MOV")
    try:
        with open_container(source) as container:
            yield Clip(source, container)
    except ZooError as error:
        raise ZooError(f"{source}: {error}") from None
    except av.FFmpegError as error:
        if isinstance(error, OSError) and error.errno != errno.EPERM:  # which is FFmpeg's plain -1
            # Such as a full disk, which stops a whole folder.
            raise
        problem = "it is damaged, cut short, or no video" if isinstance(error, ValueError | EOFError) else "it failed"
        raise ZooError(f"{source}: {problem} ({error.strerror})") from None


def open_container(source: Path, **options: str) -> Any:
    return av.open(source, container_options={"format_whitelist": DEMUXERS, **options})


def codec_of(stream: Any) -> str:
    """The codec's own name, where the stream's is its decoder's."""
    return stream.codec_context.codec.canonical_name if stream.codec_context else stream.name or ""


def is_cover(stream: Any) -> bool:
    return bool(stream.disposition & av.stream.Disposition.attached_pic)


class Clip:
    """An open clip. `video` is its main picture track, and `first` is that track's first frame."""

    def __init__(self, source: Path, container: Any) -> None:
        self.source, self.container = source, container
        self.demuxer = container.format.name.partition(",")[0]
        self.start, self.length = ((time or 0) / av.time_base for time in (container.start_time, container.duration))
        self.reached, self.damaged = self.start, False
        videos = [stream for stream in container.streams.video if not is_cover(stream)]
        if not videos:
            raise ZooError("it has no picture")
        self.video = max(videos, key=_rank)
        context = self.video.codec_context
        if context is None:
            raise ZooError(f"its picture is {self.video.name}, which FFmpeg cannot decode; export it as H.264")
        check_size(context.width, context.height)
        if context.coded_side_data.get("dovi_conf", b"")[2:3] == b"\5":
            raise ZooError("it is Dolby Vision profile 5, whose colours only Dolby's players know; export it as HDR10")
        context.thread_type = "SLICE"  # with frame threads, a damaged frame raises nothing
        with open_container(source, **{"export_xmp": "1"} if self.demuxer == "mov" else {}) as probe:
            self.metadata = dict(probe.metadata)
            self.first: Any = next(self._decode(probe.demux(probe.streams[self.video.index])), None)
        if self.first is None:
            raise ZooError("it is damaged or cut short: it has no whole frame")
        self.converter = FrameConverter(self.first)
        self.fields = 2 if self.first.interlaced_frame else 1
        self.time_base = Fraction(self.video.time_base * 1) / self.fields
        # FFmpeg's guess for an interlaced track may be its rate of frames or of fields.
        rate = (self.first.interlaced_frame and self.video.average_rate) or self.video.guessed_rate or 30
        self.rate = Fraction(rate * self.fields)

    @property
    def progress(self) -> float:
        return min((self.reached - self.start) / self.length, 1) if self.length else 0

    def packets(self) -> Iterator[Any]:
        """The packets of every track, from start to end."""
        for packet in self.container.demux():
            if packet.is_corrupt:
                if self.demuxer not in BROADCAST:
                    raise ZooError("it is damaged or cut short")
                self.damaged = True
            if (time := packet.dts if packet.pts is None else packet.pts) is not None:
                self.reached = max(self.reached, float((time + (packet.duration or 0)) * packet.time_base))
            yield packet
        stated = self.container.duration_estimation_method == "stream"
        if stated and self.reached < self.length + min(self.start, 0) - MISSING_SECONDS:
            raise ZooError(f"it is cut short: it should last {self.length:.1f} s, and ends at {self.reached:.1f} s")

    def frames(self, carry: Callable[[Any], None] = lambda packet: None) -> Iterator[ClipFrame]:
        """Frames with rising times in `time_base`. `carry` is given the packets of the other tracks on the way."""

        def pictures() -> Iterator[Any]:
            for packet in self.packets():
                if packet.stream is self.video:
                    yield packet
                else:
                    carry(packet)

        return self._progressive(self._decode(pictures()))

    def key_frame(self, seconds: float) -> ClipFrame | None:
        """A key frame near a time, if the file has an index that finds one."""
        with suppress(av.FFmpegError):
            self.container.seek(int(seconds / float(self.video.time_base)), stream=self.video)
            return next(self._progressive(self._decode(self.container.demux(self.video))), None)
        return None

    def shown_size(self, side: int | None) -> tuple[int, int]:
        """The stored width and height at which pixels are square, and neither is over `side`."""
        size = np.array([self.first.width * float(self.video.sample_aspect_ratio or 1), self.first.height])
        width, height = (size * min(1, side / size.max() if side else 1)).round().clip(1)
        return int(width), int(height)

    def _decode(self, packets: Iterable[Any]) -> Iterator[Any]:
        for packet in packets:
            try:
                for frame in packet.decode():
                    check_size(frame.width, frame.height)
                    frame.pts = frame.best_effort_timestamp  # AVI stores none
                    yield frame
            except av.InvalidDataError:
                if self.demuxer not in BROADCAST:
                    raise
                self.damaged = True

    def _progressive(self, frames: Iterator[Any]) -> Iterator[ClipFrame]:
        step, last = max(round(1 / (self.rate * self.time_base)), 1), None
        runs = groupby(frames, lambda frame: (frame.interlaced_frame, frame.width, frame.height, frame.format.name))
        for (interlaced, *_), run in runs:
            for frame in _deinterlaced(run, self.fields) if interlaced else run:
                scale = frame.time_base * 1 / self.time_base
                pts = None if frame.pts is None else round(frame.pts * scale)
                if pts is None or (last is not None and pts <= last):
                    pts = 0 if last is None else last + (step if pts is None else 1)
                duration = round(frame.duration * scale)
                frame.time_base, frame.pts, frame.duration, last = self.time_base, pts, duration, pts
                yield ClipFrame(frame, self.converter)


def _rank(video: Any) -> tuple[bool, int]:
    context = video.codec_context
    return bool(video.disposition & av.stream.Disposition.default), context.width * context.height if context else 0


def _deinterlaced(frames: Iterator[Any], fields: int) -> Iterator[Any]:
    first, graph = next(frames), av.filter.Graph()
    bwdif = graph.add("bwdif", mode="send_field" if fields == 2 else "send_frame")
    graph.link_nodes(graph.add_buffer(template=first), bwdif, graph.add("buffersink")).configure()
    for frame in chain([first], frames, [None]):
        graph.push(frame)
        with suppress(BlockingIOError, EOFError):
            while True:
                yield graph.pull()


def read_frames(
    source: Path, side: int | None = None, only: Container[int] | None = None
) -> Iterator[tuple[float, np.ndarray]]:
    """Each frame's time in seconds, and its upright, square RGB pixels [H,W,3] in the models' encoding.

    They are uint8, or uint16 for a deep or converted clip. `side` limits their size, and `only` picks frames by number.
    """
    with open_clip(source) as clip:
        size = clip.shown_size(side)
        for number, frame in enumerate(clip.frames()):
            if only is None or number in only:
                yield frame.time - clip.start, frame.scaled(size)


def count_frames(source: Path) -> int:
    """About how many frames `read_frames` gives, without decoding them."""
    with open_clip(source) as clip:
        packets = clip.container.demux(clip.video)
        count = sum(packet.size > 0 and not packet.is_discard for packet in packets)
        paired = clip.fields == 2 and count < 0.75 * clip.length * clip.rate  # a packet holds one field, or both
        return count * (1 + paired)


def sample_frames(source: Path, count: int = 5, side: int | None = None) -> list[np.ndarray]:
    """From one to `count` frames spread over the clip, as `read_frames` gives them, and blank only if all are."""
    with open_clip(source) as clip:
        size, shares = clip.shown_size(side), (np.arange(count) + 0.5) / count
        keys = {frame.time: frame for share in shares if (frame := clip.key_frame(clip.start + share * clip.length))}
        sampled = [frame.scaled(size) for frame in keys.values()]
    if 2 * len(sampled) <= count:  # a short clip may have one key frame
        with open_clip(source) as clip:
            walked = min(max(round(clip.length * clip.rate), 1), WALK_FRAMES)
            chosen, frames = (shares * walked).astype(int), islice(clip.frames(), walked)
            sampled = [frame.scaled(size) for number, frame in enumerate(frames) if number in chosen] or sampled
    return [pixels for pixels in sampled if np.ptp(pixels[..., 1]) > BLANK * peak(pixels.dtype)] or sampled[:1]
