import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nightdesk.research.check import loose_passage
from nightdesk.research.claims import quotes_of
from nightdesk.research.measures import in_digits, measures
from nightdesk.research.reports.brief import read_brief
from nightdesk.research.voices import Subject
from nightdesk.research.wording import reword


def reworded(text, heading="", voice="own"):
    passage = replace(loose_passage(0, text, heading), public=True, opens_section=True)
    return reword(quotes_of(passage), Subject("Zorvo Labs"), voice)


@pytest.mark.parametrize(
    ("text", "heading", "expected"),
    [
        ("We design and test everything we sell.", "", "Zorvo designs and tests everything it sells."),
        ("We're proud that we don't sell data.", "", "Zorvo is proud that it doesn't sell data."),
        ("Our contracts commit us to 99% uptime.", "", "Zorvo's contracts commit it to 99% uptime."),
        ("We moved in 2020 and can now ship faster.", "", "Zorvo moved in 2020 and can now ship faster."),
        ("It lasts 5 years.", "Blipkin", "Blipkin lasts 5 years."),
        ("Added maps.", "Version 2.1, 3 May 2025", "Version 2.1 (3 May 2025) added maps."),
        ("The firm is private. It has 9 offices.", "", "Zorvo has 9 offices."),
        ("Sets the page size.", "page_size (integer)", "page_size sets the page size."),
    ],
)
def test_a_sentence_is_made_to_stand_alone(text, heading, expected):
    last = reworded(text, heading)[-1]
    assert (last.text, last.stands_alone) == (expected, True)


def test_a_manual_s_sentences_stand_alone_under_their_heading():
    text = "These scripts run as root.\nIt is necessary for a safe upgrade that scripts be idempotent."
    said = reword(quotes_of(loose_passage(0, text, "About maintainer scripts")), Subject("maintainer scripts"), "about")
    assert said[0].text == "The maintainer scripts run as root." and all(statement.stands_alone for statement in said)


def test_what_cannot_be_resolved_is_not_guessed():
    assert not reworded("We charge a fee. It covers training.")[-1].stands_alone
    assert not reworded("We tested the sensor for a month.", voice="about")[-1].stands_alone
    assert "Zorvo" not in reworded("Quenby Works is larger. The company has 900 staff.", voice="about")[-1].text


def is_equal(one, other):
    return any(a.equals(b) for a in measures(in_digits(one)) for b in measures(in_digits(other)))


@pytest.mark.parametrize(
    ("one", "same", "different"),
    [
        ("$38.5M", "38,500,000 dollars", "€38.5M"),
        ("sixty months", "5 years", "5 months"),
        ("a fortnight", "two weeks", "15 days"),
        ("two hundred and fifty seats", "250 seats", "205 seats"),
        ("108 USD a year", "$9 per month", "$108 per month"),
        ("1.2 tonnes", "1,200 kg", "1,200 g"),
        ("1.200,50 €", "EUR 1200.5", "€1.2"),
        ("3 March 2025", "2025-03-03", "March 4, 2025"),
        ("04/05/2025", "4 May 2025", "4 June 2025"),
        ("eight percent", "8%", "0.8%"),
        ("about 200 people", "212 people", "260 people"),
        ("212 °F", "100 degrees Celsius", "212 °C"),
        ("99.9%", "99.90 per cent", "99.95%"),
    ],
)
def test_values_are_compared_and_not_spellings(one, same, different):
    assert is_equal(one, same) and is_equal(same, one)
    assert not is_equal(one, different)


WORDS = re.split(" ", "We our it They He ( ) “ : . , 5 $ % 1.2 two hundred and Zorvo May 2020 0 kg - \n on covering")


@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=4), min_size=1, max_size=14).map(" ".join))
def test_any_text_can_be_reworded_measured_and_read_as_a_brief(text):
    for voice in ("own", "about", "users"):
        assert all(statement.quote.text in text for statement in reworded(text, "Blipkin", voice))
    assert all(value.equals(value) for value in measures(in_digits(text)))
    assert all(len(topic) <= 200 for topic in read_brief(text).topics)
