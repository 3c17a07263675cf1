"""Counting a model's operations.

The tests hold this to torch's FlopCounterMode, which would cost every `zoo eval` seconds to import torch's compiler.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from zoo.engines.torch_engine import evaluating
from zoo.interfaces.backbone import Backbone

SIDE = 256


def gflops(model: Backbone) -> float:
    """Of convolutions, matrix products and attention at 256x256, with a multiply-add as two."""
    image = torch.zeros(1, 3, SIDE, SIDE).to(next(model.parameters(), torch.empty(0)))
    with torch.no_grad(), evaluating(model), _Counter() as counter:
        model(image)
    return 2 * counter.multiply_adds / 1e9


class _Counter(TorchFunctionMode):
    multiply_adds = 0

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Sequence[Any] = (), kwargs: Mapping[str, Any] | None = None
    ) -> Any:
        output = func(*args, **(kwargs or {}))
        name = getattr(func, "__name__", "").strip("_")
        self.multiply_adds += _multiply_adds(name, [*args, *(kwargs or {}).values()], output)
        return output


def _multiply_adds(function: str, arguments: Sequence[Any], output: Any) -> int:
    match function, arguments:
        case "conv1d" | "conv2d" | "conv3d", [_, Tensor() as weight, *_]:
            return output.numel() * math.prod(weight.shape[1:])
        case "conv_transpose1d" | "conv_transpose2d" | "conv_transpose3d", [features, Tensor() as weight, *_]:
            return features.numel() * math.prod(weight.shape[1:])
        case ("linear" | "matmul" | "mm" | "bmm", [left, *_]) | ("addmm" | "baddbmm", [_, left, *_]):
            return output.numel() * left.shape[-1]
        case "scaled_dot_product_attention", [query, key, value, *_]:
            return math.prod(output.shape[:-1]) * key.shape[-2] * (query.shape[-1] + value.shape[-1])
        case "multi_head_attention_forward", [query, key, value, width, *_]:
            return (2 * query.numel() + key.numel() + value.numel()) * width + 2 * query.numel() * len(key)
        case "einsum", [str() as equation, left, _] | [str() as equation, [left, _]]:
            inputs, _, kept = equation.replace(" ", "").partition("->")
            first, second = inputs.split(",")
            before, _, after = first.partition("...")
            sizes = dict(zip(before, left.shape, strict=False)) | dict(zip(after[::-1], left.shape[::-1], strict=False))
            summed = [size for index, size in sizes.items() if index in second and index not in kept]
            return output.numel() * math.prod(summed) if summed else 0
    return 0
