"""The words for a change in the frontier."""

from datetime import date, datetime

import pytest

from pipeline.report import time_charts
from pipeline.report.progress import trend

FIRST = date(2026, 8, 1).toordinal()


def series(*figures, complete_from=0):
    days = range(len(figures))
    return {"days": [FIRST + n for n in days], "figures": figures, "are_complete": [n >= complete_from for n in days]}


@pytest.mark.parametrize(
    ("before", "words"),
    [
        (4, "no faster"),
        (5, "25.0% faster"),
        (3.2, "25.0% slower"),
        (10, "2.5 times faster"),
        (4.001, "under 0.1% faster"),
    ],
)
def test_the_change_is_against_the_day_30_days_ago(before, words):
    found = trend(series(40, before, *[4] * 30), None)
    assert (found.recent, found.overall, found.is_young) == (words, "10.0 times faster", False)


def test_a_young_series_is_compared_with_its_first_day():
    found = trend(series(5, 4.5, 4), None)
    assert (found.recent, found.first_day, found.is_young) == ("25.0% faster", date(2026, 8, 1), True)


def test_days_without_news_since_the_last_release_count():
    assert trend(series(5, 4.4, 4), datetime(2026, 9, 1)).recent == "10.0% faster"
    assert trend(series(5, 4.4, 4), datetime(2026, 9, 2)).recent == "no faster"


def test_a_change_is_complete_if_its_first_day_is():
    assert [trend(series(*[4] * 32, complete_from=day), None).is_complete for day in (1, 2)] == [True, False]


@pytest.mark.parametrize("today", [(4, 4, 4.01), (1, 1.001, 1)])
def test_the_figures_beside_close_lines_stand_apart_and_on_the_chart(today):
    chart = time_charts.progress([series(9, times) for times in today])
    heights = sorted(y for y, _ in chart.ends)
    assert heights[1] - heights[0] > 13 and heights[2] - heights[1] > 13 and heights[2] <= chart.bottom
    assert [text for _, text in chart.ends] == [f"{times:.2f}×" for times in today]
