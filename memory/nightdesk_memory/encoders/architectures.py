"""The forward passes of BERT, DeBERTa-v3 and T5, written as ONNX graphs so that users need no torch.

Each graph reads one unpadded text at a time, so a score never depends on what else was asked.
"""

from pathlib import Path
from typing import Any

import numpy as np

from nightdesk_memory.encoders.graph import CONTRIB, Graph
from nightdesk_memory.encoders.network import Array

Config = dict[str, Any]
KEYS_LAST = (0, 2, 3, 1)


def write_graphs(weights: dict[str, Array], config: Config, folder: Path) -> None:
    if config["model_type"] not in ("bert", "roberta", "xlm-roberta", "deberta-v2", "t5"):
        raise ValueError(f"it is of the type {config['model_type']}, and only BERT and RoBERTa models can be used")
    weights = {
        name.removeprefix("bert.").removeprefix("roberta.").removeprefix("deberta."): value.astype("f4", copy=False)
        for name, value in weights.items()
    }
    graph = Graph(weights)
    if config["model_type"] == "t5":
        graph.save(folder / "encoder.onnx", _t5_encoder(graph, config))
        graph = Graph(weights)
        graph.save(folder / "decoder.onnx", [_t5_decoder(graph, config)])
    else:
        body = _deberta if config["model_type"] == "deberta-v2" else _bert
        graph.save(folder / "encoder.onnx", [_head(graph, body(graph, config))])


def _head(g: Graph, hidden: str) -> str:
    if "qa_outputs.weight" in g.weights:
        return g.exact_linear(hidden, "qa_outputs")
    first = g.op("Gather", hidden, 0, axis=1)
    if "classifier.out_proj.weight" in g.weights:
        return g.exact_linear(g.op("Tanh", g.exact_linear(first, "classifier.dense")), "classifier.out_proj")
    if "classifier.weight" in g.weights:
        pooled = g.exact_linear(first, "pooler.dense")
        is_deberta = "encoder.rel_embeddings.weight" in g.weights
        return g.exact_linear(
            g.op("Gelu", pooled, domain=CONTRIB) if is_deberta else g.op("Tanh", pooled), "classifier"
        )
    return g.op("ReduceMean", hidden, axes=[1], keepdims=0)


def _finish_layer(g: Graph, x: str, attended: str, layer: str, epsilon: float) -> str:
    x = g.op("Add", x, g.linear(attended, f"{layer}.attention.output.dense"))
    x = g.norm(x, f"{layer}.attention.output.LayerNorm", epsilon)
    inner = g.op("Gelu", g.linear(x, f"{layer}.intermediate.dense", smooth=True), domain=CONTRIB)
    x = g.op("Add", x, g.linear(inner, f"{layer}.output.dense", smooth=True))
    return g.norm(x, f"{layer}.output.LayerNorm", epsilon)


def _bert(g: Graph, config: Config) -> str:
    epsilon = config["layer_norm_eps"]
    tables = {"ids": "word", "types": "token_type", "positions": "position"}
    parts = [
        g.lookup(g.weights[f"embeddings.{table}_embeddings.weight"], g.input(name, np.int64, 1, "n"))
        for name, table in tables.items()
    ]
    x = g.norm(g.op("Sum", *parts), "embeddings.LayerNorm", epsilon)
    for index in range(config["num_hidden_layers"]):
        layer = f"encoder.layer.{index}"
        qkv = [g.linear(x, f"{layer}.attention.self.{part}") for part in ("query", "key", "value")]
        attended = g.op("MultiHeadAttention", *qkv, num_heads=config["num_attention_heads"], domain=CONTRIB)
        x = _finish_layer(g, x, attended, layer, epsilon)
    return x


def _deberta(g: Graph, config: Config) -> str:
    w, heads, epsilon = g.weights, config["num_attention_heads"], config["layer_norm_eps"]
    ids = g.input("ids", np.int64, 1, "n")
    rows = g.input("rows", np.int64, "r")  # the distance buckets that this text uses
    distances = g.input("distances", np.int64, 1, heads, "n", "n")  # for each pair of tokens, an index into rows
    reverse = g.op("Transpose", distances, perm=[0, 1, 3, 2])
    table = w["encoder.rel_embeddings.weight"]
    table = (table - table.mean(-1, keepdims=True)) / np.sqrt(table.var(-1, keepdims=True) + epsilon)
    table = table * w["encoder.LayerNorm.weight"] + w["encoder.LayerNorm.bias"]

    def against_distances(content: str, projection: str, index: str) -> str:
        projected = table @ w[f"{projection}.weight"].T + w[f"{projection}.bias"]
        used = g.op("Transpose", g.lookup(projected.reshape(len(table), heads, -1), rows), perm=[1, 2, 0])
        return g.op("GatherElements", g.op("MatMul", content, used), index, axis=-1)

    x = g.norm(g.lookup(w["embeddings.word_embeddings.weight"], ids), "embeddings.LayerNorm", epsilon)
    for index in range(config["num_hidden_layers"]):
        layer = f"encoder.layer.{index}"
        names = [f"{layer}.attention.self.{part}_proj" for part in ("query", "key", "value")]
        query, key, value = (g.split_heads(g.linear(x, name, smooth=True), heads) for name in names)
        scores = g.op(
            "Sum",
            g.op("MatMul", query, g.op("Transpose", key, perm=[0, 1, 3, 2])),
            against_distances(query, names[1], distances),
            g.op("Transpose", against_distances(key, names[0], reverse), perm=[0, 1, 3, 2]),
        )
        scores = g.op("Mul", scores, (3 * config["hidden_size"] / heads) ** -0.5)
        x = _finish_layer(g, x, g.attend(scores, value), layer, epsilon)
    return x


