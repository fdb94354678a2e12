"""The layers of EduSheaf (equations 12 and 15 to 21). Node features are (nodes, size)."""

from math import log

import torch
from torch import Tensor, nn

from semgraph.signed.networks._framelets import Framelets
from semgraph.signed.networks._sheaf import Laplacian
from semgraph.signed.networks._weights import name_weights


class SheafletFilter(nn.Module):
    r"""Scale each band of a signal: :math:`\sum_b W_b^\top \Theta_b W_b F` (equations 15, 16).

    With a coefficient per channel, that is one polynomial of the Laplacian. With one per node, it
    takes two recurrences, and a node that is new since training keeps every band as it is.

    Parameters
    ----------
    framelets : Framelets
        The bands.
    channels : int
        Width of the signal.
    n_slots : int, default=0
        Nodes with coefficients of their own, or 0 for coefficients by channel.
    low_pass, high_pass : bool, default=True
        Whether those bands are kept at all.
    spread : float, default=0.1
        Coefficients start at one, plus uniform noise of this size.

    Examples
    --------
    >>> import numpy as np, torch
    >>> from semgraph.signed import Framelets, Sheaf, SheafletFilter, signed_maps
    >>> sheaf = Sheaf(3, np.array([[0, 0], [1, 2]]), d=1)
    >>> laplacian = sheaf.laplacian(signed_maps(torch.tensor([[1.0], [-1.0]])))
    >>> smooth = SheafletFilter(Framelets(), channels=4, high_pass=False)
    >>> smooth(laplacian, torch.ones(3, 4), torch.arange(3)).shape
    torch.Size([3, 4])
    """

    kept: Tensor

    def __init__(
        self,
        framelets: Framelets,
        channels: int,
        n_slots: int = 0,
        low_pass: bool = True,
        high_pass: bool = True,
        spread: float = 0.1,
    ) -> None:
        super().__init__()
        self.framelets, self.is_by_node = framelets, n_slots > 0
        n_bands = len(framelets.responses)
        self.offsets = nn.Parameter(
            torch.empty(n_bands, n_slots or channels).uniform_(-spread, spread)
        )
        kept = torch.tensor([low_pass] + [high_pass] * (n_bands - 1))[:, None]
        self.register_buffer("kept", kept, persistent=False)

    def response(self) -> Tensor:
        """Each channel's filter, at the framelets' ``eigenvalues``."""
        return self.framelets.responses.T.square() @ (self.kept * (1 + self.offsets))

    def forward(self, laplacian: Laplacian, x: Tensor, slots: Tensor) -> Tensor:
        """``slots`` numbers the nodes from 1, with 0 for those that are new."""
        if not self.is_by_node:
            return self.framelets.filter(laplacian, x, self.response())
        thetas = self.kept * (1 + nn.functional.pad(self.offsets, (1, 0))[:, slots])
        bands = self.framelets.decompose(laplacian, x)
        return self.framelets.reconstruct(
            laplacian, thetas.tile(len(x) // len(slots))[..., None] * bands
        )


class S2GNNLayer(nn.Module):
    r"""Equation 12: :math:`F' = \sigma(\sum_b W_b^\top \Theta_b W_b F W)`.

    Parameters
    ----------
    in_size, size : int
        Widths of the node features before and after. ``size`` is stalk dimension × channels.
    bands : SheafletFilter
        The filter.

    Examples
    --------
    >>> import numpy as np, torch
    >>> from semgraph.signed import Framelets, S2GNNLayer, Sheaf, SheafletFilter, signed_maps
    >>> sheaf = Sheaf(3, np.array([[0, 0], [1, 2]]), d=1)
    >>> laplacian = sheaf.laplacian(signed_maps(torch.tensor([[1.0], [-1.0]])))
    >>> layer = S2GNNLayer(5, 4, SheafletFilter(Framelets(), channels=4))
    >>> layer(laplacian, torch.ones(3, 5), torch.arange(3)).shape
    torch.Size([3, 4])
    """

    def __init__(self, in_size: int, size: int, bands: SheafletFilter) -> None:
        super().__init__()
        self.linear, self.bands = nn.Linear(in_size, size), bands

    def named_weights(self) -> dict[str, Tensor]:
        """The weights, under the names that a saved file gives them."""
        return name_weights(linear=self.linear, bands=self.bands.offsets)

    def forward(self, laplacian: Laplacian, x: Tensor, slots: Tensor) -> Tensor:
        filtered = self.bands(laplacian, _to_stalks(self.linear(x), laplacian), slots)
        return _to_nodes(filtered, len(x)).relu()


class CombineLayer(nn.Module):
    r"""Equations 15 to 21, with :math:`Z` the filtered features and :math:`X` a second filter.

    .. math::

        S &= (1 - \alpha)\,(\gamma X Z + (1 - \gamma) \Delta Z) + \alpha F^{(0)} \\
        F' &= \sigma(\theta S W + (1 - \theta) S + F), \quad \theta = \log(\lambda / \ell + 1)

    Parameters
    ----------
    size : int
        Width of the node features.
    bands, random_bands : SheafletFilter
        The filter that gives Z, and the "random filtering operator" X.
    depth : int
        The layer's number, from 1.
    alpha, gamma, lam : float
        The paper's α, γ and λ.
    residual : bool, default=True
        Whether to add F (equation 21).

    Examples
    --------
    >>> import numpy as np, torch
    >>> from semgraph.signed import CombineLayer, Framelets, Sheaf, SheafletFilter, signed_maps
    >>> sheaf = Sheaf(3, np.array([[0, 0], [1, 2]]), d=1)
    >>> laplacian = sheaf.laplacian(signed_maps(torch.tensor([[1.0], [-1.0]])))
    >>> filters = [SheafletFilter(Framelets(), 4, spread=spread) for spread in (0.1, 1.0)]
    >>> layer = CombineLayer(4, *filters, depth=1, alpha=0.1, gamma=0.1, lam=0.5)
    >>> x = torch.ones(3, 4)
    >>> layer(laplacian, x, x, torch.arange(3)).shape
    torch.Size([3, 4])
    """

    def __init__(
        self,
        size: int,
        bands: SheafletFilter,
        random_bands: SheafletFilter,
        depth: int,
        alpha: float,
        gamma: float,
        lam: float,
        residual: bool = True,
    ) -> None:
        super().__init__()
        self.linear = nn.Linear(size, size, bias=False)
        self.bands = bands
        self.random_bands = random_bands
        self.residual = residual
        self.alpha = alpha
        self.gamma = gamma
        self.theta = log(lam / depth + 1)

    def named_weights(self) -> dict[str, Tensor]:
        """The weights, under the names that a saved file gives them."""
        return name_weights(
            linear=self.linear, bands=self.bands.offsets, random_bands=self.random_bands.offsets
        )

    def forward(self, laplacian: Laplacian, x: Tensor, initial: Tensor, slots: Tensor) -> Tensor:
        signal = _to_stalks(x, laplacian)
        framelets = self.bands.framelets
        if self.bands.is_by_node:
            z = self.bands(laplacian, signal, slots)
            mixed = torch.lerp(laplacian @ z, self.random_bands(laplacian, z, slots), self.gamma)
        else:  # all are functions of the Laplacian, so they multiply into one
            mix = torch.lerp(
                framelets.eigenvalues[:, None], self.random_bands.response(), self.gamma
            )
            mixed = framelets.filter(laplacian, signal, mix * self.bands.response())
        anchored = torch.lerp(_to_nodes(mixed, len(x)), initial, self.alpha)
        fused = torch.lerp(anchored, self.linear(anchored), self.theta)
        return (fused + x if self.residual else fused).relu()


def _to_stalks(x: Tensor, laplacian: Laplacian) -> Tensor:
    return x.unflatten(1, (laplacian.size // len(x), -1)).transpose(0, 1).flatten(0, 1)


def _to_nodes(signal: Tensor, n_nodes: int) -> Tensor:
    return signal.unflatten(0, (-1, n_nodes)).transpose(0, 1).flatten(1)
