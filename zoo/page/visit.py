"""What one browser tab has dropped in, and its latest run. Nothing here knows Gradio."""

import os
import shutil
import zipfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from pathlib import Path
from tempfile import mkdtemp
from threading import Lock

import numpy as np

from zoo.explaining import explain_pixels, shrunk_content
from zoo.media.picture import Picture
from zoo.media.reading import read_picture
from zoo.media.video_reading import count_frames, read_frames
from zoo.page.previews import PREVIEW, write_preview
from zoo.restoring.batch import WORKERS, Outcome, restore_files
from zoo.restoring.planning import is_clip, plan
from zoo.restoring.restorer import Restorer, Settings

SHOWN_FRAME = 50  # of a long clip: past most fades in, and quick to reach


@dataclass
class Restoration:
    """One file's outcome, with its previews if it has a result."""

    outcome: Outcome
    before: Path | None = None
    after: Path | None = None


@dataclass
class Run:
    """The dropped files under one set of settings. `progress` is from 0 to 1."""

    folder: Path
    done: list[Restoration] = field(default_factory=list)
    passed_over: list[Path] = field(default_factory=list)
    download: Path | None = None
    progress: float = 0
    stopped: bool = False
    future: Future[None] = field(default_factory=Future)


class Drop:
    """Files that were dropped in together, and what need not be made of them again."""

    def __init__(self, folder: Path, uploads: Sequence[tuple[str, Path]]) -> None:
        self.folder, self.inputs = folder, folder / "in"
        self.inputs.mkdir()
        for name, upload in uploads:
            path = self.inputs.joinpath(*(part for part in Path(name).parts if part not in ("..", Path(name).anchor)))
            path.parent.mkdir(parents=True, exist_ok=True)
            while path.exists():
                path = path.with_stem(f"{path.stem}_2")
            os.link(upload, path)
        for _, upload in uploads:  # which like files share
            upload.unlink(missing_ok=True)
        self.previews: dict[Path, Path] = {}
        self._decoded = lru_cache(WORKERS)(self._decode)
        self.maps = lru_cache(16)(self._maps)

    def read(self, source: Path, least: int | None = None) -> Picture:
        """Whole, however little is asked for, since the preview needs it so."""
        return self._decoded(source)

    def _decode(self, source: Path) -> Picture:
        picture = read_picture(source)
        self.remember(source, picture)
        return picture

    def remember(self, source: Path, picture: Picture) -> None:
        if source not in self.previews:
            folder = Path(mkdtemp(dir=self.folder))
            np.save(folder / "sample.npy", shrunk_content(picture))
            self.previews[source] = write_preview(picture, folder)

    def _maps(self, source: Path, model: str) -> dict[str, np.ndarray]:
        return explain_pixels(model, np.load(self.previews[source].with_name("sample.npy")))


class Visit:
    def __init__(self, scratch: Path, pool: ThreadPoolExecutor) -> None:
        self.scratch, self.pool, self.lock = scratch, pool, Lock()
        self.drop: Drop | None = None
        self.run: Run | None = None
        self.turn, self.chosen = 0, 0

    def receive(self, uploads: Sequence[tuple[str, Path]]) -> None:
        """Take files, each with its path in what was dropped, in place of the earlier ones."""
        with self.lock:
            if self.drop:
                self._discard(self.drop.folder)
            self.drop, self.run, self.chosen = Drop(Path(mkdtemp(dir=self.scratch)), uploads), None, 0

    def start(self, settings: Callable[[], Settings], turn: int) -> Run | None:
        """None if nothing was dropped, or if a later turn's request came first. Bad settings fail the run."""
        with self.lock:
            if not self.drop or turn < self.turn:
                return None
            if self.run:
                self._discard(self.run.folder)
            self.run, self.turn = Run(Path(mkdtemp(dir=self.drop.folder))), turn
            self.run.future = self.pool.submit(_restore, self.drop, self.run, settings)
            return self.run

    def stop(self) -> None:
        if self.run:
            self.run.stopped = True

    def _discard(self, folder: Path) -> None:
        """Once the run that may be writing there has stopped."""
        self.stop()
        running = [self.run.future] if self.run else []
        self.pool.submit(wait, running).add_done_callback(lambda _: shutil.rmtree(folder, ignore_errors=True))


class Visits:
    """A visit to each tab. Its results last until they are replaced or the page closes, however long the tab sleeps."""

    def __init__(self, scratch: Path) -> None:
        self.pool = ThreadPoolExecutor(32)
        self.by_tab: dict[str, Visit] = defaultdict(lambda: Visit(scratch, self.pool))

    def close(self) -> None:
        for visit in self.by_tab.values():
            visit.stop()
        self.pool.shutdown(cancel_futures=True)


def _restore(drop: Drop, run: Run, settings: Callable[[], Settings]) -> None:
    out, previews = run.folder / "out", dict[Path, Path]()
    planned = plan([drop.inputs], f"{out}{os.sep}", "fixed")
    run.passed_over = planned.passed_over

    def report(done: float, name: str) -> None:
        if run.stopped:
            raise CancelledError
        run.progress = done / len(planned.transfers)

    def show(source: Path, after: Picture) -> None:
        previews[source] = write_preview(after, Path(mkdtemp(dir=run.folder)))

    with closing(
        restore_files(planned.transfers, Restorer(settings()), report=report, read=drop.read, show=show)
    ) as outcomes:
        for outcome in outcomes:
            source = outcome.source
            if outcome.error:
                run.done.append(Restoration(outcome))
                continue
            if is_clip(source):
                number = min(count_frames(source) // 2, SHOWN_FRAME)
                drop.remember(source, _still(source, number))
                show(source, _still(outcome.target, number))
            run.done.append(Restoration(outcome, drop.previews[source], previews.get(source, drop.previews[source])))
    run.download = _packed([done.outcome for done in run.done if done.after], out)


def _still(clip: Path, number: int) -> Picture:
    *_, (_, pixels) = islice(read_frames(clip, PREVIEW, {0, number}), 1 + bool(number))  # the count is only near
    return Picture(pixels)


def _packed(outcomes: Sequence[Outcome], out: Path) -> Path | None:
    """One result under a name that says what was done to it, or a zip file of several."""
    if len(outcomes) == 1:
        target, action = outcomes[0].target, outcomes[0].action
        os.link(target, named := out.parent / f"{target.stem}{f'_{action}' * (action != 'copied')}{target.suffix}")
        return named
    if not outcomes:
        return None
    with zipfile.ZipFile(packed := out.parent / "fixed.zip", "w", strict_timestamps=False) as archive:
        for outcome in outcomes:
            archive.write(outcome.target, outcome.target.relative_to(out))
    return packed
