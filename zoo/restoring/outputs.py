"""Putting results in their places, and never in the place of a file that the zoo did not write."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from threading import Lock

from zoo.errors import ZooError
from zoo.files import copy_attributes, drafting, flush
from zoo.media.listing import ORIGINALS_FOLDER
from zoo.restoring.planning import Transfer
from zoo.restoring.provenance import Ledger, Origin, hash_file


class AlreadyThere(Exception):
    """The target is the very result that was asked for."""

    def __init__(self, origin: Origin) -> None:
        self.origin = origin


class Outputs:
    """`current` says whether an origin's settings are this run's."""

    def __init__(self, current: Callable[[Origin], bool], overwrite: bool) -> None:
        self.current, self.overwrite = current, overwrite
        self._ledgers: dict[Path, Ledger] = {}
        self._originals: dict[Path, dict[str, Path]] = {}
        self._threads = Lock()

    def ledger(self, target: Path) -> Ledger:
        with self._threads:
            if target.parent not in self._ledgers:
                self._ledgers[target.parent] = Ledger(target.parent)
            return self._ledgers[target.parent]

    def claim(self, transfer: Transfer) -> tuple[Transfer, str]:
        """The transfer that is to be done, with its source's hash. Raises if there is none."""
        source = transfer.source
        if not source.is_file():
            raise ZooError(f"{source}: it is {'no ordinary file' if source.exists() else 'gone, or a broken link'}")
        if transfer.in_place and source.is_symlink():
            raise ZooError(f"{source}: it is a link; use --in-place on the file that it leads to")
        content = hash_file(source)
        if transfer.in_place and (origin := self.ledger(source).treatment(content)):
            if self.current(origin) and source == transfer.target:
                raise AlreadyThere(origin)
            transfer, content = Transfer(self._original(source, origin), transfer.target), origin.source
        if transfer.source != transfer.target:
            self.check(transfer.target, content)
        return transfer, content

    def check(self, target: Path, source_hash: str) -> None:
        """Raise unless the target is free, or ours to replace."""
        if not os.path.lexists(target):
            return
        origins = self.ledger(target).origins(target.name, hash_file(target)) if target.is_file() else []
        if self.overwrite and (origins or (target.is_file() and not target.stat().st_size)):
            return
        if not origins:
            raise ZooError(
                f"{target} exists, and the zoo did not write it, or it was edited since; even --overwrite leaves it, "
                "so move it away or choose another name"
            )
        alike = [origin for origin in origins if origin.source == source_hash]
        if origin := next(filter(self.current, alike), None):
            raise AlreadyThere(origin)
        cause = "with another model or other settings" if alike else "from another input"
        raise ZooError(f"{target} was made {cause}; choose another -o, or pass --overwrite to replace it")

    @contextmanager
    def draft(self, transfer: Transfer) -> Iterator[Path]:
        """Nobody else can read it until it has the source's permissions."""
        if transfer.depth:
            transfer.target.parents[transfer.depth - 1].parent.mkdir(parents=True, exist_ok=True)
        for level in reversed(range(transfer.depth)):
            _make_folder(transfer.target.parents[level], like=transfer.source.parents[level])
        with drafting(transfer.target, 0o600) as draft:
            yield draft

    def publish(self, draft: Path, transfer: Transfer, origin: Origin) -> Path:
        """Give a whole draft its name. Returns where the source now is."""
        source, target = transfer[:2]
        content, ledger = hash_file(draft), self.ledger(target)
        flush(draft)
        with ledger.held():
            # Another run, or the user, may have been here since the claim.
            if not transfer.in_place:
                self.check(target, origin.source)
            elif self.claim(transfer) != (transfer, origin.source):
                raise ZooError(f"{source} changed while it was being restored; run again")
            copy_attributes(source.stat(), draft)
            ledger.add(target.name, content, origin, durable=transfer.in_place)
            if not transfer.in_place:
                draft.replace(target)
                return source
            kept = _free_name(source)
            try:
                source.rename(kept)
                draft.replace(target)
            except BaseException:
                if not source.exists():
                    kept.rename(source)
                raise
            return kept

    def _original(self, result: Path, origin: Origin) -> Path:
        """A result is never treated again, but it can be redone from what was kept."""
        if not self.overwrite:
            raise ZooError(f"{result} was already restored, with other settings; --overwrite redoes that")
        folder = result.parent / ORIGINALS_FOLDER
        with self._threads:
            if folder not in self._originals:
                self._originals[folder] = {hash_file(path): path for path in folder.glob("*") if path.is_file()}
        if origin.source not in self._originals[folder]:
            raise ZooError(f"{result} was already restored, and its original is not in {folder}")
        return self._originals[folder][origin.source]


def _make_folder(folder: Path, like: Path) -> None:
    """A private folder's results stay private."""
    folder.mkdir(like.stat().st_mode & 0o777 | 0o700, exist_ok=True)


def _free_name(source: Path) -> Path:
    """Among the kept originals. Cameras use a name again."""
    folder = source.parent / ORIGINALS_FOLDER
    _make_folder(folder, like=source.parent)
    names = (source.with_stem(f"{source.stem}-{number}").name if number > 1 else source.name for number in count(1))
    return next(folder / name for name in names if not os.path.lexists(folder / name))
