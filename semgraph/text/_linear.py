"""Faster stand-ins for the linear layers in which a transformer spends its time on a CPU."""

import torch
from torch import Tensor, nn


class PackedLinear(nn.Module):
    """A float32 linear layer on oneDNN, with its weights laid out once for the processor.

    It is the kernel that ``torch.compile`` would choose, without the wait for a compiler.
    """

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = layer.weight, layer.bias
        self.packed = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach(), 1024)

    def forward(self, x: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(x, self.packed, self.bias, "none", [], "")


class Int8Linear(nn.Module):
    """A linear layer in 8-bit integers.

    Each token has its own scale, which keeps more precision than one scale for the batch
    and makes a text's vector independent of the texts beside it.
    """

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = layer.weight, layer.bias
        levels, scales = _quantise(layer.weight.detach())
        self.levels, self.scales = levels.T, scales.T

    def forward(self, x: Tensor) -> Tensor:
        levels, scales = _quantise(x.flatten(0, -2))
        y = torch._int_mm(levels, self.levels).float().mul_(scales).mul_(self.scales)
        return (y if self.bias is None else y.add_(self.bias)).unflatten(0, x.shape[:-1])


def has_int8_kernel() -> bool:
    """Whether this processor multiplies 8-bit matrices in hardware that torch uses."""
    return _has_onednn() and bool(torch.cpu.get_capabilities().get("avx512_vnni"))


def accelerate(model: nn.Module, precision: str) -> None:
    """Replace the linear layers of a model on the CPU, in place."""
    if not _has_onednn():
        return
    replacement = Int8Linear if precision == "int8" else PackedLinear
    for parent in list(model.modules()):
        for name, child in parent.named_children():
            if type(child) is nn.Linear:
                setattr(parent, name, replacement(child))


def _has_onednn() -> bool:
    is_x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    # These operators are private, so a later torch may lack them.
    operators = ["_reorder_linear_weight", "_linear_pointwise"]
    return is_x86 and all(hasattr(torch.ops.mkldnn, name) for name in operators)


def _quantise(rows: Tensor) -> tuple[Tensor, Tensor]:
    largest = torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True))
    scales = largest.clamp_(min=1e-12) / 127
    return (rows / scales).round_().to(torch.int8), scales