def _t5_norm(g: Graph, x: str, layer: str) -> str:
    return g.op("SimplifiedLayerNormalization", x, g.weights[f"{layer}.weight"], epsilon=1e-6, axis=-1)


def _t5_self_attention(g: Graph, x: str, layer: str, bias: str, heads: int) -> str:
    normed = _t5_norm(g, x, f"{layer}.layer_norm")
    query, key, value = (g.linear(normed, f"{layer}.SelfAttention.{part}", smooth=True) for part in "qkv")
    scores = g.op("MatMul", g.split_heads(query, heads), g.split_heads(key, heads, KEYS_LAST))
    attended = g.attend(g.op("Add", scores, bias), g.split_heads(value, heads))
    return g.op("Add", x, g.linear(attended, f"{layer}.SelfAttention.o", smooth=True))


def _t5_feed_forward(g: Graph, x: str, layer: str) -> str:
    normed = _t5_norm(g, x, f"{layer}.layer_norm")
    gate, inner = (g.linear(normed, f"{layer}.DenseReluDense.wi_{part}", smooth=True) for part in "01")
    inner = g.op("Mul", g.op("FastGelu", gate, domain=CONTRIB), inner)
    return g.op("Add", x, g.linear(inner, f"{layer}.DenseReluDense.wo", smooth=True))


def _t5_start(g: Graph, stack: str) -> tuple[str, str]:
    """The embedded tokens, and the attention bias for each pair of them. The last bucket hides a pair."""
    table = g.weights[f"{stack}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"].T
    table = np.pad(table, [(0, 0), (0, 1)], constant_values=-1e9)
    bias = g.op("Gather", table, g.input("buckets", np.int64, "n", "n"), axis=1)
    return g.lookup(g.weights["shared.weight"], g.input("ids", np.int64, "b", "n")), bias


def _t5_encoder(g: Graph, config: Config) -> list[str]:
    """Returns the keys and values for each decoder layer, so that they are computed once for all steps."""
    heads = config["num_heads"]
    x, bias = _t5_start(g, "encoder")
    for index in range(config["num_layers"]):
        x = _t5_self_attention(g, x, f"encoder.block.{index}.layer.0", bias, heads)
        x = _t5_feed_forward(g, x, f"encoder.block.{index}.layer.1")
    x = _t5_norm(g, x, "encoder.final_layer_norm")
    return [
        g.split_heads(g.linear(x, f"decoder.block.{index}.layer.1.EncDecAttention.{part}", smooth=True), heads, order)
        for index in range(config["num_decoder_layers"])
        for part, order in (("k", KEYS_LAST), ("v", (0, 2, 1, 3)))
    ]


def _t5_decoder(g: Graph, config: Config) -> str:
    heads, width = config["num_heads"], config["d_kv"]
    x, bias = _t5_start(g, "decoder")
    for index in range(config["num_decoder_layers"]):
        block = f"decoder.block.{index}.layer"
        keys = g.input(f"memory{2 * index}", np.float32, 1, heads, width, "m")
        values = g.input(f"memory{2 * index + 1}", np.float32, 1, heads, "m", width)
        x = _t5_self_attention(g, x, f"{block}.0", bias, heads)
        query = g.linear(_t5_norm(g, x, f"{block}.1.layer_norm"), f"{block}.1.EncDecAttention.q", smooth=True)
        attended = g.attend(g.op("MatMul", g.split_heads(query, heads), keys), values)
        x = g.op("Add", x, g.linear(attended, f"{block}.1.EncDecAttention.o", smooth=True))
        x = _t5_feed_forward(g, x, f"{block}.2")
    x = g.op("Gather", _t5_norm(g, x, "decoder.final_layer_norm"), g.input("wanted", np.int64, "w"), axis=1)
    return g.op("LogSoftmax", g.linear(x, "lm_head", smooth=True), axis=-1)
