"""What runs a model on one tile: torch, or ONNX Runtime."""
