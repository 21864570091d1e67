"""The stores and the questions put to them. Every interpreter imports this, so it needs no library."""

import math
import random
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Literal

Box = tuple[slice, ...]

DAY, WARM = 24, 300

# The questions that compute a whole answer, with their select lists.
COMPUTED = {
    "time mean": "lat, lon, mean(t2m)",
    "daily max": "date_trunc('day', time), lat, lon, max(t2m)",
    "diurnal": "hour(time), lat, lon, mean(t2m)",
    "weighted": "time, mean(t2m - 273.15, cos(radians(lat)))",
    "warm hours": f"lat, lon, sum(t2m > {WARM})",
    "p95": "lat, lon, quantile(t2m, 0.95)",
    "sites": "point, time, t2m",
}
EVERY_QUESTION = ("scan", "series", "box", "mean", "hot", "hot+index", *COMPUTED)


@dataclass(frozen=True)
class Axis:
    """An evenly spaced dimension. Times are seconds since 1970."""

    name: str
    length: int
    start: float = 0
    step: float = 1
    kind: Literal["time", "float", "position"] = "position"

    def values(self) -> list[float]:
        return [self.start + position * self.step for position in range(self.length)]

    def literal(self, position: int) -> str:
        value = self.start + position * self.step
        return f"'{datetime.fromtimestamp(value, UTC):%Y-%m-%d %H:%M}'" if self.kind == "time" else f"{value:g}"

    def term(self, span: slice) -> str:
        first, last = self.literal(span.start), self.literal(span.stop - 1)
        if first == last:
            return f"{self.name} = {first}"
        low, high = (first, last) if self.step > 0 else (last, first)
        return f"{self.name} BETWEEN {low} AND {high}"


@dataclass(frozen=True)
class Store:
    """One array of three dimensions, and how it is stored."""

    name: str
    array: str
    axes: tuple[Axis, ...]
    dtype: Literal["float32", "int16", "uint16"]
    hot: float  # only the cells of spots() are above this
    zarr_format: Literal[2, 3]
    codec: Literal["Blosc LZ4", "Blosc zstd", "Blosc zstd, bit shuffle", "zstd"]
    chunks: tuple[int, ...]
    shards: tuple[int, ...] | None = None
    packing: tuple[float, float] | None = None  # scale and offset
    questions: tuple[str, ...] = EVERY_QUESTION

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(axis.length for axis in self.axes)

    @property
    def cell_bytes(self) -> int:
        return 4 if self.dtype == "float32" else 2

    def part(self, *fractions: tuple[float, float]) -> Box:
        """Returns the box, never empty, between these fractions of each axis."""
        starts = (min(round(low * n), n - 1) for (low, _), n in zip(fractions, self.shape, strict=True))
        stops = (round(high * n) for (_, high), n in zip(fractions, self.shape, strict=True))
        return tuple(slice(start, max(stop, start + 1)) for start, stop in zip(starts, stops, strict=True))

    def spots(self) -> list[Box]:
        """Returns the few small places where values stand out."""
        corners = (0.13, 0.45, 0.71), (0.52, 0.50, 0.08), (0.86, 0.42, 0.39)
        return [self.part((t, t + 0.0125), (y, y + 0.028), (x, x + 0.014)) for t, y, x in corners]

    def sites(self) -> list[tuple[int, int]]:
        """Returns the row and the column of 2,000 places, the same on every run."""
        pick, (_, rows, columns) = random.Random(0).randrange, self.shape
        return [(pick(rows), pick(columns)) for _ in range(2000)]

    def box(self, question: str) -> Box:
        """Returns the cells that a question is about."""
        everything, y, x = (0, 1), (0.277, 0.277), (0.208, 0.208)
        boxes = {
            "point": ((0.5, 0.5), y, x),
            "series": (everything, y, x),
            "box": ((0.2, 0.4), (0.166, 0.305), (0, 0.111)),
        }
        return self.part(*boxes.get(question, (everything,) * 3))

    def select(self, question: str) -> list[str]:
        dims = [axis.name for axis in self.axes]
        if question in COMPUTED:
            return [COMPUTED[question]]
        if question == "mean":
            return [dims[0], f"mean({self.array})"]
        if question.startswith("hot"):
            return [*dims, self.array]
        return [dims[0], self.array] if question == "series" else [self.array]

    def where(self, question: str) -> str:
        if question.startswith("hot"):
            return f"{self.array} > {self.hot:g}"
        spans = zip(self.axes, self.box(question), strict=True)
        return " AND ".join(axis.term(span) for axis, span in spans if span != slice(0, axis.length))

    def resized(self, name: str, *factors: float) -> "Store":
        """Returns a store with each axis multiplied by its factor. Chunks shrink only if they would not fit."""
        axes = tuple(replace(a, length=max(round(a.length * f), 1)) for a, f in zip(self.axes, factors, strict=True))
        chunks = self.chunks if self.shards else tuple(min(c, a.length) for c, a in zip(self.chunks, axes, strict=True))
        return replace(self, name=name, axes=axes, chunks=chunks)


def weather(hours: int, rows: int = 721, columns: int = 1440) -> tuple[Axis, ...]:
    return (
        Axis("time", hours, datetime(2020, 1, 1, tzinfo=UTC).timestamp(), 3600, "time"),
        Axis("lat", rows, 90, -0.25, "float"),
        Axis("lon", columns, 0, 0.25, "float"),
    )


FULL_SIZE = (
    Store("maps", "t2m", weather(240), "float32", 320, 2, "Blosc LZ4", (1, 721, 1440)),
    Store("cubes", "t2m", weather(240), "float32", 320, 3, "zstd", (24, 103, 120)),
    Store("shards", "t2m", weather(240), "float32", 320, 3, "Blosc zstd", (120, 16, 16), shards=(120, 368, 368)),
    Store(
        "packed",
        "t2m",
        weather(120),
        "int16",
        320,
        2,
        "Blosc LZ4",
        (6, 361, 720),
        packing=(0.002, 290),
        questions=("scan", "series", "mean", "hot"),
    ),
    Store(
        "image",
        "counts",
        (Axis("z", 48), Axis("y", 2048), Axis("x", 2048)),
        "uint16",
        4000,
        3,
        "Blosc zstd, bit shuffle",
        (16, 256, 256),
        questions=("scan", "box", "mean", "hot"),
    ),
    Store(
        "tiny",
        "t2m",
        weather(200, 500, 1000),
        "float32",
        320,
        3,
        "zstd",
        (10, 10, 10),
        questions=("series", "box", "mean"),
    ),
)


def stores(scale: float) -> dict[str, Store]:
    """Returns the stores by name, with `scale` times the cells in each map or plane."""
    side = math.sqrt(scale)
    return {store.name: store.resized(store.name, 1, side, side) for store in FULL_SIZE}
