"""The layout of the GLFS authors' `best_net_G_B.pth`."""

import re
from collections.abc import Mapping
from typing import Any

from torch import Tensor

from zoo import Importer, register

# Their names to ours, applied in order.
RENAMES = {
    r"^skip_alpha": "residual_gate",
    r"^enc1\.1": "encoder.0.0",
    **{rf"^enc{stage + 1}\.0": f"encoder.{stage}.0" for stage in (1, 2, 3)},
    r"^ms_tokenizer\.coarse_tok": "tokenizer.coarse",
    r"^ms_tokenizer\.fine_tok": "tokenizer.fine.branch",
    r"^ms_tokenizer\.fine_downsample\.0": "tokenizer.fine.down",
    r"^ms_tokenizer\.fuse_feat\.0": "tokenizer.fuse_tokens",
    r"^ms_tokenizer\.fuse_alpha\.0": "tokenizer.fuse_opacity",
    r"\.alpha_bias": ".opacity_bias",
    r"\.shared\.0": ".shared",
    r"\.geo\.": ".geometry.",
    r"\.feat\.": ".semantics.",
    r"\.geo_smooth\.weight": ".smoothing",
    r"^blocks\.": "blocks.steps.",
    r"\.gs_gate": ".refinement.gate",
    r"\.gs_refine": ".refinement.residual",
    r"\.norm1": ".attention_norm",
    r"\.norm2": ".mlp_norm",
    r"\.cpe": ".position",
    r"\.attn\.gs_logtemp": ".attention.temperature",
    r"\.attn\.gs_blend": ".attention.blend",
    r"\.attn\.qkv": ".attention.qkv",
    r"\.attn\.proj": ".attention.projection",
    r"^out_norm": "norm",
    r"^illum_field\.illum_head": "field.illumination",
    r"^illum_field\.noise_head": "field.noise",
    r"^illum_field\.gain_refine": "field.gain",
    **{rf"^up{stage + 1}\.1": f"decoder.{stage}.up.0" for stage in range(3)},
    **{rf"^ca{3 - stage}": f"decoder.{stage}.attention" for stage in range(3)},
    **{rf"^dec{3 - stage}\.0": f"decoder.{stage}.refine.0" for stage in range(3)},
    r"^gain_inject\.0": "injection.fuse",
    r"^final_conv\.1": "output",
}
CONSTANT = "_gain_smooth_kernel"  # Eq. 27's fixed Gaussian, which we compute


@register()
class GLFSImporter(Importer):
    recipe = "glfs-paper"
    layouts = "GLFS as its authors save it"

    def recognises(self, tensors: Mapping[str, Tensor]) -> bool:
        return {"enc1.1.bias", "blocks.0.attn.gs_logtemp"} <= tensors.keys()

    def convert(self, tensors: Mapping[str, Tensor]) -> tuple[dict[str, Any], dict[str, Tensor]]:
        overrides = {
            "model.width": tensors["enc1.1.bias"].numel(),
            "model.depth": sum(name.endswith(".gs_logtemp") for name in tensors),
            "model.heads": tensors["blocks.0.attn.gs_logtemp"].numel(),
        }
        return overrides, {_renamed(name): tensor for name, tensor in tensors.items() if name != CONSTANT}


def _renamed(name: str) -> str:
    for theirs, ours in RENAMES.items():
        name = re.sub(theirs, ours, name)
    return name
