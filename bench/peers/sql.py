"""Times zarrq-sql beside zarrq query, and beside xarray's to_dataframe into DuckDB, on the store `maps`."""

import argparse
import json
import math
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import duckdb
import xarray as xr

import generate
from cases import Store, stores
from ours import PEAK_MEMORY, ROOT


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    values: list[float]  # the last column of the answer
    chunks: int | None = None


def timed(who: int, work: Callable[[], Any]) -> tuple[float, float, Any]:
    def cpu() -> float:
        usage = resource.getrusage(who)
        return usage.ru_utime + usage.ru_stime

    start, used = time.perf_counter(), cpu()
    result = work()
    return time.perf_counter() - start, cpu() - used, result


def command(programs: Path, name: str, *args: str) -> Run:
    """Times a whole process."""
    stats = programs / "stats.json"
    line = [str(programs / name), *args, "--workers", "2", "--format", "csv", "--stats", str(stats)]
    seconds, cpu, text = timed(resource.RUSAGE_CHILDREN, lambda: subprocess.check_output(line, text=True))
    values = [float(row.split(",")[-1]) for row in text.splitlines()[1:]]
    return Run(seconds, cpu, values, json.loads(stats.read_text())["chunks_read"])


def by_dataframe(store: Store, path: Path, question: str, select: str) -> Run:
    """Times xarray and DuckDB, which are loaded already. xarray is given the positions that the filter selects."""

    def work() -> list[float]:
        with xr.open_zarr(path, chunks=None) as data:
            frame = data[store.array][store.box(question)].to_dataframe()
        database.register("frame", frame.reset_index() if question == "series" else frame)
        return [row[-1] for row in database.sql(f"SELECT {select} FROM frame").fetchall()]

    with duckdb.connect(config={"threads": 2}) as database:
        return Run(*timed(resource.RUSAGE_SELF, work))


def compare(programs: Path, store: Store, path: Path, question: str, select: str, rounds: int) -> None:
    where = store.where(question)
    ways: dict[str, Callable[[], Run]] = {
        "`zarrq query`": lambda: command(programs, "zarrq", "query", str(path), "-s", select, "-w", where),
        "`zarrq-sql`": lambda: command(programs, "zarrq-sql", f"SELECT {select} FROM '{path}' WHERE {where or 'true'}"),
        "xarray into DuckDB": lambda: by_dataframe(store, path, question, select),
    }
    turns = [[way() for way in ways.values()] for _ in range(rounds)]
    first = turns[0][0]
    for name, runs in zip(ways, zip(*turns, strict=True), strict=True):
        for run in runs:
            # The commands print a float32 in its fewest digits.
            if not all(math.isclose(a, b, rel_tol=1e-7) for a, b in zip(run.values, first.values, strict=True)):
                sys.exit(f"{select}: {name} gives another answer")
            if run.chunks not in (None, first.chunks):
                sys.exit(f"{select}: {name} reads {run.chunks} chunks, not {first.chunks}")
        seconds, cpu = min(run.seconds for run in runs), min(run.cpu_seconds for run in runs)
        print(f"| `{select}` | {name} | {seconds * 1000:,.0f} | {cpu * 1000:,.0f} | {runs[0].chunks or ''} |")


def peak_mib(programs: Path, path: Path, rows: int) -> float:
    line = [str(programs / "zarrq-sql"), f"FROM '{path}' LIMIT {rows}", "--workers", "2", "--format", "arrow"]
    return int(subprocess.check_output([sys.executable, "-I", "-S", "-c", PEAK_MEMORY, *line])) / 2**20


def main() -> None:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="the share of the full data, such as 0.02 (default 1)")
    parser.add_argument("--rounds", type=int, default=5, help="runs of each question; the best counts (default 5)")
    parser.add_argument("--data", type=Path, default=cache / "zarrq-bench", help="where stores are kept (%(default)s)")
    args = parser.parse_args()
    if not 0.001 <= args.scale <= 1 or args.rounds < 1:
        parser.error("--scale must be from 0.001 to 1, and --rounds at least 1")
    store, folder = stores(args.scale)["maps"], args.data.resolve() / f"scale-{args.scale:g}"
    folder.mkdir(parents=True, exist_ok=True)
    path = generate.ensure(store, folder)

    with tempfile.TemporaryDirectory() as name:
        programs, workspace = Path(name), os.environ | {"GOWORK": str(ROOT / "sql" / "go.work")}
        subprocess.run(["go", "build", "-o", name, "./cmd/zarrq"], cwd=ROOT, check=True)
        subprocess.run(["go", "build", "-o", name, "./cmd/zarrq-sql"], cwd=ROOT / "sql", env=workspace, check=True)
        print(f"xarray {xr.__version__}, DuckDB {duckdb.__version__}\n")
        print("| Question | Way | ms | Processor ms | Chunks read |\n|---|---|--:|--:|--:|")
        compare(programs, store, path, "scan", "avg(t2m)", args.rounds)
        compare(programs, store, path, "series", "time, t2m", args.rounds)
        tenth, whole = (peak_mib(programs, path, math.prod(store.shape) // part) for part in (10, 1))
        print(f"\nPeak memory: {tenth:.0f} MiB to stream a tenth of the rows, and {whole:.0f} MiB for all.")


if __name__ == "__main__":
    main()
