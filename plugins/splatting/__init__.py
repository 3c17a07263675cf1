"""3D Gaussian splatting (Kerbl et al., SIGGRAPH 2023), on a CPU or with gsplat."""

from ..shipped import shipped

plugin = shipped(__name__, ["densification", "photometric", "pipeline", "renderers", "splatter"])
