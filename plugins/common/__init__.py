"""Losses, layers and data sources that the papers share."""

from ..shipped import shipped

plugin = shipped(__name__, ["haze", "layers", "losses", "perceptual"])
