"""A cellular sheaf on a graph, and its normalised Laplacian (equations 1 to 3)."""

import warnings
from typing import Any

import numpy as np
import torch
from torch import Tensor

# torch says this once a process, at the first such tensor.
with warnings.catch_warnings():
    warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
    torch.eye(1).to_sparse_csr()


class Sheaf:
    r"""Stalks of dimension ``d`` on a graph's nodes and edges, with diagonal restriction maps.

    This holds the structure alone, so that maps which change in training can reuse it. A signal
    has the shape ``(d * n_nodes, channels)``, one stalk coordinate after another.

    Parameters
    ----------
    n_nodes : int
        Number of nodes.
    ends : ndarray of shape (2, n_edges)
        The two different ends of each edge. Edges may repeat.
    d : int, default=2
        Dimension of the stalks.
    device : torch.device or str, default="cpu"
        Where the Laplacians will live.

    Examples
    --------
    One student, right on one question and wrong on another:

    >>> import numpy as np, torch
    >>> from semgraph.signed import Sheaf, signed_maps
    >>> sheaf = Sheaf(3, np.array([[0, 0], [1, 2]]), d=1)
    >>> laplacian = sheaf.laplacian(signed_maps(torch.tensor([[1.0], [-1.0]])))
    >>> (laplacian @ torch.eye(3)).numpy().round(2)
    array([[ 1.  , -0.71,  0.71],
           [-0.71,  1.  ,  0.  ],
           [ 0.71,  0.  ,  1.  ]], dtype=float32)
    """

    def __init__(self, n_nodes: int, ends: np.ndarray, d: int = 2, device: Any = "cpu") -> None:
        self.n_nodes, self.d = n_nodes, d
        u, v = ends.astype(np.int64)
        entries = np.concatenate(
            [u * n_nodes + v, v * n_nodes + u, np.arange(n_nodes) * (n_nodes + 1)]
        )
        distinct, slots = np.unique(entries, return_inverse=True)
        rows, columns = np.divmod(distinct, n_nodes)
        offsets = n_nodes * np.arange(d)[:, None]
        starts = np.concatenate([[0], np.tile(np.bincount(rows), d).cumsum()])
        self.ends, self.slots = (
            torch.as_tensor(a, device=device) for a in (np.stack([u, v]), slots)
        )
        self.starts, self.columns = (
            torch.as_tensor(a, dtype=torch.int32, device=device)
            for a in (starts, (columns + offsets).ravel())
        )

    def laplacian(self, maps: Tensor) -> "Laplacian":
        r"""Build :math:`\Delta = D^{-1/2} \delta^\top \delta D^{-1/2}`, differentiably.

        Parameters
        ----------
        maps : Tensor of shape (2, n_edges, d)
            The diagonal of the restriction map from each end of each edge.

        Returns
        -------
        laplacian : Laplacian
            Its spectrum lies in [0, 2]. It is zero at a node without edges.
        """
        degrees = maps.new_zeros(self.n_nodes, self.d)
        degrees = degrees.index_add(0, self.ends.flatten(), maps.flatten(0, 1) ** 2)
        scales = degrees.clamp(min=1e-12).rsqrt().index_select(0, self.ends.flatten())
        between = -(maps * scales.view_as(maps)).prod(dim=0)
        entries = torch.cat([between, between, -(degrees == 0).to(maps.dtype)])
        values = maps.new_zeros(len(self.columns) // self.d, self.d).index_add(
            0, self.slots, entries
        )
        return Laplacian(self.starts, self.columns, values.T.flatten())


class Laplacian:
    """A normalised sheaf Laplacian, from :meth:`Sheaf.laplacian`. Apply it with ``@``.

    It is stored as ``Δ − I``, whose spectrum in [−1, 1] suits Chebyshev polynomials.

    Examples
    --------
    >>> import numpy as np, torch
    >>> from semgraph.signed import Sheaf, signed_maps
    >>> sheaf = Sheaf(3, np.array([[0, 0], [1, 2]]), d=1)
    >>> laplacian = sheaf.laplacian(signed_maps(torch.tensor([[1.0], [-1.0]])))
    >>> balanced = torch.tensor([[2**0.5], [1.0], [-1.0]])
    >>> bool((laplacian @ balanced).abs().max() < 1e-6)
    True
    """

    def __init__(self, starts: Tensor, columns: Tensor, values: Tensor) -> None:
        self.values, self.size = values, len(starts) - 1
        self.matrix = torch.sparse_csr_tensor(
            starts, columns, values.detach(), (self.size, self.size), check_invariants=False
        )

    def shifted(self, x: Tensor) -> Tensor:
        """``(Δ − I) x``."""
        return _SymmetricProduct.apply(self.values, x, self.matrix)

    def __matmul__(self, x: Tensor) -> Tensor:
        return self.shifted(x) + x


class _SymmetricProduct(torch.autograd.Function):
    """The matrix is its own transpose, so the backward pass is the same sparse product."""

    @staticmethod
    def forward(context: Any, values: Tensor, x: Tensor, matrix: Tensor) -> Tensor:
        context.matrix = matrix
        context.save_for_backward(x if values.requires_grad else None)
        return matrix @ x.contiguous()

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor, None]:
        (x,) = context.saved_tensors
        matrix = context.matrix
        gradient = gradient.contiguous()
        of_values = None
        if x is not None:
            of_values = torch.sparse.sampled_addmm(matrix, gradient, x.T, beta=0).values()
        return of_values, matrix @ gradient, None


def signed_maps(weights: Tensor) -> Tensor:
    """Fixed restriction maps: ``√|w|`` from an edge's first end, and ``±√|w|`` from its second.

    The ends of a positive edge are then smooth when they agree, and those of a negative edge
    when they are opposite.

    Parameters
    ----------
    weights : Tensor of shape (n_edges, d)
        A signed weight for each edge and stalk coordinate.

    Returns
    -------
    maps : Tensor of shape (2, n_edges, d)
        For :meth:`Sheaf.laplacian`.

    Examples
    --------
    >>> import torch
    >>> from semgraph.signed import signed_maps
    >>> signed_maps(torch.tensor([[-4.0]])).flatten().tolist()
    [2.0, -2.0]
    """
    roots = weights.abs().sqrt()
    return torch.stack([roots, roots * weights.sign()])
