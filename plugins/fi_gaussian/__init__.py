"""Fi-Gaussian: frequency-aware implicit Gaussian splatting for dehazing."""

from ..shipped import shipped

plugin = shipped(__name__, ["network", "losses"], models=["fi-gaussian"])
