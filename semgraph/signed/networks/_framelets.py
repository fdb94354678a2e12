"""Undecimated framelets on a sheaf, without an eigendecomposition (equations 4 to 11)."""

import numpy as np
import torch
from numpy.polynomial import chebyshev
from torch import Tensor, nn

from semgraph.signed.networks._sheaf import Laplacian


def haar_responses(eigenvalues: np.ndarray, level: int) -> np.ndarray:
    """Evaluate the Haar framelets of equation 10 on a spectrum in [0, 2].

    With ``ξⱼ = π·λ·2^(j − level − 1)``, band ``j`` is ``sin(ξⱼ / 2)`` times the cosines of the
    earlier bands, and the low-pass is all the cosines. Their squares sum to one.

    Parameters
    ----------
    eigenvalues : ndarray of shape (n,)
        Where to evaluate.
    level : int
        Number of high-pass bands.

    Returns
    -------
    responses : ndarray of shape (level + 1, n)
        The low-pass, then the high-pass bands.

    Examples
    --------
    >>> import numpy as np
    >>> from semgraph.signed import haar_responses
    >>> (haar_responses(np.array([0.0, 0.7, 2.0]), level=2) ** 2).sum(axis=0).round(6)
    array([1., 1., 1.])
    """
    angles = np.pi / 4 * 2.0 ** np.arange(1 - level, 1)[:, None] * eigenvalues
    passed = np.cumprod(np.vstack([np.ones_like(eigenvalues), np.cos(angles)]), axis=0)
    return np.vstack([passed[-1], np.sin(angles) * passed[:-1]])


class Framelets(nn.Module):
    """Haar framelets as Chebyshev polynomials of a :class:`Laplacian`.

    A function of the spectrum is held as its values at the Chebyshev points, ``eigenvalues``.

    Parameters
    ----------
    level : int, default=2
        Number of high-pass bands.
    degree : int, default=4
        Degree of the polynomials, and the number of sparse products that one costs.

    Examples
    --------
    >>> import numpy as np, torch
    >>> from semgraph.signed import Framelets, Sheaf, signed_maps
    >>> sheaf = Sheaf(3, np.array([[0, 0], [1, 2]]), d=1)
    >>> laplacian = sheaf.laplacian(signed_maps(torch.tensor([[1.0], [-1.0]])))
    >>> framelets, signal = Framelets(level=2), torch.tensor([[1.0], [2.0], [3.0]])
    >>> bands = framelets.decompose(laplacian, signal)
    >>> torch.allclose(framelets.reconstruct(laplacian, bands), signal, atol=1e-2)
    True
    """

    eigenvalues: Tensor
    responses: Tensor
    interpolate: Tensor

    def __init__(self, level: int = 2, degree: int = 4) -> None:
        super().__init__()
        points = chebyshev.chebpts1(degree + 1)
        for name, array in {
            "eigenvalues": points + 1,
            "responses": haar_responses(points + 1, level),
            "interpolate": np.linalg.inv(chebyshev.chebvander(points, degree)),
        }.items():
            tensor = torch.tensor(array, dtype=torch.get_default_dtype())
            self.register_buffer(name, tensor, persistent=False)

    def decompose(self, laplacian: Laplacian, x: Tensor) -> Tensor:
        """Each band's coefficients ``W x``, stacked along a first axis, in one recurrence."""
        terms = [x, laplacian.shifted(x)]
        while len(terms) < len(self.eigenvalues):
            terms.append(2 * laplacian.shifted(terms[-1]) - terms[-2])
        return torch.tensordot(self.responses @ self.interpolate.T, torch.stack(terms), dims=1)

    def reconstruct(self, laplacian: Laplacian, bands: Tensor) -> Tensor:
        """``Σ Wᵀ bands``, which undoes :meth:`decompose` (equation 11)."""
        return _clenshaw(
            laplacian, torch.tensordot(self.interpolate @ self.responses.T, bands, dims=1)
        )

    def filter(self, laplacian: Laplacian, x: Tensor, response: Tensor) -> Tensor:
        """Apply one function of the spectrum per channel, as (degree + 1, channels) values."""
        return _clenshaw(laplacian, (self.interpolate @ response)[:, None] * x)


def _clenshaw(laplacian: Laplacian, terms: Tensor) -> Tensor:
    """``Σₖ Tₖ(Δ − I) terms[k]``, with one sparse product per degree."""
    first, *middle, current = terms.unbind()
    later: Tensor | float = 0.0
    for term in reversed(middle):
        current, later = torch.add(term - later, laplacian.shifted(current), alpha=2), current
    return first + laplacian.shifted(current) - later
