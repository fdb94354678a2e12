"""Learning a bank's labels, all at once or as rows arrive."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy import sparse

from semgraph._core.labels import count_pairs, encode
from semgraph.community._fitted_bank import FittedBank
from semgraph.community.bank._bank import REFRESH_GROWTH, Bank
from semgraph.community.bank._copies import originals
from semgraph.community.bank._smoothing import Smoothing, smoothing_weight
from semgraph.community.labels._class_weight import class_weights
from semgraph.community.labels._examples import Examples, Update
from semgraph.community.labels._label_model import ReadoutSettings, TrainingSet, fit_model
from semgraph.community.labels._label_texts import LabelTexts
from semgraph.community.labels._reach import Reach
from semgraph.community.labels._row_labels import RowLabels
from semgraph.community.ridge._kernel import kernel_sharpness, sharpness_sample
from semgraph.graph._index import spread
from semgraph.text._vectors import stack

#: The mean confidence of this many unlabelled nodes is good to about 0.01.
_UNLABELLED_SAMPLE = 500
#: A batch of this many unlabelled rows, and this share of the bank, may be out of reach.
_MANY_UNLABELLED, _MUCH_UNLABELLED = 20, 0.02


def learn_labels(
    bank: Bank, labels: RowLabels, label_texts: LabelTexts | None, settings: ReadoutSettings
) -> FittedBank:
    """Fit the model on a whole bank, if it has anything to learn from."""
    nodes = np.unique(bank.index.node_of_row[labels.is_labelled])
    is_smoothed = settings.readout == "kernel" and bank.index.IS_SEARCHABLE
    weight = smoothing_weight(len(nodes), bank.index.n_nodes) if is_smoothed else 0.0
    if weight and bank.smoothing is None:
        bank = replace(bank, smoothing=Smoothing.fit(bank.index))
    n_labelled = int(np.count_nonzero(labels.is_labelled))
    fitted = FittedBank(bank, labels, label_texts, None, weight, n_labelled)
    if not len(labels.codes) and label_texts is None:
        return fitted
    training = prepare_training(fitted)
    return replace(
        fitted, model=fit_model(training, labels, settings), reach=_measure_reach(training)
    )


def learn_new_rows(
    before: FittedBank, bank: Bank, labels: RowLabels, settings: ReadoutSettings
) -> FittedBank:
    """Take in the rows that ``bank`` has gained. Only now and then is the model fitted again."""
    refit = partial(learn_labels, bank, labels, before.label_texts, settings)
    earlier, model = before.labels, before.model
    if model is None or earlier is None or labels.has_tags != earlier.has_tags:
        return refit()
    fitted = replace(before, bank=bank, labels=labels, is_fresh=False)
    is_new = labels.is_labelled & (np.arange(bank.index.n_rows) >= before.bank.index.n_rows)
    n_unlabelled = bank.index.n_rows - before.bank.index.n_rows - is_new.sum()
    if n_unlabelled >= max(_MANY_UNLABELLED, _MUCH_UNLABELLED * bank.index.n_rows):
        fitted = replace(fitted, reach=_measure_reach(prepare_training(fitted)))
    if not is_new.any() and len(labels.classes) == len(earlier.classes):
        return fitted
    if not is_new.any() or labels.is_labelled.sum() >= REFRESH_GROWTH * before.n_learnt:
        return refit()
    known = partial(_examples_with_texts, fitted, labels.is_labelled & ~is_new)
    new, columns = _examples(fitted, is_new), encode(earlier.classes, labels.classes)
    readout = model.readout.updated(
        Update(
            new=new,
            columns=columns,
            communities=bank.communities,
            earlier=None if before.smoothing_weight else known,
            n_prototypes=settings.n_prototypes,
        )
    )
    if readout is None:
        return refit()
    totals = labels.totals + _described(before.label_texts, labels).sum(axis=0)
    weights = class_weights(settings.class_weight, labels.classes, totals)
    nodes = np.unique(bank.index.node_of_row[is_new])
    local = model.local and model.local.extended(nodes, new, readout, bank.communities, columns)
    return replace(fitted, model=replace(model, readout=readout, weights=weights, local=local))


def prepare_training(fitted: FittedBank) -> TrainingSet:
    """The labelled nodes and the labels' texts, as the read-out sees them."""
    index, labels = fitted.bank.index, fitted.row_labels
    examples = _examples_with_texts(fitted, labels.is_labelled)
    nodes = np.flatnonzero(fitted.is_known)
    groups = originals(index, nodes) if index.IS_SEARCHABLE else nodes
    gamma = kernel_sharpness(fitted.node_features(sharpness_sample(index.n_nodes)))
    softness = 1 - fitted.smoothing_weight
    training = TrainingSet(examples, nodes, groups, fitted.communities, gamma, softness)
    if not index.IS_SEARCHABLE:
        return training
    others = spread(np.flatnonzero(~fitted.is_known), _UNLABELLED_SAMPLE)
    unlabelled = fitted.node_features(others) if len(others) else None
    return replace(training, known=fitted.known, unlabelled=unlabelled)


def _measure_reach(training: TrainingSet) -> Reach | None:
    if training.known is None:
        return None
    return Reach.fit(training.known, training.groups, training.examples, training.unlabelled)


def _examples(fitted: FittedBank, is_wanted: np.ndarray) -> Examples:
    """One example for each node of the wanted rows, in increasing order."""
    node_of_row, labels = fitted.bank.index.node_of_row, fitted.row_labels
    nodes, sizes = np.unique(node_of_row[is_wanted], return_counts=True)
    pairs = is_wanted[labels.rows]
    places = np.searchsorted(nodes, node_of_row[labels.rows[pairs]])
    counts = count_pairs(places, labels.codes[pairs], (len(nodes), len(labels.classes)))
    community = fitted.communities.of_node[nodes]
    return Examples(fitted.node_features(nodes), counts, sizes.astype(float), community)


def _examples_with_texts(fitted: FittedBank, is_wanted: np.ndarray) -> Examples:
    examples = _examples(fitted, is_wanted)
    if (texts := fitted.label_texts) is None:
        return examples
    return Examples(
        stack([examples.vectors, fitted.features(texts.vectors)]),
        sparse.vstack([examples.counts, _described(texts, fitted.row_labels)], "csr"),
        np.pad(examples.sizes, (0, len(texts.labels)), constant_values=1),
        np.concatenate([examples.community, fitted.communities.nearest(texts.vectors)]),
    )


def _described(texts: LabelTexts | None, labels: RowLabels) -> sparse.csr_array:
    """The label of each text, as one row per text."""
    codes = np.empty(0, np.int64) if texts is None else encode(texts.labels, labels.classes)
    return count_pairs(np.arange(len(codes)), codes, (len(codes), len(labels.classes)))
