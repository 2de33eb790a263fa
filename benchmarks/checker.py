"""How well the checker tells supported claims from the rest."""

import random
import re
from collections.abc import Callable
from functools import partial

import numpy as np

from nightdesk.cli.client import Service
from nightdesk.cli.scoring import Figure, figure
from nightdesk_memory.text import names, sentences

MONTHS = ["January", "February", "April", "June", "July", "September", "October", "November", "December"]


def wice(service: Service, pairs: list[dict]) -> dict[str, Figure]:
    replies = [
        service.call("POST", "/check", json={"claim": p["claim"], "sources": ["\n".join(p["evidence"])]}) for p in pairs
    ]
    scores, truth = (
        np.array([reply["score"] for reply in replies]),
        np.array([p["label"] == "supported" for p in pairs]),
    )

    def area(sample: np.ndarray) -> float:
        gaps = np.subtract.outer(scores[sample][truth[sample]], scores[sample][~truth[sample]])
        return float(np.mean(np.sign(gaps)) / 2 + 0.5)

    samples = np.random.default_rng(0).integers(len(pairs), size=(1000, len(pairs)))
    low, high = np.percentile([area(sample) for sample in samples], [2.5, 97.5])
    return {"AUC": Figure(area(np.arange(len(pairs))), float(low), float(high), len(pairs))}


def own_sentences(service: Service, paragraphs: list[str]) -> dict[str, Figure]:
    """Each paragraph's sentences as they stand, and with one number, name, month or negation changed."""
    chance = random.Random(0)
    strangers = [name for paragraph in paragraphs for name in names(paragraph) if " " in name]

    def swap(pattern: str, new: Callable[[str], str], sentence: str) -> str:
        found = list(re.finditer(pattern, sentence))
        old = chance.choice(found) if found else None
        return sentence[: old.start()] + new(old[0]) + sentence[old.end() :] if old else sentence

    def other_name(choices: list[str], old: str) -> str:
        return chance.choice([name for name in choices if old not in name and name not in old])

    def is_supported(claim: str, paragraph: str) -> bool:
        return service.call("POST", "/check", json={"claim": claim, "sources": [paragraph]})["verdict"] == "supported"

    unaltered, altered = [], []
    for paragraph in paragraphs:
        sentence = chance.choice(sentences(paragraph))
        own = "|".join(re.escape(name) for name in names(sentence[1:]) if len(name) > 3) or "(?!)"
        changes = {
            swap(r"\b\d+\b", lambda old: str(int(old) + chance.choice([1, 2, 10])), sentence),
            swap("|".join(MONTHS), lambda old: MONTHS[MONTHS.index(old) - 1], sentence),
            swap(own, partial(other_name, names(paragraph) + strangers[:9]), sentence),
            swap(
                r"\b(?:is|was|are|were|can|will)(?: not)?\b",
                lambda old: old[:-4] if " " in old else f"{old} not",
                sentence,
            ),
        }
        unaltered.append(is_supported(sentence, paragraph))
        altered += [is_supported(claim, paragraph) for claim in sorted(changes - {sentence})]
    return {"unaltered supported": figure(unaltered), "altered supported": figure(altered)}
