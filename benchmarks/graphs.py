"""Trace the shipped models' graphs afresh, after a change to a network's code: python benchmarks/graphs.py

New weights need no new graph. Each model also ships the graph that it has once adapted, so `zoo adapt` traces none.
"""

from inspect import signature
from pathlib import Path

import zoo
from zoo.catalogue import shipped_models
from zoo.models.graphs import label
from zoo.models.layout import GRAPH_FILES
from zoo.models.stages import tiles_alone, trace_graph
from zoo.recipes.schema import FORMAT


def write(model, file, path):
    path.write_bytes(trace_graph(model, file, label(file, {"format": FORMAT} | model.recipe.plain, model.state_dict())))
    print(path)


if __name__ == "__main__":
    head = {"head.type": signature(zoo.adapt).parameters["head"].default}
    for name in shipped_models():
        model, folder = zoo.build(name), Path(__file__).parents[1] / "model_cards" / name
        if tiles_alone(model):
            for file in GRAPH_FILES:
                write(model, file, folder / file)
            write(zoo.build(folder, pretrained=False, overrides=head), "detail.onnx", folder / "detail-adapted.onnx")
