"""Writes the Icechunk repositories and Kerchunk references in this folder with their makers' libraries.

It needs zarr, xarray, netCDF4, kerchunk, h5py, fastparquet and pyarrow, and Node.js with NODE_PATH set to the
node_modules of `npm install --cpu=wasm32 @earthmover/icechunk@2.2.2 @earthmover/icechunk-wasm32-wasi@2.2.2`.
Snapshots get new ids and times at each run, which docs/versioned.md shows.

Each store has rain[day, gauge] = 10 * day + gauge, for the 4 gauges 101 to 104.
"""

import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
import zarr
from fsspec.implementations.reference import LazyReferenceMapper
from kerchunk.hdf import SingleHdf5ToZarr

HERE = Path(__file__).resolve().parent


def rain(days: int) -> Any:
    return (10 * np.arange(days)[:, None] + np.arange(4)).astype("f4")


def keys(days: int, corrected: bool = False) -> list[tuple[str, str]]:
    """Returns the files of a plain store, in hex, with metadata before chunks."""
    files: dict[str, Any] = {}
    root = zarr.create_group(zarr.storage.MemoryStore(files))
    values = rain(days)
    if corrected:
        values[0, 0] = 999
    for name, data, dims, chunks, shards in [
        ("gauge", np.arange(101, 105, dtype="i2"), ["gauge"], (4,), None),  # small enough to be inline
        ("height", np.array(1.5), [], (), None),
        ("rain", values, ["day", "gauge"], (1, 4), None),
        ("packed/rain", values, ["day", "gauge"], (1, 2), (4, 4)),
    ]:
        root.create_array(
            name, data=data, dimension_names=dims, chunks=chunks, shards=shards, compressors=None, fill_value=-1
        )
    return [
        (key, files[key].to_bytes().hex())
        for key in sorted(files, key=lambda key: (not key.endswith("zarr.json"), key.count("/")))
    ]


def icechunk(version: int) -> None:
    folder = HERE / f"rain-v{version}.icechunk"
    shutil.rmtree(folder, ignore_errors=True)
    steps = [
        {"branch": "main", "message": "Add four days", "set": keys(4), "remove": [], "tags": ["first", "withdrawn"]},
        {"branch": "main", "message": "Add two more", "set": keys(6), "remove": [], "tags": []},
        {
            "branch": "review",
            "message": "Correct day 0, drop day 1",
            "set": keys(6, corrected=True),
            "remove": ["rain/c/1/0"],
            "tags": [],
        },
    ]
    splitting = {"split_sizes": [[{"path_matches": {"regex": ".*"}}, [{"condition": "Any", "num_chunks": 3}]]]}
    config = {"inlineChunkThresholdBytes": 8, "manifest": {"splitting": splitting}}
    job = {"folder": str(folder), "version": version, "config": config, "steps": steps}
    subprocess.run(["node", HERE / "commit.js"], input=json.dumps(job), text=True, check=True)
    for unread in ("transactions", "overwritten"):
        shutil.rmtree(folder / unread, ignore_errors=True)


def kerchunk() -> None:
    os.chdir(HERE)  # so that the target is relative
    data = xr.Dataset({"rain": (("day", "gauge"), rain(6))}, {"gauge": np.arange(101, 105, dtype="i2")})
    data.to_netcdf("rain.nc", encoding={"rain": {"zlib": True, "shuffle": True, "chunksizes": (1, 3)}})
    with Path("rain.nc").open("rb") as file:
        references = SingleHdf5ToZarr(file, url="rain.nc", inline_threshold=9).translate()
    Path("rain.json").write_text(json.dumps(references, indent=1) + "\n")
    for name, engine in [("rain.parquet", "fastparquet"), ("rain-pyarrow.parquet", "pyarrow")]:
        out = LazyReferenceMapper.create(str(HERE / name), record_size=5, engine=engine)
        with pd.option_context("future.infer_string", False):
            for key in sorted(references["refs"], key=lambda key: ".z" not in key):
                value = references["refs"][key]
                out[key] = value.encode() if isinstance(value, str) else value
            out.flush()


if __name__ == "__main__":
    icechunk(1)
    icechunk(2)
    kerchunk()
