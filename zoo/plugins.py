"""Finding plugins through the entry-point group `zoo.plugins`."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType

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
def import_components() -> None:
    for each in installed():
        with reporting_failure(each):
            for module in each.plugin.components:
                import_module(module, each.module)


def owner(component: type) -> Installed | None:
    """The plugin whose modules hold a class."""

    def holds(each: Installed) -> bool:
        modules = (each.module, *each.plugin.components)
        return any(f"{component.__module__}.".startswith(f"{module}.") for module in modules)

    return max(filter(holds, installed()), key=lambda each: len(each.module), default=None)
