"""The enhanced views of an unfinished run, kept so that it need not enhance them again when it resumes."""

from hashlib import sha256
from pathlib import Path

import safetensors.torch
from torch import Tensor

from zoo.files import write_atomic
from zoo.interfaces.target import Transform


def remembering(enhance: Transform, folder: Path) -> Transform:
    """`enhance`, with each result kept in `folder` in the half precision that a scene holds it in."""

    def enhanced(pixels: Tensor) -> Tensor:
        path = folder / f"{sha256(pixels.numpy().tobytes()).hexdigest()[:16]}.safetensors"
        if not path.exists():
            write_atomic(path, safetensors.torch.save({"pixels": enhance(pixels).half().contiguous()}))
        return safetensors.torch.load(path.read_bytes())["pixels"].float()

    return enhanced
