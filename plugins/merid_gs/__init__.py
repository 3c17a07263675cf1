"""MERID-GS: multi-scale explicit Retinex illumination decoupling (arXiv 2604.24053)."""

from ..shipped import shipped

plugin = shipped(__name__, ["head", "network", "pipeline"], models=["merid", "merid-gs"])
