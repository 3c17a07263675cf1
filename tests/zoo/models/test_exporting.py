from pathlib import Path

import onnxruntime
import pytest
import torch
from samples import dark, scene, tensor

import zoo


# The models of one architecture differ only in their weights and width.
@pytest.mark.parametrize("name", ["glfs", "merid", "fi-gaussian", "swift-lowlight"])
def test_the_graph_matches_torch_at_several_sizes_and_batches(name, tmp_path):
    model = zoo.build(name)
    graph = zoo.export(model, tmp_path / "model.onnx")
    assert str(Path(zoo.__file__).parent).encode() not in graph.read_bytes()
    session = onnxruntime.InferenceSession(graph)
    for size in ((1, 1), (7, 40), (64, 64), (70, 101)):
        draw = scene if model.task == "dehaze" else dark
        image = torch.cat([tensor(draw(*size, seed)) for seed in range(1 + size[1] % 3)])
        (output,) = session.run(["restored"], {"image": image.contiguous().numpy()})
        # One pixel is a flat picture, in which GLFS's instance norm has only rounding errors to magnify.
        tolerance = 5e-2 if (name, size) == ("glfs", (1, 1)) else 1e-3
        torch.testing.assert_close(torch.from_numpy(output), model(image), atol=tolerance, rtol=0)


def test_a_model_that_onnx_cannot_express_is_refused_by_name(tmp_path):
    class Wilful(zoo.Backbone):
        def predict(self, image, context):
            return (image if image.mean() > 0.5 else 1 - image), {}

    with pytest.raises(zoo.ZooError, match="Wilful cannot be expressed in ONNX"):
        zoo.export(Wilful(), tmp_path / "model.onnx")
    assert not list(tmp_path.iterdir())
