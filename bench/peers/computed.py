"""The computed answers, as the peers' users would write them: by hand on tensorstore, and in a line of xarray."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cases import DAY, WARM, Box, Store
from measure import Batch
from tiles import Read, Tiler

Values = NDArray[Any]


def with_numpy(store: Store, read: Read, threads: int, question: str) -> Values:
    """Reduces each box of whole chunks and whole days by itself, and combines the parts."""
    steps, rows, columns = store.shape
    if question == "sites":
        return read((slice(None), *np.array(store.sites()).T)).T

    def parts(reduce: Callable[[Box, Values], Values], depth: int = 1) -> Iterator[tuple[Box, Values]]:
        return Tiler(store, threads, depth).map(lambda box: (box, reduce(box, read(box))))

    def by_day(values: Values) -> Values:
        return values.reshape(-1, DAY, *values.shape[1:])

    def add_maps(dtype: str, reduce: Callable[[Box, Values], Values], depth: int = 1) -> Values:
        result = np.zeros((rows, columns), dtype)
        for box, part in parts(reduce, depth):
            result[box[1:]] += part
        return result

    if question == "time mean":
        return add_maps("f8", lambda _, values: values.sum(0, dtype="f8")) / steps
    if question == "warm hours":
        return add_maps("i8", lambda _, values: (values > WARM).sum(0, dtype="u1"))
    if question == "p95":
        return add_maps("f8", lambda _, values: np.quantile(values, 0.95, axis=0, overwrite_input=True), steps)
    if question == "daily max":
        maxima = np.empty((steps // DAY, rows, columns), "f4")
        for (span, y, x), part in parts(lambda _, values: by_day(values).max(1), DAY):
            maxima[span.start // DAY : span.stop // DAY, y, x] = part
        return maxima
    if question == "diurnal":
        hours = np.zeros((DAY, rows, columns))
        for (_, y, x), days in parts(lambda _, values: by_day(values), DAY):
            for day in days:
                hours[:, y, x] += day
        return hours / (steps // DAY)
    weights, sums = np.cos(np.radians(store.axes[1].values())), np.zeros(steps)
    for box, part in parts(lambda box, values: values.sum(2, dtype="f8") @ weights[box[1]]):
        sums[box[0]] += part
    return np.asarray(sums / (weights.sum() * columns) - 273.15)


def with_xarray(store: Store, path: Path, question: str) -> Values:
    """Leaves the work to Dask, flox and numbagg, on boxes of whole chunks."""
    import xarray

    sides = zip(store.axes, Tiler(store, 1).shape, strict=True)
    t = xarray.open_zarr(path, chunks={axis.name: n for axis, n in sides}, zarr_format=store.zarr_format)[store.array]
    y, x = (xarray.DataArray(list(positions), dims="site") for positions in zip(*store.sites(), strict=True))
    answers: dict[str, Callable[[], Any]] = {
        "time mean": lambda: t.mean("time", dtype="f8"),
        "daily max": lambda: t.resample(time="D").max(),
        "diurnal": lambda: t.groupby("time.hour").mean(),
        "weighted": lambda: t.weighted(np.cos(np.radians(t.lat.astype("f8")))).mean(["lat", "lon"]) - 273.15,
        "warm hours": lambda: (t > WARM).sum("time"),
        "p95": lambda: t.chunk(time=-1, lat=-(-t.sizes["lat"] // 4)).quantile(0.95, "time", skipna=False),
        "sites": lambda: t.isel(lat=y, lon=x).transpose("site", "time"),
    }
    return np.asarray(answers[question]().values)


def as_rows(store: Store, question: str, values: Values) -> Batch:
    """Puts beside each value the keys that zarrq gives it."""
    time, lat, lon = (np.array(axis.values()) for axis in store.axes)
    keys = {
        "daily max": (time[::DAY], lat, lon),
        "diurnal": (np.arange(DAY), lat, lon),
        "weighted": (time,),
        "sites": (np.arange(len(values)), time),
    }
    return [*np.meshgrid(*keys.get(question, (lat, lon)), indexing="ij"), values]
