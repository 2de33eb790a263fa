"""Our 8-bit graphs against the same models in torch, at full precision."""

import numpy as np
import pytest

import nightdesk_memory.encoders

QUESTION = "Who runs the Gull Line ferry?"
# Long enough to reach the far-distance buckets of DeBERTa and T5.
TEXT = "The Gull Line ferry is run by Tarnwick Marine. " + "It calls at three islands, weather permitting. " * 18
OTHER = "Brake fluid absorbs water."


def test_vectors(encoders):
    question, other = encoders.embedder.embed([QUESTION, OTHER])
    assert [*question[:4], question @ other] == pytest.approx([-0.04, -0.001, 0.009, -0.008, 0.018], abs=0.02)


@pytest.mark.parametrize(("english", "expected"), [(True, [7.568, -11.269]), (False, [8.131, -7.684])])
def test_rankers(encoders, english, expected):
    assert encoders.ranker(english).score(QUESTION, [TEXT, OTHER]) == pytest.approx(expected, abs=0.5)


def test_entailment(encoders):
    claims = ["Tarnwick Marine runs a ferry.", "The ferry is free.", "The ferry calls at no island."]
    expected = [[0.999, 0.0, 0.0], [0.001, 0.998, 0.001], [0.0, 0.0, 0.999]]
    assert np.array(encoders.entailer.judge([(TEXT, claim) for claim in claims])) == pytest.approx(
        np.array(expected), abs=0.1
    )


def test_span_reader(encoders):
    spans = encoders.span_reader.read(QUESTION, TEXT)
    assert TEXT[slice(*spans.best(1)[0])] == "Tarnwick Marine"
    assert spans.best_margin == pytest.approx(15.455, abs=2)


def test_text_reader(encoders):
    reading = encoders.text_reader.read(f"{TEXT}\n\nQuestion: {QUESTION}\nAnswer:")
    assert reading.write() == "Tarnwick Marine"
    assert reading.likelihoods(["Tarnwick Marine", "three islands"]) == pytest.approx(
        [-0.06, -15.631], rel=0.1, abs=0.1
    )


def test_the_multilingual_ranker_is_unloaded_when_idle(encoders, monkeypatch):
    ranker = encoders.ranker(english=False)
    assert not encoders.unload_idle() and encoders.ranker(english=False) is ranker
    monkeypatch.setattr(nightdesk_memory.encoders, "KEPT_WHILE_IDLE", -1)
    assert encoders.unload_idle() and encoders.ranker(english=False) is not ranker
