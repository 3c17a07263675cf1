"""The recipes and trained models that the installed plugins bring."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path

from zoo.errors import ZooError
from zoo.plugins import Installed, Plugin, install_file, installed, reporting_failure

DISTRIBUTION = "restoration-zoo"


class Catalogue(Mapping[str, Path]):
    """Names to paths. A name that is claimed twice is an error to look up; the others still work."""

    def __init__(self, offered: Callable[[Plugin], Iterable[tuple[str, Path]]]) -> None:
        self.claims: dict[str, list[tuple[Installed, Path]]] = defaultdict(list)
        for owner in installed():
            with reporting_failure(owner):
                for name, path in offered(owner.plugin):
                    self.claims[name].append((owner, path))
        self.claims = dict(self.claims)

    def __getitem__(self, name: str) -> Path:
        claims = self.claims[name]
        if len(claims) > 1:
            rivals = " and ".join(str(plugin) for plugin, _ in claims)
            raise ZooError(f"{name!r} is claimed by {rivals}; uninstall or rename one")
        return claims[0][1]

    def __contains__(self, name: object) -> bool:
        return name in self.claims

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self.claims))

    def __len__(self) -> int:
        return len(self.claims)


@cache
def recipes() -> Catalogue:
    return Catalogue(lambda p: ((file.stem, file) for f in p.recipes for file in Path(f).rglob("*.yaml")))


@cache
def models() -> Catalogue:
    return Catalogue(lambda p: ((Path(folder).name, Path(folder)) for folder in p.models))


def load_plugin(file: str | Path) -> None:
    """Run a Python file as a plugin of this process. It registers components, and may define `plugin`."""
    install_file(Path(file).expanduser().resolve())
    recipes.cache_clear()
    models.cache_clear()


def list_models(*, pretrained: bool = True) -> list[str]:
    """The names of the trained models; with `pretrained=False`, of every recipe as well."""
    return sorted(models() if pretrained else {*models(), *recipes()})


def shipped_models() -> list[str]:
    """The trained models of the zoo's own distribution, without those of other plugins."""
    return [name for name in models() if models().claims[name][0][0].distribution == DISTRIBUTION]
