"""Which predictions and which labels a person should look at."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from semgraph.community._beliefs import Beliefs
from semgraph.community._fitted_bank import FittedBank
from semgraph.community.audit._novelty import measure_novelty, novelty_thresholds, remoteness
from semgraph.community.labels._label_model import HeldOut
from semgraph.graph._index import MIN_WIDTH, spread

#: A row is ambiguous only if its second label is at least this share as probable as its first.
_LEAST_DOUBT = 0.5
#: A row is novel if the labels are less likely than this to reach it.
_REACHED = 0.5
#: How sure the held-out rows must make us that a threshold keeps its promise.
_ASSURANCE = 0.9
#: The probabilities are taken at about their word once well over this many rows were held out.
_TRUSTED_FROM = 20
#: The calibration's own caution guards against few rows too. Up to this much would count twice.
_OVERLAP = 0.025
#: A confidence that neither this share of a sample has, nor so many of it, is that of a lookalike
#: of one labelled row, such as "Which is true?". On seven banks' training rows, many were wrong.
_LEAST_SURE_SHARE, _MANY_SURE = 0.05, 50
_UNLABELLED_SAMPLE = 500


def review_rows(
    fitted: FittedBank, beliefs: Iterable[Beliefs], false_alarm_rate: float, max_error: float
) -> pd.DataFrame:
    """The table of ``review``."""
    if (settings := (false_alarm_rate, max_error)) not in fitted.review_limits:
        fitted.review_limits[settings] = _limits(fitted, *settings)
    limits = fitted.review_limits[settings]
    tables = (_review_block(fitted, block, limits, max_error) for block in beliefs)
    return pd.concat(tables, ignore_index=True)


def _review_block(
    fitted: FittedBank, beliefs: Beliefs, limits: tuple[float, ...], max_error: float
) -> pd.DataFrame:
    max_novelty, max_remoteness, max_doubt, min_confidence = limits
    labels, model = fitted.labelled()
    chosen, confidence, doubt = beliefs.verdict(fitted)
    nearest = fitted.bank.index.nearest_nodes(beliefs.vectors, MIN_WIDTH)
    novelty = measure_novelty(nearest.similarities, model, beliefs.top_scores)
    is_ambiguous = doubt > max_doubt
    # A border between two labels raises the novelty too, without being far from anything.
    is_far = remoteness(nearest.similarities) > max_remoteness
    is_novel = (novelty > max_novelty) & (is_far | ~is_ambiguous) | (beliefs.reach < _REACHED)
    # Held-out rows speak only for texts that the labels reach, so any other doubt counts in full.
    is_uncertain = confidence < (1 - max_error if beliefs.follow_order else min_confidence)
    is_uncertain |= beliefs.reach < 1 - max_error
    reason = np.select(
        [is_novel, is_ambiguous, is_uncertain], ["novel", "ambiguous", "uncertain"], ""
    )
    return pd.DataFrame(
        {
            "label": labels.cells_of(chosen, labels.classes),
            "confidence": confidence,
            "novelty": novelty,
            "needs_review": reason != "",
            "reason": reason,
        }
    )


def _limits(fitted: FittedBank, false_alarm_rate: float, max_error: float) -> tuple[float, ...]:
    """Past these, a row is novel, far, ambiguous or uncertain."""
    labels, model = fitted.labelled()
    novel, remote = novelty_thresholds(fitted.bank.index, model, false_alarm_rate)
    doubts = model.held_out.doubts
    usual_doubt = np.quantile(doubts, 1 - false_alarm_rate) if len(doubts) else 1
    # Labels that every labelled row has seem certain, whatever the unlabelled rows are about.
    is_lone = (labels.totals == labels.is_labelled.sum()).all() and not labels.is_labelled.all()
    confidence = least_confidence(model.held_out, max_error, not is_lone, model.calibration.caution)
    if max_error < 1 and not _is_usual(fitted, confidence):
        confidence = np.inf
    return novel, remote, max(float(usual_doubt), _LEAST_DOUBT), confidence


def _is_usual(fitted: FittedBank, confidence: float) -> bool:
    """Whether enough held-out rows are so sure, or enough unlabelled ones.

    Labels that were asked for are on the hardest rows, so the held-out ones would not do alone.
    """
    labels, model = fitted.labelled()
    samples = [model.held_out.confidences]
    if len(others := spread(np.flatnonzero(~fitted.is_known), _UNLABELLED_SAMPLE)):
        samples.append(model.judge(fitted.node_scores(others), labels).confidence)
    return any(
        (sample >= confidence).sum() > min(_LEAST_SURE_SHARE * len(sample), _MANY_SURE)
        for sample in samples
    )


def least_confidence(
    held_out: HeldOut, max_error: float, is_calibrated: bool = True, caution: float = 0.0
) -> float:
    """The confidence from which on predictions are wrong at most ``max_error`` of the time.

    If the model ``is_calibrated``, each row of confidence ``1 − max_error`` keeps that promise. The
    threshold is higher where held-out rows are few, or refute it. It is lower for as long as both
    the probabilities and the held-out errors say that the mean keeps the promise.
    """
    if not len(held_out.nodes):  # with no labelled row, nothing can be promised
        return np.inf if max_error < 1 else 0
    order = np.argsort(-held_out.confidences, kind="stable")
    confidences, errors = held_out.confidences[order], held_out.errors[order].cumsum()
    n_accepted = np.arange(1, len(order) + 1)
    expected = (1 - confidences).cumsum() / n_accepted
    at_worst = betaincinv(errors + 1, (n_accepted - errors).clip(min=1e-9), _ASSURANCE)
    is_safe = np.maximum(expected, at_worst) <= max_error
    trusted = 1 - max_error ** (1 + _TRUSTED_FROM / (_TRUSTED_FROM + len(held_out.nodes)))
    trusted *= 1 - min(caution, _OVERLAP)
    is_refuted = (confidences >= trusted) & (errors > max_error * n_accepted + 1)
    at_most = confidences[is_refuted].max(initial=trusted)
    at_most = at_most if is_calibrated or max_error == 1 else np.inf
    return float(confidences[is_safe].min(initial=at_most))
