"""The encoders that turn text into numbers: vectors, relevance and entailment."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nightdesk_memory.encoders.network import Array, Network, in_parallel


def softmax(logits: Array) -> Array:
    weights: Array = np.exp(logits - logits.max())
    return weights / float(weights.sum())


class Embedder(Network):
    def embed(self, texts: Sequence[str]) -> Array:
        vectors = np.stack(in_parallel(lambda text: self.run(text, limit=160), texts))
        unit: Array = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        return unit


class Ranker(Network):
    def score(self, query: str, texts: Sequence[str]) -> list[float]:
        """Logits: above zero a text probably answers the query, below -8 it is unrelated."""
        return in_parallel(lambda text: float(self.run(query, text, limit=320)[0]), texts)


class Entailment(NamedTuple):
    entailment: float
    neutral: float
    contradiction: float


class Entailer(Network):
    def judge(self, pairs: Sequence[tuple[str, str]]) -> list[Entailment]:
        """For each (premise, hypothesis), the probability of each relation."""
        order = [self.config["label2id"][label] for label in Entailment._fields]
        logits = in_parallel(lambda pair: self.run(*pair, limit=512), pairs)
        return [Entailment(*softmax(row)[order].tolist()) for row in logits]
