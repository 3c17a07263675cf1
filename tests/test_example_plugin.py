"""The example package, as its author and then a stranger would use it, outside the checkout."""

import shutil
from pathlib import Path

from loopback_hub import Hub
from samples import python

EXAMPLE = Path(__file__).parents[1] / "examples/zoo-vignette"
TRAIN_AND_PUSH = """
import runpy, sys, torch, zoo
runpy.run_path("source/test_contracts.py")["test_the_components_keep_their_contracts"]()
run = zoo.train("merid-vignette", "run", overrides={"data.root": sys.argv[1], "train.steps": 3, "train.checks": 1})
zoo.push(run, "account/vignette")
print(zoo.build(run)(torch.full((1, 3, 9, 9), 0.1)).sum().item())
"""
BUILD = """
import sys, torch, zoo
model = zoo.build("hf://account/vignette")
print(model(torch.full((1, 3, 9, 9), 0.1)).sum().item())
print(*zoo.explain(model, sys.argv[1]))
"""


def test_the_example_installs_lists_trains_publishes_and_builds_back(tmp_path, pairs):
    shutil.copytree(EXAMPLE, tmp_path / "source")
    installed = python("-m", "pip", "install", "--no-deps", "--target", "site", "./source", cwd=tmp_path)
    assert installed.returncode == 0, installed.stderr
    hub = Hub()
    plain = hub.environment(tmp_path / "home")
    plugged = plain | {"PYTHONPATH": str(tmp_path / "site")}
    assert "| merid-vignette " in python("-m", "zoo", "list", env=plugged, cwd=tmp_path).stdout
    author = python("-c", TRAIN_AND_PUSH, pairs, env=plugged, cwd=tmp_path)
    assert author.returncode == 0, author.stderr
    total, captions = python("-c", BUILD, pairs / "low/0.png", env=plugged, cwd=tmp_path).stdout.splitlines()
    assert total == author.stdout.strip()
    assert "vignette: " in captions
    stranger = python("-m", "zoo", "show", "hf://account/vignette", env=plain, cwd=tmp_path)
    hub.stop()
    assert "needs the plugin 'vignette' (from zoo-vignette)" in stranger.stderr


def test_a_loose_file_is_a_plugin_only_when_it_is_named(tmp_path, cli):
    words = "show", "merid-paper", "model.bottleneck=Vignette"
    shown = python("-m", "zoo", *words, "--plugin", EXAMPLE / "zoo_vignette/components.py")
    assert "bottleneck: {type: Vignette}" in shown.stdout, shown.stderr
    assert "unknown Prior 'Vignette'" in cli(*words)[2]
    (tmp_path / "bad.py").write_text("import zoo\n1 / 0\n")
    assert cli("--plugin", tmp_path / "bad.py", "list")[2].endswith(
        "bad.py, line 2: ZeroDivisionError: division by zero\n"
    )
    assert "does not exist" in cli("list", "--plugin", tmp_path / "absent.py")[2]
