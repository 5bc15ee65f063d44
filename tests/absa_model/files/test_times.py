from datetime import UTC, datetime

import pytest

from absa_model.errors import DataError
from absa_model.files import parse_time, read_reviews

MOMENT = datetime(2026, 5, 25, 15, 54, tzinfo=UTC)


@pytest.mark.parametrize(
    "written",
    [
        "2026-05-25T15:54:00Z",
        "2026-05-25 21:24+05:30",
        "2026/05/25 15:54",
        "25/05/2026 15:54",
        "5/25/26 3:54 PM",
        "25.05.2026 15:54",
        "May 25, 2026 15:54",
        "Mon, 25 May 2026 15:54:00 GMT",
        "Mon May 25 2026 17:54:00 GMT+0200 (Central European Summer Time)",
        "20260525155400",
        1779724440,
        1779724440000,
        1779724440000000,
        "1.77972444E+9",
        46167.6625,
        datetime(2026, 5, 25, 15, 54),
    ],
)
def test_one_moment_however_it_is_written(written):
    assert parse_time(written) == MOMENT


@pytest.mark.parametrize("blank", [None, "", " ", "n/a", float("nan")])
def test_a_blank_is_no_time(blank):
    assert parse_time(blank) is None


@pytest.mark.parametrize(
    "written",
    ["01/02/2024", "2 weeks ago", "May 2026", "15:54", "25 May 2026 15:54 CST", 5, True, 1e300, [1]],
)
def test_a_time_is_never_guessed(written):
    with pytest.raises(DataError):
        parse_time(written)


def days(tmp_path, *dates, **options):
    path = tmp_path / "a.csv"
    path.write_text("text,date\n" + "".join(f"Good.,{date}\n" for date in dates))
    return [row.time and row.time.date().isoformat() for row in read_reviews(path, **options)]


def test_the_rest_of_the_column_settles_the_order(tmp_path):
    assert days(tmp_path, "01/02/2024", "", "13/02/2024") == ["2024-02-01", None, "2024-02-13"]
    assert days(tmp_path, "02/13/2024", "01/02/2024") == ["2024-02-13", "2024-01-02"]


def test_a_column_that_settles_nothing_needs_the_option(tmp_path):
    with pytest.raises(DataError, match=r"line 2: '01/02/2024'.*--date-order"):
        days(tmp_path, "01/02/2024", "03/04/2024")
    assert days(tmp_path, "01/02/2024", date_order="day-first") == ["2024-02-01"]
    assert days(tmp_path, "01/02/2024", time_field="none") == [None]


def test_a_column_in_both_orders_is_refused(tmp_path):
    with pytest.raises(DataError, match="line 3: '02/13/2024' is not a day-first date"):
        days(tmp_path, "13/02/2024", "02/13/2024")


def test_date_and_time_may_have_a_column_each(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("text,Date,Time\nGood.,25/05/2026,15:54\n")
    assert next(read_reviews(path)).time == MOMENT
