from datetime import UTC, date, datetime

import pyarrow as pa
import pytest

from ysyry.core.dates import HOME_ZONE, AmbiguousDateError, load_zone, read_times


def utc(*values, order=None):
    times, problems = read_times(pa.array(values), load_zone(HOME_ZONE), order)
    return [
        time and f"{time.astimezone(UTC):%Y-%m-%d %H:%M:%S}" for time in times.to_pylist()
    ], problems


CASES = [
    ("2023-07-01 22:30", "2023-07-02 02:30:00"),
    ("2025-07-01 22:30", "2025-07-02 01:30:00"),
    ("2021-09-03T10:00:05.250Z", "2021-09-03 10:00:05"),
    ("2021-09-03T10:00:05.123456789+02:00", "2021-09-03 08:00:05"),
    ("2021-09-03 10:00:05 UTC", "2021-09-03 10:00:05"),
    ("2021-09-03", "2021-09-03 04:00:00"),
    ("2021/9/3", "2021-09-03 04:00:00"),
    ("20210903", "2021-09-03 04:00:00"),
    ("3 de setiembre del 2021", "2021-09-03 04:00:00"),
    ("12 de septiembre de 2025 - 01:00", "2025-09-12 04:00:00"),
    ("martes, 2 de marzo de 2021 a las 7:05 p. m.", "2021-03-02 22:05:00"),
    ("Mar 2, 2021 12:05 AM", "2021-03-02 03:05:00"),
    ("3-Sep-21", "2021-09-03 04:00:00"),
    ("Wed Oct 10 20:19:24 +0000 2018", "2018-10-10 20:19:24"),
    ("Fri, 03 Sep 2021 10:00:00 -0400", "2021-09-03 14:00:00"),
    ("25/12/2021 08:00", "2021-12-25 11:00:00"),
    ("03/31/23 10:47:a. m.", "2023-03-31 14:47:00"),
    ("1630663205", "2021-09-03 10:00:05"),
    ("1630663205000", "2021-09-03 10:00:05"),
    ("44442.5", "2021-09-03 16:00:00"),
]


@pytest.mark.parametrize(("written", "expected"), CASES)
def test_a_date_as_written(written, expected):
    assert utc(written) == ([expected], {})


def test_a_mixed_column_reads_as_its_values_do_alone():
    assert utc(*(written for written, _ in CASES), None) == ([*(e for _, e in CASES), None], {})


def test_typed_columns():
    assert utc(date(2021, 9, 3))[0] == ["2021-09-03 04:00:00"]
    assert utc(datetime(2021, 9, 3, 10, tzinfo=UTC))[0] == ["2021-09-03 10:00:00"]


@pytest.mark.parametrize(
    "written",
    [
        "ayer",
        "31/02/2021",
        "2021-13-01",
        "7",
        "12:30",
        "9" * 400,
        "2021-09-03 25:00",
        "2021-09-03 10:00 EST",
    ],
)
def test_what_is_not_a_date_is_named(written):
    times, problems = utc(written)
    assert times == [None]
    assert list(problems) == [written]


def test_day_and_month_are_not_guessed():
    assert isinstance(utc("01/02/2024")[1]["01/02/2024"], AmbiguousDateError)
    assert utc("01/02/2024", order="dmy")[0] == ["2024-02-01 03:00:00"]
    assert utc("01/02/2024", order="mdy")[0] == ["2024-01-02 03:00:00"]
