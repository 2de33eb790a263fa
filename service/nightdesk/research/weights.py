"""Written by benchmarks/fit.py: the weights of two linear models, fitted on the tuning questions."""

CHOICE_WEIGHTS = {
    "text_together": 0.18,
    "text_alone": 0.04,
    "text_chose_together": 0.51,
    "text_chose_alone": 0.52,
    "span_alone": 0.24,
    "span_answerable": 0.05,
    "span_answerable_together": 0.1,
    "direct_relevance": 0.16,
    "named_by_question": -0.6,
    "keyword_relevance": 0.08,
    "lacks_qualifier": -1.4,
    "second_hit": 1.61,
    "off_subject": -1.66,
    "lacks_identifier": -1.36,
    "wrong_type": -1.93,
    "is_identifier": 1.25,
    "repeats_question": -1.6,
}
CONFIDENCE_WEIGHTS = {
    "bias": 1.08,
    "share": 1.12,
    "stated": 0.1,
    "span_margin": 0.02,
    "entailed": 0.23,
    "contradicted": -1.14,
    "mean_gap": -0.49,
    "unknown_gap": -0.51,
    "names_missing": -0.25,
    "counts_other": -0.98,
    "relevance": 0.08,
}
