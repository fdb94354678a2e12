"""BERT's and MPNet's layers as an ONNX graph, built from a model's own weights.

Building takes a fraction of a second, so no second copy of a model is downloaded or stored.
Tokens are the rows of one matrix throughout, and only attention sees which text they are from.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from semgraph.text.backends._onnx_messages import attribute, floats, onnx, tensor

#: Model type → its names for the query, key, value and output maps, and the attention's norm.
_ATTENTION_NAMES = {
    "bert": ("self.query", "self.key", "self.value", "output.dense", "output.LayerNorm"),
    "mpnet": ("attn.q", "attn.k", "attn.v", "attn.o", "LayerNorm"),
}
_RUNTIME = "com.microsoft"  # the domain of ONNX Runtime's own, documented operators
_RUNTIME_OPERATORS = {"BiasGelu", "FusedMatMul", "MatMulIntegerToFloat"}
#: Weights take seven bits, since AVX2 adds pairs of products in 16 bits, where eight overflow.
_WEIGHT_LEVELS, _INPUT_LEVELS = 63, 127
_INPUT_ZERO = np.uint8(128)
#: GELU never falls below minus this, so its largest size takes one pass to find.
_GELU_DIP = np.float32(0.17)


def build_graph(
    config: dict[str, Any], weights: Mapping[str, np.ndarray], precision: str
) -> tuple[bytes, dict[str, np.ndarray]]:
    """The serialised encoder, from the norm of its embeddings on, and the matrices that it names.

    It maps ``tokens``, of shape (n_texts, length, width), to one row of states per token. MPNet's
    also takes ``distances``, its attention's bias, of shape (n_heads, length, length).
    """
    build = _Builder(config, weights, precision)
    *maps, output, norm = _ATTENTION_NAMES[config["model_type"]]
    x = build.norm(
        build.add("Reshape", "tokens", [-1, config["hidden_size"]]), "embeddings.LayerNorm"
    )
    for number in range(config["num_hidden_layers"]):
        layer = f"encoder.layer.{number}"
        attended = build.attention(x, [f"{layer}.attention.{name}" for name in maps])
        x = build.add("Add", build.linear(attended, f"{layer}.attention.{output}"), x)
        x = build.norm(x, f"{layer}.attention.{norm}")
        hidden = build.linear(x, f"{layer}.intermediate.dense", then="BiasGelu")
        x = build.add("Add", build.linear(hidden, f"{layer}.output.dense"), x)
        x = build.norm(x, f"{layer}.output.LayerNorm")
    return build.finish(x), build.matrices


class _Builder:
    """Each method appends nodes, and returns the name of their result."""

    def __init__(
        self, config: dict[str, Any], weights: Mapping[str, np.ndarray], precision: str
    ) -> None:
        self.config, self.weights, self.precision = config, weights, precision
        self.inputs = ["tokens", "distances"] if config["model_type"] == "mpnet" else ["tokens"]
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.matrices: dict[str, np.ndarray] = {}
        self.texts_by_length = self.add("Shape", "tokens", end=2)
        n_tokens = self.add("ReduceProd", self.texts_by_length)
        self.zero_points = self.add("Expand", _INPUT_ZERO, n_tokens)

    def add(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """One node. An input that is not a name is a constant."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        result = f"{operator}{len(self.nodes)}"
        domain = _RUNTIME if operator in _RUNTIME_OPERATORS else ""
        node = onnx.NodeProto(op_type=operator, domain=domain, input=names, output=[result])
        node.attribute.extend(attribute(*pair) for pair in attributes.items())
        self.nodes.append(node)
        return result

    def norm(self, x: str, name: str) -> str:
        scale, shift = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        epsilon = self.config["layer_norm_eps"]
        return self.add("LayerNormalization", x, scale, shift, epsilon=epsilon)

    def linear(self, x: str, *names: str, then: str = "Add") -> str:
        """``x·Wᵀ + b`` for several layers side by side. The operator ``then`` adds ``b``."""
        matrix = np.concatenate([self.weights[f"{name}.weight"] for name in names])
        bias = np.concatenate([self.weights[f"{name}.bias"] for name in names])
        if self.precision == "int8":
            return self.add(then, self._int8_product(x, matrix), bias)
        return self.add(then, self.add("Gemm", x, matrix, transB=1), bias)

    def attention(self, x: str, maps: list[str]) -> str:
        """``softmax(Q·Kᵀ / √d + bias)·V`` in each head. Fused operators measured slower."""
        width, n_heads = self.config["hidden_size"], self.config["num_attention_heads"]
        depth = width // n_heads
        shape = self.add("Concat", self.texts_by_length, [3, n_heads, depth], axis=0)
        stacked = self.add("Reshape", self.linear(x, *maps), shape)
        stacked = self.add("Transpose", stacked, perm=[2, 0, 3, 1, 4])
        queries, keys, values = (self.add("Gather", stacked, part) for part in range(3))
        scores = self.add("FusedMatMul", queries, keys, transB=1, alpha=depth**-0.5)
        if "distances" in self.inputs:
            scores = self.add("Add", scores, "distances")
        mixed = self.add("MatMul", self.add("Softmax", scores), values)
        return self.add("Reshape", self.add("Transpose", mixed, perm=[0, 2, 1, 3]), [-1, width])

    def finish(self, result: str) -> bytes:
        ends = {"input": map(floats, self.inputs), "output": [floats(result)]}
        graph = onnx.GraphProto(name="encoder", node=self.nodes, initializer=self.constants, **ends)
        versions = [{"domain": "", "version": 17}, {"domain": _RUNTIME, "version": 1}]
        return onnx.ModelProto(graph=graph, opset_import=versions, ir_version=8).SerializeToString()

    def _int8_product(self, x: str, matrix: np.ndarray) -> str:
        """Each token has its own scale.

        That keeps more precision than one scale for the batch, and makes a text's vector
        independent of the texts beside it.
        """
        steps = np.abs(matrix).max(axis=1) / _WEIGHT_LEVELS
        levels = np.rint(matrix / steps[:, None]).astype(np.int8).T
        is_gelu = x.startswith("BiasGelu")
        largest = self.add("ReduceMax", x if is_gelu else self.add("Abs", x), axes=[1], keepdims=0)
        largest = self.add("Max", largest, _GELU_DIP) if is_gelu else largest
        scales = self.add("Mul", largest, np.float32(1 / _INPUT_LEVELS))
        x = self.add("QuantizeLinear", x, scales, self.zero_points, axis=0)
        product = self.add("MatMulIntegerToFloat", x, levels, np.float32(1), steps, _INPUT_ZERO)
        return self.add("Mul", product, self.add("Unsqueeze", scales, [1]))

    def _constant(self, value: Any) -> str:
        array, name = np.asarray(value), f"constant{len(self.constants)}"
        # Matrices go to the runtime directly. Inside the graph they would be copied three times.
        self.constants.append(tensor(name, array, is_external=array.ndim > 1))
        if array.ndim > 1:
            self.matrices[name] = np.ascontiguousarray(array)
        return name
