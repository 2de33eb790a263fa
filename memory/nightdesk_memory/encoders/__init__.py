"""The small models that find, rank, read and check."""

import threading
import time
from pathlib import Path
from typing import cast

from nightdesk_memory.encoders import catalog
from nightdesk_memory.encoders.network import Network
from nightdesk_memory.encoders.readers import SpanReader, TextReader
from nightdesk_memory.encoders.scorers import Embedder, Entailer, Ranker

KEPT_WHILE_IDLE = 300  # seconds, for a model that English questions do without


class Encoders:
    """Loads each model from the cache when it is first used."""

    def __init__(self, cache: Path) -> None:
        self.cache = cache
        self._loaded: dict[catalog.HubModel, Network] = {}
        self._locks = dict[catalog.HubModel, threading.Lock]()
        self._last_used: dict[catalog.HubModel, float] = {}

    @property
    def embedder(self) -> Embedder:
        return self._load(catalog.EMBEDDER, Embedder)

    def embedder_named(self, name: str) -> Embedder:
        """For the library's index. Thresholds elsewhere are set for the default, so it stays in use there."""
        return self._load(catalog.embedder_named(name), Embedder)

    def has(self, name: str) -> bool:
        return catalog.embedder_named(name).folder(self.cache).exists()

    def ranker(self, english: bool = True) -> Ranker:
        return self._load(catalog.RANKER if english else catalog.MULTILINGUAL_RANKER, Ranker)

    @property
    def span_reader(self) -> SpanReader:
        return self._load(catalog.SPAN_READER, SpanReader)

    @property
    def text_reader(self) -> TextReader:
        return self._load(catalog.TEXT_READER, TextReader)

    @property
    def entailer(self) -> Entailer:
        return self._load(catalog.ENTAILER, Entailer)

    def warm_up(self) -> None:
        """Load what an English question needs."""
        _ = self.embedder, self.ranker(), self.span_reader, self.text_reader, self.entailer

    def unload_idle(self) -> bool:
        """Whether there is now memory to give back. A search that is under way keeps its own ranker."""
        model = catalog.MULTILINGUAL_RANKER
        with self._locks.setdefault(model, threading.Lock()):
            is_idle = model in self._loaded and time.monotonic() - self._last_used[model] > KEPT_WHILE_IDLE
            return is_idle and bool(self._loaded.pop(model))

    def _load[N: Network](self, model: catalog.HubModel, kind: type[N]) -> N:
        with self._locks.setdefault(model, threading.Lock()):
            self._last_used[model] = time.monotonic()
            if model not in self._loaded:
                self._loaded[model] = kind(model.folder(self.cache))
            return cast(N, self._loaded[model])
