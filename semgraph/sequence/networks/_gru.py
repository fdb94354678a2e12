"""torch's GRU with a quicker backward pass on the CPU."""

from functools import partial

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, pad


class GRU(nn.GRU):
    r"""One layer, on (steps, runs, features), from a state of zeros.

    .. math:: h_t = (1 - z_t)\, n_t + z_t\, h_{t-1}, \quad
              n_t = \tanh(W_n x_t + r_t\, U_n h_{t-1})

    On a CPU, autograd records a dozen small operations a step, and replaying them is most of a
    fit. Once the states are known, all steps can be recomputed at once, and only the gradient's
    passage from each state to the one before is left to a loop.
    """

    weight_ih_l0: Tensor
    weight_hh_l0: Tensor
    bias_ih_l0: Tensor
    bias_hh_l0: Tensor

    def states(self, x: Tensor) -> Tensor:
        """The state after each step."""
        if x.device.type != "cpu" or not torch.is_grad_enabled():
            return self(x)[0]
        with torch.no_grad():
            before = pad(self(x)[0][:-1], (0, 0, 0, 0, 1, 0))
        x_r, x_z, x_n = linear(x, self.weight_ih_l0, self.bias_ih_l0).chunk(3, dim=-1)
        h_r, h_z, h_n = linear(before, self.weight_hh_l0, self.bias_hh_l0).chunk(3, dim=-1)
        r = (x_r + h_r).sigmoid()
        z = (x_z + h_z).sigmoid()
        n = torch.addcmul(x_n, r, h_n).tanh()
        states = torch.lerp(n, before, z)
        with torch.no_grad():
            # A state's slopes in h_r, h_z, h_n and the state before, and how that state gives them.
            in_h_n = (1 - z) * (1 - n * n) * r
            slopes = [in_h_n * h_n * (1 - r), (before - n) * z * (1 - z), in_h_n, z]
            weights = torch.cat([self.weight_hh_l0, torch.eye(self.hidden_size, dtype=x.dtype)])
        states.register_hook(partial(_through_time, torch.stack(slopes, dim=2), weights))
        return states


def recurrent_weights(layers: nn.RNNBase, name: str, layer: str = "l0") -> dict[str, Tensor]:
    """One layer's weights under our own names, which start with ``name``."""
    return {
        f"{name}.{source}.{kind}": getattr(layers, f"{kind}_{theirs}_{layer}")
        for source, theirs in [("input", "ih"), ("state", "hh")]
        for kind in ("weight", "bias")
    }


def _through_time(slopes: Tensor, weights: Tensor, gradient: Tensor) -> Tensor:
    """Add to each state's own gradient what reaches it through the later states."""
    total = gradient.clone(memory_format=torch.contiguous_format)
    steps, spread, by_step = total.unbind(), total[:, :, None].unbind(), slopes.unbind()
    for t in range(len(total) - 1, 0, -1):
        steps[t - 1].addmm_((by_step[t] * spread[t]).flatten(1), weights)
    return total
