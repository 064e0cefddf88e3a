"""When a schedule is next due."""

import re
from datetime import datetime, timedelta

lazy from cronsim import CronSim, CronSimError

from controlroom.errors import Refused

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_CLOCK_CHANGE = timedelta(hours=2)  # no zone moves its clocks by more


def seconds_in(duration: str) -> int:
    found = re.fullmatch(r"\s*([0-9]{1,9})\s*([smhd])\s*", duration)
    if not found or not 0 < int(found[1]) * _UNITS[found[2]] <= 366 * _UNITS["d"]:
        raise Refused(f'{duration!r} is no duration. Give a whole number and s, m, h or d, up to 366d: "30m"')
    return int(found[1]) * _UNITS[found[2]]


def require_cron(expression: str) -> None:
    example = 'Give minute, hour, day, month and weekday, as in "0 7 * * 1-5"'
    if len(expression.split()) != 5:
        raise Refused(f"{expression!r} does not have five fields. {example}")
    try:
        next(CronSim(expression, datetime(2000, 1, 1)))
    except CronSimError as error:
        raise Refused(f"{expression!r}: {str(error).lower()}. {example}") from None
    except StopIteration:
        raise Refused(f"{expression!r} names a day that never comes. {example}") from None


def next_by_interval(seconds: int, since: float, now: float) -> float:
    return since + ((now - since) // seconds + 1) * seconds


def next_by_cron(expression: str, now: float) -> float:
    """The first moment after `now` that the expression names, in local time.

    A time that daylight saving skips comes as much later as the clocks moved. One that it repeats comes once,
    unless the expression is for every hour.
    """
    every_hour = expression.split()[1].startswith("*")
    local = datetime.fromtimestamp(now)
    moments: list[float] = []
    for named in CronSim(expression, local - _CLOCK_CHANGE):
        first, repeated = named.replace(fold=0).timestamp(), named.replace(fold=1).timestamp()
        if first > now:
            moments.append(first)
        elif every_hour and repeated > now:
            moments.append(repeated)
        if moments and named > local + _CLOCK_CHANGE:
            break
    return min(moments)
