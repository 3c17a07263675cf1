"""Restoring many files: each is decoded and encoded while the model works on its neighbour."""

import errno
import logging
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np

from zoo.engines.engine import Engine
from zoo.errors import ZooError
from zoo.files import remove_drafts
from zoo.media.picture import VIDEO_FORMATS, VIDEO_SUFFIXES, Picture
from zoo.media.reading import read_picture
from zoo.media.writing import QUALITY, format_of, write_picture
from zoo.progress import progress_bar
from zoo.restoring.pixels import Options, restore_picture, restore_pixels
from zoo.restoring.planning import Job
from zoo.restoring.steadying import Steadier

log = logging.getLogger("zoo")


@dataclass
class Summary:
    written: list[Job] = field(default_factory=list)
    existing: list[Job] = field(default_factory=list)
    failed: list[Job] = field(default_factory=list)

    @contextmanager
    def attempt(self, job: Job) -> Iterator[None]:
        """Name a file that fails, and go on. A full disk stops the run."""
        try:
            yield
        except (ZooError, OSError, MemoryError) as error:
            if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
                raise ZooError(f"the disk is full at {job.target}; make room and run again") from None
            reason = getattr(error, "strerror", None) or "there is not enough memory; try a smaller --tile"
            log.error("%s", error if isinstance(error, ZooError) else f"{job.source} to {job.target}: {reason}")
            self.failed.append(job)


def run_jobs(
    jobs: Sequence[Job],
    open_engine: Callable[[], Engine],
    options: Options,
    overwrite: bool = False,
    quality: int = QUALITY,
) -> Summary:
    """Do what is missing. Under torchrun, each rank takes its share of the files."""
    rank, ranks = (int(os.environ.get(name, default)) for name, default in (("RANK", 0), ("WORLD_SIZE", 1)))
    summary, pictures, videos = Summary(), list[Job](), list[Job]()
    for job in jobs[rank::ranks]:
        waiting = videos if job.source.suffix.lower() in VIDEO_SUFFIXES else pictures
        (summary.existing if os.path.lexists(job.target) and not overwrite else waiting).append(job)
    if not (pictures or videos):
        return summary
    remove_drafts(job.target for job in pictures + videos)
    with ThreadPoolExecutor(2) as pool, progress_bar("restoring", len(pictures + videos), rank == 0) as show:
        reads = (pool.submit(_read, job) for job in pictures)
        upcoming, engine = next(reads, None), open_engine()
        writes: list[tuple[Job, Future[None]]] = []

        def finish_writes() -> None:
            while writes:
                job, write = writes.pop()
                with summary.attempt(job):
                    write.result()
                    summary.written.append(job)

        for number, job in enumerate(pictures):
            show(number, job.source.name)
            read, upcoming, picture = upcoming, next(reads, None), None
            with summary.attempt(job):
                picture = restore_picture(engine, read.result(), options)  # type: ignore[union-attr]
            finish_writes()
            if picture:
                writes.append((job, pool.submit(write_picture, picture, job.target, quality)))
        finish_writes()
        for number, job in enumerate(videos, len(pictures)):
            with summary.attempt(job):
                _restore_video(engine, job, options, lambda share: show(number + share, job.source.name))  # noqa: B023
                summary.written.append(job)
    return summary


def _read(job: Job) -> Picture:
    picture = read_picture(job.source)
    format_of(job.target)  # refuse before the work, not after it
    return picture


def _restore_video(engine: Engine, job: Job, options: Options, report: Callable[[float], None]) -> None:
    from zoo.media.video import rewrite_video

    if job.source.suffix.lower() not in VIDEO_FORMATS:
        raise ZooError(f"{job.source}: only MP4, MOV, MKV and WebM video is read; convert it first")
    steady = Steadier()

    def change(frame: np.ndarray) -> np.ndarray:
        return steady(frame, restore_pixels(engine, frame, options, np.float32)) if options.strength else frame

    rewrite_video(job.source, job.target, change, report)
