"""The two models that read an answer out of a text: one points at a span, the other writes a few words."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nightdesk_memory.encoders.network import Array, Network, open_session

WINDOW = 512
LONGEST_SPAN = 20
IMPOSSIBLE = -50.0


class Spans(NamedTuple):
    """The span reader's opinion of every stretch of words in one text."""

    starts: Array  # each word's offsets
    ends: Array
    margins: Array  # [first word, last word]: logits over "the text holds no answer"

    def best(self, count: int) -> list[tuple[int, int]]:
        places = np.argsort(-self.margins, axis=None)[: min(count, len(self.ends))]
        return [(int(self.starts[place // len(self.ends)]), int(self.ends[place % len(self.ends)])) for place in places]

    def margin(self, start: int, end: int) -> float:
        first, last = np.searchsorted(self.ends, [start + 1, end])
        return float(self.margins[first, last]) if last < len(self.ends) else IMPOSSIBLE

    @property
    def best_margin(self) -> float:
        return float(self.margins.max(initial=IMPOSSIBLE))


class SpanReader(Network):
    def read(self, question: str, text: str) -> Spans:
        # The tokenizer reports no offsets, so it gets one word or sign at a time.
        words = list(re.finditer(r"(\s*)(\w+|\S)", text))[:WINDOW]
        pieces = self.tokenizer.encode_batch(
            [" " * bool(word[1]) + word[2] for word in words], add_special_tokens=False, padding=None
        )
        asked = self.encode(question, limit=96).ids
        separator, offset = asked[-1], len(asked) + 1
        ids = [token for piece in pieces for token in piece.ids][: WINDOW - offset - 1]
        bounds = np.cumsum([0, *map(len, pieces)])
        bounds = offset + bounds[bounds <= len(ids)]
        words = words[: len(bounds) - 1]
        logits = self.run_tokens([*asked, separator, *ids, separator])
        margins = logits[bounds[:-1], 0][:, None] + logits[bounds[1:] - 1, 1] - logits[0].sum()
        length = -np.subtract.outer(np.arange(len(words)), np.arange(len(words)))
        margins[(length < 0) | (length >= LONGEST_SPAN)] = IMPOSSIBLE
        return Spans(np.array([word.start(2) for word in words]), np.array([word.end() for word in words]), margins)


class TextReader(Network):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.decoder = open_session(folder / "decoder.onnx")

    def read(self, prompt: str) -> Reading:
        ids = self.encode(prompt, limit=2 * WINDOW).ids
        memory = self.session.run(None, {"ids": np.array([ids]), "buckets": _buckets(len(ids), causal=False)})
        return Reading(self, {f"memory{index}": value for index, value in enumerate(memory)})


class Reading:
    """A prompt that has been read once and can now be continued in several ways."""

    def __init__(self, reader: TextReader, memory: dict[str, Array]) -> None:
        self.reader, self.memory = reader, memory

    def write(self, limit: int = 18) -> str:
        """The likeliest reply."""
        ids = [0]
        while len(ids) <= limit and ids[-1] != self.reader.config["eos_token_id"]:
            scores = self._next_tokens([ids], [len(ids) - 1])[0, 0]
            ids.append(int(scores.argmax()))
        return str(self.reader.tokenizer.decode(ids)).strip()

    def likelihoods(self, replies: Sequence[str]) -> list[float]:
        """The log-probability of each reply."""
        encoded = [self.reader.encode(reply, limit=32).ids for reply in replies]
        width = max(map(len, encoded))
        scores = self._next_tokens([[0, *ids, *[0] * width][:width] for ids in encoded], list(range(width)))
        return [float(row[np.arange(len(ids)), ids].sum()) for row, ids in zip(scores, encoded, strict=True)]

    def _next_tokens(self, ids: list[list[int]], wanted: list[int]) -> Array:
        feed = {"ids": np.array(ids), "buckets": _buckets(len(ids[0]), causal=True), "wanted": np.array(wanted)}
        scores: Array = self.reader.decoder.run(None, feed | self.memory)[0]
        return scores


def _buckets(length: int, causal: bool) -> Array:
    """T5's 32 buckets for the distance between two tokens; bucket 32 hides the future from the decoder."""
    ahead = -np.subtract.outer(np.arange(length), np.arange(length))
    count = 32 if causal else 16
    size, exact = np.abs(ahead), count // 2
    far = exact + (np.log(np.maximum(size, exact) / exact) / np.log(128 / exact) * (count - exact) + 1e-6).astype(int)
    bucket = np.where(size < exact, size, np.minimum(far, count - 1))
    return np.where(ahead > 0, 32 if causal else bucket + count, bucket)
