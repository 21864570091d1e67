"""Write times.tsv: what cftime makes of numbers with CF time units.

Needs cftime. Run it from anywhere: python make_times.py
"""

import random
import warnings
from pathlib import Path

import cftime  # type: ignore[import-not-found, import-untyped, unused-ignore]

CALENDARS = ["standard", "Gregorian", "proleptic_gregorian", "noleap", "365_day", "366_day", "360_day", "julian"]
UNITS = "microseconds microsec milliseconds msec ms Seconds sec s minutes min HOURS hour hrs h days day d".split()
EPOCHS = [
    "1-1-1",
    "1-1-1 00:00:0.0",
    "0001-01-01 00:00:00",
    "-4712-01-01 12:00",
    "-1-12-30",
    "1582-10-04 23:59:59",
    "1582-10-15",
    "1800-1-1 0:0:0",
    "1900-02-28 06:30",
    "1970-01-01T00:00:00Z",
    "1970-01-01 00:00:00.0 UTC",
    "1992-10-08 15:15:42.5 -06:00",
    "2000-01-01_00:00:00",
    "2000-03-01T00:00:00+0530",
    "2020-01-01 00:00:00.25+01",
    "2020-01-01 00:00:00 0:00",
    "2020-01-01 -03:00",
    "12000-01-01",
]


def cases() -> list[tuple[str, str, float]]:
    rng = random.Random(0)
    found: list[tuple[str, str, float]] = [
        ("360_day", "months since 1960-01-01", 482.5),
        ("360_day", "days since 0-1-1", 400),
        ("360_day", "days since 2000-02-30", 1),
        ("noleap", "common_years since 0000-01-01", 1850),
        ("proleptic_gregorian", "days since 0000-01-01", 730485),
        ("julian", "days since 1900-02-29", 1),
    ]
    for calendar in CALENDARS:
        for epoch in EPOCHS:
            whole, eighths = rng.randint(-(10**6), 10**6), rng.randint(-(10**6), 10**6) / 8
            found.append((calendar, f"{rng.choice(UNITS)} since {epoch}", whole))
            found.append((calendar, f"{rng.choice(UNITS[2:])} since {epoch}", eighths))
    return found


def main() -> None:
    warnings.simplefilter("ignore", cftime.CFWarning)  # about negative years
    lines = [f"# By cftime {cftime.__version__}: calendar, units, value, date"]
    for calendar, units, value in cases():
        lines.append(f"{calendar}\t{units}\t{value}\t{cftime.num2date(value, units, calendar).isoformat()}")
    Path(__file__).with_name("times.tsv").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
