"""The files of a model folder. Nothing here imports torch."""

from zoo.models.fingerprints import SEEN_FILE
from zoo.recipes.inheritance import RECIPE_FILE

WEIGHTS_FILE = "model.safetensors"
CARD_FILE = "README.md"
GRAPH_FILES = ("guide.onnx", "detail.onnx")
FILES = (RECIPE_FILE, WEIGHTS_FILE, CARD_FILE, SEEN_FILE, *GRAPH_FILES)  # the first two are required
