"""Layers in NumPy and SciPy, for working the papers' equations out apart from torch. Maps are [C,H,W]."""

import numpy as np
from scipy import ndimage, special

sigmoid = special.expit


def array(tensor):
    return tensor.detach().numpy()


def gelu(x):
    return x * special.ndtr(x)


def softplus(x):
    return np.logaddexp(0, x)


def linear(layer, x):
    """On the first axis."""
    y = np.tensordot(array(layer.weight), x, 1)
    return y if layer.bias is None else (y.T + array(layer.bias)).T


def convolve(layer, x, mode="constant"):
    weight, step = array(layer.weight), layer.dilation[0]
    kernels = np.zeros((*weight.shape[:2], *[(side - 1) * step + 1 for side in weight.shape[2:]]))
    kernels[..., ::step, ::step] = weight
    y = np.stack(
        [
            sum(ndimage.correlate(c, k, mode=mode) for c, k in zip(x[[o]] if layer.groups > 1 else x, ks, strict=True))
            for o, ks in enumerate(kernels)
        ]
    )
    return y if layer.bias is None else y + array(layer.bias)[:, None, None]
