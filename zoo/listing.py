"""What `zoo list` shows."""

import logging
from importlib import import_module

from zoo import catalogue, plugins
from zoo.errors import ZooError
from zoo.recipes.inheritance import locate, resolve

log = logging.getLogger("zoo")

VARIANTS_FOLDER = "variants"


def list_recipes(variants: bool) -> list[dict[str, object]]:
    """Trained models first. Recipes under a folder named `variants` are left out unless asked for."""
    rows: list[dict[str, object]] = []
    for name in catalogue.list_models(pretrained=False):
        trained = name in catalogue.models()
        try:
            path = locate(catalogue.models()[name] if trained else name)
            if trained or variants or path.parent.name != VARIANTS_FOLDER:
                recipe = resolve(path)
                task, summary = (str(recipe.get(key, "")) for key in ("task", "summary"))
                rows.append({"name": name, "task": task, "trained": trained, "summary": summary})
        except (ZooError, OSError) as error:
            log.warning("%s", error)
    return sorted(rows, key=lambda row: not row["trained"])


def list_components() -> list[dict[str, object]]:
    from zoo.registry import Component

    import_module("zoo.interfaces.importer")
    import_module("zoo.recipes.schema")  # the core's interfaces and components
    plugins.import_components()
    rows: list[dict[str, object]] = []
    for interface in sorted(Component.__subclasses__(), key=lambda base: base.__name__):
        for name, component in sorted(interface.registry.module_dict.items()):
            owner = plugins.owner(component)
            needs = ", ".join(getattr(component, "needs", ()))
            rows.append(
                {"interface": interface.__name__, "name": name, "plugin": owner.name if owner else "", "needs": needs}
            )
    return rows
