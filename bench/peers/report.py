"""The results as Markdown tables and as an SVG chart."""

import math
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from cases import COMPUTED, Store

TIMES = "\N{MULTIPLICATION SIGN}"
# Colours that stay apart for readers with a colour vision deficiency.
COLOURS = {"zarrq": "#0072b2", "tensorstore": "#e69f00", "xarray": "#009e73"}


@dataclass(frozen=True)
class Result:
    """One question on one store. Times are in seconds."""

    store: str
    question: str
    rows: int
    zarrq: float
    process: float
    warm: float | None
    limit: float
    peers: dict[str, float]

    @property
    def speedup(self) -> float:
        return min(self.peers.values()) / self.zarrq


@dataclass(frozen=True)
class Growth:
    """One measure of zarrq, before and after the data or the workers are multiplied."""

    store: str
    measure: str
    before: float
    after: float


def figure(value: float) -> str:
    """Returns three significant digits, or all those before the point."""
    return f"{value:,.{max(0, 2 - math.floor(math.log10(value)))}f}" if value > 0 else "0"


def table(header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 2) -> str:
    rule = ["---" if i < text_columns else "--:" for i in range(len(header))]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))


def stores_table(stored_bytes: dict[Store, int]) -> str:
    def shape(lengths: tuple[int, ...]) -> str:
        return f" {TIMES} ".join(map(str, lengths))

    rows = (
        [
            store.name,
            f"{shape(store.shape)} {'packed ' if store.packing else ''}{store.dtype}",
            shape(store.chunks) + (f" in shards of {shape(store.shards)}" if store.shards else ""),
            f"v{store.zarr_format}, {store.codec}",
            f"{math.prod(math.ceil(n / c) for n, c in zip(store.shape, store.chunks, strict=True)):,}",
            figure(math.prod(store.shape) * store.cell_bytes / 1e6),
            figure(size / 1e6),
        ]
        for store, size in stored_bytes.items()
    )
    return table(["Store", "Array", "Chunk", "Format", "Chunks", "Decoded MB", "Stored MB"], rows, 4)


def results_table(results: list[Result]) -> str:
    peers, warm = list(results[0].peers), any(r.warm for r in results)
    header = ["Store", "Question", "Rows", *peers, "zarrq", *["Speed-up"] * bool(peers)]
    rows = (
        [
            r.store,
            r.question,
            f"{r.rows:,}",
            *(figure(seconds * 1000) for seconds in (*r.peers.values(), r.zarrq)),
            *([figure(r.speedup) + ("" if r.speedup >= 1 else " (slower)")] if peers else []),
            figure(r.limit * 1000),
            figure(r.zarrq / r.limit),
            figure(r.process * 1000),
            *[figure(r.warm * 1000) if r.warm else ""] * warm,
        ]
        for r in results
    )
    return table([*header, "Limit", "zarrq / limit", "Whole process", *["Warm"] * warm], rows)


def verdict(results: list[Result]) -> str:
    if not results[0].peers:
        return "No peer ran, so no answer was compared."
    mean = statistics.geometric_mean(r.speedup for r in results)
    wins = sum(r.speedup > 1 for r in results)
    return (
        f"All readers gave the same answers. zarrq was fastest on {wins} of {len(results)} questions; "
        f"the geometric mean of its speed-up over the faster peer is {figure(mean)}."
    )


def markdown(
    setting: str, stored_bytes: dict[Store, int], results: list[Result], data: list[Growth], workers: list[Growth]
) -> str:
    sections = ["# zarrq and its peers", setting, stores_table(stored_bytes)]
    for title, computes in ("Reading", False), ("Computing", True):
        if some := [r for r in results if (r.question in COMPUTED) == computes]:
            sections += [f"## {title}", "Milliseconds, from the page cache.", results_table(some), verdict(some)]
    sections.append("![The same times as a chart](chart.svg)")
    if data:
        rows = ([g.store, g.measure, figure(g.before), figure(g.after), figure(g.after / g.before)] for g in data)
        sections += ["## Ten times the data", table(["Store", "Measure", "A tenth", "All", "Ratio"], rows)]
    if workers:
        rows = ([g.store, g.measure, figure(g.before), figure(g.after), figure(g.before / g.after)] for g in workers)
        sections += ["## Workers", table(["Store", "Measure", "One", "Two", "Speed-up"], rows)]
    return "\n\n".join(sections) + "\n"


def chart(results: list[Result]) -> str:
    """Draws a row for each question, and on it a dot for each reader, on a logarithmic scale of time."""
    left, right, top, pitch = 150, 760, 58, 18
    times = [seconds for r in results for seconds in (r.zarrq, r.limit, *r.peers.values())]
    low, high = math.floor(math.log10(min(times))), math.floor(math.log10(max(times))) + 1
    bottom = top + pitch * len(results)

    def x(seconds: float) -> float:
        return round(left + (right - left) * (math.log10(seconds) - low) / (high - low), 1)

    def text(x: float, y: float, words: str, style: str = "") -> str:
        return f'<text x="{x}" y="{y + 4}" {style}>{words}</text>'

    def line(x1: float, y1: float, x2: float, y2: float, colour: str) -> str:
        return f'<path d="M{x1} {y1}L{x2} {y2}" stroke="{colour}"/>'

    def mark(name: str, x: float, y: float) -> str:
        if name in COLOURS:
            return f'<circle cx="{x}" cy="{y}" r="4.5" fill="{COLOURS[name]}"/>'
        return line(x, y - 7, x, y + 7, "#000")

    shapes = [text(10, 16, "Time to answer", 'font-weight="bold"')]
    for i, name in enumerate(["zarrq", *results[0].peers, "decode limit"]):
        shapes += [mark(name, left + 110 * i, 16), text(left + 110 * i + 10, 16, name)]
    for power in range(low, high + 1):
        label = f"{10**power} s" if power >= 0 else f"{10.0 ** (power + 3):g} ms"
        at = x(10.0**power)
        shapes += [line(at, top, at, bottom, "#ddd"), text(at, top - 12, label, 'text-anchor="middle"')]
    for i, r in enumerate(results):
        y, readers = top + pitch * (i + 0.5), r.peers | {"zarrq": r.zarrq}
        if i == 0 or r.store != results[i - 1].store:
            shapes += [
                line(10, y - pitch / 2, right, y - pitch / 2, "#999"),
                text(10, y, r.store, 'font-weight="bold"'),
            ]
        shapes += [text(75, y, r.question), line(x(min(readers.values())), y, x(max(readers.values())), y, "#bbb")]
        shapes += [mark(name, x(seconds), y) for name, seconds in (readers | {"limit": r.limit}).items()]
    size = f'width="{right + 30}" height="{bottom + 10}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    return "\n".join([head, f'<rect {size} fill="#fff"/>', *shapes, "</svg>\n"])
