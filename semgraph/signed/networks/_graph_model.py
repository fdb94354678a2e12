"""A trained graph network, with the answers that it reads."""

from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import torch

from semgraph._core.arrays import row_blocks
from semgraph._core.device import choose_device, isolated
from semgraph._core.state import immutable
from semgraph._core.training import TrainedNetwork
from semgraph.logs._pairs import Pairs, Shape, by_id
from semgraph.logs._rasch import keep_earlier
from semgraph.signed._answers import Answers
from semgraph.signed._rasch_model import FittedRasch
from semgraph.signed.networks._message_graph import MessageGraph
from semgraph.signed.networks._training import GraphInputs, as_tensor

#: Pairs are read out in blocks, so that memory does not follow their number.
_PAIRS_PER_BLOCK = 65_536


@immutable
class FittedNetwork(FittedRasch):
    """The ``embeddings`` are the nodes', from the graph of all the answers.

    ``slope`` and ``intercept`` turn the network's output into log-odds. For ``trained_shape`` and
    ``n_counted``, see `MessageGraph`.
    """

    inputs: GraphInputs  # a subclass says which, so that they can be read from a state
    network: TrainedNetwork
    slope: float
    intercept: float
    trained_shape: list[int]
    n_counted: int
    embeddings: np.ndarray

    @cached_property
    def messages(self) -> MessageGraph:
        content, trained = self.answers.content(self.use_semantics), Shape(*self.trained_shape)
        return MessageGraph(self.answers.edges, self.rasch, content, trained, self.n_counted)

    def encoded(self, device: str) -> Self:
        """With embeddings from the present answers."""
        where = choose_device(device)
        network = self.network.module(self.inputs.NETWORK, where)
        with isolated(), torch.no_grad():
            embeddings = network.encode(self.inputs.graph(self.messages, where))
        return replace(self, embeddings=embeddings.cpu().numpy())

    def absorbing(self, answers: Answers, device: str) -> Self:
        grown = super().absorbing(answers, device)
        return replace(grown, inputs=self.inputs.following(grown.messages)).encoded(device)

    def widened(self, activities: Any, device: str) -> Self:
        """The new activities have no edges, so no other node's embedding changes."""
        wider = super().widened(activities, device).encoded(device)
        return replace(wider, embeddings=keep_earlier(self.embeddings, wider.embeddings))

    def logits(self, pairs: Pairs, device: str) -> np.ndarray:
        where = choose_device(device)
        network = self.network.module(self.inputs.NETWORK, where)
        with isolated(), torch.no_grad():
            embeddings = as_tensor(self.embeddings, where)
            blocks = [
                network.read_out(embeddings, self.inputs.pairs(self.messages, pairs[rows], where))
                for rows in row_blocks(len(pairs), _PAIRS_PER_BLOCK)
            ]
            return self.slope * torch.cat(blocks).cpu().numpy() + self.intercept

    @property
    def student_embeddings(self) -> pd.DataFrame:
        return by_id(self.embeddings, self.answers.students.ids, "student")

    @property
    def activity_embeddings(self) -> pd.DataFrame:
        of_questions = self.embeddings[self.answers.shape.n_students :]
        return by_id(of_questions, self.answers.catalogue.ids, "activity")
