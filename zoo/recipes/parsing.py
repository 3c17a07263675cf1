"""YAML text to plain data, within limits."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml

from zoo.errors import ZooError

MAX_BYTES = 256 * 1024
MAX_VALUES = 20_000
MAX_DEPTH = 32


class _Loader(yaml.SafeLoader):
    """Measures each node with its aliases expanded, so that a bomb is refused before it is built."""

    def __init__(self, text: bytes | str) -> None:
        super().__init__(text)
        self.depth = 0
        self.measures: dict[yaml.Node, tuple[int, int]] = {}

    def compose_node(self, parent: Any, index: Any) -> Any:
        alias = self.check_event(yaml.AliasEvent)
        self.depth += 1
        _within_limits(0, self.depth)
        node: Any = super().compose_node(parent, index)
        self.depth -= 1
        if alias and node not in self.measures:
            raise ZooError("an alias refers to itself")
        if not alias:
            self.measures[node] = self._measure(node)
        return node

    def _measure(self, node: yaml.Node) -> tuple[int, int]:
        if isinstance(node, yaml.ScalarNode):
            return 1 + len(node.value) // 64, 1
        children = node.value
        if isinstance(node, yaml.MappingNode):
            _refuse_repeats(key for key, _ in node.value)
            children = [child for pair in node.value for child in pair]
        values = 1 + sum(self.measures[child][0] for child in children)
        depth = 1 + max((self.measures[child][1] for child in children), default=0)
        _within_limits(values, depth)
        return values, depth


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _text(dumper: yaml.SafeDumper, text: str) -> yaml.Node:
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style="|" if "\n" in text else None)


_Dumper.add_representer(str, _text)
for _reader_or_writer in (_Loader, _Dumper):  # YAML 1.1 wants a dot and a signed exponent in a float
    _reader_or_writer.add_implicit_resolver(
        "tag:yaml.org,2002:float", re.compile(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$"), list("-+.0123456789")
    )


def _within_limits(values: int, depth: int) -> None:
    if values > MAX_VALUES or depth > MAX_DEPTH:
        raise ZooError(f"a recipe holds at most {MAX_VALUES:,} values, nested at most {MAX_DEPTH} deep")


def _refuse_repeats(keys: Iterable[yaml.Node]) -> None:
    seen = set()
    for key in keys:
        if isinstance(key, yaml.ScalarNode):
            if key.value in seen:
                raise ZooError(f"line {key.start_mark.line + 1} repeats the key {key.value!r}; keep one")
            seen.add(key.value)


def parse(text: bytes | str, source: str) -> Any:
    if len(text) > MAX_BYTES:
        raise ZooError(f"{source}: a recipe is at most {MAX_BYTES // 1024} KiB")
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        mend = "; put a path with backslashes in single quotes" if "double-quoted" in str(error.context) else ""
        raise ZooError(f"{source}{line}: {error.problem}{mend}") from None
    except yaml.reader.ReaderError:
        raise ZooError(f"{source} is not UTF-8 text; save it as UTF-8") from None
    except ValueError as error:
        raise ZooError(f"{source}: {error}") from None


def read(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        data = parse(file.read(MAX_BYTES + 1), str(path))
    if not isinstance(data, dict):
        raise ZooError(f"{path} is not a recipe: it should hold keys such as 'base' or 'model'")
    return data


def dump(data: Mapping[str, Any]) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, default_flow_style=None, width=100)


class Typed(str):
    """A value as it was typed after `key=`. Only the key's type can tell whether `2024` is a folder."""

    @property
    def value(self) -> Any:
        return parse(str(self), f"the value {str(self)[:80]!r}")


def parse_overrides(assignments: Iterable[str]) -> dict[str, Any]:
    """`key=value` words of a command line, as `zoo.build` takes them."""
    overrides: dict[str, Any] = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not (equals and key):
            raise ZooError(f"{assignment!r} is not an override; write key=value, as in train.steps=100")
        structured = text in ("null", "") or (text[0] in "[{" and text[-1] in "]}")
        overrides[key] = Typed(text).value if structured else Typed(text)
    return overrides
