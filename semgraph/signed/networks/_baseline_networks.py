"""The encoders that EduSheaf is compared with, on PyTorch Geometric's layers."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch_geometric.nn import GATConv, GCNConv, SAGEConv, SignedConv
from torch_geometric.utils import dropout_edge

from semgraph.signed.networks._sheaflet_network import IdInputs, PairMLP
from semgraph.signed.networks._weights import name_weights

#: SBCL's settings: the share of edges whose sign a view flips, the contrastive loss's weight and
#: temperature, and the shares of that loss which contrast views and which contrast signs.
_FLIPPED_SHARE = 0.1
_CONTRAST_WEIGHT, _TEMPERATURE = 5e-4, 0.05
_VIEWS_SHARE, _SIGNS_SHARE = 0.2, 0.8
#: Contrast is quadratic in the nodes, so each step takes a sample of them.
_MAX_CONTRASTED = 1024


class SignedGraph(NamedTuple):
    """What a baseline encodes. ``right`` and ``wrong`` are edges from students to questions."""

    slots: Tensor
    content: Tensor
    right: Tensor
    wrong: Tensor


class Unsigned(nn.Module):
    """A GCN or GAT layer, which sees who attempted what but no sign."""

    def __init__(self, convolution: GCNConv | GATConv) -> None:
        super().__init__()
        self.convolution = convolution

    def named_weights(self) -> dict[str, Tensor]:
        layer = self.convolution
        weights = name_weights(weight=layer.lin.weight, bias=layer.bias)
        if isinstance(layer, GATConv):
            weights |= name_weights(sender=layer.att_src, receiver=layer.att_dst)
        return weights

    def forward(self, x: Tensor, right: Tensor, wrong: Tensor, n_students: int) -> Tensor:
        return self.convolution(x, _both_ways(torch.cat([right, wrong], dim=1))).relu()


class SGCN(nn.Module):
    """A signed convolution, with a balanced and an unbalanced half (Derr et al. 2018)."""

    def __init__(self, size: int, is_first: bool) -> None:
        super().__init__()
        self.convolution = SignedConv(size if is_first else size // 2, size // 2, is_first)

    def named_weights(self) -> dict[str, Tensor]:
        return name_weights(
            balanced_messages=self.convolution.lin_pos_l,
            balanced_own=self.convolution.lin_pos_r,
            unbalanced_messages=self.convolution.lin_neg_l,
            unbalanced_own=self.convolution.lin_neg_r,
        )

    def forward(self, x: Tensor, right: Tensor, wrong: Tensor, n_students: int) -> Tensor:
        return self.convolution(x, _both_ways(right), _both_ways(wrong)).tanh()


class SBGNN(nn.Module):
    """Mean messages for each sign and direction, joined by a perceptron (Huang et al. 2021).

    Messages within a side go over two hops, which avoids listing all pairs with a neighbour
    in common: the two signs agree for a positive link, and differ for a negative one.
    """

    def __init__(self, size: int) -> None:
        super().__init__()
        self.across = nn.ModuleList(SAGEConv(size, size, root_weight=False) for _ in range(4))
        self.within = nn.ModuleList(SAGEConv(2 * size, size, root_weight=False) for _ in range(2))
        self.update = nn.Sequential(
            nn.Linear(5 * size, 2 * size), nn.PReLU(), nn.Linear(2 * size, size)
        )

    def named_weights(self) -> dict[str, Tensor]:
        hidden, activation, output = self.update
        return name_weights(
            across=[layer.lin_l for layer in self.across],
            within=[layer.lin_l for layer in self.within],
            hidden=hidden,
            leak=activation.weight,
            output=output,
        )

    def forward(self, x: Tensor, right: Tensor, wrong: Tensor, n_students: int) -> Tensor:
        is_student = (torch.arange(len(x), device=x.device) < n_students)[:, None]
        positive, negative = (
            torch.where(is_student, self.across[i](x, edges.flip(0)), self.across[i + 2](x, edges))
            for i, edges in enumerate([right, wrong])
        )
        by_right, by_wrong = (
            layer(torch.cat([positive, negative], dim=1), _both_ways(edges))
            for layer, edges in zip(self.within, [right, wrong], strict=True)
        )
        return self.update(torch.cat([x, positive, negative, by_right, by_wrong], dim=1))


class SBCL(nn.Module):
    """Signed bipartite contrastive learning (Ni et al. 2024).

    A GAT for each sign encodes two perturbed views of the graph. In training, a node's two
    views of one sign are drawn together, and its views of opposite signs are pushed apart.
    """

    def __init__(self, size: int, n_layers: int) -> None:
        super().__init__()
        self.by_sign = nn.ModuleList(
            nn.ModuleList(Unsigned(GATConv(size, size)) for _ in range(n_layers)) for _ in range(2)
        )
        self.join = nn.Linear(5 * size, size)
        self.penalty: Tensor | float = 0.0

    def named_weights(self) -> dict[str, Tensor]:
        right, wrong = self.by_sign
        return name_weights(right=right, wrong=wrong, join=self.join)

    def forward(self, x: Tensor, right: Tensor, wrong: Tensor, n_students: int) -> Tensor:
        views = self._encode(x, right, wrong)
        views += self._encode(x, right, wrong) if self.training else views
        joined = self.join(torch.cat([x, *views], dim=1))
        if self.training:
            self.penalty = _CONTRAST_WEIGHT * _contrast(joined, *views)
        return joined

    def _encode(self, x: Tensor, right: Tensor, wrong: Tensor) -> list[Tensor]:
        # An edge that is dropped from its sign moves to the other.
        kept = [
            dropout_edge(edges, _FLIPPED_SHARE, training=self.training)[1]
            for edges in (right, wrong)
        ]
        graphs = [
            torch.cat([right[:, kept[0]], wrong[:, ~kept[1]]], dim=1),
            torch.cat([wrong[:, kept[1]], right[:, ~kept[0]]], dim=1),
        ]
        views = []
        for layers, edges in zip(self.by_sign, graphs, strict=True):
            view = x
            for layer in layers:  # type: ignore[attr-defined]
                view = layer(view, edges, edges[:, :0], 0)
            views.append(view)
        return views


def _contrast(joined: Tensor, *views: Tensor) -> Tensor:
    """InfoNCE between views and between signs, on a sample of the nodes."""
    nodes = torch.randperm(len(joined), device=joined.device)[:_MAX_CONTRASTED]
    anchor, right, wrong, right_again, wrong_again = (
        nn.functional.normalize(x[nodes], dim=1) for x in (joined, *views)
    )
    own = torch.arange(len(nodes), device=joined.device)
    between_views = sum(
        nn.functional.cross_entropy(a @ b.T / _TEMPERATURE, own)
        for a, b in [(right, right_again), (wrong, wrong_again)]
    )
    agreement = torch.stack([(anchor * x).sum(1) for x in (right, right_again, wrong, wrong_again)])
    between_signs = -(agreement / _TEMPERATURE).log_softmax(dim=0)[:2].logsumexp(dim=0).mean()
    return _VIEWS_SHARE * between_views + _SIGNS_SHARE * between_signs


def _both_ways(edges: Tensor) -> Tensor:
    return torch.cat([edges, edges.flip(0)], dim=1)


class BaselineNetwork(nn.Module):
    """Node inputs, an encoder and a read-out. ``"random"`` has no encoder."""

    def __init__(
        self,
        encoder: str,
        n_slots: int,
        content_width: int,
        size: int,
        n_layers: int,
        dropout: float,
    ) -> None:
        super().__init__()
        self.inputs = IdInputs(n_slots, content_width, size)
        self.dropout = nn.Dropout(dropout)
        self.mlp = PairMLP(size, 0, size)
        make = {
            "gcn": lambda i: Unsigned(GCNConv(size, size)),
            "gat": lambda i: Unsigned(GATConv(size, size)),
            "sgcn": lambda i: SGCN(size, is_first=i == 0),
            "sbgnn": lambda i: SBGNN(size),
        }
        if encoder == "random":
            self.inputs.requires_grad_(False)
            self.layers = nn.ModuleList()
            self.mlp = PairMLP(size, 0, None)
        elif encoder == "sbcl":
            self.layers = nn.ModuleList([SBCL(size, n_layers)])
        else:
            self.layers = nn.ModuleList(map(make[encoder], range(n_layers)))

    def named_weights(self) -> dict[str, Tensor]:
        return name_weights(inputs=self.inputs, layers=self.layers, read_out=self.mlp)

    @property
    def penalty(self) -> Tensor | float:
        return sum(getattr(layer, "penalty", 0.0) for layer in self.layers)

    def encode(self, graph: SignedGraph) -> Tensor:
        x = self.inputs(graph.slots, graph.content)
        n_students = len(graph.slots) - len(graph.content)
        for layer in self.layers:
            x = layer(self.dropout(x), graph.right, graph.wrong, n_students)
        return x

    def read_out(self, nodes: Tensor, ends: Tensor) -> Tensor:
        return self.mlp(nodes, ends)
