import json
import shutil
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest
import yaml
from PIL import Image
from samples import dark, python, save

import zoo


def test_demo_draws_before_and_after_and_replaces_nothing(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert [cli("demo")[1] for _ in range(2)] == ["demo.png\n", "demo-2.png\n"]
    before, after = np.array_split(np.asarray(Image.open("demo.png"))[40:], 2, axis=1)
    assert after.mean() > 3 * before.mean()


def test_list_tells_trained_models_from_recipes(cli):
    trained = {row["name"]: row["trained"] for row in json.loads(cli("list", "--json")[1])}
    assert [name for name in trained if trained[name]] == zoo.list_models()
    assert not trained["glfs-paper"]
    assert "glfs-coarse" not in trained
    assert "glfs-coarse" in cli("list", "--all")[1]
    assert "illumination_state" in cli("list", "--components")[1]


def test_show_prints_a_whole_recipe(cli):
    output = cli("show", "glfs-depth-2", "model.heads=8")[1]
    assert output.startswith("# 6,448,436 parameters")
    assert yaml.safe_load(output)["model"]["heads"] == 8


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("enhance absent.png", "absent.png does not exist"),
        ("enhance a.png -m glsf", "did you mean 'glfs'"),
        ("enhance a.png -m swift-dehaze", "run it with zoo dehaze"),
        ("enhance a.png -m glfs-paper", "no trained weights"),
        ("enhance a.png -o b.gif", "end the name in .jpg"),
        ("enhance a.png --device abacus", "cannot use the device"),
        ("fix", "name a photo"),
        ("fix a.png --bogus", "--bogus"),
        ("fix a.png --quality 0", "from 1 to 100"),
        ("fix a.png --strength much", "invalid float"),
        ("fix a.png --format gif", "unknown format"),
        ("fix a.png --format jpg -o b.png", "leave out --format"),
        ("fix a.png --exposure 9", "exposure is from -4 to 4"),
        ("fix a.png --exposure nan", "exposure is from -4 to 4"),
        ("fix a.png --in-place -o out", "leave out -o"),
        ("fix a.png --sheet a.png", "no sheet"),
        ("fix a.png --sheet a_fixed.png", "both the sheet and a result"),
        ("fix . -o -", "one photo or clip"),
        ("train glfs --out run", "data.root=DIR"),
        ("train glfs data.root=. --out run", "no folder named low"),
        ("train glfs steps --out run", "write key=value"),
        ("import a.png --out model", "no checkpoint"),
        ("pull nonsense", "not a Hub address"),
    ],
)
def test_a_mistake_gets_one_line(cli, tmp_path, monkeypatch, words, message):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "a.png", dark())
    status, output, errors = cli(*words.split())
    assert (status, output, len(errors.splitlines())) == (2 if words.startswith(("enhance", "fix")) else 1, "", 1)
    assert message in errors
    assert [path.name for path in tmp_path.iterdir()] == ["a.png"]


def test_an_unknown_model_is_told_only_of_trained_ones(cli, tmp_path):
    errors = cli("enhance", save(tmp_path / "a.png", dark()), "-m", "xyzzy")[2]
    assert errors.strip().partition("choose from ")[2].split(", ") == zoo.list_models()


def test_version_is_the_distributions(cli):
    assert cli("--version") == (0, f"zoo {version('restoration-zoo')}\n", "")


def test_a_wheel_works_outside_the_checkout(tmp_path):
    root = Path(__file__).parents[3]
    shutil.copytree(root, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "*.egg-info", "build", "runs"))
    installed = python("-m", "pip", "install", "--no-deps", "--target", tmp_path / "site", tmp_path / "source")
    assert installed.returncode == 0, installed.stderr
    tops = {path.name for path in (tmp_path / "site").iterdir() if path.suffix != ".dist-info"}
    assert tops == {"bin", "zoo", "zoo_model_cards", "zoo_plugins", "zoo_recipes"}
    assert (tmp_path / "site/zoo/restoring/diagnosis.npz").is_file()
    script = (
        "import zoo.catalogue as c; print(c.models()['glfs'], len(c.recipes())); import zoo.__main__ as m; m.main()"
    )
    environment = {"PYTHONPATH": str(tmp_path / "site"), "HF_HUB_OFFLINE": "1"}
    result = python("-c", script, "demo", env=environment, cwd=tmp_path)
    assert result.stdout.split() == [
        str(tmp_path / "site/zoo_model_cards/glfs"),
        str(len(zoo.list_models(pretrained=False))),
        "demo.png",
    ]
