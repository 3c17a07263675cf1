"""Carrying a clip's sound, subtitles, fonts and cover art into another file."""

import io
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any

from zoo.media.video_formats import VideoFormat
from zoo.media.video_frames import av
from zoo.media.video_reading import BROADCAST, Clip, codec_of, is_cover, open_container
from zoo.media.video_tags import track_tags

BITS_PER_CHANNEL = 96_000  # a second, at which the lossy codecs are near transparent
USUAL_RATE = 48_000
SURROUND = ("aac", "opus", "ac3")  # the other codecs that sound is converted to hold two channels
# Drones write their position into subtitles, and a cover may be a photo with EXIF data.
PLACE = re.compile(rb"GPS ?[(:]|latitude ?:|Exif\0\0|eXIf", re.IGNORECASE)
# A muxer takes these, and writes a track that nothing can read. The nameless are such as an iPhone's timed metadata.
UNCOPIED = ("", "pcm_bluray")
TRIAL_PACKETS = 3
PLAIN_NAMES = {"apple_apac": "spatial audio", "data": "timed metadata", "audio": "sound", "video": "second picture"}

Carrier = Callable[[Any], list[Any]]  # a packet of the source, to packets for the target


class Tracks:
    """Copies each track that the target holds, converts those that it holds in another codec, and names the rest."""

    def __init__(self, clip: Clip, kind: VideoFormat, writer: Any, strip_location: bool) -> None:
        self.clip, self.kind, self.writer = clip, kind, writer
        self.carriers: dict[int, Carrier] = {}
        self.notes: list[str] = []
        self.strip_location = strip_location
        located = self._located() if strip_location else set()
        for stream in clip.container.streams:
            if stream is clip.video or self._is_rebuilt(stream):
                continue
            if stream.index in located:
                self.notes.append(f"its {_described(stream)} was dropped, since it may tell the place")
            elif not self._add(stream):
                self.notes.append(f"its {_described(stream)} was dropped")

    def carry(self, packet: Any) -> None:
        if carrier := self.carriers.get(packet.stream.index):
            self.writer.mux(carrier(packet))

    def _located(self) -> set[int]:
        with open_container(self.clip.source) as reader:
            texts = [*reader.streams.subtitles, *filter(is_cover, reader.streams.video)]
            packets = reader.demux(texts) if texts else ()
            found = {packet.stream.index for packet in packets if PLACE.search(bytes(packet))}
            return found | {stream.index for stream in reader.streams.data}

    def _is_rebuilt(self, stream: Any) -> bool:
        """The muxers make chapter and timecode tracks anew, and a DVD's navigation packets."""
        chapters = codec_of(stream) == "bin_data" and bool(self.clip.container.chapters())
        return stream.type == "data" and (
            chapters or "timecode" in stream.metadata or codec_of(stream) == "dvd_nav_packet"
        )

    def _add(self, stream: Any) -> bool:
        kind, writer = self.kind, self.writer
        if stream.type == "attachment" or is_cover(stream):
            if kind.muxer == "matroska":
                name = stream.metadata.get("filename", f"cover.{codec_of(stream).replace('mjpeg', 'jpg')}")
                mimetype = stream.metadata.get("mimetype", f"image/{codec_of(stream).replace('mjpeg', 'jpeg')}")
                writer.add_attachment(name, mimetype, self._cover(stream) if is_cover(stream) else stream.data)
                return True
            return kind.muxer == "mp4" and is_cover(stream) and self._try(_copier, stream)
        expected = {"audio": kind.audio, "subtitle": kind.subtitles}.get(stream.type, ())
        native = self.clip.demuxer == kind.demuxer and kind.muxer != "webm" and codec_of(stream) not in UNCOPIED
        if (native or codec_of(stream) in expected) and self._try(_copier, stream):
            if stream.type == "video":
                self.notes.append("its second picture track was copied as it is")
            return True
        if not expected or stream.codec_context is None or stream.codec_context.codec.bitmap_sub:
            return False
        if converted := self._try(partial(CONVERTERS[stream.type], codec=expected[0]), stream):
            self.notes.append(f"its {_described(stream)} was converted to {expected[0]}")
        return converted

    def _cover(self, stream: Any) -> bytes:
        with open_container(self.clip.source) as reader:
            return bytes(next(reader.demux(reader.streams[stream.index])))

    def _try(self, add: Callable[[Any, Any], tuple[Any, Carrier]], stream: Any) -> bool:
        """Only a muxer knows what it takes, and it says so as it writes: so write the track's start in memory first."""
        try:
            with open_container(self.clip.source) as reader, av.open(io.BytesIO(), "w", self.kind.muxer) as trial:
                _, carrier = add(trial, twin := reader.streams[stream.index])
                trial.start_encoding()
                for packet in islice(reader.demux(twin), TRIAL_PACKETS if stream.type == "audio" else 0):
                    trial.mux(carrier(packet))
        except (ValueError, av.FFmpegError):
            return False
        copy, self.carriers[stream.index] = add(self.writer, stream)
        copy.metadata.update(track_tags(stream, self.strip_location))
        copy.disposition = stream.disposition
        return True


