"""The steps by which both graph networks learn from answers."""

from abc import ABC, abstractmethod
from itertools import cycle
from typing import Any, ClassVar

import numpy as np

from semgraph._core.device import isolated
from semgraph._core.estimator import fitted_attribute, make_generator
from semgraph._core.exceptions import warn
from semgraph._core.parameters import check_count, check_option
from semgraph._core.training import Schedule, train
from semgraph.signed._answers import Answers
from semgraph.signed._base import AnswerClassifier
from semgraph.signed.networks._graph_model import FittedNetwork
from semgraph.signed.networks._training import Fold, GraphInputs, Split, split_answers

#: Each step sees another fold, so a small correction of Rasch is noisy. The weights that are kept
#: are a moving average over about one round of the ten folds.
_AVERAGING = 0.9


class GraphClassifier(AnswerClassifier, ABC):
    """Base class for networks that encode the nodes and then read out pairs of them."""

    _fitted_type: ClassVar[type[FittedNetwork]]

    hidden_size: int
    n_layers: int
    monitor: str
    random_state: Any
    #: A parameter of the sheaflet. A baseline never corrects the Rasch model.
    use_rasch: bool = False

    student_embeddings_ = fitted_attribute("student_embeddings")
    activity_embeddings_ = fitted_attribute("activity_embeddings")
    loss_curve_ = fitted_attribute("network.loss_curve")
    validation_curve_ = fitted_attribute("network.validation_curve")
    n_iter_ = fitted_attribute("network.n_epochs")
    best_epoch_ = fitted_attribute("network.best_epoch")

    def _learn(self, answers: Answers) -> FittedNetwork:
        if self.monitor == "f1" and not answers.outcomes.is_right_known:
            warn(
                f"y holds 0 and 1, and pos_label={self.pos_label!r} is neither, so training stops "
                f"by the F1 of label {answers.outcomes.right}. Fit on booleans to choose it."
            )
        schedule, rng = Schedule.of(self), make_generator(self.random_state)
        splits = split_answers(answers, answers.content(self.use_semantics), rng)
        with isolated():
            held_out = next(splits)
            inputs, architecture = self._design(held_out, answers)
            validation = Fold.of(held_out, inputs, schedule.device)
            # An epoch is one step: it predicts one fold of the answers from the others' graph.
            turns = cycle([Fold.of(split, inputs, schedule.device) for split in splits])
            network = train(
                inputs.NETWORK,
                architecture,
                lambda module: [next(turns).log_loss(module) + module.penalty],
                lambda module: validation.error(module, self.monitor),
                schedule,
                rng,
                averaging=_AVERAGING if self.use_rasch else 0.0,
            )
            # A correction of Rasch that is stopped by its log-loss gives log-odds already.
            is_calibrated = self.use_rasch and self.monitor == "log_loss"
            module = network.module(inputs.NETWORK, schedule.device)
            slope, intercept = (1.0, 0.0) if is_calibrated else validation.calibrate(module)
        return self._fitted_type(
            **vars(super()._learn(answers)),
            inputs=inputs,
            network=network,
            slope=slope,
            intercept=intercept,
            trained_shape=list(answers.shape),
            n_counted=len(answers.catalogue),
            embeddings=np.empty(0),
        ).encoded(self.device)

    @abstractmethod
    def _design(self, held_out: Split, answers: Answers) -> tuple[GraphInputs, dict[str, Any]]:
        """The network's inputs, which are scaled on one split, and its architecture."""

    def _check_parameters(self) -> None:
        Schedule.of(self)
        check_count("n_layers", self.n_layers, minimum=0)
        check_option("monitor", self.monitor, ["log_loss", "f1"])
        if self.hidden_size % 2:
            raise ValueError(f"hidden_size must be even; got {self.hidden_size}.")
