"""Nearest passages by meaning. The search is exact, and each collection has its own, so that a filter loses no hit."""

import threading
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any

import faiss
import numpy as np

from nightdesk_memory.encoders.network import Array, in_parallel
from nightdesk_memory.layout import MOST_PASSAGES

SHARD = 32_768  # vectors; shards are searched side by side, and a removal or a growing array touches only one


class VectorIndex:
    def __init__(self, dimensions: int) -> None:
        self.dimensions = dimensions
        self._shards: dict[str, list[Any]] = {}
        self._versions: dict[int, list[Any]] = {}  # the shards that hold each
        self._lock = threading.Lock()

    def add(self, rows: Iterable[tuple[str, int, bytes]]) -> None:
        """Each is a collection, a passage's id, and the half-precision vectors of it and those that follow."""
        size = 2 * self.dimensions
        with self._lock:
            for collection, group in groupby(rows, lambda row: row[0]):
                runs = list(group)
                shard = self._open_shard(collection)
                ids = np.concatenate([first + np.arange(len(data) // size) for _, first, data in runs])
                shard.add_sa_codes(np.frombuffer(b"".join(data for *_, data in runs), "u1").reshape(-1, size), ids)
                for version in {first // MOST_PASSAGES for _, first, _ in runs}:
                    if shard not in self._versions.setdefault(version, []):
                        self._versions[version].append(shard)

    def remove(self, first_passage: int) -> None:
        with self._lock:
            for shard in self._versions.pop(first_passage // MOST_PASSAGES, []):
                shard.remove_ids(faiss.IDSelectorRange(first_passage, first_passage + MOST_PASSAGES))

    def search(self, vector: Array, collections: Sequence[str], limit: int) -> list[int]:
        with self._lock:
            shards = [shard for name in set(collections) for shard in self._shards.get(name, [])]
            is_large = sum(shard.ntotal for shard in shards) > SHARD
            found = (in_parallel if is_large else map)(lambda shard: shard.search(vector[None], limit), shards)
            hits = [hit for scores, ids in found for hit in zip(scores[0].tolist(), ids[0].tolist(), strict=True)]
        return [passage for _, passage in sorted(hits, reverse=True)[:limit] if passage >= 0]

    def _open_shard(self, collection: str) -> Any:
        shards = self._shards.setdefault(collection, [])
        roomy = next((shard for shard in shards if shard.ntotal < SHARD), None)
        if roomy is None:
            shards.append(roomy := faiss.index_factory(self.dimensions, "IDMap,SQfp16", faiss.METRIC_INNER_PRODUCT))
        return roomy
