"""torch's GRU on runs of different lengths, with quicker passes on the CPU."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import linear
from torch.nn.utils.rnn import PackedSequence


class GRU(nn.GRU):
    r"""One layer, from a state of zeros.

    .. math:: h_t = (1 - z_t)\, n_t + z_t\, h_{t-1}, \quad
              n_t = \tanh(W_n x_t + r_t\, U_n h_{t-1})

    On a CPU, autograd records a dozen small operations a step, and replaying them is most of a
    fit. Here a step takes five operations forwards and two backwards, and the rest is done for
    all steps at once.
    """

    weight_ih_l0: Tensor
    weight_hh_l0: Tensor
    bias_ih_l0: Tensor
    bias_hh_l0: Tensor

    def states(self, x: Tensor, n_runs: Tensor) -> Tensor:
        """The state after each step.

        Both are laid out as in a ``PackedSequence``: every run's first step, the longest run
        first, then every second step, and so on. ``n_runs`` says how many there are of each.
        """
        if x.device.type != "cpu":
            return self(PackedSequence(x, n_runs.cpu()))[0].data
        from_input = linear(x, self.weight_ih_l0, self.bias_ih_l0)
        return _Recurrence.apply(from_input, self.weight_hh_l0, self.bias_hh_l0, n_runs.tolist())


class _Recurrence(torch.autograd.Function):
    """From the inputs' shares of the gates ``r``, ``z`` and ``n`` to the states."""

    @staticmethod
    def forward(
        ctx: Any, from_input: Tensor, weight: Tensor, bias: Tensor, n_runs: list[int]
    ) -> Tensor:
        size = weight.shape[1]
        # The loop turns the thirds of `gates` into r, z and the state's share of n, in place.
        gates, n = from_input + bias, from_input[:, 2 * size :].clone()
        gates[:, 2 * size :] = bias[2 * size :]
        states, before = torch.empty_like(n), []
        with torch.inference_mode():  # which makes small operations cheaper
            state, transposed = n.new_zeros(n_runs[0], size), weight.T.contiguous()
            parts = (gates, gates[:, : 2 * size], *gates.chunk(3, dim=1), n, states)
            for count, *step in zip(n_runs, *(part.split(n_runs) for part in parts), strict=True):
                all_gates, r_and_z, r, z, h_n, candidate, after = step
                state = state if state.shape[0] == count else state[:count]
                before.append(state)
                all_gates.addmm_(state, transposed)
                r_and_z.sigmoid_()
                state = torch.lerp(candidate.addcmul_(r, h_n).tanh_(), state, z, out=after)
        ctx.save_for_backward(gates, n, torch.cat(before), weight)
        ctx.n_runs = n_runs
        return states

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        gates, n, before, weight = ctx.saved_tensors
        (r, z, h_n), size = gates.chunk(3, dim=1), weight.shape[1]
        # A state's slopes in h_r, h_z, h_n and the state before, and how that state gives them.
        in_x_n = (1 - z) * (1 - n * n)
        in_h_n = in_x_n * r
        slopes = torch.stack([in_h_n * h_n * (1 - r), (before - n) * z * (1 - z), in_h_n, z], dim=1)
        weights = torch.cat([weight, torch.eye(size, dtype=weight.dtype)])
        total = gradients[0].clone(memory_format=torch.contiguous_format)
        _through_time(total, slopes, weights, ctx.n_runs)
        of_gates = slopes.flatten(1)[:, : 3 * size]
        of_input = torch.cat([of_gates[:, : 2 * size], total * in_x_n], dim=1)
        return of_input, of_gates.T @ before, of_gates.sum(dim=0), None


@torch.inference_mode()
def _through_time(total: Tensor, slopes: Tensor, weights: Tensor, n_runs: list[int]) -> None:
    """Add to each state's gradient what reaches it through later states, and scale its slopes."""
    parts = (total, total[:, None], slopes, slopes.flatten(1))
    states, spread, by_gate, flat = (part.split(n_runs) for part in parts)
    for t in range(len(n_runs) - 1, 0, -1):
        by_gate[t].mul_(spread[t])
        earlier = states[t - 1] if n_runs[t - 1] == n_runs[t] else states[t - 1][: n_runs[t]]
        earlier.addmm_(flat[t], weights)
    by_gate[0].mul_(spread[0])


def recurrent_weights(layers: nn.RNNBase, name: str, layer: str = "l0") -> dict[str, Tensor]:
    """One layer's weights under our own names, which start with ``name``."""
    return {
        f"{name}.{source}.{kind}": getattr(layers, f"{kind}_{theirs}_{layer}")
        for source, theirs in [("input", "ih"), ("state", "hh")]
        for kind in ("weight", "bias")
    }
