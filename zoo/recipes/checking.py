"""Checking a recipe's values against the typed signatures of the classes that they configure."""

from collections.abc import Mapping, Sequence
from dataclasses import is_dataclass
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, NamedTuple, Union, get_args, get_origin, get_type_hints

from pydantic import PydanticSchemaGenerationError, TypeAdapter, ValidationError

from zoo.errors import ZooError, unknown
from zoo.interfaces.prior import ChainSlot, Prior
from zoo.interfaces.slots import NonNegative, Slot, Weighted, keywords
from zoo.recipes.parsing import Typed
from zoo.registry import lookup


class Checked(NamedTuple):
    value: Any  # as the constructor takes it
    plain: Any  # as a saved recipe holds it: data alone, and None in place of a local path


def check(value: Any, annotation: Any, where: str) -> Checked:
    origin, parameters = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType) and len(parameters) == 2 and NoneType in parameters:
        return check(value, next(member for member in parameters if member is not NoneType), where)
    if origin is Weighted:
        entry = _mapping(value, where)
        weight = check(entry.pop("weight", 1), NonNegative, f"{where}.weight").value
        slot, plain = _slot(entry, parameters[0], where, also=["weight"])
        weighted = Weighted(slot.component, **slot.arguments)
        weighted.weight = weight
        return Checked(weighted, plain | {"weight": weight})
    if origin is Slot:
        return _slot(value, parameters[0], where)
    if origin in (dict, Mapping) and get_origin(parameters[1]) in (Slot, Weighted):
        entries = _mapping(value, where)
        for key in _mapping(value, where, keep_null=True).keys() - entries.keys():  # a null that removed nothing
            raise unknown(f"key to remove from {where}:", key, entries)
        return _gathered({key: check(entry, parameters[1], f"{where}.{key}") for key, entry in entries.items()})
    if isinstance(annotation, type) and is_dataclass(annotation):
        arguments, plain = _arguments(annotation, value, where)
        return Checked(Slot(annotation, **arguments).build(), plain)
    if annotation is Path:
        if not isinstance(value, str | Path | int):
            raise ZooError(f"{where} is a path, not {value!r:.80}")
        path = Path(str(value)).expanduser()
        return Checked(path if path.exists() else Path(str(value).replace("\\", "/")).expanduser(), None)
    return _leaf(value, annotation, where)


def _leaf(value: Any, annotation: Any, where: str) -> Checked:
    if isinstance(value, Typed):
        value = str(value) if annotation is str else value.value
    try:
        adapter = TypeAdapter(annotation)
        checked = adapter.validate_python(value)
    except PydanticSchemaGenerationError:
        raise ZooError(f"{where} cannot be set from a recipe") from None
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join([where, *(str(part) for part in problem["loc"])])
        raise ZooError(f"{place} cannot be {problem['input']!r:.80}: {problem['msg'].lower()}") from None
    if isinstance(value, bool) and not isinstance(checked, bool):
        raise ZooError(f"{where} is a number, not {str(value).lower()}")
    plain = None if _holds_path(annotation) else adapter.dump_python(checked, mode="json")
    return Checked(checked, plain)


def _holds_path(annotation: Any) -> bool:
    return annotation is Path or any(map(_holds_path, get_args(annotation)))


def _slot(value: Any, interface: Any, where: str, also: Sequence[str] = ()) -> Checked:
    if isinstance(value, list) and interface is Prior:
        steps = [_slot(step, interface, f"{where}.{index}") for index, step in enumerate(value)]
        return Checked(ChainSlot([step.value for step in steps]), [step.plain for step in steps])
    entry = {"type": value} if isinstance(value, str) else _mapping(value, where)
    if "type" not in entry:
        raise ZooError(f"{where} needs a 'type': the name of a {interface.__name__}")
    name = entry.pop("type")
    try:
        component = lookup(interface, name)
    except ZooError as error:
        raise ZooError(f"{where}: {error}") from None
    arguments, plain = _arguments(component, entry, where, ["type", *also])
    return Checked(Slot(component, **arguments), {"type": str(name)} | plain)


def _arguments(component: type, value: Any, where: str, also: Sequence[str] = ()) -> Checked:
    """`also` names the keys that the caller has taken out, which a mistyped key may have meant."""
    annotations = _annotations(component)
    for key in _mapping(value, where, keep_null=True):
        if key not in annotations:
            raise unknown(f"key in {where or 'the recipe'}:", key, [*annotations, *also])
    prefix = f"{where}." if where else ""
    entries = _mapping(value, where)
    return _gathered({key: check(entry, annotations[key], prefix + key) for key, entry in entries.items()})


@cache
def _annotations(component: Any) -> dict[str, Any]:
    hints = get_type_hints(component.__init__, include_extras=True)
    given = getattr(component, "given", ())
    return {key: hints.get(key, Any) for key in keywords(component) if key not in given}


def _mapping(value: Any, where: str, keep_null: bool = False) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise ZooError(f"{where} should hold keys and values, not {value!r:.80}")
    return {str(key): entry for key, entry in value.items() if keep_null or entry is not None}


def _gathered(entries: dict[str, Checked]) -> Checked:
    plain = {key: checked.plain for key, checked in entries.items() if checked.plain is not None}
    return Checked({key: checked.value for key, checked in entries.items()}, plain)
