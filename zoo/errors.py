"""The error that a user's mistake raises."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType


class ZooError(ValueError):
    """A mistake that the user can mend. The command line prints it as one line."""


def unknown(kind: str, name: object, known: Iterable[str]) -> ZooError:
    """The error for a name that is not among `known`, offering the nearest that is."""
    name = str(name)[:200]
    options = {option.lower(): option for option in sorted(known)}
    if nearest := get_close_matches(name.lower(), options, n=1, cutoff=0.5):
        return ZooError(f"unknown {kind} {name!r}; did you mean {options[nearest[0]]!r}?")
    choices = f"choose from {', '.join(options.values())}" if options else "there are none"
    return ZooError(f"unknown {kind} {name!r}; {choices}")


def import_extra(module: str, extra: str) -> ModuleType:
    """Import what one of the package's extras installs."""
    if find_spec(module) is None:
        raise ZooError(f'this needs {module}; in the zoo\'s folder, run: pip install ".[{extra}]"')
    return import_module(module)


def listed(names: Sequence[object], most: int = 5) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(str(name) for name in names[:most]) + more
