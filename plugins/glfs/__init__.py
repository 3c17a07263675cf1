"""GLFS: Gaussian Light Field Splatting (arXiv 2606.17985)."""

from ..shipped import shipped

plugin = shipped(__name__, ["baseline", "cycle", "generator", "importer", "losses"], models=["glfs", "glfs-unpaired"])
