"""Progress and messages, on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

console = Console(stderr=True, soft_wrap=True, markup=False, highlight=False, emoji=False)


@contextmanager
def progress_bar(title: str, total: float, shown: bool = True) -> Iterator[Callable[[float, str], None]]:
    """Yields a function that takes the amount done and a note. Off a terminal it draws nothing."""
    note = TextColumn("{task.fields[note]}", markup=False)
    columns = title, BarColumn(), TaskProgressColumn(), TimeRemainingColumn(), note
    hidden = not (shown and console.is_terminal)
    with Progress(*columns, console=console, transient=True, disable=hidden, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=total, note="")
        yield lambda done, text: bar.update(task, completed=done, note=text)
