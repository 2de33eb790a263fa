"""Written by benchmarks/fit.py: the weights of two linear models, fitted on the tuning questions."""

CHOICE_WEIGHTS = {
    "text_together": 0.18,
    "text_alone": 0.04,
    "text_chose_together": 0.48,
    "text_chose_alone": 0.59,
    "span_alone": 0.24,
    "span_answerable": 0.05,
    "span_answerable_together": 0.1,
    "direct_relevance": 0.15,
    "named_by_question": -0.8,
    "keyword_relevance": 0.09,
    "lacks_qualifier": -1.43,
    "second_hit": 1.33,
    "off_subject": -1.65,
    "lacks_identifier": -1.41,
    "wrong_type": -1.96,
    "is_identifier": 1.24,
    "repeats_question": -1.61,
}
CONFIDENCE_WEIGHTS = {
    "bias": 1.06,
    "share": 1.1,
    "stated": 0.1,
    "span_margin": 0.02,
    "entailed": 0.22,
    "contradicted": -1.15,
    "mean_gap": -0.44,
    "unknown_gap": -0.53,
    "names_missing": -0.28,
    "counts_other": -1.02,
    "relevance": 0.08,
}
