"""Restoring many files: while the model works on one, its neighbours are decoded and encoded."""

import errno
import shutil
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import cast

from zoo.errors import ZooError
from zoo.files import remove_drafts
from zoo.media.picture import FORMATS, Picture
from zoo.media.reading import read_picture
from zoo.media.video_formats import VIDEO_FORMATS
from zoo.media.writing import copy_picture, dropped, encode_picture
from zoo.restoring.diagnosis import CONDITIONS, Condition
from zoo.restoring.outputs import AlreadyThere, Outputs
from zoo.restoring.planning import Transfer, is_clip
from zoo.restoring.provenance import SHEET, Origin, hash_file
from zoo.restoring.restorer import Restorer, Verdict

WORKERS = 3  # one each to decode, to run the model and to encode; so at most three photos are in memory
QUEUED = 16
GLANCE = 256  # the shorter side of a picture that is decoded only to be judged
WORTH_A_GLANCE = 400_000  # bytes; a smaller file is decoded whole at once

Report = Callable[[float], None]


@dataclass
class Outcome:
    """action: a `Verdict`'s, or converted, stripped (of its location), kept (fine, in place), skipped or failed.
    original: where the source now is, if a file was written; `--in-place` moves it.
    """

    source: Path
    target: Path
    action: str = "failed"
    condition: Condition | None = None
    model: str | None = None
    seconds: float = 0.0
    notes: tuple[str, ...] = ()
    error: str | None = None
    original: Path | None = None

    @property
    def written(self) -> bool:
        return self.action not in ("kept", "skipped", "failed")


class DiskFull(ZooError):
    """The one failure of a file that stops the run."""


def restore_files(
    transfers: Sequence[Transfer],
    restorer: Restorer,
    overwrite: bool = False,
    report: Callable[[float, str], None] = lambda done, name: None,
    read: Callable[[Path, int | None], Picture] = read_picture,
    show: Callable[[Path, Picture], None] = lambda source, restored: None,
) -> Generator[Outcome, None, None]:
    """Yield an outcome for each transfer, in order. A file that fails does not stop the rest.

    `report` is told, from other threads, how many files are done and which is at hand. To cancel, raise from it or
    close the generator. A caller that displays photos can supply `read` from a cache, and `show` is given each result.
    """
    batch = _Batch(restorer, overwrite, report, read, show)
    remove_drafts(transfer.target for transfer in transfers)
    with ThreadPoolExecutor(WORKERS) as pool:
        started = (pool.submit(batch.attempt, transfer) for transfer in transfers)
        try:
            queue = deque(islice(started, QUEUED))
            while queue:
                yield queue.popleft().result()
                queue.extend(islice(started, 1))
        finally:
            batch.stopped = True


