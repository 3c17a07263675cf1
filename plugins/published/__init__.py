"""Published restorers, as spandrel builds them: Retinexformer, HVI-CIDNet, MixDehazeNet, NAFNet, SCUNet and others."""

from zoo import Plugin

# These import spandrel only when they need it, since that takes seconds and every model's build imports them.
plugin = Plugin(components=[f"{__name__}.importer", f"{__name__}.network"])
