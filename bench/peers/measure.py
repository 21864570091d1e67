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


class Answer(TypedDict):
    """What two readers must agree on."""

    rows: int
    digest: int  # of every bit of every row, in any order of rows
    means: list[float]  # kept out of the digest, since they depend on the order of addition


def best(run: Callable[[int], float], rounds: int) -> float:
    """Returns the least of run(0), run(1), ...

    It makes `rounds` runs; more until QUICK seconds have passed, and no more once SLOW seconds have.
    """
    start, times = time.perf_counter(), [run(0)]
    while time.perf_counter() - start < (SLOW if len(times) < rounds else QUICK):
        times.append(run(len(times)))
    return min(times)


def digest(batch: Batch) -> int:
    """Returns the sum of a 64-bit hash of each row."""
    columns, total, window = [column.ravel() for column in batch], 0, 1 << 15
    for start in range(0, columns[0].size, window):
        state: Any = np.uint64(1)
        for column in columns:
            state = state ^ column[start : start + window].astype("f8").view("u8")
            # A product only moves bits up, and a float64 made of a narrower type has none at the bottom.
            state ^= state >> 32
            state *= 0x9E3779B97F4A7C15
            state ^= state >> 29
        total += int(state.sum())
    return total


def summarize(question: str, batches: Iterable[Batch]) -> Answer:
    rows, total, means = 0, 0, []
    for batch in batches:
        if question == "mean":
            means += batch[-1].tolist()
        rows += batch[0].size
        total += digest(batch[:-1] if question == "mean" else batch)
    return {"rows": rows, "digest": total % 2**64, "means": means}


def agree(a: Answer, b: Answer) -> bool:
    return (a["rows"], a["digest"]) == (b["rows"], b["digest"]) and all(
        math.isclose(x, y, rel_tol=1e-9) for x, y in zip(a["means"], b["means"], strict=True)
    )
