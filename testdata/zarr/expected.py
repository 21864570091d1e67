"""Answers queries with xarray and NumPy, from the stores as written. README.md describes the output."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

FIRST_ROWS = 8
CALL = re.compile(r"(\w+)\((.+)\)")

# Each takes a group's values without its nulls.
AGGREGATES: dict[str, Callable[[list[Any]], Any]] = {
    "count": len,
    "sum": lambda v: (sum if isinstance(v[0], int) else math.fsum)(v) if v else None,
    "mean": lambda v: float(np.mean(v)) if v else None,
    "min": lambda v: min(v, default=None),
    "max": lambda v: max(v, default=None),
    "std": lambda v: float(np.std(v, ddof=1)) if len(v) > 1 else None,
}


@dataclass(frozen=True)
class Query:
    """A query in zarrq's language, with the same filter in xarray's."""

    select: str
    where: str = ""
    mask: Callable[[xr.Dataset], xr.DataArray] | None = None


class Rows:
    """The cells of one array that pass a filter, in the order of shards, chunks and cells."""

    def __init__(self, data: xr.Dataset, grid: xr.DataArray, query: Query) -> None:
        self.data, self.grid = data, grid
        position = np.indices(grid.shape).reshape(grid.ndim, -1)
        chunk = position // np.array(grid.encoding["chunks"])[:, None]
        shard = position // np.array(grid.encoding.get("shards") or grid.encoding["chunks"])[:, None]
        self.cells = np.lexsort([*shard, *chunk, *position][::-1])
        if query.mask:
            self.cells = self.cells[self.spread(query.mask(data))[self.cells]]
        self.chunks = np.unique(chunk[:, self.cells], axis=1).shape[1]

    def spread(self, array: xr.DataArray) -> NDArray[Any]:
        return np.ravel(array.broadcast_like(self.grid).transpose(*self.grid.dims).values)

    def column(self, item: str) -> list[Any]:
        """Returns the JSON values of an array, a dimension, a date part or the star."""
        if item == "*":
            return [1] * len(self.cells)
        call = CALL.fullmatch(item)
        values = self.spread(getattr(self.data[call[2]].dt, call[1]) if call else self.data[item])[self.cells]
        if values.dtype.kind == "M":
            values = values.astype("M8[us]")
        return [plain(value) for value in values.tolist()]


def plain(value: Any) -> Any:
    if isinstance(value, float) and math.isnan(value):
        return None
    return value.isoformat() if hasattr(value, "isoformat") else value


def scan(rows: Rows, items: list[str]) -> dict[str, Any]:
    columns = {item: rows.column(item) for item in items}
    present = {item: [v for v in values if v is not None] for item, values in columns.items()}
    return {
        "row_count": len(rows.cells),
        "chunks_with_rows": rows.chunks,
        "first_rows": list(zip(*(values[:FIRST_ROWS] for values in columns.values()), strict=True)),
        "nulls": {item: len(rows.cells) - len(values) for item, values in present.items()},
        "sums": {item: math.fsum(v) for item, v in present.items() if rows.data[item].dtype.kind in "iuf"},
    }


def aggregate(rows: Rows, items: list[str], calls: dict[str, re.Match[str]]) -> dict[str, Any]:
    keys = [item for item in items if item not in calls]
    columns = {item: rows.column(calls[item][2] if item in calls else item) for item in items}
    groups: dict[tuple[Any, ...], list[int]] = defaultdict(list)
    for row in range(len(rows.cells)):
        groups[tuple(columns[key][row] for key in keys)].append(row)

    def value(item: str, members: list[int]) -> Any:
        present = [v for row in members if (v := columns[item][row]) is not None]
        return AGGREGATES[calls[item][1]](present) if item in calls else present[0]

    return {"rows": [[value(item, groups[key]) for item in items] for key in sorted(groups)]}


def write_expected(store: Path, queries: list[Query]) -> None:
    """Writes NAME.json beside NAME.zarr."""
    data = xr.open_zarr(store, chunks=None, consolidated=False, decode_timedelta=False).load()
    answers: dict[str, list[dict[str, Any]]] = {"scans": [], "aggregates": []}
    for query in queries:
        items = query.select.split(", ")
        named = [data[word] for word in re.findall(r"\w+", f"{query.select} {query.where}") if word in data.data_vars]
        grid = max(named, key=lambda array: array.ndim)
        rows = Rows(data, grid, query)
        asked = {"from": grid.name, "select": items, "where": query.where}
        calls = {item: call for item in items if (call := CALL.fullmatch(item)) and call[1] in AGGREGATES}
        if calls:
            answers["aggregates"].append(asked | aggregate(rows, items, calls))
        else:
            answers["scans"].append(asked | scan(rows, items))
    text = json.dumps(answers, indent=1, ensure_ascii=False, allow_nan=False)
    # A row to a line keeps the file readable.
    text = re.sub(r"\[\n[^\[\]{}]*\]", lambda row: json.dumps(json.loads(row[0]), ensure_ascii=False), text)
    store.with_suffix(".json").write_text(text + "\n", encoding="utf-8")
