import pytest
from hypothesis import given
from hypothesis import strategies as st

from nightdesk.research.check import check_against_texts
from nightdesk.research.values import first_date, numbers

SOURCE = (
    "The Lindow bridge opened on 12 May 1994. It was designed by Kestrel Works and cost $4.5 million. "
    "Lorries are not allowed on it. The ferry carries 300 cars and 40 buses a day."
)


@pytest.mark.parametrize(
    "claim",
    [
        "Lorries are not allowed on it.",
        "The Lindow bridge was opened in May 1994.",
        "Kestrel Works designed the Lindow bridge.",
        "It cost $4,500,000.",
    ],
)
def test_what_the_source_says_is_supported(encoders, claim):
    assert check_against_texts(claim, [SOURCE], encoders).verdict == "supported"


@pytest.mark.parametrize(
    "claim",
    [
        "The Lindow bridge opened on 12 May 1995.",
        "The Lindow bridge opened on 12 June 1994.",
        "It was designed by Falcon Works and cost $4.5 million.",
        "It was designed by Kestrel Works and cost $4.5 billion.",
        "Lorries are allowed on it.",
        "The ferry carries 40 cars and 300 buses a day.",
        "The Lindow bridge is painted red.",
        "Die Lindow-Brücke wurde am 12. Mai 1994 abgerissen.",
    ],
)
def test_what_it_does_not_say_is_not(encoders, claim):
    assert check_against_texts(claim, [SOURCE], encoders).verdict != "supported"


def test_part_of_a_sentence_is_no_proof(encoders):
    source = "It is not true that the bridge is closed."
    assert check_against_texts("The bridge is closed.", [source], encoders).verdict == "contradicted"


def test_the_checker_cites_offsets_in_the_given_sources(api):
    sources = ["Nothing here.", SOURCE]
    good, bad = (
        api.post("/v1/check", json={"claim": f"The Lindow bridge was opened in {year}.", "sources": sources}).json()
        for year in (1994, 1949)
    )
    assert (good["verdict"], bad["verdict"]) == ("supported", "contradicted")
    assert good["score"] > bad["score"]
    (cited,) = good["citations"]
    assert sources[int(cited["source"])][cited["start"] : cited["end"]] == cited["quote"]


@given(st.integers(-(10**12), 10**12))
def test_numbers_are_read_with_or_without_separators(value):
    assert numbers(f"about {value:,} or {value} in all") == [value, value]


@given(st.dates().filter(lambda day: day.year >= 1000))
def test_dates_are_read_in_their_usual_spellings(day):
    for spelling in (day.isoformat(), f"{day.day} {day:%B %Y}", f"{day:%b} {day.day}, {day.year}"):
        assert first_date(f"on {spelling} or so") == (day.year, day.month, day.day)
