"""Builds and runs the zarrq command, the library in a warm process, and the decode limit."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import pyarrow as pa

from cases import Store
from measure import Answer, Batch, best, summarize

ROOT = Path(__file__).resolve().parents[2]

# A child's peak memory starts at its parent's, so it is measured from an interpreter that has loaded nothing.
PEAK_MEMORY = """
import os, sys
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
print(usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
sys.exit(status != 0)
"""


def build(folder: Path) -> None:
    programs = "./cmd/zarrq", "./bench/peers/limit", "./bench/peers/warm"
    subprocess.run(["go", "build", "-o", f"{folder}/", *programs], cwd=ROOT, check=True)


@dataclass(frozen=True)
class Zarrq:
    """The programs that build() put in `programs`, on one store."""

    programs: Path
    store: Store
    path: Path
    rounds: int

    def command(self, question: str, *flags: str) -> list[str]:
        select, where = ",".join(self.store.select(question)), self.store.where(question)
        command = [str(self.programs / "zarrq"), "query", str(self.path), "--select", select, "--format", "arrow"]
        command += ["--where", where] if where else []
        command += [] if question == "hot+index" else ["--no-index"]
        command += ["--points", str(self.sites_file())] if question == "sites" else []
        return [*command, *flags]

    def sites_file(self) -> Path:
        path, (_, lat, lon) = self.programs / f"{self.store.name}-sites.csv", self.store.axes
        if not path.exists():
            path.write_text(
                "lat,lon\n" + "".join(f"{lat.literal(y)},{lon.literal(x)}\n" for y, x in self.store.sites())
            )
        return path

    def build_index(self) -> None:
        command = [str(self.programs / "zarrq"), "index", "build", str(self.path), "--columns", self.store.array]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)

    def seconds(self, question: str, *flags: str) -> tuple[float, float]:
        """Returns the time from before opening the store to the last row, and that of the whole process."""
        stats, whole = self.programs / "stats.json", []

        def run(_: int) -> float:
            start = time.perf_counter()
            subprocess.run(self.command(question, "--stats", str(stats), *flags), stdout=subprocess.DEVNULL, check=True)
            whole.append(time.perf_counter() - start)
            return float(json.loads(stats.read_text())["elapsed_ms"]) / 1000

        return best(run, self.rounds), min(whole)

    def warm(self, question: str) -> float:
        """Returns the time from before opening the store to the last row, in a process that has done so before."""
        query = ",".join(self.store.select(question)), self.store.where(question)
        return float(subprocess.check_output([self.programs / "warm", self.path, *query]))

    def peak_bytes(self, question: str) -> int:
        return int(subprocess.check_output([sys.executable, "-I", "-S", "-c", PEAK_MEMORY, *self.command(question)]))

    def answer(self, question: str) -> Answer:
        def batches() -> Iterator[Batch]:
            with subprocess.Popen(self.command(question), stdout=subprocess.PIPE) as process:
                for batch in pa.ipc.open_stream(process.stdout):
                    columns = (column.to_numpy(zero_copy_only=False) for column in batch.columns)
                    yield [c.astype("M8[us]").view("i8") / 1e6 if c.dtype.kind == "M" else c for c in columns]
            if process.returncode:
                raise subprocess.CalledProcessError(process.returncode, process.args)

        return summarize(question, batches())

    def limit(self, question: str) -> float:
        """Returns the time to read and decode the cells that a question needs, and do nothing with them."""
        boxes = {tuple((span.start, span.stop) for span in self.store.box(question))}
        if question == "hot+index":  # the whole of each chunk that holds a match
            boxes = set()
            for spot in self.store.spots():
                sides = zip(spot, self.store.chunks, self.store.shape, strict=True)
                spans = ([(at, min(at + c, n)) for at in range(s.start // c * c, s.stop, c)] for s, c, n in sides)
                boxes.update(product(*spans))
        if question == "sites":  # likewise, at all times
            (steps, rows, columns), (_, height, width) = self.store.shape, self.store.chunks
            corners = {(y - y % height, x - x % width) for y, x in self.store.sites()}
            boxes = {((0, steps), (y, min(y + height, rows)), (x, min(x + width, columns))) for y, x in corners}
        command = [str(self.programs / "limit"), str(self.path), self.store.array, json.dumps(sorted(boxes))]
        return best(lambda _: float(subprocess.check_output(command)), self.rounds)
