"""Times tensorstore or xarray on one store, and prints JSON. run.py starts it in that peer's interpreter.

A peer is handed what zarrq must find out for itself: the positions that a filter selects, the packing, and that no
value is missing.
"""

import argparse
import json
import math
import os
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import computed
from cases import COMPUTED, Box, Store, stores
from measure import Answer, Batch, best, summarize
from tiles import Read, Tiler


def open_tensorstore(store: Store, path: Path) -> Read:
    import tensorstore

    driver = "zarr" if store.zarr_format == 2 else "zarr3"
    kvstore = {"driver": "file", "path": f"{path / store.array}/"}
    array = tensorstore.open({"driver": driver, "kvstore": kvstore}, read=True).result()
    return lambda box: np.asarray(array[box].read().result())


def open_xarray(store: Store, path: Path) -> Read:
    import xarray

    # Nothing is decoded or indexed, as the positions are known.
    data = xarray.open_zarr(
        path, chunks=None, decode_cf=False, create_default_indexes=False, zarr_format=store.zarr_format
    )
    array = data[store.array].variable
    return lambda box: np.asarray(array[box].values)


OPENERS = {"tensorstore": open_tensorstore, "xarray": open_xarray}


@dataclass(frozen=True)
class Reader:
    """An open array, and the questions as a NumPy user would answer them."""

    store: Store
    read: Read
    threads: int

    def each_tile(self, work: Callable[[Box], Any]) -> Iterator[Any]:
        return Tiler(self.store, self.threads).map(work)

    def unpack(self, stored: NDArray[Any]) -> NDArray[Any]:
        if not self.store.packing:
            return stored
        values: NDArray[Any] = np.multiply(stored, self.store.packing[0], dtype="f8")
        values += self.store.packing[1]
        return values

    def values(self, box: Box) -> NDArray[Any]:
        return self.unpack(self.read(box))

    def coordinates(self, d: int, positions: NDArray[Any]) -> NDArray[Any]:
        return self.store.axes[d].start + self.store.axes[d].step * positions

    def hot(self, box: Box) -> Batch:
        stored, least = self.read(box), self.store.hot
        if self.store.packing:
            least = math.floor((least - self.store.packing[1]) / self.store.packing[0])
        at = np.unravel_index(np.flatnonzero(stored > least), stored.shape)
        return [*(self.coordinates(d, box[d].start + at[d]) for d in range(3)), self.unpack(stored[at])]

    def answer(self, question: str) -> list[Batch]:
        """Returns the rows, except those of a scan, which are dropped as they come."""
        steps, *plane = self.store.shape
        if question == "scan":
            sum(self.each_tile(lambda box: self.values(box).size))
            return []
        if question == "hot":
            return list(self.each_tile(self.hot))
        if question == "mean":
            sums, wide = np.zeros(steps), "f8" if self.store.dtype == "float32" else "i8"
            for span, part in self.each_tile(lambda box: (box[0], self.read(box).sum((1, 2), dtype=wide))):
                sums[span] += part
            values = self.unpack(sums / math.prod(plane))
        else:
            values = self.values(self.store.box(question))
        return [[values] if question == "box" else [self.coordinates(0, np.arange(steps)), values]]


def ask(peer: str, store: Store, path: Path, question: str, rounds: int) -> tuple[float, Answer]:
    batches: list[Batch] = []

    def run(attempt: int) -> float:
        # Both peers decode on all cores anyway. Whether more threads gain or lose depends on the store, so try both.
        threads = 1 if attempt % 2 else os.cpu_count() or 1
        start = time.perf_counter()
        if question not in COMPUTED:
            batches[:] = Reader(store, OPENERS[peer](store, path), threads).answer(question)
        elif peer == "xarray":
            batches[:] = [[computed.with_xarray(store, path, question)]]
        else:
            batches[:] = [[computed.with_numpy(store, OPENERS[peer](store, path), threads, question)]]
        return time.perf_counter() - start

    if question in COMPUTED:
        run(1)  # numbagg and flox compile on their first call
    seconds = best(run, rounds)
    if question == "scan":
        reader = Reader(store, OPENERS[peer](store, path), 1)
        return seconds, summarize(question, reader.each_tile(lambda box: [reader.values(box)]))
    if question in COMPUTED:
        return seconds, summarize(question, [computed.as_rows(store, question, batches[0][0])])
    return seconds, summarize(question, batches)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=OPENERS)
    parser.add_argument("path", type=Path)
    parser.add_argument("scale", type=float)
    parser.add_argument("rounds", type=int)
    args = parser.parse_args()
    store = stores(args.scale)[args.path.stem]
    OPENERS[args.peer](store, args.path)(store.box("point"))  # imports and thread pools are not timed
    results: dict[str, tuple[float, Answer]] = {}
    for question in store.questions:
        # Neither peer has an index of values.
        known = results["hot"] if question == "hot+index" else None
        results[question] = known or ask(args.peer, store, args.path, question, args.rounds)
    print(json.dumps(results))


if __name__ == "__main__":
    main()
