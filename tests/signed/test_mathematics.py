from math import log

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.autograd import gradcheck

from semgraph.signed import (
    CombineLayer,
    Framelets,
    S2GNNLayer,
    Sheaf,
    SheafletFilter,
    haar_responses,
    signed_maps,
)

N, D = 9, 2
seeds = st.integers(0, 2**31)


@pytest.fixture(autouse=True, scope="module")
def double_precision():
    torch.set_default_dtype(torch.float64)
    yield
    torch.set_default_dtype(torch.float32)


def random_sheaf(seed=0, n_edges=14):
    """Four students and five questions, the last without edges. Edges repeat."""
    rng = np.random.default_rng(seed)
    ends = np.stack([rng.integers(0, 4, n_edges), rng.integers(4, 8, n_edges)])
    return Sheaf(N, ends, D), torch.tensor(rng.normal(size=(2, n_edges, D)))


def dense(laplacian):
    return laplacian @ torch.eye(N * D)


def signal(channels=3):
    return torch.tensor(np.random.default_rng(1).normal(size=(N * D, channels)))


def exact_bands(laplacian, level):
    """Equation 10, from an eigendecomposition."""
    values, vectors = np.linalg.eigh(dense(laplacian).detach().numpy())
    scaled = [values * np.pi / 2**level * 2**j for j in range(level)]
    low = [np.prod([np.cos(xi / 2) for xi in scaled[:j]], axis=0) for j in range(level + 1)]
    responses = [low[level], *(np.sin(scaled[j] / 2) * low[j] for j in range(level))]
    return torch.tensor(np.array([vectors * response @ vectors.T for response in responses]))


@given(seeds, st.integers(0, 20))
def test_the_laplacian_is_the_normalised_coboundary_squared(seed, n_edges):
    sheaf, maps = random_sheaf(seed, n_edges)
    delta = np.zeros((D * n_edges, D * N))
    for edge, (u, v) in enumerate(sheaf.ends.T.tolist()):
        for c in range(D):
            delta[c * n_edges + edge, [c * N + u, c * N + v]] = maps[0, edge, c], -maps[1, edge, c]
    L = delta.T @ delta
    scale = np.linalg.pinv(np.diag(np.sqrt(L.diagonal())))
    found = dense(sheaf.laplacian(maps)).numpy()
    np.testing.assert_allclose(found, scale @ L @ scale, atol=1e-9)
    eigenvalues = np.linalg.eigvalsh(found)
    assert -1e-9 <= eigenvalues.min() <= eigenvalues.max() <= 2 + 1e-9


def test_a_balanced_graph_has_a_global_section_and_an_unbalanced_one_has_none():
    square = Sheaf(4, np.array([[0, 0, 1, 1], [2, 3, 2, 3]]), d=1)
    for signs, is_balanced in [([1, -1, -1, 1], True), ([1, 1, 1, -1], False)]:
        laplacian = square.laplacian(signed_maps(torch.tensor(signs)[:, None] * 1.0))
        assert bool(torch.linalg.eigvalsh(laplacian @ torch.eye(4))[0] < 1e-9) == is_balanced


@pytest.mark.parametrize("level", range(1, 7))
@pytest.mark.parametrize(("degree", "tolerance"), [(3, 0.02), (12, 1e-8)])
def test_framelets_match_an_eigendecomposition_and_reconstruct(level, degree, tolerance):
    sheaf, maps = random_sheaf()
    laplacian, framelets, x = sheaf.laplacian(maps), Framelets(level, degree), signal()
    bands = framelets.decompose(laplacian, x)
    torch.testing.assert_close(bands, exact_bands(laplacian, level) @ x, atol=tolerance, rtol=0)
    torch.testing.assert_close(framelets.reconstruct(laplacian, bands), x, atol=tolerance, rtol=0)
    np.testing.assert_allclose((haar_responses(np.linspace(0, 2), level) ** 2).sum(axis=0), 1)


def exact_filter(bands, laplacian, x):
    thetas = bands.kept * (1 + bands.offsets)
    thetas = thetas.tile(D)[:, :, None] if bands.is_by_node else thetas[:, None, :]
    W = exact_bands(laplacian, 2)
    return (W.mT @ (thetas * (W @ x))).sum(dim=0)


def as_signal(x):
    return torch.cat(x.chunk(D, dim=1))


def as_features(x):
    return torch.cat(x.chunk(D), dim=1)


@pytest.mark.parametrize("n_slots", [0, N], ids=["by channel", "by node"])
@pytest.mark.parametrize("passes", [(True, True), (True, False), (False, True)])
def test_the_layers_follow_the_papers_equations(n_slots, passes):
    torch.manual_seed(0)
    sheaf, maps = random_sheaf()
    laplacian, slots = sheaf.laplacian(maps), torch.arange(1, N + 1)
    first, second = (SheafletFilter(Framelets(2, 16), 3, n_slots, *passes, spread=1) for _ in "12")
    x, initial = torch.randn(2, N, 6)

    layer = S2GNNLayer(6, 6, first)
    expected = as_features(exact_filter(first, laplacian, as_signal(layer.linear(x)))).relu()
    torch.testing.assert_close(layer(laplacian, x, slots), expected)

    layer = CombineLayer(6, first, second, depth=3, alpha=0.2, gamma=0.3, lam=0.5)
    z = exact_filter(first, laplacian, as_signal(x))
    mixed = 0.3 * exact_filter(second, laplacian, z) + 0.7 * dense(laplacian) @ z
    s, theta = 0.8 * as_features(mixed) + 0.2 * initial, log(0.5 / 3 + 1)
    expected = (theta * s @ layer.linear.weight.T + (1 - theta) * s + x).relu()
    torch.testing.assert_close(layer(laplacian, x, initial, slots), expected)


@pytest.mark.parametrize("n_slots", [0, N], ids=["by channel", "by node"])
def test_gradients_reach_the_signal_and_the_maps(n_slots):
    torch.manual_seed(0)
    (sheaf, maps), bands = random_sheaf(), SheafletFilter(Framelets(2), 2, n_slots, spread=1)

    def filtered(maps, x):
        return bands(sheaf.laplacian(maps), x, torch.arange(N))

    assert gradcheck(filtered, (maps.requires_grad_(), signal(2).requires_grad_()))
