"""Strangers' plugins, installed as distributions on the path of a new process."""

import pytest
from samples import python

import zoo

PRIOR = """
import zoo
@zoo.register()
class {name}(zoo.Prior):
    def forward(self, features, context):
        return features / 2, {{"half": features[:, :1]}}
"""
MANIFEST = """
import pathlib, zoo
plugin = zoo.Plugin(components=[__name__ + ".parts"], recipes=[pathlib.Path(__file__).parent])
"""
USE = """
import torch, zoo
model = zoo.build("theirs", pretrained=False)
print(model.recipe.requires()["good"], "half" in model.explain(torch.rand(1, 3, 16, 16)))
for attempt in (lambda: zoo.build("twice", pretrained=False),
                lambda: zoo.build("glfs", pretrained=False, overrides={"model.block": "Twice"})):
    try:
        attempt()
    except zoo.ZooError as error:
        print(error)
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    site = tmp_path_factory.mktemp("site")

    def install(name, files):
        info = site / f"zoo_{name}-1.dist-info"
        for folder in (info, site / f"zoo_{name}"):
            folder.mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: zoo-{name}\nVersion: 1\n")
        (info / "entry_points.txt").write_text(f"[zoo.plugins]\n{name} = zoo_{name}:plugin\n")
        for file, text in ({"__init__.py": MANIFEST} | files).items():
            (site / f"zoo_{name}" / file).write_text(text)

    install("good", {"parts.py": PRIOR.format(name="Half"), "theirs.yaml": "base: glfs\nmodel: {block: Half}"})
    install("broken", {"__init__.py": "import absent_module"})
    install("late", {"parts.py": "raise SystemExit('no licence')"})
    for name in ("left", "right"):
        install(name, {"parts.py": PRIOR.format(name="Twice"), "twice.yaml": "base: glfs"})
    return {"PYTHONPATH": str(site)}


def test_a_plugin_works_beside_broken_and_rival_ones(site):
    result = python("-c", USE, env=site)
    works, *conflicts = result.stdout.splitlines()
    assert works == "zoo-good True"
    assert [("zoo-left" in line, "zoo-right" in line) for line in conflicts] == [(True, True)] * 2
    assert "plugin 'broken' of zoo-broken is broken" in result.stderr
    assert "plugin 'late' of zoo-late is broken" in result.stderr


def test_list_shows_a_plugins_recipes_and_reports_the_rest(site):
    result = python("-m", "zoo", "list", env=site)
    assert result.returncode == 0
    assert "| theirs " in result.stdout
    assert "absent_module" in result.stderr
    assert "'twice' is claimed by" in result.stderr


def test_only_an_interfaces_subclass_registers():
    with pytest.raises(zoo.ZooError, match="must subclass"):
        zoo.register()(dict)


@pytest.mark.parametrize("interface", [zoo.Backbone, zoo.Prior, zoo.Loss, zoo.Renderer])
def test_each_interface_is_abstract_and_has_its_own_registry(interface):
    assert interface.registry.name == interface.__name__
    with pytest.raises(TypeError, match="abstract"):
        interface()
