"""The encoders that turn text into numbers: vectors, relevance and entailment."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nightdesk_memory.encoders.network import Array, Network, in_parallel

RECENT_VECTORS = 8192


def softmax(logits: Array) -> Array:
    weights: Array = np.exp(logits - logits.max())
    return weights / float(weights.sum())


class Embedder(Network):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._recent = lru_cache(RECENT_VECTORS)(self._vector)

    def embed(self, texts: Sequence[str]) -> Array:
        return np.stack(in_parallel(self._vector, texts))

    def embed_again(self, texts: Sequence[str]) -> Array:
        """For short texts that several steps of a run look at."""
        return np.stack(in_parallel(self._recent, texts))

    def _vector(self, text: str) -> Array:
        vector = self.run(text, limit=160)
        return vector / float(np.linalg.norm(vector))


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
