"""Nearest passages by meaning: one exact FAISS index for each collection, so that a filter loses no hit."""

import threading
from collections.abc import Sequence
from typing import Any

import faiss
import numpy as np

from nightdesk_memory.encoders.network import Array
from nightdesk_memory.passage import MOST_PASSAGES

DIMENSIONS = 384


class VectorIndex:
    def __init__(self) -> None:
        self._indexes: dict[str, Any] = {}
        self._lock = threading.Lock()

    def add(self, collection: str, first_passage: int, data: bytes) -> None:
        vectors = np.frombuffer(data, "<f2").reshape(-1, DIMENSIONS).astype("f4")
        with self._lock:
            if collection not in self._indexes:
                self._indexes[collection] = faiss.index_factory(DIMENSIONS, "IDMap,SQfp16", faiss.METRIC_INNER_PRODUCT)
            self._indexes[collection].add_with_ids(vectors, first_passage + np.arange(len(vectors)))

    def remove(self, collection: str, first_passage: int) -> None:
        with self._lock:
            if collection in self._indexes:
                self._indexes[collection].remove_ids(
                    faiss.IDSelectorRange(first_passage, first_passage + MOST_PASSAGES)
                )

    def search(self, vector: Array, collections: Sequence[str], limit: int) -> list[int]:
        hits: list[tuple[float, int]] = []
        with self._lock:
            for name in self._indexes.keys() & set(collections):
                scores, ids = self._indexes[name].search(vector[None], limit)
                hits += zip(scores[0].tolist(), ids[0].tolist(), strict=True)
        return [passage for _, passage in sorted(hits, reverse=True)[:limit] if passage >= 0]
