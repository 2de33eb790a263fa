"""One converted model, loaded into onnxruntime."""

import ctypes
import json
import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

Array = NDArray[Any]
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
CHARACTERS_PER_TOKEN = 12  # generous: only spares the tokenizer text that would be cut anyway
_pool = ThreadPoolExecutor(min(CORES, 8), "encoder")


def in_parallel[T, R](function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """One text on each core beats all cores on one text."""
    is_nested = threading.current_thread().name.startswith("encoder")
    return list((map if is_nested else _pool.map)(function, items))


def release_memory() -> None:
    """glibc keeps what the encoders' threads have freed, which is most of a gigabyte, until it is told otherwise."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def open_session(path: Path) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_cpu_mem_arena = False  # an arena keeps the largest input's memory for good
    options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


class Network:
    def __init__(self, folder: Path) -> None:
        self.config = json.loads((folder / "config.json").read_text())
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        self.session = open_session(folder / "encoder.onnx")

    def encode(self, *texts: str, limit: int) -> Any:
        """Tokens of a text or a pair. A marker such as [SEP] inside the text stays text."""
        cut = [text[: limit * CHARACTERS_PER_TOKEN] for text in texts]
        return self.tokenizer.encode(
            cut if len(cut) == 2 else cut[0],
            encode_special_tokens=True,
            padding=None,
            truncation=Truncation(max_length=limit),
        )

    def run_tokens(self, ids: list[int], types: list[int] | None = None) -> Array:
        feed = {"ids": np.array([ids])}
        if self.config["model_type"] == "deberta-v2":
            feed |= self._distances(len(ids))
        else:
            is_bert = self.config["model_type"] == "bert"
            feed["types"] = np.array([types]) if is_bert else np.zeros_like(feed["ids"])
            feed["positions"] = np.arange(len(ids))[None] + (0 if is_bert else 2)
        result: Array = self.session.run(None, feed)[0][0]
        return result

    def run(self, *texts: str, limit: int) -> Array:
        tokens = self.encode(*texts, limit=limit)
        return self.run_tokens(tokens.ids, tokens.type_ids)

    def _distances(self, length: int) -> dict[str, Array]:
        """DeBERTa keeps near distances exact and puts far ones into logarithmic buckets."""
        span, heads = self.config["position_buckets"], self.config["num_attention_heads"]
        near, longest = span // 2, self.config["max_position_embeddings"] - 1
        distance = np.subtract.outer(np.arange(length), np.arange(length))
        size = np.abs(distance)
        far = np.ceil(np.log(np.maximum(size, near) / near) / np.log(longest / near) * (near - 1)) + near
        bucket = (np.where(size <= near, size, far) * np.sign(distance)).astype(np.int64)
        bucket = np.clip(bucket + span, 0, 2 * span - 1)
        rows = np.arange(bucket.min(), bucket.max() + 1)
        return {"rows": rows, "distances": np.tile(bucket - rows[0], (1, heads, 1, 1))}
