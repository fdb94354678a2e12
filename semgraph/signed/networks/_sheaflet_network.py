"""EduSheaf's network, and our corrections of a Rasch model with it."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from semgraph.signed.networks._framelets import Framelets
from semgraph.signed.networks._layers import CombineLayer, S2GNNLayer, SheafletFilter
from semgraph.signed.networks._sheaf import Laplacian, Sheaf, signed_maps
from semgraph.signed.networks._weights import name_weights

STALK_DIMENSION = 2
#: Polynomials of this degree give the framelets to within 0.02, in three sparse products.
_DEGREE = 3
#: Noise in the filters' first coefficients. It makes the first layer's channels differ, leaves a
#: later layer's filter nearly neutral, and makes the paper's "random filtering operator" random.
_FIRST_SPREAD, _LATER_SPREAD, _RANDOM_SPREAD = 0.9, 0.1, 1.0
#: An id's embedding starts small, so that what is learnt soon outweighs its noise.
_EMBEDDING_SCALE = 0.3
#: Paths with many inputs are damped, since Adam moves each of their weights at the full rate.
_CONTENT_SCALE, _DIRECT_SCALE = 0.2, 0.3
#: About as many hidden units as there are pair features.
_READ_OUT_WIDTH = 32


class WeightedSheaf(NamedTuple):
    """A sheaf whose maps are still to be learnt from its edges' weights."""

    sheaf: Sheaf
    weights: Tensor


class SheafletGraph(NamedTuple):
    """What the network encodes. A table that it has no use for has no columns."""

    operator: Laplacian | WeightedSheaf | None
    features: Tensor
    slots: Tensor
    content: Tensor


class SheafletPairs(NamedTuple):
    """What it reads out: the pairs' nodes, the log-odds to correct, and the pairs' features."""

    ends: Tensor
    offsets: Tensor
    features: Tensor


class IdInputs(nn.Module):
    """The papers' node inputs: a learnt embedding per node, plus a question's projected content."""

    def __init__(self, n_slots: int, content_width: int, size: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(n_slots + 1, size, padding_idx=0)
        self.embedding.weight.data *= _EMBEDDING_SCALE
        self.project = nn.Linear(content_width, size, bias=False) if content_width else None

    def named_weights(self) -> dict[str, Tensor]:
        return name_weights(embedding=self.embedding.weight, content=self.project)

    def forward(self, slots: Tensor, content: Tensor) -> Tensor:
        x = self.embedding(slots)
        if self.project is None:
            return x
        projected = _CONTENT_SCALE * self.project(content)
        return x + nn.functional.pad(projected, (0, 0, len(x) - len(content), 0))


class PairMLP(nn.Module):
    """Equation 13: a perceptron on the two ends' embeddings, and on any features of the pair.

    With a ``width`` of ``None`` it has no hidden layer.
    """

    def __init__(self, size: int, n_features: int, width: int | None) -> None:
        super().__init__()
        n_inputs = 2 * size + n_features
        self.hidden = None if width is None else nn.Linear(n_inputs, width)
        self.output = nn.Linear(width or n_inputs, 1)

    def named_weights(self) -> dict[str, Tensor]:
        return name_weights(hidden=self.hidden, output=self.output)

    def forward(self, nodes: Tensor, ends: Tensor, *features: Tensor) -> Tensor:
        x = torch.cat([*(nodes.index_select(0, end) for end in ends), *features], dim=1)
        if self.hidden is not None:
            x = nn.functional.silu(self.hidden(x))
        return self.output(x)[:, 0]


class SheafletNetwork(nn.Module):
    """One S²GNN layer and then combine layers, ``n_layers`` in all, and the read-out."""

    #: What training adds to the loss.
    penalty = 0.0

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
        framelets = Framelets(level, _DEGREE)
        self.dropout = nn.Dropout(dropout)

        def bands(spread: float) -> SheafletFilter:
            channels = size // STALK_DIMENSION
            return SheafletFilter(
                framelets, channels, n_slots * by_node, low_pass, high_pass, spread
            )

        self.ids = None if n_node_features else IdInputs(n_slots, content_width, size)
        self.first = (
            S2GNNLayer(n_node_features or size, size, bands(_FIRST_SPREAD)) if n_layers else None
        )
        self.layers = nn.ModuleList(
            CombineLayer(
                size, bands(_LATER_SPREAD), bands(_RANDOM_SPREAD), depth, alpha, gamma, lam
            )
            for depth in range(1, n_layers)
        )
        self.maps = nn.Linear(STALK_DIMENSION + 1, 2 * STALK_DIMENSION) if learns_maps else None
        self.mlp = PairMLP(
            size if n_layers else n_node_features or size, n_pair_features, _READ_OUT_WIDTH
        )
        self.linear = nn.Linear(n_pair_features, 1, bias=False) if n_pair_features else None
        # Training starts from the offset, which is the Rasch model.
        for layer in (self.mlp.output, self.linear, self.maps):
            for parameter in [] if layer is None else layer.parameters():
                nn.init.zeros_(parameter)

    def named_weights(self) -> dict[str, Tensor]:
        return name_weights(
            inputs=self.ids,
            first=self.first,
            layers=self.layers,
            maps=self.maps,
            read_out=self.mlp,
            direct=self.linear,
        )

    def encode(self, graph: SheafletGraph) -> Tensor:
        laplacian, slots = graph.operator, graph.slots
        x = graph.features if self.ids is None else self.ids(slots, graph.content)
        if self.first is None:
            return x
        if isinstance(laplacian, WeightedSheaf):
            laplacian = self._learnt_laplacian(laplacian.sheaf, laplacian.weights)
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

    def read_out(self, nodes: Tensor, pairs: SheafletPairs) -> Tensor:
        features = self.dropout(pairs.features)
        logits = pairs.offsets + self.mlp(self.dropout(nodes), pairs.ends, features)
        if self.linear is None:
            return logits
        return logits + _DIRECT_SCALE * self.linear(features)[:, 0]
