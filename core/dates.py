"""Reads a column of dates and times, as programs and people write them, into UTC."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cache
from importlib import resources
from typing import Literal
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.compute as pc

from ysyry.core.errors import InputError
from ysyry.core.records import TIME

DateOrder = Literal["dmy", "mdy"]
HOME_ZONE = "America/Asuncion"

_MONTHS = {
    name: number
    for names in (
        "jan feb mar apr may jun jul aug sep oct nov dec",
        "ene feb mar abr may jun jul ago set oct nov dic",
    )
    for number, name in enumerate(names.split(), start=1)
}
_CLOCK = re.compile(
    r"t?(?<![\d+:])(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)?[\s:]*(?:([ap])\.?\s?m\b\.?)?"
    r"\s*(z\b|utc|gmt)?(?:([+-])(\d\d):?(\d\d)?)?(?:\s*hs?\b\.?)?"
)
_FILLER = re.compile(r"\b(de|del|a las?|at|of|utc)\b|(?<=\d)(st|nd|rd|th|[º°])")
_WEEKDAY = re.compile(
    r"^(mon|tue|wed|thu|fri|sat|sun|lun|martes|mar(?=\W+\d+\W+[a-z])|mi[eé]|jue|vie|s[aá]b|dom)\w*"
)
# What a page prints before its date, as in `Publicado: 03/31/23`.
_LABEL = r"^(?i:publicad[oa]|published|posted|fecha|date)[^\d:]{0,20}(:| el| on) +"
_NUMBER = re.compile(r"\d+([.,]\d+)?")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001 - spreadsheets have no zone
UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LONGEST_DATE = 80
_YEARS = range(1000, 9000)


class AmbiguousDateError(ValueError):
    """Day and month could be either way round."""


@cache
def load_zone(name: str) -> ZoneInfo:
    """From the `tzdata` package: a system's own copy may predate Paraguay's change of 2024."""
    try:
        with resources.files("tzdata.zoneinfo").joinpath(name).open("rb") as file:
            return ZoneInfo.from_file(file, name)
    except (OSError, ValueError) as error:
        raise InputError(f"unknown time zone {name!r}; try UTC or {HOME_ZONE}") from error


def in_zone(time: datetime, name: str) -> datetime:
    """A time that has no zone is taken to be in this one."""
    zone = load_zone(name)
    return time.astimezone(zone) if time.tzinfo else time.replace(tzinfo=zone)


def read_times(
    column: pa.Array, zone: ZoneInfo, order: DateOrder | None
) -> tuple[pa.Array, dict[str, ValueError]]:
    """The times, null where unreadable, and what is wrong with each unreadable value.

    `column` holds strings or times. Those that name no zone are in `zone`.
    """
    if not pa.types.is_string(column.type):
        if getattr(column.type, "tz", None):
            return column.cast(TIME, safe=False), {}
        return _from_local(column.cast(pa.timestamp("us"), safe=False), zone), {}
    for kind in (TIME, pa.timestamp("us")):
        with suppress(pa.ArrowInvalid):
            # A failing cast is slow, so it is tried on one value first.
            column.drop_null()[:1].cast(kind)
            # An impossible year must fail as it does among values that Arrow cannot read.
            if not pc.any(out_of_range(times := column.cast(kind))).as_py():
                return read_times(times, zone, order)
    encoded = column.dictionary_encode()
    parsed: list[datetime | None] = []
    problems = {}
    for value in encoded.dictionary.to_pylist():
        try:
            time = parse_time(value, order)
            parsed.append(time if time.tzinfo else time.replace(tzinfo=zone))
        except ValueError as error:
            parsed.append(None)
            problems[value] = error
    return pa.array(parsed, TIME).take(encoded.indices), problems


def evident_order(values: Iterable[str]) -> DateOrder | None:
    """The order of day and month, if the values show one and only one."""
    orders: set[DateOrder] = set()
    for value in values:
        if match := re.match(r"(\d\d?)[-/.](\d\d?)[-/.]\d\d", re.sub(_LABEL, "", value)):
            first, second = int(match[1]), int(match[2])
            if min(first, second) <= 12 < max(first, second) <= 31:
                orders.add("dmy" if first > second else "mdy")
    return orders.pop() if len(orders) == 1 else None


def parse_time(value: str, order: DateOrder | None = None) -> datetime:
    """The time in `value`, without a zone if it names none."""
    try:
        if len(value) > _LONGEST_DATE:
            raise ValueError("too long")
        value = re.sub(_LABEL, "", value)
        time = (
            _from_number(value) if _NUMBER.fullmatch(value) else _from_words(value.lower(), order)
        )
        if time.year not in _YEARS:
            raise ValueError("the year is out of range")
    except OverflowError as error:
        raise ValueError("out of range") from error
    return time


def _from_number(value: str) -> datetime:
    number = float(value.replace(",", "."))
    if len(value) == 8 and value.isdigit():
        return datetime.fromisoformat(value)
    if 20_000 < number < 80_000:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    for per_second in (1, 10**3, 10**6, 10**9):
        if 10**8 <= number / per_second < 10**10:
            return UNIX_EPOCH + timedelta(microseconds=round(number * (10**6 / per_second)))
    raise ValueError("not a Unix time or a spreadsheet's day number")


def _from_words(value: str, order: DateOrder | None) -> datetime:
    clock = _CLOCK.search(value)
    rest = value if clock is None else f"{value[: clock.start()]} {value[clock.end() :]}"
    day = _day(re.findall(r"\d+|[^\W\d]+", _FILLER.sub(" ", _WEEKDAY.sub("", rest))), order)
    if clock is None:
        return day
    hour, minute, second, fraction, half, utc, sign, hours, minutes = clock.groups("")
    time = day.replace(
        hour=int(hour) % 12 + 12 * (half == "p") if half and int(hour) <= 12 else int(hour),
        minute=int(minute),
        second=int(second or 0),
        microsecond=int(fraction.ljust(6, "0")[:6]),
    )
    if not (utc or sign):
        return time
    offset = timedelta(hours=int(hours or 0), minutes=int(minutes or 0))
    return time.replace(tzinfo=UTC) + (offset if sign == "-" else -offset)


def _day(parts: list[str], order: DateOrder | None) -> datetime:
    numbers = [part for part in parts if part.isdigit()]
    names = [part[:3] for part in parts if not part.isdigit()]
    if len(parts) != 3 or len(names) > 1 or not set(names) <= _MONTHS.keys():
        raise ValueError("expected a day, a month and a year")
    year_first = len(numbers[0]) == 4
    year = int(written_year := numbers.pop(0 if year_first else -1))
    if len(written_year) == 2:
        year += 2000 if year < 70 else 1900
    if names:
        month, day = _MONTHS[names[0]], int(numbers[0])
    else:
        month, day = map(int, numbers)
        if not year_first and order is None and month != day and max(month, day) <= 12:
            raise AmbiguousDateError("day and month could be either way round")
        if not year_first and (order == "dmy" or (order is None and month > 12)):
            month, day = day, month
    return datetime(year, month, day)  # noqa: DTZ001 - the caller knows the zone


def out_of_range(times: pa.Array) -> pa.Array:
    first, last = (
        pa.scalar(datetime(y, 1, 1, tzinfo=UTC), TIME).value for y in (_YEARS.start, _YEARS.stop)
    )
    microseconds = times.cast(pa.int64())
    return pc.or_(pc.less(microseconds, first), pc.greater_equal(microseconds, last))


def _from_local(times: pa.Array, zone: ZoneInfo) -> pa.Array:
    hours = pc.floor_temporal(
        pc.if_else(out_of_range(times), None, times), unit="hour"
    ).dictionary_encode()
    offsets = pa.array(map(zone.utcoffset, hours.dictionary.to_pylist()), pa.duration("us"))
    return pc.coalesce(pc.subtract(times, offsets.take(hours.indices)), times).cast(TIME)
