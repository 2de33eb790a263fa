"""Cron lines across a year of clock changes."""

from datetime import date, datetime, timedelta
from itertools import islice, pairwise, takewhile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nightdesk.overnight.cron import local, next_time, times

ZONES = ["Europe/Berlin", "America/New_York", "Australia/Lord_Howe", "America/Santiago", "Asia/Kolkata"]
YEAR = [date(2027, 1, 1) + timedelta(days) for days in range(365)]


def during_the_year(cron, zone):
    moments = (local(moment, zone) for moment in times(cron, zone, datetime(2026, 12, 30)))
    return [moment for moment in takewhile(lambda moment: moment.year < 2028, moments) if moment.year == 2027]


@pytest.mark.parametrize("zone", ZONES)
def test_a_year_has_no_missed_or_doubled_occurrence(zone):
    """Case 16."""
    for cron in ("30 2 * * *", "30 1 * * *", "45 23 * * *", "@daily"):
        assert [moment.date() for moment in during_the_year(cron, zone)] == YEAR
    assert [m.date() for m in during_the_year("0 9 * * 1-5", zone)] == [day for day in YEAR if day.weekday() < 5]
    either = [day for day in YEAR if day.day == 13 or day.weekday() == 6]
    assert [moment.date() for moment in during_the_year("0 9 13 * 7", zone)] == either


@pytest.mark.parametrize("start", [datetime(2027, 3, 27, 22), datetime(2027, 10, 30, 22)])
def test_a_line_for_every_hour_follows_real_time(start):
    moments = islice(times("*/20 * * * *", "Europe/Berlin", start), 30)
    assert {later - earlier for earlier, later in pairwise(moments)} == {timedelta(minutes=20)}


@given(st.sampled_from(ZONES), st.datetimes(datetime(2027, 1, 1), datetime(2028, 1, 1)), st.floats(0, 0.99))
def test_a_restart_between_occurrences_finds_the_same_next_one(zone, moment, share):
    following = next_time("30 2 * * *", zone, moment)
    assert (
        next_time("30 2 * * *", zone, min(moment + (following - moment) * share, following - timedelta.resolution))
        == following
    )
