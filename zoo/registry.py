"""One mmengine registry to an interface.

Lookups go through `module_dict`: `Registry.get` imports any dotted name, and recipes must run no code.
"""

from collections.abc import Callable
from typing import Any, ClassVar, TypeVar

from mmengine.registry import Registry

from zoo import plugins
from zoo.errors import ZooError, unknown


class Component:
    """The root of every interface. `given` names the arguments that its host passes, never a recipe."""

    registry: ClassVar[Registry]
    rivals: ClassVar[dict[str, list[type]]]
    given: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if Component in cls.__bases__:
            cls.registry = Registry(cls.__name__, scope="zoo")
            cls.rivals = {}


C = TypeVar("C", bound=Component)


def register(name: str | None = None) -> Callable[[type[C]], type[C]]:
    """Register a class under its own name, or `name`, in the registry of its interface."""
    if isinstance(name, type):
        raise ZooError("write @zoo.register() with its brackets")

    def add(component: type[C]) -> type[C]:
        if not (isinstance(component, type) and issubclass(component, Component)):
            raise ZooError(f"{component!r} must subclass an interface of the zoo, such as zoo.Prior")
        key = name or component.__name__
        holder = component.registry.module_dict.get(key)
        # The same class defined again, as when a notebook cell is rerun, replaces itself.
        if holder is None or _origin(holder) == _origin(component):
            component.registry.register_module(key, force=True, module=component)
        else:
            component.rivals.setdefault(key, [holder]).append(component)
        return component

    return add


def lookup(interface: type[C], name: object) -> type[C]:
    """The class registered as `name`. A name claimed twice is an error here, so the others still work."""
    plugins.import_components()
    known = interface.registry.module_dict
    if not isinstance(name, str) or name not in known:
        raise unknown(interface.registry.name, name, known)
    if rivals := interface.rivals.get(name):
        claimants = " and ".join(str(plugins.owner(rival) or _origin(rival)) for rival in rivals)
        raise ZooError(f"{interface.registry.name} {name!r} is claimed by {claimants}; remove or rename one")
    return known[name]


def _origin(component: type) -> str:
    return f"{component.__module__}.{component.__qualname__}"
