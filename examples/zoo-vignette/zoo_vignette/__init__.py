"""What the plugin brings. This module imports no torch, so that `zoo list` stays quick."""

from pathlib import Path

import zoo

plugin = zoo.Plugin(components=["zoo_vignette.components"], recipes=[Path(__file__).parent / "recipes"])