def copy_packet(copy: Any, packet: Any) -> list[Any]:
    packet.stream = copy
    return [packet] if packet.size else []


def _copier(writer: Any, stream: Any) -> tuple[Any, Carrier]:
    copy = writer.add_stream_from_template(stream, opaque=True)
    copy.disposition = stream.disposition
    return copy, partial(copy_packet, copy)


def _sound_converter(writer: Any, stream: Any, codec: str) -> tuple[Any, Carrier]:
    source = stream.codec_context
    channels = source.channels if codec in SURROUND and source.channels in (6, 8) else min(source.channels, 2)
    rate = source.sample_rate if source.sample_rate in (av.Codec(codec, "w").audio_rates or ()) else USUAL_RATE
    copy = writer.add_stream(codec, rate, layout={1: "mono", 2: "stereo", 6: "5.1", 8: "7.1"}.get(channels, "stereo"))
    copy.codec_context.bit_rate = min(BITS_PER_CHANNEL, 4 * rate) * channels

    def convert(packet: Any) -> list[Any]:
        frames = []
        with suppress(*[av.InvalidDataError] * (stream.container.format.name in BROADCAST)):
            frames = packet.decode()
        return [coded for frame in frames + [None] * (not packet.size) for coded in copy.encode(frame)]

    return copy, convert


def _subtitle_converter(writer: Any, stream: Any, codec: str) -> tuple[Any, Carrier]:
    stream.codec_context.open(strict=False)
    copy = writer.add_stream(codec)
    copy.codec_context.subtitle_header = stream.codec_context.subtitle_header
    copy.codec_context.time_base = stream.time_base

    def convert(packet: Any) -> list[Any]:
        subtitle = stream.codec_context.decode2(packet) if packet.size else None
        if not subtitle:
            return []
        coded = copy.codec_context.encode_subtitle(subtitle)
        coded.time_base, coded.pts, coded.dts, coded.duration = (
            packet.time_base,
            packet.pts,
            packet.pts,
            packet.duration,
        )
        return copy_packet(copy, coded)

    return copy, convert


CONVERTERS = {"audio": _sound_converter, "subtitle": _subtitle_converter}


def _described(stream: Any) -> str:
    if stream.type == "attachment":
        return f"attachment {stream.metadata.get('filename', '')}".strip()
    if is_cover(stream):
        return "cover art"
    if codec_of(stream) in PLAIN_NAMES:
        return f"{PLAIN_NAMES[codec_of(stream)]} track"
    codec = f" ({codec_of(stream)})" if stream.type != "data" and codec_of(stream) else ""
    return f"{PLAIN_NAMES.get(stream.type, stream.type)} track{codec}"
