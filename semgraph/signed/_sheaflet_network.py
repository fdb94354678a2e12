"""EduSheaf's network, and our corrections of a Rasch model with it."""

import torch
from torch import Tensor, nn

from semgraph.signed._framelets import Framelets
from semgraph.signed._layers import CombineLayer, S2GNNLayer, SheafletFilter
from semgraph.signed._sheaf import Laplacian, Sheaf, signed_maps

STALK_DIMENSION = 2


class IdInputs(nn.Module):
    """The papers' node inputs: a learnt embedding a node, plus a question's projected content."""

    def __init__(self, n_slots: int, content_width: int, size: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(n_slots + 1, size, padding_idx=0)
        self.embedding.weight.data *= 0.3
        self.project = nn.Linear(content_width, size, bias=False) if content_width else None

    def forward(self, slots: Tensor, content: Tensor) -> Tensor:
        x = self.embedding(slots)
        if self.project is None:
            return x
        return x + nn.functional.pad(0.2 * self.project(content), (0, 0, len(x) - len(content), 0))


class PairMLP(nn.Module):
    """Equation 13: a perceptron on the two ends' embeddings, and on any features of the pair."""

    def __init__(self, size: int, n_features: int, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(2 * size + n_features, width), nn.SiLU(), nn.Linear(width, 1)
        )

    def forward(self, nodes: Tensor, ends: Tensor, *features: Tensor) -> Tensor:
        pair = [nodes.index_select(0, end) for end in ends]
        return self.layers(torch.cat([*pair, *features], dim=1))[:, 0]


class SheafletNetwork(nn.Module):
    """One S²GNN layer and then combine layers, ``n_layers`` in all, and the read-out."""

    def __init__(
        self,
        *,
        n_node_features: int,
        n_pair_features: int,
        n_slots: int,
        content_width: int,
        size: int,
        n_layers: int,
        level: int,
        by_node: bool,
        learns_maps: bool,
        low_pass: bool,
        high_pass: bool,
        alpha: float,
        gamma: float,
        lam: float,
        dropout: float,
    ) -> None:
        super().__init__()
        framelets = Framelets(level, degree=3)
        self.dropout = nn.Dropout(dropout)

        def bands(spread: float) -> SheafletFilter:
            channels = size // STALK_DIMENSION
            return SheafletFilter(
                framelets, channels, n_slots * by_node, low_pass, high_pass, spread
            )

        self.ids = None if n_node_features else IdInputs(n_slots, content_width, size)
        self.first = S2GNNLayer(n_node_features or size, size, bands(0.9)) if n_layers else None
        self.layers = nn.ModuleList(
            CombineLayer(size, bands(0.1), bands(1.0), depth, alpha, gamma, lam)
            for depth in range(1, n_layers)
        )
        self.maps = nn.Linear(STALK_DIMENSION + 1, 2 * STALK_DIMENSION) if learns_maps else None
        self.mlp = PairMLP(size if n_layers else n_node_features or size, n_pair_features, width=32)
        self.linear = nn.Linear(n_pair_features, 1, bias=False) if n_pair_features else None
        # Training starts from the offset, which is the Rasch model.
        for layer in (self.mlp.layers[-1], self.linear, self.maps):
            for parameter in [] if layer is None else layer.parameters():
                nn.init.zeros_(parameter)

    def encode(
        self,
        sheaf: Laplacian | tuple[Sheaf, Tensor],
        features: Tensor,
        slots: Tensor,
        content: Tensor,
    ) -> Tensor:
        x = features if self.ids is None else self.ids(slots, content)
        if self.first is None:
            return x
        laplacian = sheaf if isinstance(sheaf, Laplacian) else self._learnt_laplacian(*sheaf)
        x = initial = self.first(laplacian, x, slots)
        for layer in self.layers:
            x = layer(laplacian, self.dropout(x), initial, slots)
        # Residual connections add up with depth, and this keeps the read-out's input in range.
        return nn.functional.rms_norm(x, x.shape[1:], eps=1.0)

    def _learnt_laplacian(self, sheaf: Sheaf, weights: Tensor) -> Laplacian:
        """The fixed maps, plus a learnt function of each answer's weights and sign."""
        assert self.maps is not None
        change = self.maps(torch.cat([weights, weights[:, 1:].sign()], dim=1)).tanh()
        return sheaf.laplacian(signed_maps(weights) + change.unflatten(1, (2, -1)).transpose(0, 1))

    def read_out(self, nodes: Tensor, ends: Tensor, offsets: Tensor, features: Tensor) -> Tensor:
        features = self.dropout(features)
        logits = offsets + self.mlp(self.dropout(nodes), ends, features)
        return logits if self.linear is None else logits + 0.3 * self.linear(features)[:, 0]
