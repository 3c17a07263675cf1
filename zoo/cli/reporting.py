"""What zoo fix, enhance and dehaze print: a line for each file, a progress bar, and a summary."""

import json
import logging
import os
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from threading import Lock

from zoo.cli.streams import Streams
from zoo.errors import listed
from zoo.restoring.batch import Outcome
from zoo.restoring.diagnosis import Condition
from zoo.restoring.planning import Plan

log = logging.getLogger("zoo")

BAR_AFTER = 0.5  # seconds; loading it would slow a shorter run by a fifth


class Reporter:
    def __init__(self, as_json: bool, streams: Streams) -> None:
        self.as_json, self.streams = as_json, streams
        self.outcomes: list[Outcome] = []
        self._passed_over: list[Path] = []
        self._started, self._total = time.perf_counter(), 0
        self._bar: Callable[[float, str], None] | None = None
        self._stack, self._threads, self._wants_bar = ExitStack(), Lock(), False

    def begin(self, total: int, planned: Plan | None) -> None:
        """Only one of several ranks passes the plan, so that its faults are named once."""
        self._total, self._wants_bar = total, bool(planned) and sys.stderr.isatty()
        if planned:
            for error in planned.unreadable:
                folder = Path(error.filename)
                self.add(Outcome(folder, folder, error=f"{folder}: {error.strerror}"))
            self._passed_over = planned.passed_over

    def show(self, done: float, name: str) -> None:
        if self._wants_bar and time.perf_counter() > self._started + BAR_AFTER:
            from zoo.progress import progress_bar

            with self._threads:
                self._bar = self._bar or self._stack.enter_context(progress_bar("restoring", self._total))
            self._bar(done, name)

    def add(self, outcome: Outcome) -> None:
        self.outcomes.append(outcome)
        shown = self.streams.shown
        if outcome.error:
            log.error("%s", shown(outcome.error))
        elif self.streams.writes:
            self.streams.send(outcome.target)
        if self.as_json:
            line = {
                "input": shown(outcome.source),
                "output": None if outcome.error else "-" if self.streams.writes else str(outcome.target),
                "action": outcome.action,
                "condition": outcome.condition,
                "model": outcome.model,
                "seconds": round(outcome.seconds, 3),
                "notes": outcome.notes,
                "error": outcome.error and shown(outcome.error),
            }
            self._print(json.dumps(line))
        elif outcome.written and not self.streams.writes:
            self._print(str(outcome.target))

    def _print(self, line: str) -> None:
        if self.streams.writes or (self._bar and sys.stdout.isatty()):  # the log keeps clear of the bar
            log.info("%s", line)
        else:
            sys.stdout.buffer.write(os.fsencode(line) + b"\n")  # a name need not be text
            sys.stdout.flush()

    def sum_up(self, faults: list[Condition | None]) -> None:
        """`faults` are those that the run could cure."""
        self.close()
        noted = defaultdict(list)
        for outcome in self.outcomes:
            for note in outcome.notes:
                noted[note].append(self.streams.shown(outcome.source))
        for note, names in noted.items():
            log.warning("%s: %s", listed(names), note)
        if self._passed_over:
            log.info("passed over, as neither photos nor clips: %s", listed(self._passed_over))
        counts = Counter(map(_counted_as, self.outcomes))
        if len(self.outcomes) == 1 and (counts["failed"] or (len(faults) == 1 and counts[faults[0]])):
            return  # all has been said, or it went as asked
        parts = [f"{counts[fault]} {fault or 'restored'}" for fault in faults]
        parts += [f"{counts['fine']} fine", f"{counts['skipped']} already there", f"{counts['failed']} failed"]
        log.info("%s, in %.1f s", ", ".join(parts), time.perf_counter() - self._started)
        if self.outcomes and all(outcome.action in ("copied", "kept") for outcome in self.outcomes):
            log.info("nothing was changed; --force treats even what looks fine")

    def close(self) -> None:
        self._stack.close()


def _counted_as(outcome: Outcome) -> str | None:
    return outcome.action if outcome.action in ("skipped", "failed") else outcome.condition
