"""A BiLSTM or a one-layer Transformer over a short window of attempts, and its inputs."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from semgraph._core.state import Record, immutable
from semgraph._core.training import Builder
from semgraph.sequence.features._statistics import LogStatistics
from semgraph.sequence.features._summaries import paper_similarities
from semgraph.sequence.histories._sequences import Sequences
from semgraph.sequence.networks._gru import recurrent_weights
from semgraph.sequence.networks._inputs import Batch, OutcomeScaler

_N_ATTENTION_HEADS = 4


class WindowNetwork(nn.Module):
    """Reads (rows, steps, variables). The Transformer has no positional embeddings."""

    def __init__(self, architecture: str, n_variables: int, size: int, dropout: float) -> None:
        super().__init__()
        self.encoder: Any
        if architecture == "bilstm":
            self.encoder = nn.LSTM(
                n_variables, size, 2, batch_first=True, dropout=dropout, bidirectional=True
            )
        else:
            n_heads = 1 if size % _N_ATTENTION_HEADS else _N_ATTENTION_HEADS
            layer = nn.TransformerEncoderLayer(size, n_heads, 2 * size, dropout, batch_first=True)
            self.encoder = nn.Sequential(nn.Linear(n_variables, size), layer)
        self.head = nn.Linear(2 * size if architecture == "bilstm" else size, 3)

    def forward(self, windows: Tensor) -> Tensor:
        if isinstance(self.encoder, nn.LSTM):
            _, (states, _) = self.encoder(windows)
            return self.head(torch.cat([states[-2], states[-1]], dim=-1))[None]
        return self.head(self.encoder(windows).mean(dim=1))[None]

    def named_weights(self) -> dict[str, Tensor]:
        weights: dict[str, Tensor] = {"head.weight": self.head.weight, "head.bias": self.head.bias}
        if isinstance(self.encoder, nn.LSTM):
            for layer in range(self.encoder.num_layers):
                for direction, suffix in [("forward", ""), ("backward", "_reverse")]:
                    name = f"lstm{layer}.{direction}"
                    weights |= recurrent_weights(self.encoder, name, f"l{layer}{suffix}")
            return weights
        project, block = self.encoder
        weights["attention.input.weight"] = block.self_attn.in_proj_weight
        weights["attention.input.bias"] = block.self_attn.in_proj_bias
        for name, part in {
            "project": project,
            "attention.output": block.self_attn.out_proj,
            "attention.norm": block.norm1,
            "perceptron.input": block.linear1,
            "perceptron.output": block.linear2,
            "perceptron.norm": block.norm2,
        }.items():
            weights |= {f"{name}.weight": part.weight, f"{name}.bias": part.bias}
        return weights


@immutable
class Windows:
    """One window of variables per row."""

    values: np.ndarray
    simple_terms = None

    def batches(
        self, rows: np.ndarray, size: int, rng: np.random.Generator | None
    ) -> Iterator[Batch]:
        rows = rows if rng is None else rng.permutation(rows)
        for batch in np.array_split(rows, -(-len(rows) // size)):
            yield batch, {"windows": self.values[batch]}


@immutable
class WindowEncoder(Record):
    """Gives each of the latest steps its outcomes and, with content, the paper's similarities."""

    build: ClassVar[Builder] = WindowNetwork

    outcomes: OutcomeScaler
    n_steps: int

    def encode(self, sequences: Sequences, stats: LogStatistics) -> Windows:
        steps = sequences.recent(self.n_steps)
        variables = [self.outcomes(sequences.outcomes)[steps], (steps >= 0)[..., None]]
        if stats.catalogue.graph is not None:
            variables.append(paper_similarities(sequences, steps))
        return Windows(np.concatenate(variables, axis=2, dtype=np.float32))
