"""Turn the weights of a BERT-like model into a graph for ONNX Runtime, with a byte for each weight."""

from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from wakeiq.index.tensors import Tensors

_RUNTIME_OPERATORS = "com.microsoft"
# Seven bits: with eight, the sums overflow on x86 processors that lack VNNI.
_LARGEST_WEIGHT = 64


def layers_as_onnx(tensors: Tensors, config: dict[str, Any], *, pools_first_token: bool) -> bytes:
    """It takes the vectors of the `words` and of their `positions`, and gives the states after the last two layers.

    If only the first token is pooled, the last layer works on that one alone.
    """
    graph = _Graph(tensors, config["layer_norm_eps"])
    states = graph.added_and_normalised("words", "positions", "embeddings")
    after_each_layer = []
    for number in range(config["num_hidden_layers"]):
        layer = f"encoder.layer.{number}"
        keys, values = (graph.dense(states, f"{layer}.attention.self.{part}") for part in ("key", "value"))
        if pools_first_token and number == config["num_hidden_layers"] - 1:
            states = graph.first_token(states)
        heads = [graph.dense(states, f"{layer}.attention.self.query"), keys, values]
        attended = graph.step("MultiHeadAttention", heads, num_heads=config["num_attention_heads"])
        attended = graph.dense(attended, f"{layer}.attention.output.dense")
        states = graph.added_and_normalised(attended, states, f"{layer}.attention.output")
        widened = graph.step("Gelu", [graph.dense(states, f"{layer}.intermediate.dense")])
        states = graph.added_and_normalised(graph.dense(widened, f"{layer}.output.dense"), states, f"{layer}.output")
        after_each_layer.append(states)

    def described(names: list[str]) -> list[Any]:
        shape = [1, None, config["hidden_size"]]
        return [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name in names]

    inputs, outputs = described(["words", "positions"]), described(after_each_layer[-2:])
    whole = helper.make_graph(graph.steps, "encoder", inputs, outputs, graph.constants)
    versions = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME_OPERATORS, 1)]
    return helper.make_model(whole, opset_imports=versions, ir_version=8).SerializeToString()


class _Graph:
    """Each method takes and returns the names of values."""

    def __init__(self, tensors: Tensors, epsilon: float) -> None:
        self._tensors = tensors
        self._epsilon = epsilon
        self.steps: list[Any] = []
        self.constants: list[TensorProto] = []

    def step(self, operator: str, inputs: list[str], domain: str = _RUNTIME_OPERATORS, **attributes: Any) -> str:
        output = f"step{len(self.steps)}"
        self.steps.append(helper.make_node(operator, inputs, [output], domain=domain, **attributes))
        return output

    def first_token(self, states: str) -> str:
        return self.step("Gather", [states, self._constant(np.zeros(1, np.int64))], domain="", axis=1)

    def dense(self, states: str, name: str) -> str:
        weights = self._tensors.whole(f"{name}.weight").T
        scales = np.maximum(np.abs(weights).max(axis=0), np.float32(1e-8)) / _LARGEST_WEIGHT
        rounded = np.round(weights / scales).astype(np.int8)
        no_zero_point = ""
        inputs = [states, self._constant(rounded), self._constant(scales), no_zero_point, self._stored(f"{name}.bias")]
        return self.step("DynamicQuantizeMatMul", inputs)

    def added_and_normalised(self, one: str, other: str, name: str) -> str:
        added = self.step("Add", [one, other], domain="")
        inputs = [added, self._stored(f"{name}.LayerNorm.weight"), self._stored(f"{name}.LayerNorm.bias")]
        return self.step("LayerNormalization", inputs, domain="", epsilon=self._epsilon)

    def _stored(self, name: str) -> str:
        return self._constant(self._tensors.whole(name))

    def _constant(self, values: np.ndarray) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(values, name))
        return name
