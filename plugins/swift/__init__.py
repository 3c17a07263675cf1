"""Swift: the zoo's own fast restorers."""

from ..shipped import shipped

plugin = shipped(__name__, ["darkness", "losses", "network"], models=["swift-lowlight", "swift-dehaze"])
