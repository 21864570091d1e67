"""Writes the stores with zarr-python. The values are synthetic, and the same on every run."""

import shutil
import sys
import warnings
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

import numcodecs
import numpy as np
import zarr
from numpy.typing import NDArray
from zarr.codecs import BloscCodec, ZstdCodec

from cases import Axis, Store


def terrain(rng: np.random.Generator, rows: int, columns: int) -> NDArray[np.float32]:
    """Returns a field within -1 to 1 that is smooth nearby and varied afar: a sum of ever finer waves."""
    y, x = np.arange(rows)[:, None], np.arange(columns)[:, None]
    wavelength = np.geomspace(1000, 3, 400)
    heading, phase = rng.uniform(0, 2 * np.pi, (2, len(wavelength)))
    down = wavelength**0.7 * np.exp(1j * (2 * np.pi * y * np.sin(heading) / wavelength + phase))
    across = np.exp(2j * np.pi * x * np.cos(heading) / wavelength)
    field = (down @ across.T).real
    return np.asarray(field / np.abs(field).max(), "f4")


def planes(store: Store) -> Iterator[NDArray[Any]]:
    """Yields the stored values for each position along the first axis."""
    rng = np.random.default_rng(0)
    _, rows, columns = store.shape
    fixed, moving = terrain(rng, rows, columns), terrain(rng, rows, columns)
    climate = (247 + 50 * np.sin(np.linspace(0, np.pi, rows))[:, None] + 10 * fixed).astype("f4")
    for step in count():
        drift = np.roll(moving, 3 * step, axis=1)
        plane: NDArray[Any]
        if store.dtype == "uint16":  # a camera: an offset, and the shot noise of bright patches
            plane = 100 + rng.poisson(10 + 1500 * np.maximum(fixed * drift, 0))
        else:  # a forecast model's output, which comes with 16 bits of precision
            plane = np.round((climate + 10 * drift) * 512) / 512
        for steps, y, x in store.spots():
            if steps.start <= step < steps.stop:
                plane[y, x] = store.hot + 1 + plane[y, x] / 32
        if store.packing:
            scale, offset = store.packing
            plane = np.round((plane - offset) / scale)
        yield plane.astype(store.dtype)


def compressor(store: Store) -> Any:
    return {
        "Blosc LZ4": numcodecs.Blosc("lz4", 5, numcodecs.Blosc.SHUFFLE),
        "Blosc zstd": BloscCodec(cname="zstd", clevel=3, shuffle="shuffle"),
        "Blosc zstd, bit shuffle": BloscCodec(cname="zstd", clevel=3, shuffle="bitshuffle"),
        "zstd": ZstdCodec(),
    }[store.codec]


def create(
    group: zarr.Group, name: str, axes: tuple[Axis, ...], attrs: dict[str, Any], **settings: Any
) -> "zarr.Array[Any]":
    dims = [axis.name for axis in axes]
    if group.metadata.zarr_format == 2:
        attrs = attrs | {"_ARRAY_DIMENSIONS": dims}
    else:
        settings["dimension_names"] = dims
    return group.create_array(name, shape=tuple(axis.length for axis in axes), attributes=attrs, **settings)


def write(store: Store, path: Path) -> None:
    group = zarr.create_group(path, zarr_format=store.zarr_format)
    for axis in store.axes:
        values = axis.start + axis.step * np.arange(axis.length)
        if axis.kind == "time":
            units = {"units": "seconds since 1970-01-01", "calendar": "proleptic_gregorian"}
            create(group, axis.name, (axis,), units, dtype="i8", fill_value=None)[:] = values
        elif axis.kind == "float":
            create(group, axis.name, (axis,), {}, dtype="f4", fill_value=np.nan)[:] = values
    array = create(
        group,
        store.array,
        store.axes,
        {"scale_factor": store.packing[0], "add_offset": store.packing[1]} if store.packing else {},
        dtype=store.dtype,
        chunks=store.chunks,
        shards=store.shards,
        compressors=compressor(store),
        fill_value={"float32": np.nan, "int16": -32768, "uint16": 0}[store.dtype],
    )
    source, depth, length = planes(store), (store.shards or store.chunks)[0], store.shape[0]
    for start in range(0, length, depth):
        array[start : start + depth] = np.stack([next(source) for _ in range(min(depth, length - start))])
    with warnings.catch_warnings(action="ignore"):  # that format 3 does not specify it
        zarr.consolidate_metadata(path)


def ensure(store: Store, folder: Path) -> Path:
    """Returns the store's path, after writing it unless an earlier run has."""
    path, marker = folder / f"{store.name}.zarr", folder / f"{store.name}.written"
    recipe = repr((store.axes, store.dtype, store.hot, store.zarr_format, store.codec, store.chunks, store.shards))
    if not (path.exists() and marker.exists() and marker.read_text() == recipe):
        print(f"writing {path}", file=sys.stderr)
        marker.unlink(missing_ok=True)
        shutil.rmtree(path, ignore_errors=True)
        write(store, path)
        marker.write_text(recipe)
    return path
