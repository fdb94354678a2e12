"""A trained graph network, with the answers that it reads."""

from dataclasses import replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
import pandas as pd
import torch

from semgraph._core.arrays import row_blocks
from semgraph._core.device import isolated
from semgraph._core.state import State, immutable
from semgraph._core.training import TrainedNetwork
from semgraph.logs._pairs import Pairs, Shape, by_id
from semgraph.logs._rasch import keep_earlier
from semgraph.signed._answers import Answers
from semgraph.signed._rasch_model import FittedRasch, content_of
from semgraph.signed.networks._message_graph import MessageGraph
from semgraph.signed.networks._training import Calibration, GraphInputs, as_tensor

#: Pairs are read out in blocks, so that memory does not follow their number.
_PAIRS_PER_BLOCK = 65_536


@immutable
class FittedNetwork:
    """The ``embeddings`` are the nodes', from the graph of all the answers in ``base``.

    For ``trained`` and ``n_counted``, see `MessageGraph`.
    """

    VERSION: ClassVar[int] = 1
    INPUTS: ClassVar[type[GraphInputs]]

    base: FittedRasch
    inputs: GraphInputs
    network: TrainedNetwork
    calibration: Calibration
    trained: Shape
    n_counted: int
    embeddings: np.ndarray

    @classmethod
    def of(
        cls,
        base: FittedRasch,
        inputs: GraphInputs,
        network: TrainedNetwork,
        calibration: Calibration,
        device: torch.device,
    ) -> Self:
        """From a network that was just trained on the answers in ``base``."""
        shape = base.answers.shape
        view = _view_of(base, shape, shape.n_questions - 1)
        embeddings = _encode(network, inputs, view, device)
        return cls(base, inputs, network, calibration, shape, view.n_counted, embeddings)

    @cached_property
    def view(self) -> MessageGraph:
        return _view_of(self.base, self.trained, self.n_counted)

    def absorbing(self, answers: Answers, device: torch.device) -> Self:
        """Brought up to date with more answers."""
        base = self.base.absorbing(answers)
        view = _view_of(base, self.trained, self.n_counted)
        inputs = self.inputs.following(view)
        embeddings = _encode(self.network, inputs, view, device)
        return replace(self, base=base, inputs=inputs, embeddings=embeddings)

    def widened(self, answers: Answers, device: torch.device) -> Self:
        """With more activities. They have no edges, so no other node's embedding changes."""
        base = self.base.widened(answers)
        view = _view_of(base, self.trained, self.n_counted)
        embeddings = _encode(self.network, self.inputs, view, device)
        return replace(self, base=base, embeddings=keep_earlier(self.embeddings, embeddings))

    def logits(self, pairs: Pairs, device: torch.device) -> np.ndarray:
        network = self.network.module(self.inputs.NETWORK, device)
        with isolated(), torch.no_grad():
            embeddings = as_tensor(self.embeddings, device)
            blocks = [
                network.read_out(embeddings, self.inputs.pairs(self.view, pairs[rows], device))
                for rows in row_blocks(len(pairs), _PAIRS_PER_BLOCK)
            ]
            outputs = torch.cat(blocks).cpu().numpy()
        return self.calibration.slope * outputs + self.calibration.intercept

    @property
    def student_embeddings(self) -> pd.DataFrame:
        return by_id(self.embeddings, self.base.answers.students.ids, "student")

    @property
    def activity_embeddings(self) -> pd.DataFrame:
        answers = self.base.answers
        return by_id(self.embeddings[answers.shape.n_students :], answers.catalogue.ids, "activity")

    def to_state(self) -> State:
        return self.base.to_state() | {
            "inputs": self.inputs.to_state(),
            "network": self.network.to_state(),
            "slope": self.calibration.slope,
            "intercept": self.calibration.intercept,
            "trained_shape": list(self.trained),
            "n_counted": self.n_counted,
            "embeddings": self.embeddings,
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(
            FittedRasch.from_state(state),
            cls.INPUTS.from_state(state["inputs"]),
            TrainedNetwork.from_state(state["network"]),
            Calibration(state["slope"], state["intercept"]),
            Shape(*state["trained_shape"]),
            state["n_counted"],
            state["embeddings"],
        )


def _view_of(base: FittedRasch, trained: Shape, n_counted: int) -> MessageGraph:
    content = content_of(base.answers, base.use_semantics)
    return MessageGraph(base.answers.edges, base.rasch, content, trained, n_counted)


def _encode(
    network: TrainedNetwork, inputs: GraphInputs, view: MessageGraph, device: torch.device
) -> np.ndarray:
    module = network.module(inputs.NETWORK, device)
    with isolated(), torch.no_grad():
        return module.encode(inputs.graph(view, device)).cpu().numpy()
