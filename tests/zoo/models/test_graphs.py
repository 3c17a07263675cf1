import shutil

import numpy as np
import onnx
import pytest
import torch
from samples import dark, python, save, tiny_model

import zoo
from zoo.engines.onnx_engine import OnnxEngine
from zoo.models import stages
from zoo.models.layout import GRAPH_FILES
from zoo.restoring.opening import open_engine
from zoo.restoring.options import Options
from zoo.restoring.pixels import restore_pixels

SWIFTS = ["swift-lowlight", "swift-dehaze"]


@torch.no_grad()
def retrained(model):
    for weight in model.parameters():
        weight.add_(0.005 * torch.randn_like(weight))
    return model


def assert_runs_in_onnx(folder):
    engine, photo = open_engine(folder), dark(41, 67) / 255
    assert isinstance(engine, OnnxEngine)
    np.testing.assert_allclose(restore_pixels(engine, photo, Options()), zoo.build(folder).restore(photo), atol=2e-4)


@pytest.fixture(scope="module")
def novel(tmp_path_factory):
    """A folder of an architecture for which the zoo ships no graph."""
    model = zoo.build("swift-lowlight")
    model.recipe = model.recipe.changed({"head": {"type": "ReflectionHead", "hidden": 4}})
    model.head = model.recipe.head.build(channels=3)
    return zoo.save(retrained(model), tmp_path_factory.mktemp("novel"))


@pytest.fixture
def no_tracing(monkeypatch):
    monkeypatch.setattr(stages, "trace_graph", lambda *_: pytest.fail("traced; run benchmarks/graphs.py"))


@pytest.mark.parametrize("name", SWIFTS)
def test_new_weights_and_an_adapted_head_need_no_tracing(name, pairs, tmp_path, no_tracing):
    model = retrained(zoo.build(name))
    assert_runs_in_onnx(zoo.save(model, tmp_path / "tuned"))
    assert_runs_in_onnx(zoo.save(zoo.adapt(model, pairs / "low", pairs / "high", steps=5), tmp_path / "adapted"))


def test_a_folder_saved_without_graphs_uses_the_shipped_ones(tmp_path):
    folder = zoo.save(retrained(zoo.build("swift-dehaze")), tmp_path)
    for file in GRAPH_FILES:
        (folder / file).unlink()
    assert_runs_in_onnx(folder)


def test_a_folders_own_graph_follows_its_weights(novel, tmp_path, no_tracing):
    assert_runs_in_onnx(novel)
    other = zoo.save(retrained(zoo.build(novel)), tmp_path / "other")
    folder = shutil.copytree(novel, tmp_path / "copy")
    shutil.copy(other / "model.safetensors", folder)
    assert_runs_in_onnx(folder)


def test_a_graph_does_not_outlive_its_architecture(tmp_path):
    folder = zoo.save(zoo.build("swift-dehaze"), tmp_path)
    recipe = folder / "recipe.yaml"
    recipe.write_text(recipe.read_text().replace("pivot: 0.85", "pivot: 0.5"))
    assert open_engine(folder).model.pivot == 0.5
    assert not list(zoo.save(tiny_model(), folder, overwrite=True).glob("*.onnx"))


def test_a_saved_swift_loads_no_torch_and_leaves_no_trace(novel, tmp_path):
    home, photo = tmp_path / "home", save(tmp_path / "a.png", dark())
    home.mkdir()
    script = "import sys, zoo; zoo.enhance(sys.argv[1], model=sys.argv[2], force=True); print('torch' in sys.modules)"
    places = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "TMPDIR"), str(home))
    result = python("-c", script, photo, novel, env=places | {"ORT_DISABLE_TELEMETRY": "0"})
    assert result.stdout == "False\n", result.stderr
    assert not list(home.iterdir())


def read_a_file(model):
    tensor = next(tensor for tensor in model.graph.initializer if not tensor.external_data)
    tensor.data_location = tensor.EXTERNAL
    tensor.external_data.add(key="location", value="recipe.yaml")


def loop(model):
    model.graph.node.append(onnx.helper.make_node("Loop", [], [], body=onnx.GraphProto(name="body")))


def enlarge(model):
    model.metadata_props[-1].value = model.metadata_props[-1].value.replace('"thumbnail": 128', '"thumbnail": 99999')


@pytest.mark.parametrize(
    ("spoil", "fault"),
    [
        (read_a_file, "other files"),
        (loop, "loops"),
        (enlarge, "pixels a side"),
        (lambda model: setattr(model.graph.node[0], "domain", "com.microsoft"), "not ONNX's own"),
    ],
)
def test_a_graph_that_is_not_inert_is_left_unused(novel, spoil, fault, tmp_path, caplog):
    graph = shutil.copytree(novel, tmp_path / "copy") / "detail.onnx"
    spoil(model := onnx.load_model_from_string(graph.read_bytes()))
    graph.write_bytes(model.SerializeToString())
    assert not isinstance(open_engine(graph.parent), OnnxEngine)
    assert fault in caplog.text


def test_damaged_weights_are_named(tmp_path):
    weights = zoo.save(zoo.build("swift-lowlight"), tmp_path) / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-9])
    with pytest.raises(zoo.ZooError, match="damaged"):
        open_engine(tmp_path)


def test_an_unknown_model_is_told_only_of_trained_ones():
    with pytest.raises(zoo.ZooError, match="swift-dehaze") as raised:
        open_engine("zzz")
    assert "paper" not in str(raised.value)
