"""Finding plugins through the entry-point group `zoo.plugins`."""

import logging
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.machinery import SourceFileLoader
from importlib.metadata import entry_points
from pathlib import Path
from traceback import extract_tb
from types import ModuleType

from zoo.errors import ZooError

log = logging.getLogger("zoo")


@dataclass(frozen=True)
class Plugin:
    """What a plugin brings. Its module should import no torch, so that `zoo list` stays quick.

    components: modules to import when a component is first needed; they call `zoo.register`.
    recipes: folders whose YAML files, at any depth, are recipes named by their stems.
    models: model folders, each named by its last part.
    """

    components: Sequence[str] = ()
    recipes: Sequence[Path] = ()
    models: Sequence[Path] = ()


@dataclass(frozen=True)
class Installed:
    name: str
    distribution: str
    module: str
    plugin: Plugin

    def __str__(self) -> str:
        return f"plugin {self.name!r} of {self.distribution}"


@contextmanager
def reporting_failure(plugin: object) -> Iterator[None]:
    """Report what a plugin raises, and go on without it."""
    try:
        yield
    except (Exception, SystemExit) as error:
        log.warning("%s is broken, and left out: %s: %s", plugin, type(error).__name__, error)


@cache
def installed() -> list[Installed]:
    found = []
    for entry in entry_points(group="zoo.plugins"):
        distribution = entry.dist.name if entry.dist else entry.module
        with reporting_failure(f"plugin {entry.name!r} of {distribution}"):
            plugin = entry.load()
            if isinstance(plugin, ModuleType):  # importing it has registered its components
                plugin = Plugin()
            if not isinstance(plugin, Plugin):
                raise TypeError(f"{entry.value} is neither a zoo.Plugin nor a module")
            found.append(Installed(entry.name, distribution, entry.module, plugin))
    return found


@cache
def install_file(path: Path) -> None:
    if not path.is_file():
        raise ZooError(f"the plugin {path} does not exist")
    # Not under its own name, which may be that of a module in use.
    name = f"zoo_file_{len(installed())}"
    loader = SourceFileLoader(name, str(path))
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    try:
        loader.exec_module(module)
    except Exception as error:
        lines = [f", line {frame.lineno}" for frame in extract_tb(error.__traceback__) if frame.filename == str(path)]
        raise ZooError(f"{path}{''.join(lines[-1:])}: {type(error).__name__}: {error}") from error
    plugin = getattr(module, "plugin", None)
    installed().append(Installed(path.stem, path.name, name, plugin if isinstance(plugin, Plugin) else Plugin()))
    import_components.cache_clear()


@cache
def import_components() -> None:
    for entry in installed():
        with reporting_failure(entry):
            for module in entry.plugin.components:
                import_module(module, entry.module)


def owner(component: type) -> Installed | None:
    """The plugin whose modules hold a class."""

    def holds(entry: Installed) -> bool:
        modules = (entry.module, *entry.plugin.components)
        return any(f"{component.__module__}.".startswith(f"{module}.") for module in modules)

    return max(filter(holds, installed()), key=lambda entry: len(entry.module), default=None)
