"""Nearest passages by meaning. Every vector is compared, and each collection has its own, so a filter loses no hit."""

import threading
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any

import faiss
import numpy as np

from nightdesk_memory.encoders.network import Array, in_parallel
from nightdesk_memory.layout import MOST_PASSAGES

SHARD = 32_768  # vectors; shards are searched side by side, and a removal or a growing array touches only one


class _Shard:
    def __init__(self, dimensions: int) -> None:
        self.index: Any = faiss.index_factory(dimensions, "IDMap,SQfp16", faiss.METRIC_INNER_PRODUCT)
        self.is_packed = False

    def pack(self) -> None:
        """A byte a dimension is scanned four times as fast. Its range fits these vectors, so no more may be added."""
        vectors = self.index.index.reconstruct_n()
        packed: Any = faiss.index_factory(self.index.d, "IDMap,SQ8", faiss.METRIC_INNER_PRODUCT)
        packed.train(vectors)
        packed.add_with_ids(vectors, faiss.vector_to_array(self.index.id_map))
        self.index, self.is_packed = packed, True


class VectorIndex:
    def __init__(self, dimensions: int) -> None:
        self.dimensions = dimensions
        self._shards: dict[str, list[_Shard]] = {}
        self._versions: dict[int, list[_Shard]] = {}  # the shards that hold each
        self._lock = threading.Lock()

    def add(self, rows: Iterable[tuple[str, int, bytes]]) -> None:
        """Each is a collection, a passage's id, and the half-precision vectors of it and those that follow."""
        size = 2 * self.dimensions
        with self._lock:
            for collection, group in groupby(rows, lambda row: row[0]):
                runs = list(group)
                shard = self._open_shard(collection)
                ids = np.concatenate([first + np.arange(len(data) // size) for _, first, data in runs])
                codes = np.frombuffer(b"".join(data for *_, data in runs), "u1").reshape(-1, size)
                shard.index.add_sa_codes(codes, ids)
                if shard.index.ntotal >= SHARD:
                    shard.pack()
                for version in {first // MOST_PASSAGES for _, first, _ in runs}:
                    if shard not in self._versions.setdefault(version, []):
                        self._versions[version].append(shard)

    def remove(self, first_passage: int) -> None:
        with self._lock:
            for shard in self._versions.pop(first_passage // MOST_PASSAGES, []):
                shard.index.remove_ids(faiss.IDSelectorRange(first_passage, first_passage + MOST_PASSAGES))

    def search(self, vector: Array, collections: Sequence[str], limit: int) -> list[int]:
        with self._lock:
            indexes = [shard.index for name in set(collections) for shard in self._shards.get(name, [])]
            is_large = sum(index.ntotal for index in indexes) > SHARD
            found = (in_parallel if is_large else map)(lambda index: index.search(vector[None], limit), indexes)
            hits = [hit for scores, ids in found for hit in zip(scores[0].tolist(), ids[0].tolist(), strict=True)]
        return [passage for _, passage in sorted(hits, reverse=True)[:limit] if passage >= 0]

    def _open_shard(self, collection: str) -> _Shard:
        shards = self._shards.setdefault(collection, [])
        if not shards or shards[-1].is_packed:
            shards.append(_Shard(self.dimensions))
        return shards[-1]
