"""How every reader is timed, and how its answers are summed up for comparison."""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

# Some rows of an answer, as columns of equal size. Times are seconds since 1970.
Batch = Sequence[NDArray[Any]]

QUICK, SLOW = 0.2, 4.0

# The questions whose last column depends on the order of addition, and by how much. The peers round some to float32.
TOLERANCE = {"mean": 1e-9, "time mean": 1e-9, "weighted": 1e-6, "diurnal": 1e-6, "p95": 1e-6}
BUCKETS = 256


class Answer(TypedDict):
    """What two readers must agree on."""

    rows: int
    digest: int  # of every bit of every row, in any order of rows
    sums: list[float]  # of a column that is not exact, and so not in the digest, by a hash of the other columns


def best(run: Callable[[int], float], rounds: int) -> float:
    """Returns the least of run(0), run(1), ...

    It makes `rounds` runs; more until QUICK seconds have passed, and no more once SLOW seconds have.
    """
    start, times = time.perf_counter(), [run(0)]
    while time.perf_counter() - start < (SLOW if len(times) < rounds else QUICK):
        times.append(run(len(times)))
    return min(times)


def hashes(columns: Batch) -> NDArray[np.uint64]:
    """Returns a 64-bit hash of each row."""
    state = np.ones(columns[0].size, np.uint64)
    for column in columns:
        state ^= column.astype("f8").view("u8")
        # A product only moves bits up, and a float64 made of a narrower type has none at the bottom.
        state ^= state >> 32
        state *= 0x9E3779B97F4A7C15
        state ^= state >> 29
    return state


def summarize(question: str, batches: Iterable[Batch]) -> Answer:
    rows, total, sums, window = 0, 0, np.zeros(BUCKETS), 1 << 15
    for batch in batches:
        whole = [column.ravel() for column in batch]
        rows += whole[0].size
        for start in range(0, whole[0].size, window):
            columns = [column[start : start + window] for column in whole]
            hashed = hashes(columns[:-1] if question in TOLERANCE else columns)
            total += int(hashed.sum())
            if question in TOLERANCE:
                sums += np.bincount((hashed % BUCKETS).astype("i8"), columns[-1], BUCKETS)
    return {"rows": rows, "digest": total % 2**64, "sums": sums.tolist()}


def agree(question: str, a: Answer, b: Answer) -> bool:
    tolerance = TOLERANCE.get(question, 0)
    return (a["rows"], a["digest"]) == (b["rows"], b["digest"]) and all(
        math.isclose(x, y, rel_tol=tolerance) for x, y in zip(a["sums"], b["sums"], strict=True)
    )
