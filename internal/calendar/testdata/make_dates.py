"""Write dates.tsv: what cftime makes of seconds since 1970-01-01 in each calendar.

Needs cftime. Run it from anywhere: python make_dates.py
"""

import random
import warnings
from pathlib import Path

import cftime  # type: ignore[import-not-found, import-untyped, unused-ignore]

CALENDARS = ["proleptic_gregorian", "standard", "noleap", "all_leap", "360_day", "julian"]
UNITS = "seconds since 1970-01-01"
DAY = 86400
YEARS = [-4000, -401, -400, -101, -5, -4, -1, 1, 4, 100, 1500, 1582, 1583, 1600, 1700, 1900, 1970, 2000, 2100, 10000]


def moments(calendar: str) -> list[int]:
    """Both sides of each new year and leap day that tells calendars apart, the 1582 reform, and random times."""
    starts = [(year, month, 1) for year in YEARS for month in (1, 3)] + [(1582, 10, 15), (1582, 11, 1)]
    edges = [int(cftime.date2num(cftime.datetime(*date, calendar=calendar), UNITS, calendar)) for date in starts]
    rng = random.Random(calendar)
    spread = [rng.randint(-years * 365 * DAY, years * 365 * DAY) for years in (100, 3000, 100_000) for _ in range(15)]
    return sorted({*edges, *(second - 1 for second in edges), *spread})


def main() -> None:
    warnings.simplefilter("ignore", cftime.CFWarning)  # about negative years
    lines = [f"# By cftime {cftime.__version__}: calendar, seconds, date, day of year, days in month"]
    for calendar in CALENDARS:
        for second in moments(calendar):
            date = cftime.num2date(second, UNITS, calendar)
            lines.append(f"{calendar}\t{second}\t{date.isoformat()}\t{date.dayofyr}\t{date.daysinmonth}")
    Path(__file__).with_name("dates.tsv").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
