"""The files of a model folder. Nothing here imports torch."""

from zoo.recipes.inheritance import RECIPE_FILE

WEIGHTS_FILE = "model.safetensors"
CARD_FILE = "README.md"
SEEN_FILE = "seen.bin"
GRAPH_FILES = ("guide.onnx", "detail.onnx")
FILES = (RECIPE_FILE, WEIGHTS_FILE, CARD_FILE, SEEN_FILE, *GRAPH_FILES)  # the first two are required
