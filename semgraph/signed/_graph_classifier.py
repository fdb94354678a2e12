"""The steps by which both graph networks learn from answers."""

import warnings
from abc import abstractmethod
from typing import Any

import numpy as np

from semgraph._core.device import choose_device, isolated
from semgraph._core.estimator import fitted_attribute, make_generator
from semgraph._core.exceptions import DataWarning
from semgraph._core.parameters import check_count, check_option
from semgraph._core.state import immutable
from semgraph._core.training import Schedule
from semgraph.logs._pairs import Pairs
from semgraph.signed._answers import Answers
from semgraph.signed._base import AnswerClassifier
from semgraph.signed._rasch_model import FittedRasch, content_of
from semgraph.signed.networks._graph_model import FittedNetwork
from semgraph.signed.networks._training import (
    Calibration,
    Fold,
    GraphInputs,
    Split,
    calibrate,
    split_answers,
    train_on_folds,
)


@immutable
class Recipe:
    """The network to train, and how. Without ``needs_calibration``, its output is log-odds."""

    inputs: GraphInputs
    architecture: dict[str, Any]
    averaging: float = 0.0
    needs_calibration: bool = True


class GraphClassifier(AnswerClassifier[FittedNetwork]):
    """Base class for networks that encode the nodes and then read out pairs of them."""

    hidden_size: int
    n_layers: int
    monitor: str
    device: str
    random_state: Any
    #: A parameter of the sheaflet. A baseline uses whatever content it is given.
    use_semantics = True

    student_embeddings_ = fitted_attribute("student_embeddings")
    activity_embeddings_ = fitted_attribute("activity_embeddings")
    loss_curve_ = fitted_attribute("network.loss_curve")
    validation_curve_ = fitted_attribute("network.validation_curve")
    n_iter_ = fitted_attribute("network.n_epochs")
    best_epoch_ = fitted_attribute("network.best_epoch")

    def _learn(self, answers: Answers) -> FittedNetwork:
        if self.monitor == "f1" and not answers.outcomes.is_right_known:
            warnings.warn(
                f"y holds 0 and 1, and pos_label={self.pos_label!r} is neither, so training stops "
                f"by the F1 of label {answers.outcomes.right}. Fit on booleans to choose it.",
                DataWarning,
                stacklevel=3,
            )
        schedule, rng = Schedule.of(self), make_generator(self.random_state)
        device = schedule.device
        splits = split_answers(answers, content_of(answers, self.use_semantics), rng)
        with isolated():
            held_out = next(splits)
            recipe = self._recipe(answers, held_out)
            validation = Fold.of(held_out, recipe.inputs, device)
            training = (Fold.of(split, recipe.inputs, device) for split in splits)
            network = train_on_folds(
                recipe.inputs.NETWORK,
                recipe.architecture,
                validation,
                training,
                self.monitor,
                schedule,
                rng,
                recipe.averaging,
            )
            module = network.module(recipe.inputs.NETWORK, device)
            line = calibrate(module, validation) if recipe.needs_calibration else Calibration()
        base = FittedRasch.learn(answers, self.use_semantics)
        return self._fitted_type.of(base, recipe.inputs, network, line, device)

    @abstractmethod
    def _recipe(self, answers: Answers, held_out: Split) -> Recipe:
        """The network that the parameters describe, with inputs scaled on one split."""

    def _absorb(self, fitted: FittedNetwork, answers: Answers) -> FittedNetwork:
        return fitted.absorbing(answers, choose_device(self.device))

    def _widen(self, fitted: FittedNetwork, answers: Answers) -> FittedNetwork:
        return fitted.widened(answers, choose_device(self.device))

    def _logits(self, fitted: FittedNetwork, pairs: Pairs) -> np.ndarray:
        return fitted.logits(pairs, choose_device(self.device))

    def _check_parameters(self) -> None:
        Schedule.of(self)
        check_count("n_layers", self.n_layers, minimum=0)
        check_option("monitor", self.monitor, ["log_loss", "f1"])
        if self.hidden_size % 2:
            raise ValueError(f"hidden_size must be even; got {self.hidden_size}.")