class _Batch:
    def __init__(
        self,
        restorer: Restorer,
        overwrite: bool,
        report: Callable[[float, str], None],
        read: Callable[[Path, int | None], Picture],
        show: Callable[[Path, Picture], None],
    ) -> None:
        self.read, self.show = read, show
        self.restorer, self.settings, self.report = restorer, restorer.settings, report
        self.outputs = Outputs(self._current, overwrite)
        self.finished: list[Outcome] = []
        self.stopped = False

    def attempt(self, transfer: Transfer) -> Outcome:
        def report(share: float) -> None:
            if self.stopped:
                raise CancelledError
            self.report(len(self.finished) + share, transfer.source.name)

        outcome, started = Outcome(transfer.source, transfer.target), time.perf_counter()
        report(0)
        try:
            self._restore(transfer, outcome, report)
        except AlreadyThere as found:
            outcome.action, (outcome.condition, outcome.model) = "skipped", self._verdict(found.origin)
        except (ZooError, OSError, MemoryError) as error:
            if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
                raise DiskFull(f"the disk is full at {transfer.target}; make room and run again") from None
            reason = getattr(error, "strerror", None) or str(error)
            reason = "there is not enough memory; try a smaller --tile" if isinstance(error, MemoryError) else reason
            outcome.action = "failed"
            outcome.error = reason if isinstance(error, ZooError) else f"{outcome.source} to {outcome.target}: {reason}"
        outcome.seconds = time.perf_counter() - started
        self.finished.append(outcome)
        return outcome

    def _verdict(self, origin: Origin) -> Verdict:
        return self.restorer.verdict(cast(Condition, origin.kind) if origin.kind in CONDITIONS else None)

    def _current(self, origin: Origin) -> bool:
        return origin == SHEET or origin.settings == self.restorer.fingerprint(self._verdict(origin))

    def _restore(self, transfer: Transfer, outcome: Outcome, report: Report) -> None:
        transfer, source_hash = self.outputs.claim(transfer)
        source, target = transfer[:2]
        verdict, write = (self._judge_clip if is_clip(source) else self._judge_photo)(source, target, report)
        outcome.condition, outcome.model = verdict
        action = verdict.action if verdict.model or _same_format(source, target) else "converted"
        untouched = action == "copied" and not self.settings.strip_location
        if untouched and source == target:
            outcome.action = "kept"
            return
        with self.outputs.draft(transfer) as draft:
            if untouched:
                shutil.copyfile(source, draft)
            else:
                outcome.notes = tuple(write(draft))
                action = "stripped" if action == "copied" and hash_file(draft) != source_hash else action
            if action == "copied" and source == target:
                outcome.action = "kept"
                return
            report(1)
            origin = Origin(source_hash, self.restorer.fingerprint(verdict), verdict.condition or "other")
            outcome.original, outcome.action = self.outputs.publish(draft, transfer, origin), action

    def _judge_photo(self, source: Path, target: Path, report: Report) -> tuple[Verdict, Callable[[Path], list[str]]]:
        """The verdict, and what then writes a draft and returns notes."""
        restorer, settings = self.restorer, self.settings
        # Whoever names the fault has mostly photos with it, which a glance would only decode twice.
        large = source.stat().st_size > WORTH_A_GLANCE
        glancing = large and settings.task == "auto"
        likely = next(iter(restorer.models.values())) if large else None
        seen = self.read(source, GLANCE) if glancing else self._read_whole(source, likely)
        verdict = restorer.judge([seen])

        def write(draft: Path) -> list[str]:
            if not verdict.model and _same_format(source, target):
                with _named(source):
                    draft.write_bytes(copy_picture(source.read_bytes(), settings.strip_location))
                return []
            picture = seen
            if glancing and seen.format in ("JPEG", "RAW"):  # the others come whole
                picture = self._read_whole(source, verdict.model)
            with _named(source):
                picture = restorer.restore(picture, verdict, report)
            self.show(source, picture)
            kind = FORMATS.get(target.suffix.lower(), "") or str(picture.format)
            with _named(target):
                draft.write_bytes(encode_picture(picture, kind, settings.quality, settings.strip_location))
            return [f"dropped its {part}" for part in dropped(picture, kind)]

        return verdict, write

    def _read_whole(self, source: Path, model: str | None) -> Picture:
        """Meanwhile the model opens, unless it is open."""
        with ThreadPoolExecutor(1) as helper:
            if model:
                helper.submit(self.restorer.engine, model)
            return self.read(source, None)

    def _judge_clip(self, source: Path, target: Path, report: Report) -> tuple[Verdict, Callable[[Path], list[str]]]:
        from zoo.media.video_reading import sample_frames

        restorer = self.restorer
        verdict = restorer.judge([Picture(frame) for frame in sample_frames(source, side=2 * GLANCE)])

        def write(draft: Path) -> list[str]:
            from zoo.restoring.video import restore_video

            engine, turn = restorer.shared_engine(verdict.model) if verdict.model else (None, nullcontext())
            with turn:
                options, strip = restorer.options(verdict), self.settings.strip_location
                return restore_video(engine, source, target, options, report, strip_location=strip, draft=draft)

        return verdict, write


def _same_format(source: Path, target: Path) -> bool:
    old, new = ((FORMATS | VIDEO_FORMATS).get(path.suffix.lower(), path.suffix) for path in (source, target))
    return old == new


@contextmanager
def _named(path: Path) -> Iterator[None]:
    try:
        yield
    except ZooError as error:
        raise ZooError(f"{path}: {error}") from None
