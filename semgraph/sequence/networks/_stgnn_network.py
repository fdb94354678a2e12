"""GraphSAGE over the activities, a GRU over the attempts, and a head on the target."""

import torch
from torch import Tensor, nn
from torch_geometric.nn import GraphConv

from semgraph.sequence.networks._gru import GRU, recurrent_weights


class ActivityEncoder(nn.Module):
    r"""One-hop weighted GraphSAGE, plus embeddings of often-attempted activities and of skills.

    .. math:: h_i = \tanh\big(W_1 x_i + W_2 \textstyle\sum_j w_{ij} x_j / \sum_j w_{ij}\big) + e_i
    """

    def __init__(
        self, width: int, gain: float, n_embeddings: int, n_skills: int, size: int
    ) -> None:
        super().__init__()
        self.gain = gain
        # Projecting first keeps messages small. GraphConv is PyG's GraphSAGE with edge weights.
        self.project = nn.Linear(width, size, bias=False) if width else None
        self.sage = GraphConv(size, size) if width else None
        self.embedding = nn.Embedding(n_embeddings + 1, size, padding_idx=0)
        nn.init.zeros_(self.embedding.weight)
        self.skills = nn.Parameter(torch.zeros(n_skills, size)) if n_skills else None

    def forward(
        self,
        vectors: Tensor,
        edge_index: Tensor,
        edge_weight: Tensor,
        nodes: Tensor,
        embeddings: Tensor,
        skills: Tensor | None = None,
        skill_starts: Tensor | None = None,
    ) -> Tensor:
        encoded = self.embedding(embeddings)
        if self.skills is not None and skills is not None:
            encoded = encoded + nn.functional.embedding_bag(skills, self.skills, skill_starts)
        if self.project is None or self.sage is None:
            return encoded
        content = self.gain * self.project(vectors)
        return encoded + self.sage(content, edge_index, edge_weight).tanh().index_select(0, nodes)

    def named_weights(self) -> dict[str, Tensor]:
        weights: dict[str, Tensor] = {"activity_embeddings": self.embedding.weight}
        if self.skills is not None:
            weights["skill_embeddings"] = self.skills
        if self.project is None or self.sage is None:
            return weights
        return weights | {
            "project.weight": self.project.weight,
            "sage.own.weight": self.sage.lin_root.weight,
            "sage.neighbors.weight": self.sage.lin_rel.weight,
            "sage.neighbors.bias": self.sage.lin_rel.bias,
        }


class Heads(nn.Module):
    """Several small perceptrons on one input, trained apart and averaged."""

    def __init__(self, n_heads: int, width: int, size: int) -> None:
        super().__init__()
        self.n_heads = n_heads
        self.first = nn.Linear(width, n_heads * size)
        self.weights = nn.ParameterList(
            torch.randn(n_heads, size, out) / (3 * size) ** 0.5 for out in (size, 3)
        )
        self.biases = nn.ParameterList(torch.zeros(n_heads, 1, out) for out in (size, 3))

    def forward(self, x: Tensor) -> Tensor:
        x = self.first(x).unflatten(1, (self.n_heads, -1)).transpose(0, 1)
        for weight, bias in zip(self.weights, self.biases, strict=True):
            x = torch.baddbmm(bias, nn.functional.silu(x), weight)
        return x

    def named_weights(self) -> dict[str, Tensor]:
        weights = {"heads0.weight": self.first.weight, "heads0.bias": self.first.bias}
        for depth, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True), 1):
            weights |= {f"heads{depth}.weight": weight, f"heads{depth}.bias": bias}
        return weights


class STGNN(nn.Module):
    """The GRU reads each run of attempts once, and each row takes its state at its cut-off."""

    def __init__(
        self,
        width: int,
        gain: float,
        n_embeddings: int,
        n_skills: int,
        n_step_inputs: int,
        n_summaries: int,
        size: int,
        dropout: float,
        use_target: bool,
        n_heads: int,
    ) -> None:
        super().__init__()
        self.use_target = use_target
        self.dropout = nn.Dropout(dropout)
        self.activities = ActivityEncoder(width, gain, n_embeddings, n_skills, size)
        self.gru = GRU((1 + use_target) * size + n_step_inputs, size)
        self.heads = Heads(n_heads, (1 + 2 * use_target) * size + n_summaries, size)

    def forward(
        self,
        step_activities: Tensor,
        step_inputs: Tensor,
        n_runs: Tensor,
        cut_offs: Tensor,
        targets: Tensor,
        summaries: Tensor,
        **activities: Tensor,
    ) -> Tensor:
        encoded = self.dropout(self.activities(**activities))
        steps = encoded.index_select(0, step_activities)
        # The product with the score says which kind of activity went well or badly.
        parts = [steps, steps * step_inputs[..., :1]] if self.use_target else [steps]
        states = self.gru.states(torch.cat([*parts, step_inputs], dim=-1), n_runs)
        states = nn.functional.pad(states, (0, 0, 1, 0))  # the state before any attempt
        state = self.dropout(states.index_select(0, cut_offs))
        if not self.use_target:
            return self.heads(torch.cat([state, summaries], dim=-1))
        target = encoded.index_select(0, targets)
        return self.heads(torch.cat([state, target, state * target, summaries], dim=-1))

    def named_weights(self) -> dict[str, Tensor]:
        recurrent = recurrent_weights(self.gru, "gru")
        return self.activities.named_weights() | recurrent | self.heads.named_weights()
