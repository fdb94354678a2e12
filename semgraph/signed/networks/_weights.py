"""Naming a network's weights, so that saved files outlast torch's and PyG's own names."""

from typing import Any

from torch import Tensor, nn


def name_weights(**parts: Any) -> dict[str, Tensor]:
    """Each part's weights, under dotted names that begin with the part's.

    A part is a weight, a list of parts, a module with ``named_weights``, a linear layer, or
    ``None`` if the network lacks it.
    """
    named = {}
    for name, part in parts.items():
        if isinstance(part, Tensor):
            named[name] = part
        elif part is not None:
            named |= {f"{name}.{inner}": weight for inner, weight in _inside(part).items()}
    return named


def _inside(part: Any) -> dict[str, Tensor]:
    if isinstance(part, list | nn.ModuleList):
        return name_weights(**{str(number): each for number, each in enumerate(part)})
    if hasattr(part, "named_weights"):
        return part.named_weights()
    return name_weights(weight=part.weight, bias=part.bias)
