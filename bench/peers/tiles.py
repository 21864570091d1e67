"""How the peers cut an array into reads."""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import product
from typing import Any, TypeVar

from numpy.typing import NDArray

from cases import Box, Store

# Takes a box, or for each dimension a slice or an array of positions.
Read = Callable[[tuple[Any, ...]], NDArray[Any]]
T = TypeVar("T")

TILE_BYTES = 32 << 20


@dataclass(frozen=True)
class Tiler:
    """Boxes of whole stored objects, large enough to hide the cost of a call, and a multiple of `depth` steps deep."""

    store: Store
    threads: int
    depth: int = 1

    @property
    def shape(self) -> list[int]:
        store = self.store
        tile = list(store.shards or store.chunks)
        tile[0] = math.lcm(tile[0], self.depth)
        for d in reversed(range(len(tile))):
            fit = TILE_BYTES // (math.prod(tile) * store.cell_bytes)
            tile[d] = min(tile[d] * max(fit, 1), store.shape[d])
        return tile

    def map(self, work: Callable[[Box], T]) -> Iterator[T]:
        sides = zip(self.shape, self.store.shape, strict=True)
        boxes = product(*([slice(at, min(at + t, n)) for at in range(0, n, t)] for t, n in sides))
        if self.threads == 1:
            yield from map(work, boxes)
            return
        with ThreadPoolExecutor(self.threads) as pool:
            yield from pool.map(work, boxes)
